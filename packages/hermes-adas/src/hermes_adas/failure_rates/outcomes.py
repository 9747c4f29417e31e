"""Whether one run failed, and if not, how near it came."""

from __future__ import annotations

import math
from collections.abc import Sequence

from attrs import frozen

from hermes_adas.failure_rates.statistics import Outcome
from hermes_adas.failure_search.trials import margins_of
from hermes_evidence import Finding, Severity, Status
from hermes_sim import Trace

_NO_CONTACT = Finding(id="collision", severity=Severity.HARD, status=Status.PASS, message="")


@frozen
class Reading:
    """`findings` are the ids of all that judged the run."""

    outcome: Outcome
    margin: float | None = None
    findings: tuple[str, ...] = ()


UNKNOWN = Reading("unknown")


@frozen
class Failure:
    """What counts as one: a failed `finding`, or without one, a contact."""

    finding: str | None = None

    def __str__(self) -> str:
        return f"a failure of {self.finding}" if self.finding else "contact"

    def __call__(self, trace: Trace, findings: Sequence[Finding]) -> Reading:
        judged = [finding for finding in findings if finding.id == self.finding]
        if not self.finding:
            judged = [_NO_CONTACT]
        names, states = tuple(f.id for f in findings), {f.status for f in judged}
        if Status.FAIL in states or (trace.contact and not self.finding):
            return Reading("fail", None, names)
        # A run that was cut short while closing on an actor may have been about to fail.
        if Status.UNAVAILABLE in states or trace.unresolved:
            return Reading("unknown", None, names)
        margin = min((value for _, value in margins_of(trace, judged)), default=math.inf)
        return Reading("pass", round(margin, 6) + 0.0 if margin < math.inf else None, names)
