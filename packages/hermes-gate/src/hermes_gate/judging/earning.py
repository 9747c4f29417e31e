"""Run stages in a watched workspace, and store only the passes that were earned."""

import functools

from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.stages import run_jobs, run_stage
from hermes_gate.engine.stopping import stop_reason
from hermes_gate.receipts.identity import Keys, Surroundings
from hermes_gate.receipts.store import Store
from hermes_gate.receipts.versions import tool_version
from hermes_gate.receipts.workspace import Workspace, open_workspace


def earn_passes(
    repo: Repository, profile: Profile, kind: str, scope: Scope, jobs: list[Job], *, fresh: bool
) -> tuple[list[Outcome | None], Outcome | None, list[str]]:
    """Each job's outcome; an error if the whole run was spoilt; and warnings."""
    store, surroundings = Store(repo), Surroundings.current(profile)

    def look() -> tuple[Keys, list[str]]:
        keys = Keys(repo, surroundings)
        return keys, [keys.of_stage(kind, job.stage, scope) for job in jobs]

    before, keys = look()
    if fresh:  # Withdrawn first, so that a kill after a failure cannot leave the old PASS.
        for key in keys:
            store.revoke(key)
    stages = [job.stage for job in jobs]
    with open_workspace(repo, profile, scope, stages) as workspace:
        outcomes = run_jobs(
            jobs,
            functools.partial(_run_job, repo, kind, scope, workspace.root),
            workers=profile.jobs,
            budget=profile.fast_budget if kind == "fast" else float("inf"),
            stop_at_failure=kind == "fast",
        )
        spoilt, warnings = disturbance(workspace)
    after, keys_after = look()
    if keys_after != keys or after.outside_stamps() != before.outside_stamps():
        warnings.append("no receipt: a tool or input changed during the run; run it again")
    for position, (key, job, outcome) in enumerate(zip(keys, jobs, outcomes, strict=True)):
        if outcome is None or not job.applies:
            continue
        program = job.stage.argv[0]
        versions = outcome.versions or {program: tool_version(repo, before, program)}
        outcomes[position] = outcome = outcome._replace(versions=versions)
        if outcome.status == "PASS" and not spoilt and not warnings:
            store.add_pass(key, job, outcome)
        elif outcome.status != "PASS" and store.passed(key, job):  # Another run passed meanwhile.
            store.revoke(key)
    return outcomes, spoilt, warnings


def disturbance(workspace: Workspace) -> tuple[Outcome | None, list[str]]:
    """An error if the run cannot be believed; a warning if it only earns no receipt."""
    if stop_reason():
        return Outcome("ERROR", stop_reason(), [], [], {}), []
    written, new = workspace.changes()
    advice = "if a check writes them, list them in .gitignore or gate.exclusions"
    if written:
        reason = f"content changed during the run: {_some(written)}; run it again, or {advice}"
        return Outcome("ERROR", reason, [], [], {}), []
    if new:
        return None, [f"no receipt: files appeared during the run: {_some(new)}; {advice}"]
    return None, []


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")


def _run_job(
    repo: Repository, kind: str, scope: Scope, root: str, job: Job, timeout: float
) -> Outcome:
    env = {**neutral_environment(), "HERMES_GATE_RANGE": scope.base, "PWD": root}
    if job.stage.role == "adapter":
        from hermes_gate.providers.adapters import run_adapter

        return run_adapter(job, kind, root, repo.state, env, timeout)
    return run_stage(job, root, env, timeout)
