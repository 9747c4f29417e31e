"""A person's verdict on what no check could settle."""

from __future__ import annotations

from collections.abc import Collection

from ..errors import NerveError
from ..text import listing
from .prover import Prover
from .report import CONTROLLER, Report, State


def rule_on(
    prover: Prover, person: str, criteria: Collection[str], *, accept: bool, note: str
) -> tuple[set[str] | None, Report]:
    """Check again, then record the verdict on these criteria, or on all that wait.

    Returns the criteria that were settled, or None if a mechanical FAIL stands in the way.
    """
    named = {prover.contract[name].id for name in criteria}
    report = prover.prove()
    now = prover.scene().now
    if prover.report(now) != report:
        raise NerveError("The workspace changed while it was being checked. Try again.")
    disputable = {
        s.criterion.id
        for s in report.standings
        if s.state == State.NEEDS_REVIEW
        or s.criterion.kind == "semantic"
        or s.judge not in (None, CONTROLLER)
    }
    if proved := sorted(named - disputable):
        raise NerveError(f"Nerve checks {listing(proved)} itself; no person can settle it.")
    chosen = named or disputable & {s.criterion.id for s in report.missing}
    if not chosen and not accept:
        raise NerveError("Nothing waits for judgement. Name a criterion to reject.")
    failed = (s.criterion.id for s in report.missing if s.state == State.FAIL)
    if accept and not disputable.issuperset(failed):
        return None, report
    state, word = (State.VERIFIED_PASS, "accepted") if accept else (State.FAIL, "rejected")
    for name in chosen:
        detail = f"{word}: {note}" if note else word
        prover.ledger.record(prover.contract[name], now, state, detail, f"person:{person}")
    return chosen, prover.report(now)
