"""What stages came to, alone and together."""

from collections.abc import Iterable
from typing import Any, NamedTuple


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
