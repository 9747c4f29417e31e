"""Judging a trace. It is pure: no clock, file or simulator."""

from __future__ import annotations

from hermes_evidence.judging import Assessment, Gate
from hermes_evidence.verifiers import Verifier
from hermes_sim.judging.channels import Reads
from hermes_sim.judging.domain import why_outside
from hermes_sim.judging.mandatory import Completeness, FaultCoverage, Integrity, Requirements
from hermes_sim.judging.measurements import Measurements
from hermes_sim.judging.recorded import judge_recorded
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Trace

__all__ = ["Reads", "judge", "why_outside"]

DEFAULT_GATE = "driving"


def _mandatory(gate: Gate) -> tuple[Verifier, ...]:
    return Integrity(), Completeness(gate), FaultCoverage(), Measurements()


def judge(trace: Trace, gate: Gate) -> Assessment:
    """The mandatory verifiers, the gate's, then the scenario's requirements on their metrics.

    Args:
        trace: The run to judge, or a recorded drive.
        gate: A gate for driving runs.

    Returns:
        The verdict, findings and metrics.

    Raises:
        ConfigurationError: The gate is for another kind of evidence.
    """
    gate.require_kind(RUN_KIND)
    if trace.recorded:
        return judge_recorded(trace, gate)
    assessment = Assessment(gate)
    for verifier in _mandatory(gate):
        assessment.apply(verifier, trace)
    assessment.apply_gate(trace)
    assessment.apply(Requirements(trace.stage.scenario.requirements), assessment)
    return assessment


def verifier_versions(gate: Gate) -> dict[str, int]:
    """The version of each verifier that `judge` would use."""
    return {v.id: v.version for v in (*_mandatory(gate), *gate.verifiers, Requirements(()))}
