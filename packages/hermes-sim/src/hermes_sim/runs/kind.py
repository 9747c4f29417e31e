"""A driving run as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO

from hermes_evidence._kit.documents import to_plain
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import ASSESSMENT_FILES, Assessment, Gate, bundle_gate
from hermes_evidence.kinds import Change, Conclusion, EvidenceKind, Rerun, RerunOptions
from hermes_sim.judging import judge
from hermes_sim.runs.context import CONTEXT_FILE, EVENTS_FILE, SCENARIO_FILE, TRACE_FILE
from hermes_sim.runs.replay import replay
from hermes_sim.runs.trace import Trace
from hermes_sim.scenario.model import Scenario

LIMITATIONS = (
    "This is a simulation. It is no evidence of safety on a road, and no rating or approval.",
    "The limits of the shipped gates are illustrative.",
    "Other actors follow a script, and are no model of how people drive or walk.",
    "The policy and the simulator are not run again by verification; `hermes reproduce` does that.",
)


def conclude(trace: Trace, assessment: Assessment, notes: tuple[str, ...] = ()) -> Conclusion:
    scenario, setup = trace.stage.scenario, trace.setup
    facts = {
        "scenario": scenario.name,
        "description": scenario.description,
        "parameters": scenario.parameters,
        "policy": to_plain(setup.policy),
        "simulator": to_plain(setup.simulator),
        "vehicle": trace.stage.vehicle.name,
        "shield": "deterministic" if setup.shield else "none",
        "seed": setup.seed,
        "synchronize": scenario.synchronize,
        "end": trace.end,
        "never_fired": trace.never_fired,
        "ignored": scenario.ignored,
        "waived": scenario.waived,
    }
    if trace.end == "max_time" and trace.never_fired:
        notes += (f"These events never fired: {', '.join(trace.never_fired)}.",)
    return assessment.conclusion(trace_sha256=trace.sha256, facts=facts, notes=notes)


def confirmed(
    bundle: Bundle, expected: Scenario | None = None
) -> tuple[Trace, Assessment, tuple[str, ...]]:
    """A bundle's trace and assessment, derived again and checked against what it stores."""
    bundle.require_layout([CONTEXT_FILE, SCENARIO_FILE, EVENTS_FILE, TRACE_FILE, *ASSESSMENT_FILES])
    gate, trace = bundle_gate(bundle), replay(bundle, expected)
    assessment = judge(trace, gate)
    return trace, assessment, assessment.confirm(bundle)


class DrivingRun(EvidenceKind):
    """Its other verbs are imported late, since they build on `confirmed`."""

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
