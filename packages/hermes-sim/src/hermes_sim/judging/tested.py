"""Whether a run put its controller to any test."""

from __future__ import annotations

from collections.abc import Iterator

from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_evidence.judging import Gate
from hermes_sim.judging.extremes import rounded, speeds_in_charge
from hermes_sim.judging.hazards import first_hazard_s, missed_hazards
from hermes_sim.scenario.monitors import has_unread_monitors
from hermes_sim.trace.model import Trace

TESTED = "episode.tested"

_LEAST_DISTANCE_M = 0.1
_MAX_NAMES = 5


def tested_finding(trace: Trace, gate: Gate) -> Finding:
    step_s = trace.stage.scenario.step_s
    speeds = speeds_in_charge(trace)
    held_s, driven_m = rounded(len(speeds) * step_s), sum(speeds) * step_s
    causes = [*_idle_causes(trace, held_s, driven_m), *_setup_causes(trace, gate)]
    # A contact is a result in itself, and whatever was to follow it cannot be staged.
    if missed := missed_hazards(trace) if trace.contact is None else []:
        names = ", ".join(path.rpartition("::")[2] for path in missed[:_MAX_NAMES])
        more = f" and {len(missed) - _MAX_NAMES} more" if len(missed) > _MAX_NAMES else ""
        causes.append(f"the event{'s' * (len(missed) > 1)} {names}{more} never started")
    return Finding(
        id=TESTED,
        severity=Severity.SOFT,
        status=status_of(not causes),
        message="; ".join(causes) or f"the controller had the car for {held_s:g} s",
    )


def _idle_causes(trace: Trace, held_s: float, driven_m: float) -> Iterator[str]:
    scenario, length_s = trace.stage.scenario, trace.steps[-1].time_s
    too_brief_s = max(trace.stage.vehicle.brakes.delay_s, scenario.step_s)
    began_s = None if trace.contact else first_hazard_s(trace)
    if length_s <= too_brief_s:
        yield f"the run ended at {length_s:g} s, before any action could take effect"
    elif not held_s:
        yield "the controller never had the car"
    elif held_s <= too_brief_s:
        yield f"the controller had the car for {held_s:g} s, too short for an action to take effect"
    elif driven_m < _LEAST_DISTANCE_M:
        yield "the ego never moved while the controller had it"
    elif began_s and rounded(length_s - began_s) <= too_brief_s:
        yield f"the first hazard started at {began_s:g} s, as the run was ending"


def _setup_causes(trace: Trace, gate: Gate) -> Iterator[str]:
    scenario, setup = trace.stage.scenario, trace.setup
    if not (gate.verifiers or scenario.requirements or scenario.monitors):
        yield f"the gate {gate.name} names no verifier, and the scenario has no requirement"
    if has_unread_monitors(scenario):
        yield "the release that ran it ignored the scenario's monitors"
    if (needs := scenario.needs) is None:
        return
    if needs.verifier not in (None, *(verifier.id for verifier in gate.verifiers)):
        yield f"the scenario needs a gate with the verifier {needs.verifier}"
    if needs.shield not in (None, setup.shield is not None):
        yield f"the scenario needs {'a' if needs.shield else 'no'} shield"
    for what, needed, used in (
        ("vehicle", needs.vehicle, setup.vehicle and setup.vehicle.name),
        ("simulator", needs.simulator, setup.simulator.name),
        ("seed", needs.seed, setup.seed),
    ):
        if needed not in (None, used):
            yield f"the scenario needs the {what} {needed}"
