"""Derive a run's verdict from its bundle, and say what it shows."""

from __future__ import annotations

import attrs
from attrs import frozen

from hermes_evidence import Verdict
from hermes_evidence._kit.documents import to_plain
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import ASSESSMENT_FILES, Assessment, Gate, bundle_gate, stored_verdict
from hermes_evidence.kinds import Conclusion
from hermes_sim.judging import judge
from hermes_sim.runs.cross_check import on_built_in_physics
from hermes_sim.runs.replay import replay
from hermes_sim.trace.files import CONTEXT_FILE, EVENTS_FILE, SCENARIO_FILE, TRACE_FILE
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import Setup

VERDICT_RANK = {Verdict.PASS: 2, Verdict.CONDITIONAL: 1, Verdict.HOLD: 0}


@frozen
class Judged:
    """A trace with today's assessment. `history` tells what was stored, if that may differ."""

    trace: Trace
    assessment: Assessment
    history: tuple[str, ...] = ()
    unproved: str | None = None

    def under(self, gate: Gate) -> Judged:
        own = self.assessment
        note = f"Under its own gate, {own.gate.name}, the verdict is {own.verdict}."
        return attrs.evolve(self, assessment=judge(self.trace, gate), history=(*self.history, note))

    def cross_checked(self) -> Judged:
        """Naming another simulator must not buy a verdict that the actions cannot earn on ours."""
        simulator, verdict = self.trace.setup.simulator, self.assessment.verdict
        if simulator.is_built_in or self.unproved or verdict is Verdict.HOLD:
            return self
        other = on_built_in_physics(self.trace)
        there = judge(other, self.assessment.gate).verdict if other else Verdict.HOLD
        return attrs.evolve(self, unproved=physics_doubt(simulator.name, verdict, there))


def physics_doubt(simulator: str, stored: Verdict, built_in: Verdict) -> str | None:
    if VERDICT_RANK[built_in] >= VERDICT_RANK[stored]:
        return None
    return (
        f"the physics of {simulator} was not derived, and on the built-in simulator "
        f"the same actions give {built_in}"
    )


def physics_notes(setup: Setup) -> tuple[str, ...]:
    if setup.simulator.is_built_in:
        return ()
    name, unit = setup.simulator.name, setup.simulator.unit
    stored = f"Its physics was not derived: the ego's motion is stored as {name} gave it."
    return (
        (stored, f"The oracle used {name} as it was measured: {unit.summary}.")
        if unit
        else (stored,)
    )


def confirmed(bundle: Bundle) -> Judged:
    """A bundle's trace and assessment, derived again and checked against what it stores."""
    bundle.require_layout([CONTEXT_FILE, SCENARIO_FILE, EVENTS_FILE, TRACE_FILE, *ASSESSMENT_FILES])
    gate, replayed = bundle_gate(bundle), replay(bundle)
    assessment = judge(replayed.trace, gate)
    if replayed.exact:
        return Judged(replayed.trace, assessment, assessment.confirm(bundle))
    source = "its stored trace" if replayed.unproved else "today's engine, which gives its states"
    history = f"Judged again from {source}. The stored verdict was {stored_verdict(bundle)}."
    return Judged(replayed.trace, assessment, (history,), replayed.unproved)


def _scenario_notes(trace: Trace) -> tuple[str, ...]:
    scenario = trace.stage.scenario
    notes = list(scenario.assumed or ())
    if reactive := [name for name, actor in scenario.actors.items() if actor.reactive]:
        notes.append(f"The built-in driver drove {', '.join(reactive)}.")
    if apart := sorted({id for scene in set(trace.columns.scene) for id in scene.apart}):
        names = ", ".join(trace.names[id] for id in apart)
        notes.append(
            f"On another level than the ego, or towed by it, for some or all of the run: {names}."
        )
    return tuple(notes)


def conclude(judged: Judged) -> Conclusion:
    trace = judged.trace
    scenario, setup = trace.stage.scenario, trace.setup
    facts = {
        "scenario": scenario.name,
        "description": scenario.description,
        "parameters": scenario.parameters,
        "policy": to_plain(setup.policy),
        "simulator": to_plain(setup.simulator),
        "physics_derived": setup.simulator.is_built_in and not judged.unproved,
        "vehicle": trace.stage.vehicle.name,
        "shield": "deterministic" if setup.shield else "none",
        "seed": setup.seed,
        "synchronize": scenario.synchronize,
        "end": trace.end,
        "never_fired": trace.never_fired,
        "ignored": scenario.ignored,
        "waived": scenario.waived,
    }
    notes = judged.history + physics_notes(setup) + vehicle_notes(setup) + _scenario_notes(trace)
    if trace.end == "max_time" and trace.never_fired:
        notes += (f"These events never fired: {', '.join(trace.never_fired)}.",)
    return judged.assessment.conclusion(
        trace_sha256=trace.sha256, facts=facts, notes=notes, unproved=judged.unproved
    )


def vehicle_notes(setup: Setup) -> tuple[str, ...]:
    """Stronger brakes or other sensors are no forgery, so the reader must hear of them."""
    if setup.vehicle is None:
        return ()
    name, brakes = setup.vehicle.name, setup.vehicle.brakes
    labels = ", ".join(sensor.label for sensor in setup.vehicle.sensors or ())
    opening, sensors = f"It ran with a vehicle file, {name},", labels and f" Its sensors: {labels}."
    if setup.simulator.unit:
        return (f"{opening} whose pedals and tyres the FMU replaced.{sensors}",)
    most = brakes.max_decel_mps2
    how = f"by a table, at up to {min(most, brakes.table.top_mps2):g}" if brakes.table else None
    return (f"{opening} that brakes {how or f'at {most:g}'} m/s2.{sensors}",)
