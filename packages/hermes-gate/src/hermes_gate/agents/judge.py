"""`delegate-judge`: one request from Hermes Agent's quality gate in, one verdict out."""

import json
import sys
from pathlib import Path
from typing import Any

from hermes_gate.engine.content import working_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Since, scope_of, unsent
from hermes_gate.envelope import with_profile
from hermes_gate.judging.checking import check
from hermes_gate.result import Result

NULL = type(None)
REQUIRED: dict[str, tuple[type, ...]] = {
    "version": (int,),
    "goal": (str,),
    "summary": (str,),
    "attempt": (int,),
    "max_retries": (int,),
    "task_index": (int,),
    "completed": (bool,),
}
OPTIONAL: dict[str, tuple[type, ...]] = {
    "previous_feedback": (str, list, NULL),
    "subagent_id": (str, NULL),
    "session_id": (str, NULL),
    "model": (str, NULL),
    "api_calls": (int, NULL),
    "workspace": (str, NULL),
    "workspace_isolated": (bool,),
}
LARGEST_REQUEST = 16 * 1024 * 1024
LONGEST_FEEDBACK, MOST_CHECKS_NAMED = 800, 5


def serve() -> int:
    try:
        verdict, said = _judge(_read_request())
    except GateError as error:
        verdict, said = "error", str(error)
    except Exception as error:  # The caller reads one object, whatever happens.
        verdict, said = "error", f"internal error: {type(error).__name__}"
    print(json.dumps({"verdict": verdict, "feedback": said}, sort_keys=True))
    return 0


def _read_request() -> dict[str, Any]:
    try:
        request = json.loads(sys.stdin.buffer.read(LARGEST_REQUEST))
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise GateError("invalid request: expected one JSON object of at most 16 MiB")
    for name, types in (REQUIRED | OPTIONAL).items():
        if name in REQUIRED and name not in request:
            raise GateError(f"invalid request: missing required field: {name}")
        if name in request and type(request[name]) not in types:
            raise GateError(f"invalid request: {name} has the wrong type")
    earlier = request.get("previous_feedback")
    rules = {
        "version must be 1": request["version"] == 1,
        "attempt must be at least 1": request["attempt"] >= 1,
        "max_retries must be at least 0": request["max_retries"] >= 0,
        "previous_feedback must hold strings": all(type(item) is str for item in earlier or ()),
    }
    if broken := [rule for rule, holds in rules.items() if not holds]:
        raise GateError(f"invalid request: {broken[0]}")
    return request


def _judge(request: dict[str, Any]) -> tuple[str, str]:
    workspace = request.get("workspace")
    if not workspace:
        raise GateError("workspace unavailable: request has no workspace path")
    if not Path(workspace).is_dir():
        raise GateError("workspace unavailable: path is not a directory")
    result = with_profile("fast", workspace, _check_all_work)
    if result.status == "NOT_APPLICABLE" and "checks" not in result:
        raise GateError("workspace is not a Git repository")
    if result:
        return "pass", ""
    unavailable = any(c.get("unavailable") or c["status"] == "missing" for c in result.checks)
    if result.status != "FAIL" or unavailable:
        return "error", feedback(result)
    return "retry" if request["attempt"] <= request["max_retries"] else "reject", feedback(result)


def _check_all_work(repo: Repository, profile: Profile) -> dict[str, Any]:
    """Committed or not: a stray untracked file must not hide the commits beneath it."""
    since = unsent(repo, repo.head) if repo.head else Since(repo.empty_tree)
    scope = scope_of(repo, working_content(repo, profile.exclusions), since, profile.exclusions)
    return check(repo, profile, "fast", scope).outcome._asdict()


def feedback(result: Result) -> str:
    """Names and reasons only: output could quote source, and would differ between runs."""
    failed = [c for c in result.checks if c["status"].upper() not in ("PASS", "SKIPPED")]
    lines = [
        f"- {c['name']}: {c['status'].upper()}" + (f" ({c['reason']})" if c.get("reason") else "")
        for c in failed[:MOST_CHECKS_NAMED]
    ]
    return "\n".join([result.reason, *lines])[:LONGEST_FEEDBACK]
