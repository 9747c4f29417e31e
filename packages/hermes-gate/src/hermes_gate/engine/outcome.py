"""What stages came to, alone and together."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from hermes_gate.engine.plan import Job
from hermes_gate.engine.profile import PROFILE_PATH, Profile


class Outcome(NamedTuple):
    status: str
    reason: str
    checks: list[dict[str, Any]]
    findings: list[Any]
    versions: dict[str, Any]


def combine(outcomes: Iterable[Outcome | None]) -> Outcome:
    """PASS only if something ran and nothing that ran went wrong."""
    ran = [outcome for outcome in outcomes if outcome]
    order = ("ERROR", "FAIL", "PASS")
    decisive = next((o for status in order for o in ran if o.status == status), None)
    return Outcome(
        decisive.status if decisive else "NOT_APPLICABLE",
        decisive.reason if decisive else "no stage applies to the files in scope",
        [check for outcome in ran for check in outcome.checks],
        [finding for outcome in ran for finding in outcome.findings],
        {name: version for outcome in ran for name, version in outcome.versions.items()},
    )


def conclude(
    profile: Profile, kind: str, jobs: list[Job], outcomes: Iterable[Outcome | None]
) -> Outcome:
    """As `combine`; but stages that are not sufficient can fail a change and never pass one."""
    outcome = combine(outcomes)
    if outcome.status not in ("PASS", "NOT_APPLICABLE"):
        return outcome
    if not profile.has_real_check(kind):
        return outcome._replace(status="NOT_CONFIGURED", reason=no_real_check(kind))
    if any(job.applies and job.stage.sufficient for job in jobs):
        return outcome
    return combine([])._replace(checks=outcome.checks, versions=outcome.versions)


def no_real_check(kind: str) -> str:
    return (
        f"no [[{kind}]] stage checks the code; declare one in {PROFILE_PATH}, or run init --force"
    )
