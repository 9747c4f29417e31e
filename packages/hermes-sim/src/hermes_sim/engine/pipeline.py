"""Everything between the true state and the executed action, but the policy."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, final

from hermes_sim.engine import faults as injection
from hermes_sim.engine import sensing, shield
from hermes_sim.engine.perception.rig import Rig
from hermes_sim.engine.truth import Truth
from hermes_sim.scenario.faults import combine
from hermes_sim.scenario.model import all_events
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.columns import Columns, Step
from hermes_sim.trace.drive import Contact
from hermes_sim.trace.model import EndReason, Trace
from hermes_sim.trace.root import trace_root
from hermes_sim.trace.setup import Setup
from hermes_sim.world.action import NO_ACTION, Action, with_demands
from hermes_sim.world.bodies import Body
from hermes_sim.world.clock import time_at
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject, DriverInputs
from hermes_sim.world.roads.network import Leg
from hermes_sim.world.scene import Scene

Answer = Callable[[Observation], Action]


class Ending(NamedTuple):
    reason: EndReason
    contact: Contact | None
    never_fired: tuple[str, ...]
    unresolved: str | None


def trace_of(stage: Stage, setup: Setup, columns: Columns, ending: Ending, genesis: str) -> Trace:
    return Trace(
        step_s=stage.scenario.step_s,
        names=stage.names,
        kinds=stage.kinds,
        boxes=stage.boxes,
        roads=stage.scenario.roads,
        steps=columns.steps(),
        contact=ending.contact,
        columns=columns,
        stage=stage,
        setup=setup,
        end=ending.reason,
        never_fired=ending.never_fired,
        unresolved=ending.unresolved,
        sha256=trace_root(genesis, stage.names, columns),
    )


@final
class Pipeline:
    """Turns each true state into a `Step`, until one of them ends the run."""

    def __init__(self, stage: Stage, setup: Setup) -> None:
        self.columns = Columns()
        self.truth = truth = Truth(stage, self.columns)
        self._stage, self._max_time_s = stage, setup.max_time_s
        self._step_s = step_s = stage.scenario.step_s
        self._range_m = max([sensor.range_m for sensor in stage.vehicle.all_sensors])
        self._sensor = sensing.SensorModel(stage.vehicle.sensor, truth.boxes, step_s, truth.scenery)
        self._rig = Rig(stage, setup.seed, truth.scenery) if stage.vehicle.sensors else None
        self._shield = shield.Shield(setup.shield, stage.vehicle) if setup.shield else None
        self._action_faults: injection.ActionFaults | None = None
        self._observation_faults: injection.ObservationFaults | None = None
        if faults := combine(stage.scenario.faults, setup.faults):
            self._action_faults = injection.ActionFaults(faults, step_s)
            self._observation_faults = injection.ObservationFaults(
                faults, step_s, setup.seed, stage.names, stage.boxes[0].width_m
            )

    def step(
        self,
        bodies: tuple[Body | None, ...],
        scene: Scene,
        route: tuple[Leg, ...],
        driver: DriverInputs,
        started: tuple[str, ...],
        placed: tuple[str, ...],
        may_stop: bool,
        answer: Answer,
    ) -> tuple[Step, Ending | None]:
        """The next step, and its ending if it is the last. The last asks for no answer."""
        columns, truth = self.columns, self.truth
        number = len(columns)
        time_s = time_at(number, self._step_s)
        columns.time_s.append(time_s)
        truth.add(bodies, scene, placed)
        contact, objects = truth.contact, columns.objects[-1]
        signals = truth.signals_ahead(route, self._range_m)
        if self._rig is None:
            raw, origins = self._sensor.observe(columns, truth.around, signals, driver), None
        else:
            raw = self._rig.observe(columns, truth.around, signals, driver)
            origins = columns.origins[-1]
        fired: list[str] = []
        faults = self._observation_faults
        delivered = faults.apply(number, raw, origins, fired) if faults else raw

        end: EndReason | None
        end = "contact" if contact else self._end_reason(time_s, bodies, objects, may_stop)
        candidate = permitted = executed = NO_ACTION if end else answer(delivered)
        reasons: tuple[str, ...] = ()
        if end is None:
            if self._shield:
                permitted, reasons = self._shield.permit(delivered, candidate)
            executed = self._execute(permitted, driver, fired)
        columns.raw.append(raw)
        columns.observation.append(delivered)
        columns.candidate.append(candidate)
        columns.permitted.append(permitted)
        columns.executed.append(executed)
        columns.shield_reasons.append(reasons)
        columns.faults.append(tuple(fired))
        columns.started.append(started)
        step = Step(columns, number)
        if end is None:
            return step, None
        unresolved = None if contact else truth.contacts.looming(bodies, objects)
        return step, Ending(end, contact, self._never_fired(), unresolved)

    def _end_reason(
        self,
        time_s: float,
        bodies: tuple[Body | None, ...],
        objects: tuple[DetectedObject, ...],
        may_stop: bool,
    ) -> EndReason | None:
        """Nothing but the time limit can hide a coming crash."""
        truth = self.truth
        if (may_stop or truth.locator.past_end) and truth.contacts.looming(bodies, objects) is None:
            return "stop_trigger" if may_stop else "road_end"
        return "max_time" if time_s >= self._max_time_s - 1e-9 else None

    def _execute(self, permitted: Action, driver: DriverInputs, fired: list[str]) -> Action:
        executed = self._action_faults.apply(permitted, fired) if self._action_faults else permitted
        if executed.accel_mps2 is not None and not driver.longitudinal_engaged:
            executed = with_demands(executed, None, executed.steer_rad)
        if executed.steer_rad is not None and not driver.lateral_engaged:
            executed = with_demands(executed, executed.accel_mps2, None)
        return executed

    def _never_fired(self) -> tuple[str, ...]:
        fired = {path for started in self.columns.started for path in started}
        events = all_events(self._stage.scenario.events)
        return tuple(path for path, event in events if event.level == "event" and path not in fired)
