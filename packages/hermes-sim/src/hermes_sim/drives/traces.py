"""A log as a trace, so that whatever reads a run reads it too."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from hermes_evidence._kit.documents import Scalar
from hermes_evidence.portable import atan, sincos, wrap_angle
from hermes_sim.drives.controls import Controls, controls_of
from hermes_sim.drives.gaps import GapFinder, lacks_of
from hermes_sim.drives.sampled import ACCEL, HEADING, Mover, Sampled, X, Y
from hermes_sim.drives.signals import filled
from hermes_sim.engine.contacts import Bodies, ContactFinder
from hermes_sim.engine.loop import current_behaviour
from hermes_sim.engine.truth import Truth
from hermes_sim.scenario.model import Actor, Scenario
from hermes_sim.scenario.stage import Stage, set_stage
from hermes_sim.trace.columns import Columns
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import PolicyIdentity, Setup, SimulatorIdentity
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.clock import time_at
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DriverInputs, EgoMotion
from hermes_sim.world.roads import RoadMap
from hermes_sim.world.scene import PLAIN
from hermes_sim.world.vehicle import Vehicle

# Many loggers stop at the impact, and a thinned log may have lost its last row.
CARRIED_ON_S = 0.1
_BLOCK_STEPS = 2048
_NO_ROAD = RoadMap()


@frozen(kw_only=True, eq=False, repr=False)
class RecordedTrace(Trace):
    """A trace whose `recorded` is true. What its log `lacks` holds only placeholders."""

    log: Sampled

    def excerpt(
        self,
        first: int,
        stop: int,
        *,
        target: int | None = None,
        parameters: Mapping[str, Scalar] | None = None,
        set_speeds: Sequence[float] = (),
    ) -> RecordedTrace:
        """A part of the drive, whose time begins at zero.

        Args:
            first: Its first step.
            stop: The step after its last.
            target: The actor that is to come first after the ego.
            parameters: Those of the test that it was.
            set_speeds: The speed that was asked for, from its first step. The last one holds.
        """
        log = self.log
        if target is not None:
            others = sorted(log.others, key=lambda each: each is not log.others[target - 1])
            log = attrs.evolve(log, others=tuple(others))
        if set_speeds:
            places = np.clip(np.arange(len(log)) - first, 0, len(set_speeds) - 1)
            controls = {**log.controls, "set_speed": np.array(set_speeds)[places]}
            log = attrs.evolve(log, controls=controls)
        return self._of(log.cut(first, stop), parameters)

    def moved_onto(self, start: Body) -> RecordedTrace:
        """The same drive, beginning where another does. One on a road stays where it is."""
        own = self.steps[0].ego
        if self.roads is not None:
            return self
        turn = start.heading_rad - own.heading_rad
        sin, cos = sincos(turn)

        def moved(mover: Mover) -> Mover:
            states = mover.states.copy()
            dx, dy = states[:, X] - own.x_m, states[:, Y] - own.y_m
            states[:, X], states[:, Y] = (
                start.x_m + dx * cos - dy * sin,
                start.y_m + dx * sin + dy * cos,
            )
            states[:, HEADING] += turn
            return attrs.evolve(mover, states=states)

        others = tuple(map(moved, self.log.others))
        return self._of(attrs.evolve(self.log, ego=moved(self.log.ego), others=others), None)

    def _of(self, log: Sampled, parameters: Mapping[str, Scalar] | None) -> RecordedTrace:
        roads = self.roads if isinstance(self.roads, RoadMap) else None
        name, vehicle = self.stage.scenario.name, self.setup.vehicle
        return trace_of(log, name, roads, vehicle, self.sha256, parameters)


def trace_of(
    log: Sampled,
    name: str,
    roads: RoadMap | None,
    vehicle: Vehicle | None,
    sha256: str,
    parameters: Mapping[str, Scalar] | None = None,
) -> RecordedTrace:
    """Like a run, it ends at the ego's first contact."""
    stage, columns = _stage(log, name, roads, vehicle, parameters or {}), Columns()
    ego = np.column_stack([filled(column) for column in _known(log.ego).T])
    truth, lost = Truth(stage, columns), (~log.ego.present).tolist()
    for number, bodies in enumerate(_bodies(log, ego.tolist())):
        truth.add(bodies, PLAIN, (stage.names[0],) if lost[number] else ())
        if truth.contact:
            break
    else:
        for bodies in _into_contact(stage, columns.bodies[-1], log):
            truth.add(bodies, PLAIN, ())
    _add_controls(
        columns, stage, controls_of(log, ego, ego[:, ACCEL], stage.vehicle.brakes.delay_s)
    )
    finder = GapFinder(log, stage, columns)
    gaps = finder.find(truth.contact)
    sideways = log.sideways_mps2
    return RecordedTrace(
        step_s=log.step_s,
        names=stage.names,
        kinds=stage.kinds,
        boxes=stage.boxes,
        roads=roads,
        steps=columns.steps(),
        contact=truth.contact,
        recorded=True,
        lacks=lacks_of(log, on_road=roads is not None),
        gaps=gaps,
        sideways_mps2=None
        if sideways is None
        else tuple(filled(sideways)[: len(columns)].tolist()),
        columns=columns,
        stage=stage,
        setup=_setup(log, vehicle),
        end="contact" if truth.contact else "stop_trigger",
        never_fired=(),
        unresolved=finder.unresolved,
        sha256=sha256,
        log=log,
    )


