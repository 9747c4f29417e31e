"""What could not be derived is not PASS, unless someone whom the reviewer trusts vouches for it."""

from __future__ import annotations

import attrs

from hermes_evidence.findings import Finding, Severity, Status, Verdict
from hermes_evidence.kinds import Conclusion

UNPROVED = "evidence.derived"

_REMEDY = (
    "To prove it, use `hermes reproduce`, which runs the controller again; or run it anew; "
    "or give --trust the key of someone who signed it."
)


def weighed(conclusion: Conclusion, signer: str | None) -> Conclusion:
    if conclusion.unproved is None:
        return conclusion
    if signer:
        note = f"Not derived, but accepted on the signature of {signer}: {conclusion.unproved}."
        return attrs.evolve(conclusion, notes=(*conclusion.notes, note))
    finding = Finding(
        id=UNPROVED,
        severity=Severity.SOFT,
        status=Status.UNAVAILABLE,
        message=f"it is not proved: {conclusion.unproved}",
    )
    conclusion = attrs.evolve(
        conclusion, findings=(*conclusion.findings, finding), notes=(*conclusion.notes, _REMEDY)
    )
    # A kind's own word for a verdict passes too, unless it comes with an exit code.
    own_pass = conclusion.verdict not in tuple(Verdict) and not conclusion.exit_code
    if conclusion.verdict != Verdict.PASS and not own_pass:
        return conclusion
    reason = f"{finding.message} ({finding.id}); as stored, {conclusion.reason}"
    return attrs.evolve(conclusion, verdict=Verdict.CONDITIONAL, reason=reason, exit_code=None)
