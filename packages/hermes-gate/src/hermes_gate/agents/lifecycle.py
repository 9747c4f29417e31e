"""Hooks for Claude Code and Codex. They fail open; the boundary that one consults does not."""

# ruff: noqa: PTH100, PTH110, PTH111, PTH112, PTH118, PTH120 - pathlib is slow.
import json
import os
import sys
from typing import Any

INSTRUCTION = (
    "In a repository with .hermes/gate.toml, run `hermes-gate fast` before you commit or finish, "
    "and `hermes-gate review` before you push or open a pull request. Those steps are refused "
    "without a PASS for the same content. A PASS gives no permission to push or publish."
)
LARGEST_PAYLOAD = 16 * 1024 * 1024
SESSION_LIFETIME = 30 * 24 * 3600


def serve(event: str, on_failure: dict[str, Any] | None = None) -> int:
    """Always 0: Claude Code takes exit code 2 for a refusal."""
    try:
        payload = json.loads(sys.stdin.buffer.read(LARGEST_PAYLOAD))
        handlers = {"session-start": _session_start, "pre-tool-use": _pre_tool_use, "stop": _stop}
        answer = handlers[event](payload, os.fspath(payload.get("cwd") or "."))
    except Exception:
        answer = on_failure or ({} if event == "pre-tool-use" else {"continue": True})
    print(json.dumps(answer, sort_keys=True))
    return 0


def _pre_tool_use(payload: dict[str, Any], cwd: str) -> dict[str, Any]:
    """Never answers `allow`, which would skip the user's own permission prompt."""
    if payload.get("tool_name") != "Bash":
        return {}
    command = payload["tool_input"].get("command") or payload["tool_input"].get("cmd")
    if isinstance(command, list):
        import shlex

        command = shlex.join(command)
    unquoted = command.replace("\\\n", "").translate(dict.fromkeys(b"'\"\\"))
    if "git" not in unquoted and "gh" not in unquoted:
        return {}
    from hermes_gate.agents.prediction import objection

    if not (reason := objection(command, os.path.abspath(cwd))):
        return {}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": f"Hermes Gate: {reason}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _session_start(payload: dict[str, Any], cwd: str) -> dict[str, Any]:
    from hermes_gate.engine.git import Repository
    from hermes_gate.engine.profile import load_profile
    from hermes_gate.engine.scope import Target, resolve_scope
    from hermes_gate.engine.storage import write_json
    from hermes_gate.receipts.store import remove_older_than

    with Repository(cwd) as repo:
        exclusions = load_profile(repo.root).exclusions
        path = _baseline_path(payload, repo.root)
        if payload.get("source") not in ("resume", "compact") or not os.path.exists(path):
            scope = resolve_scope(repo, Target(repo.head), exclusions)
            write_json(path, {"schema": "hermes-gate/session-v1", "dirty": scope.changes})
            remove_older_than(os.path.dirname(path), SESSION_LIFETIME)
    context = {"hookEventName": "SessionStart", "additionalContext": INSTRUCTION}
    return {"continue": True, "hookSpecificOutput": context}


def _stop(payload: dict[str, Any], cwd: str) -> dict[str, Any]:
    """Check what this session changed. It adds to the stored passes and replaces no receipt."""
    from hermes_gate.agents.judge import feedback
    from hermes_gate.engine.git import Repository
    from hermes_gate.engine.profile import Profile
    from hermes_gate.engine.scope import Target, resolve_scope
    from hermes_gate.engine.storage import read_json
    from hermes_gate.envelope import with_profile
    from hermes_gate.judging.checking import check
    from hermes_gate.judging.exemption import touches_code

    def run(repo: Repository, profile: Profile) -> dict[str, Any]:
        before = read_json(_baseline_path(payload, repo.root)).get("dirty", {})
        scope = resolve_scope(repo, Target(repo.head), profile.exclusions)
        own = {path: now for path, now in scope.changes.items() if before.get(path) != list(now)}
        scope = scope._replace(changes=own)
        if not touches_code(profile, scope):
            return {"status": "NOT_APPLICABLE"}
        return check(repo, profile, "fast", scope).outcome._asdict()

    if not os.path.isdir(cwd):
        return {"continue": True}
    result = with_profile("fast", cwd, run)
    if result.status not in ("FAIL", "ERROR"):
        return {"continue": True}
    message = f"Hermes Gate {result.status}: {feedback(result)}\nFix it, then run hermes-gate fast."
    return {"continue": True, "systemMessage": message}


def _baseline_path(payload: dict[str, Any], root: str) -> str:
    from hermes_gate.engine.storage import digest

    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    name = digest([payload.get("session_id"), root])
    return os.path.join(cache, "hermes-gate", "sessions", f"{name}.json")
