"""Everything between the true state and the executed action, but the policy.

It is pure, so running and verifying share it: verification feeds it the stored states and
candidate actions, and must get the stored events back.
"""

from __future__ import annotations

import attrs

from hermes_sim import sensing, shield
from hermes_sim.bodies import Body
from hermes_sim.faults import injection
from hermes_sim.faults.config import combine
from hermes_sim.observation import NO_ACTION, Action, DriverInputs, Observation
from hermes_sim.roads.locator import Locator
from hermes_sim.runs.contacts import ContactFinder
from hermes_sim.runs.context import Setup
from hermes_sim.runs.trace import Contact, EndReason, Step, Trace
from hermes_sim.scenario.model import all_events, time_at
from hermes_sim.stage import Stage

REPLAYED_VERSIONS = {
    "sensor": sensing.VERSION,
    "shield": shield.VERSION,
    "faults": injection.VERSION,
}


class Pipeline:
    """Each step: `observe` the true state, ask `ending`, then `complete` it with a candidate."""

    def __init__(self, stage: Stage, setup: Setup) -> None:
        self.steps: list[Step] = []
        self.contact: Contact | None = None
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

    def observe(
        self, bodies: tuple[Body | None, ...], driver: DriverInputs, placed: tuple[str, ...]
    ) -> Observation:
        """The observation to deliver."""
        stage, number, ego = self._stage, len(self.steps), bodies[0]
        assert ego is not None
        self._time_s = time_s = time_at(number, self._step_s)
        before = self.steps[-1].bodies if number else bodies
        self.contact = self.contacts.find(number, before, bodies, placed)
        self._bodies, self._placed = bodies, placed
        self._place = place = self._locator.update(
            ego, jumped=not number or stage.names[0] in placed
        )
        objects = sensing.relative_objects(bodies, stage.boxes, stage.kinds)
        self._raw = raw = self._sensor.observe(
            time_s, bodies, objects, place.lane if place else None, driver
        )
        self._objects = (
            objects if self._all_solid else tuple(o for o in objects if o.id in self.contacts.solid)
        )
        self._fired: list[str] = []
        faults = self._observation_faults
        self._delivered = faults.apply(number, raw, self._fired) if faults else raw
        return self._delivered

    def looming(self) -> str | None:
        return self.contacts.looming(self._bodies, self._objects)

    def ending(self, *, may_stop: bool) -> EndReason | None:
        """Why the run ends at this step. Nothing but the time limit can hide a coming crash."""
        if self.contact is not None:
            return "contact"
        if (may_stop or self._locator.past_end) and self.looming() is None:
            return "stop_trigger" if may_stop else "road_end"
        return "max_time" if self._time_s >= self._setup.max_time_s - 1e-9 else None

    def complete(self, candidate: Action | None, started: tuple[str, ...]) -> Step:
        """The last step has no candidate, since nothing follows it."""
        permitted = executed = candidate or NO_ACTION
        reasons: tuple[str, ...] = ()
        if candidate is not None:
            if self._shield:
                permitted, reasons = self._shield.permit(self._delivered, candidate)
            executed = (
                self._action_faults.apply(permitted, self._fired)
                if self._action_faults
                else permitted
            )
            driver = self._raw.driver
            if executed.accel_mps2 is not None and not driver.longitudinal_engaged:
                executed = attrs.evolve(executed, accel_mps2=None)
            if executed.steer_rad is not None and not driver.lateral_engaged:
                executed = attrs.evolve(executed, steer_rad=None)
        step = Step(
            len(self.steps),
            self._time_s,
            self._bodies,
            self._place,
            self._objects,
            self._raw,
            self._delivered,
            candidate or NO_ACTION,
            permitted,
            executed,
            reasons,
            tuple(self._fired),
            started,
            self._placed,
        )
        self.steps.append(step)
        return step

    def never_fired(self) -> tuple[str, ...]:
        fired = {path for step in self.steps for path in step.started}
        events = all_events(self._stage.scenario.events)
        return tuple(path for path, event in events if event.level == "event" and path not in fired)

    def trace(self, end: EndReason, root: str) -> Trace:
        return Trace(
            stage=self._stage,
            setup=self._setup,
            steps=tuple(self.steps),
            contact=self.contact,
            end=end,
            never_fired=self.never_fired(),
            unresolved=None if self.contact else self.looming(),
            sha256=root,
        )
