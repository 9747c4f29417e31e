"""`fast`, `full` and `repair`."""

# ruff: noqa: PTH118 - pathlib is slow.
import os
import time
from typing import Any, NamedTuple

from hermes_gate import __version__
from hermes_gate.engine.content import Content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.outcome import Outcome, combine
from hermes_gate.engine.plan import plan_jobs
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Scope, Target, head_or_empty, resolve_scope, scope_of
from hermes_gate.engine.storage import read_sealed, write_sealed
from hermes_gate.judging.exemption import touches_code
from hermes_gate.receipts.identity import Keys, Surroundings
from hermes_gate.receipts.latest import change_digest, make_receipt, save_latest
from hermes_gate.receipts.store import Store

SURROUNDINGS_SCHEMA = "hermes-gate/surroundings-v1"


class Run(NamedTuple):
    outcome: Outcome
    cached: bool
    warnings: list[str]


def check(
    repo: Repository, profile: Profile, kind: str, scope: Scope, *, fresh: bool = False
) -> Run:
    """Reuse each stage's stored PASS, unless `fresh`, and run the rest."""
    if not profile.checks(kind):
        raise GateError(f"the profile declares no [[{kind}]] stage", "NOT_CONFIGURED")
    jobs = plan_jobs(repo, scope, kind, profile.checks(kind), profile.exclusions)
    store, keys = Store(repo), Keys(repo, Surroundings.current(profile))
    stored = [
        None if fresh else store.passed(keys.of_stage(kind, job.stage, scope), job) for job in jobs
    ]
    for outcome in filter(None, stored):
        for stored_check in outcome.checks:
            stored_check["cached"] = True
    pending = [job for job, outcome in zip(jobs, stored, strict=True) if outcome is None]
    if not pending:
        return Run(combine(stored), bool(jobs), [])
    from hermes_gate.judging.earning import earn_passes

    earned, spoilt, warnings = earn_passes(repo, profile, kind, scope, pending, fresh=fresh)
    outcomes = [outcome or earned.pop(0) for outcome in stored]
    return Run(combine([spoilt, *outcomes]), False, warnings)


def run_checks(
    repo: Repository, profile: Profile, kind: str, target: Target, *, fresh: bool
) -> dict[str, Any]:
    started = time.monotonic()
    scope = resolve_scope(repo, target, profile.exclusions)
    outcome, cached, warnings = check(repo, profile, kind, scope, fresh=fresh)
    fields = {"checked_paths": list(scope.changes), "runner_version": __version__}
    receipt = make_receipt(repo, kind, scope, outcome, started, **fields)
    save_latest(repo, receipt)
    _note_surroundings(repo, profile)
    if kind == "full" and outcome.status == "PASS":
        from hermes_gate.receipts.budget import Budget

        Budget(repo, "review").reset()
    if kind == "fast" and outcome.status in ("PASS", "NOT_APPLICABLE"):
        warnings += _check_staged_part(repo, profile, scope)
    said = {"cached": True} if cached else {"reason": outcome.reason}
    return {"status": outcome.status, "receipt": receipt, "warnings": warnings, **said}


def _check_staged_part(repo: Repository, profile: Profile, working: Scope) -> list[str]:
    """When only part of the checked work is staged, the commit needs a receipt of its own."""
    tree = working.content.index_tree
    if not tree or tree == working.content.identity:
        return []
    staged = scope_of(repo, Content("index", tree, {}), head_or_empty(repo), profile.exclusions)
    if not touches_code(profile, staged):
        return []
    if not staged.changes.items() <= working.changes.items():
        return ["the index holds other bytes than were checked: git add, or use fast --staged"]
    outcome, _, warnings = check(repo, profile, "fast", staged)
    if outcome.status in ("PASS", "NOT_APPLICABLE"):
        return warnings
    return ["what is staged fails without the unstaged work; see hermes-gate fast --staged"]


def _note_surroundings(repo: Repository, profile: Profile) -> None:
    if (current := Surroundings.current(profile)) != last_surroundings(repo):
        write_sealed(
            os.path.join(repo.state, "surroundings.json"), SURROUNDINGS_SCHEMA, "", current
        )


def last_surroundings(repo: Repository) -> Surroundings | None:
    """Where checks last ran. An agent's hooks do not run in the agent's shell."""
    noted = read_sealed(os.path.join(repo.state, "surroundings.json"), SURROUNDINGS_SCHEMA, "")
    return Surroundings(*noted) if noted else None


def run_repair(repo: Repository, profile: Profile) -> dict[str, Any]:
    from hermes_gate.engine.stages import run_jobs, run_stage
    from hermes_gate.receipts.budget import Budget

    if not profile.stages["repair"]:
        raise GateError("the profile declares no [[repair]] stage", "NOT_CONFIGURED")
    scope = resolve_scope(repo, Target(), profile.exclusions)
    jobs = plan_jobs(repo, scope, "repair", profile.stages["repair"], profile.exclusions)
    if jobs and Budget(repo, "repair").spend(change_digest(repo, scope)) > 1:
        raise GateError("this change has had its one repair; fix the rest by hand", "PARKED")
    env = neutral_environment()
    outcome = combine(
        run_jobs(
            jobs, lambda job, limit: run_stage(job, repo.root, env, limit), stop_at_failure=True
        )
    )
    return {"status": outcome.status, "reason": outcome.reason, "checks": outcome.checks}
