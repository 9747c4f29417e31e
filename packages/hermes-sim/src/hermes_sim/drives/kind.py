"""A recorded drive as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO

import attrs

from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.kinds import Change, Conclusion, EvidenceKind
from hermes_sim.drives.comparing import compare_with_log
from hermes_sim.drives.exporting import export_log
from hermes_sim.drives.verifying import conclude, confirmed
from hermes_sim.judging import judge
from hermes_sim.trace.files import RUN_KIND

SCOPE = "RECORDED_DATA"
LIMITATIONS = (
    "Hermes did not see this drive. It does not know who made the log, or that it is true.",
    "The map says what each column means. Read it: other columns or offsets give another verdict.",
    "It is no evidence of safety on a road, and no rating or approval.",
    "The limits of the shipped gates are illustrative.",
    "The bundle holds the original file, with any geographic positions in it.",
)


class RecordedDriveKind(EvidenceKind):
    scope = SCOPE
    limitations = LIMITATIONS
    compares_with = (RUN_KIND,)

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        judged = confirmed(bundle)
        if gate is not None:
            own = judged.assessment
            history = *judged.history, f"Under its own gate, {own.gate.name}, it is {own.verdict}."
            judged = attrs.evolve(judged, assessment=judge(judged.trace, gate), history=history)
        return conclude(judged)

    def compare(self, baseline: Bundle, candidate: Bundle, axis: str | None) -> Sequence[Change]:
        return compare_with_log(baseline, candidate)

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        export_log(confirmed(bundle).trace, to, stream)
