"""Hooks for Claude Code and Codex. They fail open; the boundary that one consults does not."""

# ruff: noqa: PTH100 - pathlib is slow.
import json
import os
import sys
from typing import Any

INSTRUCTION = (
    "In a repository with .hermes/gate.toml, run `hermes-gate fast` before you commit or finish, "
    "and `hermes-gate repair` if it asks for formatting. A commit, push or pull request is refused "
    "without a PASS for the same content, and the refusal names the command that earns it. "
    "A PASS gives no permission to push or publish."
)
LARGEST_PAYLOAD = 16 * 1024 * 1024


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
    from hermes_gate.agents.sessions import begin

    begin(payload, cwd)
    context = {"hookEventName": "SessionStart", "additionalContext": INSTRUCTION}
    return {"continue": True, "hookSpecificOutput": context}


def _stop(payload: dict[str, Any], cwd: str) -> dict[str, Any]:
    from hermes_gate.agents.sessions import judge_stop

    return judge_stop(payload, cwd)
