"""`fast` and `full`."""

# ruff: noqa: PTH118 - pathlib is slow.
import os
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hermes_gate import __version__
from hermes_gate.engine.content import Content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome, conclude
from hermes_gate.engine.plan import Job, plan_jobs
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Scope, Target, resolve_scope, scope_of, uncommitted
from hermes_gate.engine.stopping import stop_reason
from hermes_gate.engine.storage import read_sealed, write_sealed
from hermes_gate.environments.surroundings import Surroundings
from hermes_gate.judging.exemption import only_moves_files, touches_code
from hermes_gate.receipts.identity import SKIP_VARIABLES, Keys, current_keys
from hermes_gate.receipts.latest import make_receipt, save_latest
from hermes_gate.receipts.store import NO_RECEIPT, Store

SURROUNDINGS_SCHEMA = "hermes-gate/surroundings-v1"


class Run(NamedTuple):
    outcome: Outcome
    cached: bool
    warnings: list[str]
    fixes: Mapping[str, bytes] = {}

    @property
    def is_unsettled(self) -> bool:
        """A first run may install, generate or build what a second one finds in place."""
        lost = self.outcome.status != "FAIL" and any(NO_RECEIPT in said for said in self.warnings)
        return (lost or self.outcome.status == "ERROR") and not stop_reason()


def check(
    repo: Repository,
    profile: Profile,
    kind: str,
    scope: Scope,
    *,
    fresh: bool = False,
    keys: Keys | None = None,
) -> Run:
    """Reuse each stage's stored PASS, unless `fresh`, and run the rest."""
    if not profile.checks(kind):
        raise GateError(f"the profile declares no [[{kind}]] stage", "NOT_CONFIGURED")
    jobs = plan_jobs(repo, scope, kind, profile.checks(kind), profile.exclusions)
    keys = keys or current_keys(repo, profile)
    outcomes = [None if fresh else _reused(repo, keys, kind, scope, job) for job in jobs]
    pending = [job for job, outcome in zip(jobs, outcomes, strict=True) if outcome is None]
    warnings: list[str] = []
    fixes = {}
    if pending:
        from hermes_gate.judging.earning import earn_passes

        ran, warnings = earn_passes(repo, profile, kind, scope, pending, keys, fresh=fresh)
        outcomes, fixes = [ran.spoilt, *(o or ran.outcomes.pop(0) for o in outcomes)], ran.fixes
    outcome = conclude(profile, kind, jobs, outcomes)
    is_unchecked = kind == "fast" and outcome.status == "NOT_CONFIGURED"
    if is_unchecked and (not touches_code(profile, scope) or only_moves_files(repo, scope)):
        outcome = outcome._replace(status="NOT_APPLICABLE", reason="no code has changed")
    return Run(outcome, not pending and outcome.status == "PASS", warnings, fixes)


def _reused(repo: Repository, keys: Keys, kind: str, scope: Scope, job: Job) -> Outcome | None:
    key = keys.of_stage(kind, job.stage, scope)
    outcome = None if keys.trace(job.stage).unknown else Store(repo).passed(key, job)
    for stored in outcome.checks if outcome else ():
        stored["cached"] = True
    return outcome


def check_twice_if_unsettled(
    repo: Repository, profile: Profile, scope: Scope, again: Callable[[], Scope] | None = None
) -> Run:
    """For hooks, where nobody is there to be told to run it again. `again` reads the scope anew."""
    if not (run := check(repo, profile, "fast", scope)).is_unsettled:
        return run
    repo.answers.clear()
    return check(repo, profile, "fast", again() if again else scope)


def run_checks(
    repo: Repository, profile: Profile, kind: str, target: Target, *, fresh: bool
) -> dict[str, Any]:
    started = time.monotonic()
    scope = resolve_scope(repo, target, profile.exclusions)
    keys = current_keys(repo, profile)
    outcome, cached, warnings, _ = check(repo, profile, kind, scope, fresh=fresh, keys=keys)
    fields = {"checked_paths": list(scope.changes), "runner_version": __version__}
    receipt = make_receipt(repo, kind, scope, outcome, started, **fields)
    save_latest(repo, receipt)
    _note_surroundings(repo, keys)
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
    staged = scope_of(repo, Content("index", tree, {}), uncommitted(repo), profile.exclusions)
    if not touches_code(profile, staged):
        return []
    if not staged.changes.items() <= working.changes.items():
        return ["the index holds other bytes than were checked: git add, or use fast --staged"]
    outcome, _, warnings, _ = check(repo, profile, "fast", staged)
    if outcome.status in ("PASS", "NOT_APPLICABLE"):
        return warnings
    return ["what is staged fails without the unstaged work; see hermes-gate fast --staged"]


def _note_surroundings(repo: Repository, keys: Keys) -> None:
    last = last_surroundings(repo)
    names = {*keys.watched, *(last.variables if last else ())}
    # An agent's hook trusts these, and must not take a run that skipped checks for a whole one.
    current = keys.surroundings.only(names.difference(SKIP_VARIABLES))
    if current != last:
        write_sealed(
            os.path.join(repo.state, "surroundings.json"), SURROUNDINGS_SCHEMA, "", current
        )


def last_surroundings(repo: Repository) -> Surroundings | None:
    """Where checks last ran. An agent's hooks do not run in the agent's shell."""
    noted = read_sealed(os.path.join(repo.state, "surroundings.json"), SURROUNDINGS_SCHEMA, "")
    return Surroundings(*noted) if noted else None
