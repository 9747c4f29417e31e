"""One run as a test house sees it: where the test ends, and when the car warned and braked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from hermes_adas.oracle.threats import Spell, spells
from hermes_adas.protocols.conditions import Ending, Onset
from hermes_sim import Step, Trace
from hermes_sim.world import Actuators, Body

TARGET: Final = 1
MOVING_MPS: Final = 0.1
# A gap this short does not end a warning, so a beep counts; a warning this short is none.
_WARNING_PAUSE_S, _SHORTEST_WARNING_S = 0.2, 0.3
_FASTER_MPS: Final = 0.3
_LETTING_GO_S: Final = 0.5
_NOISE_MPS2: Final = 1e-6


def pace_mps(ego: Body, other: Body) -> float:
    """The other actor's speed along the ego's heading."""
    return other.vx_mps * ego.cos + other.vy_mps * ego.sin


class Conduct:
    """`steps` and `contact` stop at the test's end, which may come before the run's."""

    def __init__(self, trace: Trace, onset: Onset | None = None, ends: Ending = "run") -> None:
        self.trace, self.rule = trace, onset or Onset()
        last = next(_ends(trace, ends), trace.steps[-1].number)
        if trace.contact and any(map(_speeds_up, trace.steps[last:])):
            last = trace.steps[-1].number  # The test's end is no licence to drive into the target.
        self.steps = trace.steps[: last + 1]
        self.contact = trace.contact if last == trace.steps[-1].number else None
        self._step_s = trace.stage.scenario.step_s
        # The controller's braking demand, where the car moves and the driver asks for less.
        self.demands = [_own_demand(step) for step in self.steps]
        self.added = self._added()
        self.onset, self.warnings = self._onset(), self._warnings()

    def steps_in(self, time_s: float) -> int:
        return round(time_s / self._step_s)

    def _added(self) -> list[float]:
        """How much harder the brakes worked than the driver's demand alone makes them."""
        if self.trace.recorded:
            return self._added_as_logged()
        vehicle, step_s = self.trace.stage.vehicle, self._step_s
        manual, assisted, added = Actuators(vehicle, step_s), Actuators(vehicle, step_s), []
        for step in self.steps:
            alone = min(manual.accelerate(step.raw.driver.accel_mps2, step.ego.speed_mps), 0.0)
            more = alone - assisted.accelerate(step.accel_demand_mps2, step.ego.speed_mps)
            added.append(max(more, 0.0) if abs(step.ego.speed_mps) > MOVING_MPS else 0.0)
        return added

    def _added_as_logged(self) -> list[float]:
        """What was measured, from each of the system's demands until the brakes have let go."""
        added, until = [], -1
        for step in self.steps:
            if self.demands[step.number]:
                until = step.number + self.steps_in(_LETTING_GO_S)
            more = min(step.raw.driver.accel_mps2, 0.0) - step.ego.accel_mps2
            added.append(max(more, 0.0) if step.number <= until else 0.0)
        return added

    def _onset(self) -> int | None:
        """The step at which the controller's braking begins, by the protocol's rule."""
        rule = self.rule
        series = self.demands if rule.of == "demand" else self.added
        onset = next((n for n, v in enumerate(series) if v and v >= rule.decel_mps2), None)
        while onset and rule.back_to_mps2 and series[onset - 1] >= rule.back_to_mps2:
            onset -= 1
        return onset

    def _warnings(self) -> list[Spell]:
        """The warnings that a driver could notice."""
        lit = [step.number for step in self.steps if step.executed.warning]
        shortest, cut_off = self.steps_in(_SHORTEST_WARNING_S), len(self.steps) - 2
        return [
            spell
            for spell in spells(lit, self.steps_in(_WARNING_PAUSE_S))
            if spell.last - spell.first + 1 >= shortest or spell.last >= cut_off
        ]

    @property
    def lasting_warning(self) -> Spell | None:
        """A warning that stops while the threat goes on, before braking or contact, is lost."""
        needed = self.contact.step if self.onset is None and self.contact else self.onset
        until = (needed or 0) - self.steps_in(_WARNING_PAUSE_S)
        return next((spell for spell in self.warnings if spell.last >= until), None)


def _speeds_up(step: Step) -> bool:
    return (step.executed.accel_mps2 or 0.0) > 0


def _own_demand(step: Step) -> float:
    demand, driver = -(step.executed.accel_mps2 or 0.0), -step.raw.driver.accel_mps2
    counts = abs(step.ego.speed_mps) > MOVING_MPS and demand > max(driver, 0.0) + _NOISE_MPS2
    return demand if counts else 0.0


def _ends(trace: Trace, ends: Ending) -> Iterator[int]:
    """The steps at which the car, having closed in, is no longer closing."""
    closed_in = False
    for step in trace.steps if ends != "run" else ():
        target = step.bodies[TARGET] if ends == "slower" and len(step.bodies) > TARGET else None
        closing = step.ego.speed_mps - (max(pace_mps(step.ego, target), 0.0) if target else 0.0)
        closed_in = closed_in or closing > _FASTER_MPS
        if closed_in and closing <= 0:
            yield step.number
