"""A driving run as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO

from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.kinds import Change, Conclusion, EvidenceKind, Rerun, RerunOptions
from hermes_sim.judging import judge
from hermes_sim.runs.replay import replay
from hermes_sim.runs.verifying import conclude, confirmed

LIMITATIONS = (
    "This is a simulation. It is no evidence of safety on a road, and no rating or approval.",
    "The limits of the shipped gates are illustrative.",
    "Other actors follow a script, and are no model of how people drive or walk.",
    "The policy and the simulator are not run again by verification; `hermes reproduce` does that.",
)


class DrivingRun(EvidenceKind):
    """Its other verbs are imported late, so that verifying loads no more than it needs."""

    limitations = LIMITATIONS

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        trace, own, notes = confirmed(bundle)
        if gate is None:
            return conclude(trace, own, notes)
        notes += (f"Under its own gate, {own.gate.name}, the verdict is {own.verdict}.",)
        return conclude(trace, judge(trace, gate), notes)

    def reproduce(self, bundle: Bundle, options: RerunOptions) -> Rerun:
        from hermes_sim.runs.rerunning import rerun

        return rerun(bundle, options)

    def compare(self, baseline: Bundle, candidate: Bundle, axis: str | None) -> Sequence[Change]:
        from hermes_sim.runs.comparing import compare_runs

        return compare_runs(baseline, candidate, axis)

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        from hermes_sim.runs.exporting import export_run

        export_run(replay(bundle), to, stream)