def _known(mover: Mover) -> Any:
    return np.where(mover.present[:, None], mover.states, np.nan)


def _stage(
    log: Sampled,
    name: str,
    roads: RoadMap | None,
    vehicle: Vehicle | None,
    parameters: Mapping[str, Scalar],
) -> Stage:
    kinds: dict[str, Any] = {mover.name: mover.kind for mover in (log.ego, *log.others)}
    scenario = Scenario(
        name=name,
        parameters=dict(parameters),
        step_s=log.step_s,
        ego=log.ego.name,
        actors={m.name: Actor(kind=kinds[m.name], box=m.box) for m in (log.ego, *log.others)},
        road_map=roads or _NO_ROAD,
    )
    # The log says where on the ego its position is, so the vehicle's own box must not.
    return set_stage(scenario, vehicle and attrs.evolve(vehicle, box=None))


def _setup(log: Sampled, vehicle: Vehicle | None) -> Setup:
    return Setup(
        seed=0,
        max_time_s=max(len(log), 1) * log.step_s,
        behaviour=current_behaviour(),
        simulator=SimulatorIdentity(name="none", version=1),
        policy=PolicyIdentity(name="the recorded car"),
        vehicle=vehicle,
    )


def _body(state: list[float]) -> Body:
    x, y, heading, speed, accel, yaw_rate, slip = state
    return make_body(x, y, wrap_angle(heading), speed, accel, yaw_rate, slip)


def _bodies(log: Sampled, ego: list[list[float]]) -> Iterator[Bodies]:
    """Where the ego is lost it gets a placeholder, and no other actor is there to be met."""
    known = log.ego.present
    for start in range(0, len(log), _BLOCK_STEPS):
        rows: list[list[Body | None]] = [
            [_body(state), *[None] * len(log.others)] for state in ego[start : start + _BLOCK_STEPS]
        ]
        for id, whole in enumerate(log.others, 1):
            mover = whole.cut(start, start + _BLOCK_STEPS)
            seen = mover.present & known[start + mover.first :][: len(mover.states)]
            numbers = (np.flatnonzero(seen) + mover.first).tolist()
            for number, state in zip(numbers, mover.states[seen].tolist(), strict=True):
                rows[number][id] = _body(state)
        yield from map(tuple, rows)


def _carried_on(body: Body, step_s: float) -> Body:
    before = abs(body.speed_mps)
    after = max(before + min(body.accel_mps2, 0.0) * step_s, 0.0)
    stride = math.copysign(0.5 * (before + after) * step_s, body.speed_mps)
    sin, cos = sincos(body.heading_rad + body.slip_rad)
    x, y, speed = body.x_m + stride * cos, body.y_m + stride * sin, math.copysign(after, stride)
    return make_body(
        x, y, body.heading_rad, speed, body.accel_mps2, body.yaw_rate_radps, body.slip_rad
    )


def _into_contact(stage: Stage, last: Bodies, log: Sampled) -> list[Bodies]:
    """The steps to a contact that comes just after the log's end. None if there is no such."""
    finder, steps = ContactFinder(stage), [last]
    for number in range(math.ceil(CARRIED_ON_S / log.step_s - 1e-6)):
        steps.append(tuple(body and _carried_on(body, log.step_s) for body in steps[-1]))
        if finder.find(number, steps[-2], steps[-1], ()):
            return steps[1:]
    return []


def _add_controls(columns: Columns, stage: Stage, controls: Controls) -> None:
    count, step_s = len(columns.bodies), stage.scenario.step_s
    places = np.minimum(np.arange(count), len(controls.warning) - 1)
    rows = zip(*(values[places].tolist() for values in controls), strict=True)
    for number, (warning, system, pedals, overridden, engaged, set_speed) in enumerate(rows):
        ego, place = columns.bodies[number][0], columns.place[number]
        assert ego is not None
        turning = ego.yaw_rate_radps / ego.speed_mps if abs(ego.speed_mps) > 1 else 0.0
        steer = atan(stage.wheelbase_m * turning)
        motion = EgoMotion(ego.speed_mps, ego.accel_mps2, ego.yaw_rate_radps, steer)
        driver = DriverInputs(pedals, steer, set_speed, engaged, engaged, overridden)
        time_s, lane = time_at(number, step_s), None if place is None else place.lane
        demand = None if math.isnan(system) else system
        acts = warning or demand is not None
        columns.time_s.append(time_s)
        columns.raw.append(Observation(time_s, 0.0, motion, driver, lane, columns.objects[number]))
        columns.executed.append(Action(accel_mps2=demand, warning=warning) if acts else NO_ACTION)
    columns.observation = columns.raw
    columns.candidate = columns.permitted = columns.executed
    columns.shield_reasons = columns.faults = columns.started = [()] * count
