"""What an agent's session changed, and whether it may stop."""

import os
from pathlib import Path
from typing import Any

from hermes_gate.agents.judge import feedback
from hermes_gate.engine.content import working_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import DEFAULT_EXCLUSIONS, PROFILE_PATH, Profile, load_profile
from hermes_gate.engine.scope import Scope, Since, scope_of, uncommitted, unsent
from hermes_gate.engine.stopping import stop_reason
from hermes_gate.engine.storage import DAY, digest, read_json, remove_older_than, write_json
from hermes_gate.judging.checking import check_twice_if_unsettled
from hermes_gate.judging.exemption import touches_code
from hermes_gate.judging.governing import is_adopted
from hermes_gate.result import Result

SESSION_SCHEMA = "hermes-gate/session-v1"
SESSION_LIFETIME = 30 * DAY
MOST_RETURNS = 3
CARRY_ON = {"continue": True}


def session_path(payload: dict[str, Any], root: str) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    name = digest([payload.get("session_id"), root])
    return Path(cache, "hermes-gate", "sessions", f"{name}.json")


def begin(payload: dict[str, Any], cwd: str) -> None:
    """Note what was there before the session, which is not the agent's to answer for."""
    with Repository(cwd) as repo:
        exclusions, path = load_profile(repo.root).exclusions, session_path(payload, repo.root)
        if payload.get("source") in ("resume", "compact") and path.exists():
            return
        scope = scope_of(repo, working_content(repo, exclusions), uncommitted(repo), exclusions)
        tips = repo.ask("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        commits = sorted({*tips, *filter(None, [repo.head])})
        write_json(path, {"schema": SESSION_SCHEMA, "dirty": scope.changes, "commits": commits})
        remove_older_than(str(path.parent), SESSION_LIFETIME)


def judge_stop(payload: dict[str, Any], cwd: str) -> dict[str, Any]:
    """It adds to the stored passes and replaces no receipt."""
    with Repository(cwd) as repo:
        if not is_adopted(repo):
            return CARRY_ON
        path = session_path(payload, repo.root)
        session = {"schema": SESSION_SCHEMA, **read_json(path)}
        try:
            problem = _problem(repo, session)
        except GateError as error:
            return {**CARRY_ON, "systemMessage": f"Hermes Gate {error.status}: {error}"}
        returns = session.get("returns", 0) if problem else 0
        content = working_content(repo, DEFAULT_EXCLUSIONS).identity if problem else ""
    # The count starts again only with new work in a new turn, so that no host can loop for ever.
    is_new_work = not payload.get("stop_hook_active") and content != session.get("stopped_at")
    if returns > MOST_RETURNS and is_new_work:
        returns = 0
    if problem or session.get("returns"):
        write_json(path, {**session, "returns": returns + bool(problem), "stopped_at": content})
    if not problem:
        return CARRY_ON
    if returns >= MOST_RETURNS:
        said = f"The agent was sent back {MOST_RETURNS} times, and its changes still have no PASS."
        return {**CARRY_ON, "systemMessage": f"{problem}\n{said}"}
    advice = "Run `hermes-gate fast --format text` for the details, and mend the cause."
    return {"decision": "block", "reason": f"{problem}\n{advice}"}


def _problem(repo: Repository, session: dict[str, Any]) -> str:
    try:
        profile = load_profile(repo.root)
    except GateError as error:
        if "commits" in session:  # It could be read when the session began.
            return f"Hermes Gate ERROR: restore {PROFILE_PATH}, which gives: {error}"
        raise
    scope = _own_scope(repo, profile, session)
    if not touches_code(profile, scope._replace(brought=())):
        return ""
    run = check_twice_if_unsettled(repo, profile, scope, lambda: _own_scope(repo, profile, session))
    status = run.outcome.status
    if status not in ("FAIL", "ERROR") or stop_reason():
        return ""
    return f"Hermes Gate {status}: {feedback(Result(run.outcome._asdict()))}"


def _own_scope(repo: Repository, profile: Profile, session: dict[str, Any]) -> Scope:
    """Committed or not; but without what was pulled, or was on a branch before the session."""
    since = uncommitted(repo)
    if repo.head and "commits" in session:
        earlier = unsent(repo, repo.head, "--ignore-missing", *session["commits"])
        since = Since(earlier.base, earlier.published + since.published)
    scope = scope_of(repo, working_content(repo, profile.exclusions), since, profile.exclusions)
    before = session.get("dirty", {})
    own = {path: now for path, now in scope.changes.items() if before.get(path) != list(now)}
    return scope._replace(changes=own)
