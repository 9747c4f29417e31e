"""Everything between the true state and the executed action, but the policy.

It is pure, so running and verifying share it: verification feeds it the stored states and
candidate actions, and must get the stored events back.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import attrs

from hermes_sim import shield
from hermes_sim.engine import faults as injection
from hermes_sim.engine import sensing
from hermes_sim.engine.contacts import ContactFinder
from hermes_sim.scenario.faults import combine
from hermes_sim.scenario.model import all_events, time_at
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.drive import Contact
from hermes_sim.trace.events import Json, end_to_json
from hermes_sim.trace.model import EndReason, Step, Trace
from hermes_sim.trace.setup import Setup
from hermes_sim.world.bodies import Body
from hermes_sim.world.observation import (
    NO_ACTION,
    Action,
    DetectedObject,
    DriverInputs,
    Observation,
)
from hermes_sim.world.roads.locator import Locator

REPLAYED_VERSIONS = {
    "sensor": sensing.VERSION,
    "shield": shield.VERSION,
    "faults": injection.VERSION,
}

Answer = Callable[[Observation], Action]


class Ending(NamedTuple):
    reason: EndReason
    contact: Contact | None
    never_fired: tuple[str, ...]
    unresolved: str | None

    def to_json(self) -> Json:
        return end_to_json(self.reason, self.never_fired)


class Pipeline:
    """Turns each true state into a `Step`, until one of them ends the run."""

    def __init__(self, stage: Stage, setup: Setup) -> None:
        self.steps: list[Step] = []
        self.contacts = ContactFinder(stage)
        self._stage, self._setup = stage, setup
        self._step_s = step_s = stage.scenario.step_s
        self._locator = Locator(stage.network, stage.boxes[0])
        self._sensor = sensing.SensorModel(stage.vehicle.sensor, stage.boxes, step_s)
        self._shield = setup.shield and shield.Shield(setup.shield, stage.vehicle)
        self._all_solid = len(self.contacts.solid) == len(stage.boxes) - 1
        faults = combine(stage.scenario.faults, setup.faults)
        self._action_faults = faults and injection.ActionFaults(faults, step_s)
        self._observation_faults = faults and injection.ObservationFaults(
            faults, step_s, setup.seed, stage.names, stage.boxes[0].width_m
        )

    def step(
        self,
        bodies: tuple[Body | None, ...],
        driver: DriverInputs,
        started: tuple[str, ...],
        placed: tuple[str, ...],
        may_stop: bool,
        answer: Answer,
    ) -> tuple[Step, Ending | None]:
        """The next step, and its ending if it is the last. The last asks for no answer."""
        stage, number, ego = self._stage, len(self.steps), bodies[0]
        assert ego is not None
        time_s = time_at(number, self._step_s)
        before = self.steps[-1].bodies if number else bodies
        contact = self.contacts.find(number, before, bodies, placed)
        place = self._locator.update(ego, jumped=not number or stage.names[0] in placed)
        objects = sensing.relative_objects(bodies, stage.boxes, stage.kinds)
        raw = self._sensor.observe(time_s, bodies, objects, place.lane if place else None, driver)
        if not self._all_solid:
            objects = tuple(o for o in objects if o.id in self.contacts.solid)
        fired: list[str] = []
        faults = self._observation_faults
        delivered = faults.apply(number, raw, fired) if faults else raw

        end: EndReason | None
        end = "contact" if contact else self._end_reason(time_s, bodies, objects, may_stop)
        candidate = permitted = executed = NO_ACTION if end else answer(delivered)
        reasons: tuple[str, ...] = ()
        if end is None:
            if self._shield:
                permitted, reasons = self._shield.permit(delivered, candidate)
            executed = self._execute(permitted, driver, fired)
        step = Step(
            number,
            time_s,
            bodies,
            place,
            objects,
            raw,
            delivered,
            candidate,
            permitted,
            executed,
            reasons,
            tuple(fired),
            started,
            placed,
        )
        self.steps.append(step)
        if end is None:
            return step, None
        unresolved = None if contact else self.contacts.looming(bodies, objects)
        return step, Ending(end, contact, self._never_fired(), unresolved)

    def trace(self, ending: Ending, root: str) -> Trace:
        stage = self._stage
        return Trace(
            step_s=self._step_s,
            names=stage.names,
            kinds=stage.kinds,
            boxes=stage.boxes,
            roads=stage.scenario.roads,
            steps=tuple(self.steps),
            contact=ending.contact,
            stage=stage,
            setup=self._setup,
            end=ending.reason,
            never_fired=ending.never_fired,
            unresolved=ending.unresolved,
            sha256=root,
        )

    def _end_reason(
        self,
        time_s: float,
        bodies: tuple[Body | None, ...],
        objects: tuple[DetectedObject, ...],
        may_stop: bool,
    ) -> EndReason | None:
        """Nothing but the time limit can hide a coming crash."""
        if (may_stop or self._locator.past_end) and self.contacts.looming(bodies, objects) is None:
            return "stop_trigger" if may_stop else "road_end"
        return "max_time" if time_s >= self._setup.max_time_s - 1e-9 else None

    def _execute(self, permitted: Action, driver: DriverInputs, fired: list[str]) -> Action:
        executed = self._action_faults.apply(permitted, fired) if self._action_faults else permitted
        if executed.accel_mps2 is not None and not driver.longitudinal_engaged:
            executed = attrs.evolve(executed, accel_mps2=None)
        if executed.steer_rad is not None and not driver.lateral_engaged:
            executed = attrs.evolve(executed, steer_rad=None)
        return executed

    def _never_fired(self) -> tuple[str, ...]:
        fired = {path for step in self.steps for path in step.started}
        events = all_events(self._stage.scenario.events)
        return tuple(path for path, event in events if event.level == "event" and path not in fired)
