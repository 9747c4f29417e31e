"""The copied runner's command line: the profile's stages, with no receipts."""

import json
import os
import sys
import time
from typing import Any

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome, conclude
from hermes_gate.engine.plan import Job, plan_jobs
from hermes_gate.engine.profile import load_profile
from hermes_gate.engine.scope import Target, named_commit, resolve_scope
from hermes_gate.engine.stages import run_stage
from hermes_gate.engine.stopping import stopping_on_signals
from hermes_gate.engine.whitespace import conflict_problems, whitespace_problems
from hermes_gate.engine.workspace import Needs, Workspace, run_in_workspaces

RUNNER_USAGE = "usage: runner.py fast|full [--base REV | --all], or diff-check|conflict-check FILES"


def runner_main(argv: list[str], version: str) -> int:
    started = time.monotonic()
    command, *options = argv or [""]
    if len(options) == 1 and options[0].startswith("--base="):
        options = options[0].split("=", 1)
    match command, options:
        case (("diff-check" | "conflict-check"), files):
            return _check_lines(command, files)
        case (("fast" | "full"), []):
            target = Target(base=os.environ.get("HERMES_GATE_BASE"))
        case (("fast" | "full"), ["--all"]):
            target = Target(all_files=True)
        case (("fast" | "full"), ["--base", revision]):
            target = Target(base=revision)
        case _:
            return _usage_error(RUNNER_USAGE)
    if target.base is not None and not target.base.strip():
        return _usage_error("the base is blank; name a revision, or leave it out")
    report = {"schema": "hermes-gate/runner-v1", "runner_version": version, "command": command}
    try:
        with Repository() as repo:
            fields = _run_profile(repo, command, target)
    except (GateError, OSError) as error:
        status = "NOT_CONFIGURED" if getattr(error, "status", "") == "NOT_CONFIGURED" else "ERROR"
        fields = {"status": status, "reason": str(error), "checks": [], "range": ""}
    fields["elapsed_ms"] = int((time.monotonic() - started) * 1000)
    print(json.dumps({**report, **fields}, sort_keys=True))
    return 0 if fields["status"] in ("PASS", "NOT_APPLICABLE") else 1


def _usage_error(reason: str) -> int:
    print(json.dumps({"status": "ERROR", "reason": reason}))
    return 2


def _check_lines(command: str, files: list[str]) -> int:
    find = whitespace_problems if command == "diff-check" else conflict_problems
    try:
        with Repository() as repo:
            problems = find(repo, files, os.environ.get("HERMES_GATE_RANGE", ""))
    except (GateError, OSError) as error:
        problems = f"{command}: {error}\n".encode(errors="replace")
    sys.stdout.buffer.write(problems)
    return 1 if problems else 0


def _run_profile(repo: Repository, kind: str, target: Target) -> dict[str, Any]:
    profile = load_profile(repo.root, default_exclusions=())._replace(adapter=None)
    if not profile.stages[kind]:
        raise GateError(f"the profile declares no [[{kind}]] stage", "NOT_CONFIGURED")
    span = f"{repo.empty_tree}..HEAD" if target.all_files and repo.head else ""
    if target.base is not None:
        span = f"{target.base}...HEAD"
        fork = repo.ask("merge-base", named_commit(repo, target.base, "--base"), "HEAD")
        if not fork:
            raise GateError(f"{target.base!r} shares no history with HEAD; fetch the whole history")
        target = Target(base=fork)
    elif not target.all_files and repo.commit_id("HEAD^2") and not repo.commit_id("@{upstream}"):
        target = Target(all_files=True)  # The merge commit that CI checks out.
    scope = resolve_scope(repo, target, profile.exclusions)
    if not span and repo.head and scope.base != repo.head:
        span = f"{scope.base}..HEAD"

    def run(job: Job, workspace: Workspace, timeout: float) -> Outcome:
        env = {**workspace.environment(job.stage), "HERMES_GATE_RANGE": span}
        return run_stage(job, workspace.root, env, timeout)

    jobs = plan_jobs(repo, scope, kind, profile.stages[kind], profile.exclusions)
    with stopping_on_signals():
        ran = run_in_workspaces(repo, profile, kind, scope, jobs, run, Needs())
    status, reason, checks, _, _ = conclude(profile, kind, jobs, [ran.spoilt, *ran.outcomes])
    warnings = {"warnings": profile.warnings} if profile.warnings else {}
    return {"status": status, "reason": reason, "checks": checks, "range": span, **warnings}
