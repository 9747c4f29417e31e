"""Run stages in a watched workspace, and store only the passes that were earned."""

import os

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.profile import Profile, Stage
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.stages import run_stage
from hermes_gate.engine.workspace import (
    BY_PRODUCT_ADVICE,
    Needs,
    Ran,
    RunJob,
    Workspace,
    run_in_workspaces,
    some_of,
)
from hermes_gate.receipts.identity import Keys, current_keys, link_targets
from hermes_gate.receipts.store import NO_RECEIPT, Store
from hermes_gate.receipts.versions import tool_version


def earn_passes(
    repo: Repository,
    profile: Profile,
    kind: str,
    scope: Scope,
    jobs: list[Job],
    before: Keys,
    *,
    fresh: bool,
) -> tuple[Ran, list[str]]:
    """What ran, and warnings."""
    store, keys = Store(repo), [before.of_stage(kind, job.stage, scope) for job in jobs]
    if fresh:  # Withdrawn first, so that a kill after a failure cannot leave the old PASS.
        for key in keys:
            store.revoke(key)
    needs = needs_of(repo, before, scope, [job.stage for job in jobs])
    run = job_runner(repo, before, kind, scope)
    ran = run_in_workspaces(repo, profile, kind, scope, jobs, run, needs)
    after, warnings = current_keys(repo, profile), appearance_warnings(ran.appeared, ran.exported)
    moved = keys != [after.of_stage(kind, job.stage, scope) for job in jobs]
    then, now = before.files.outside_stamps(), after.files.outside_stamps()
    if moved or any(then.get(path, stamp) != stamp for path, stamp in now.items()):
        warnings.append(f"{NO_RECEIPT}a tool or input changed during the run; run it again")
    for position, (key, job, outcome) in enumerate(zip(keys, jobs, ran.outcomes, strict=True)):
        if outcome is None or not job.applies:
            continue
        versions = outcome.versions or {job.stage.argv[0]: tool_version(repo, before, job.stage)}
        ran.outcomes[position] = outcome = outcome._replace(versions=versions)
        if outcome.status == "PASS" and not ran.spoilt and not warnings:
            store.add_pass(key, job, outcome)
        elif outcome.status != "PASS" and store.passed(key, job):  # Another run passed meanwhile.
            store.revoke(key)
    if ran.left_out and any(outcome and outcome.status == "FAIL" for outcome in ran.outcomes):
        warnings.append(
            f"it ran in an export without the large ignored {some_of(ran.left_out)}; "
            "if it needs one, add its name to gate.dependency_dirs"
        )
    return ran, warnings


def appearance_warnings(paths: list[str], exported: bool) -> list[str]:
    """In an export only the stages can have made them; elsewhere they may be new inputs."""
    said = f"{NO_RECEIPT}files appeared during the run: {some_of(paths)}; {BY_PRODUCT_ADVICE}"
    return [said] if paths and not exported else []


def needs_of(repo: Repository, keys: Keys, scope: Scope, stages: list[Stage]) -> Needs:
    traces = [keys.trace(stage) for stage in stages]
    outside = (path for path in link_targets(repo, scope.content.tree) if path.startswith("../"))
    # Only in an export can the main checkout's packages be made to lead to this one's code.
    borrowed = any(trace.node and trace.node.is_borrowed for trace in traces)
    return Needs((*(path for trace in traces for path in trace.inputs), *outside), borrowed)


def job_runner(repo: Repository, keys: Keys, kind: str, scope: Scope) -> RunJob:
    def run(job: Job, workspace: Workspace, timeout: float) -> Outcome:
        env = {**workspace.environment(job.stage), "HERMES_GATE_RANGE": scope.base}
        env |= own_code_first(repo, keys, job.stage, workspace.root, strict=kind == "full")
        if job.stage.role == "adapter":
            from hermes_gate.providers.adapters import run_adapter

            return run_adapter(job, kind, workspace.root, repo.state, env, timeout)
        return run_stage(job, workspace.root, env, timeout)

    return run


def own_code_first(
    repo: Repository, keys: Keys, stage: Stage, root: str, *, strict: bool
) -> dict[str, str]:
    """Variables that make the project's Python environment serve the code under `root`."""
    trace, variables = keys.trace(stage), {}
    if trace.virtual_env and root != repo.main_checkout:
        variables["VIRTUAL_ENV"] = trace.virtual_env
    if trace.import_path:
        from hermes_gate.environments.python import redirections

        if folders := redirections(repo, trace.import_path, root, strict):
            if any(os.pathsep in folder for folder in folders):
                raise GateError(f"PYTHONPATH cannot name {root}; rename it without '{os.pathsep}'")
            inherited = filter(None, [os.environ.get("PYTHONPATH")])
            variables["PYTHONPATH"] = os.pathsep.join([*folders, *inherited])
    return variables
