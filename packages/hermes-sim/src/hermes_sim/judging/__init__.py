"""Judging a trace. It is pure: no clock, file or simulator."""

from __future__ import annotations

from hermes_evidence.assessment import Assessment
from hermes_evidence.gates import Gate
from hermes_sim.judging.mandatory import Completeness, FaultCoverage, Integrity, Requirements
from hermes_sim.judging.measurements import Measurements
from hermes_sim.runs.context import RUN_KIND
from hermes_sim.runs.trace import Trace

__all__ = ["judge"]


def judge(trace: Trace, gate: Gate) -> Assessment:
    """The mandatory verifiers, the gate's, then the scenario's requirements on their metrics."""
    gate.require_kind(RUN_KIND)
    assessment = Assessment(gate)
    for verifier in Integrity(), Completeness(), FaultCoverage(), Measurements():
        assessment.apply(verifier, trace)
    assessment.apply_gate(trace)
    assessment.apply(Requirements(trace.stage.scenario.requirements), assessment)
    return assessment
