"""A driving run as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO

from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.kinds import Change, Conclusion, EvidenceKind, Rerun, RerunOptions
from hermes_sim.runs.replay import replay
from hermes_sim.runs.verifying import conclude, confirmed
from hermes_sim.trace.files import FORMAT_VERSION

LIMITATIONS = (
    "This is a simulation. It is no evidence of safety on a road, and no rating or approval.",
    "The limits of the shipped gates are illustrative.",
    "Other actors follow a script, and are no model of how people drive or walk.",
    "Verification does not show which controller gave the actions; `hermes reproduce` does that.",
)


class DrivingRun(EvidenceKind):
    """Its other verbs are imported late, so that verifying loads no more than it needs."""

    version = FORMAT_VERSION
    limitations = LIMITATIONS

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        judged = confirmed(bundle)
        return conclude((judged.under(gate) if gate else judged).cross_checked())

    def reproduce(self, bundle: Bundle, options: RerunOptions) -> Rerun:
        from hermes_sim.runs.rerunning import rerun

        return rerun(bundle, options)

    def compare(self, baseline: Bundle, candidate: Bundle, axis: str | None) -> Sequence[Change]:
        from hermes_sim.runs.comparing import compare_runs

        return compare_runs(baseline, candidate, axis)

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        from hermes_sim.runs.exporting import export_run

        export_run(replay(bundle).trace, to, stream)
