"""Derive a run's verdict from its bundle, and say what it shows."""

from __future__ import annotations

from hermes_evidence._kit.documents import to_plain
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import ASSESSMENT_FILES, Assessment, bundle_gate
from hermes_evidence.kinds import Conclusion
from hermes_sim.judging import judge
from hermes_sim.runs.replay import replay
from hermes_sim.scenario.model import Scenario
from hermes_sim.trace.files import CONTEXT_FILE, EVENTS_FILE, SCENARIO_FILE, TRACE_FILE
from hermes_sim.trace.model import Trace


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
