"""What would have happened: the ego on its recorded path, with other demands on its pedals."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Final, NamedTuple, final

from mypy_extensions import mypyc_attr

from hermes_evidence.portable import hypot, sincos
from hermes_sim import Trace
from hermes_sim.world import Actuators, Body, Ground, Outline, make_body, overlap_interval

# Where an actor is at each step; None while it is absent.
Track = Callable[[int], Body | None]

_COARSE_S: Final = 0.1
_AT_REST_S: Final = 30.0
_MAX_STOP_S: Final = 120.0


@final
@mypyc_attr(acyclic=True)
class State:
    def __init__(self, step: int, distance_m: float, speed_mps: float) -> None:
        self.step: Final = step
        self.distance_m: Final = distance_m
        self.speed_mps: Final = speed_mps


class Touch(NamedTuple):
    step: int
    relative_speed_mps: float


@final
class Drive:
    """The ego's state, and the demand made from it, at every step from the first."""

    def __init__(self, states: list[State], demands: list[float]) -> None:
        self.states, self.demands = states, demands


def _moved(body: Body, distance_m: float, curvature: float, speed_mps: float) -> Body:
    """`distance_m` further along its arc; both that and the speed are negative in reverse."""
    turn = distance_m * curvature
    sin, cos = sincos(body.heading_rad + body.slip_rad + 0.5 * turn)
    chord = 2 * sincos(0.5 * turn)[0] / curvature if abs(turn) > 1e-6 else distance_m
    x, y = body.x_m + chord * cos, body.y_m + chord * sin
    return make_body(x, y, body.heading_rad + turn, speed_mps, slip_rad=body.slip_rad)


def carried_on(body: Body, time_s: float) -> Body:
    """An actor that keeps its arc and its speed or, if it is braking, brakes until it stands."""
    speed, decel = abs(body.speed_mps), max(-body.accel_mps2, 0.0)
    if not speed:
        return body
    time_s = min(time_s, speed / decel) if decel else time_s
    sign = math.copysign(1.0, body.speed_mps)
    distance = (speed - 0.5 * decel * time_s) * time_s
    curvature = body.yaw_rate_radps / body.speed_mps
    return _moved(body, sign * distance, curvature, sign * (speed - decel * time_s))


def _road_objects(trace: Trace) -> list[int]:
    """Those that stood in a lane near the ego, came into its path, or were hit."""
    found = {trace.contact.id} if trace.contact else set()
    if any(road.objects for road in trace.stage.network.description.roads):
        found.update([seen.id for step in trace.steps for seen in step.objects])
    return sorted([id for id in found if id >= len(trace.names)])


@final
class Counterfactuals:
    def __init__(self, trace: Trace) -> None:
        self._steps, self._stage = trace.steps, trace.stage
        self._grounds = [step.ground for step in trace.steps]
        self._is_even = self._grounds.count(None) == len(self._grounds)
        self.outlines = {id: trace.outline_of(id) for id in range(len(trace.names))}
        self._fixed: dict[int, Body | None] = {}
        for id in _road_objects(trace):
            self.outlines[id] = trace.outline_of(id)
            self._fixed[id] = trace.body_of(id, trace.steps[0])
        self.step_s = step_s = trace.stage.scenario.step_s
        self._coarse = max(round(_COARSE_S / step_s), 1)
        self._egos = egos = [step.ego for step in trace.steps]
        speeds = [abs(ego.speed_mps) for ego in egos]
        self._distances = distances = [0.0]
        for n in range(1, len(speeds)):
            distances.append(distances[-1] + 0.5 * (speeds[n - 1] + speeds[n]) * step_s)
        self._driver = [step.raw.driver.accel_mps2 for step in trace.steps]
        self.recorded = Drive(
            [State(n, distances[n], speed) for n, speed in enumerate(speeds)],
            [
                driver if step.executed.accel_mps2 is None else step.executed.accel_mps2
                for step, driver in zip(trace.steps, self._driver, strict=True)
            ],
        )
        moving = next((ego for ego in reversed(egos) if abs(ego.speed_mps) > 0.1), None)
        self._last_curvature = moving.yaw_rate_radps / moving.speed_mps if moving else 0.0
        self._last_direction = math.copysign(1.0, moving.speed_mps) if moving else 1.0
        self._is_log, self._rest = trace.recorded, -1
        vehicle = trace.stage.vehicle
        swing_s = (vehicle.max_accel_mps2 + vehicle.max_decel_mps2) / vehicle.brakes.jerk_mps3
        self._memory = self.steps_in(vehicle.brakes.delay_s + swing_s) + 2

    def steps_in(self, time_s: float) -> int:
        return round(time_s / self.step_s)

    def hindsight(self, actor: int) -> Track:
        """What the actor really did, carried on past the end of the run."""
        steps, later = self._steps, self.foresight(actor, len(self._steps) - 1)
        return lambda step: self._body(actor, step) if step < len(steps) else later(step)

    def _body(self, actor: int, number: int) -> Body | None:
        step = self._steps[number]
        if actor >= len(step.bodies):
            return self._fixed[actor]
        apart = step.scene.apart
        return None if apart and actor in apart else step.bodies[actor]

    def foresight(self, actor: int, start: int) -> Track:
        """What could be expected of the actor from its true state at `start`."""
        start = min(start, len(self._steps) - 1)
        body = self._body(actor, start)
        return lambda step: None if body is None else carried_on(body, (step - start) * self.step_s)

    def unassisted(self, start: int, steps: int) -> Drive:
        """The run as recorded until `start`, and then with the pedals left to the driver.

        In a log, the way on from the next stop is the driver's afterthought, such as backing off.
        So until this is called again, the ego's path runs straight on from that stop.
        """
        if self._is_log:
            later = range(start + 1, min(start + steps, len(self._egos)))
            self._rest = next((n for n in later if self._egos[n].speed_mps <= 0.0), -1)
            self._rest = self._rest if self._egos[start].speed_mps > 0.0 else -1
        driver = self._driver[start : start + steps]
        demands = driver + [0.0] * (steps - len(driver))
        states = self.recorded.states[:start] + list(self._roll(self.recorded, start, demands))
        return Drive(states, self.recorded.demands[:start] + demands)

    def braking(self, drive: Drive, onset: int) -> Iterator[State]:
        """Full braking from `onset`, and then standing, since something may still drive into it."""
        full = itertools.repeat(-math.inf, self.steps_in(_MAX_STOP_S))
        for state in self._roll(drive, onset, full):
            yield state
            if not state.speed_mps:
                for waited in range(0, self.steps_in(_AT_REST_S), 2 * self._coarse):
                    yield State(state.step + waited + 1, state.distance_m, state.speed_mps)
                return

    def coarsely(self, drive: Drive, start: int, end: int) -> list[State]:
        return [*drive.states[start : end : self._coarse], *drive.states[end : end + 1]]

    def _roll(self, drive: Drive, start: int, demands: Iterable[float]) -> Iterator[State]:
        step_s, actuators = self.step_s, Actuators(self._stage.vehicle, self.step_s)
        first = drive.states[start]
        actuators.feel(self._ground_at(first.distance_m))
        for n in range(max(start - self._memory, 0), start):
            actuators.accelerate(drive.demands[n], drive.states[n].speed_mps)
        step, distance, speed = first.step, first.distance_m, first.speed_mps
        yield first
        for demand in demands:
            if not self._is_even:
                actuators.feel(self._ground_at(distance))
            accel = actuators.accelerate(demand, speed)
            after = max(speed + accel * step_s, 0.0)
            distance += 0.5 * (speed + after) * (step_s if after or not speed else speed / -accel)
            step, speed = step + 1, after
            yield State(step, distance, speed)

    def _ground_at(self, distance_m: float) -> Ground | None:
        """Past the end of the run, the ground is taken to stay as it was."""
        return self._grounds[max(bisect.bisect_right(self._distances, distance_m) - 1, 0)]

    def most_decel_mps2(self, step: int) -> float:
        """What full braking gives on the ground of that step."""
        actuators = Actuators(self._stage.vehicle, self.step_s)
        actuators.feel(self._grounds[min(step, len(self._grounds) - 1)])
        return actuators.most_decel_mps2

    def _ego_at(self, distance_m: float) -> Body:
        distances, egos = self._distances, self._egos
        if self._rest >= 0 and distance_m > distances[self._rest]:
            return _moved(egos[self._rest], distance_m - distances[self._rest], 0.0, 1.0)
        index = bisect.bisect_right(distances, distance_m)
        if index == len(distances):
            beyond = self._last_direction * (distance_m - distances[-1])
            return _moved(egos[-1], beyond, self._last_curvature, self._last_direction)
        before, after = egos[index - 1], egos[index]
        share = (distance_m - distances[index - 1]) / (distances[index] - distances[index - 1])
        x = before.x_m + share * (after.x_m - before.x_m)
        y = before.y_m + share * (after.y_m - before.y_m)
        return (before if share < 0.5 else after).moved_to(x, y)

    def first_touch(
        self, states: Iterable[State], actor: int, track: Track, margin_m: float = 0.0
    ) -> Touch | None:
        """Boxes slide straight from one state to the next. The ego's is `margin_m` larger."""
        own, box = self.outlines[0], self.outlines[actor]
        own = _grown(own, margin_m) if margin_m else own
        reach = own.reach_m + box.reach_m
        sweeps, last_dx, last_dy = False, 0.0, 0.0
        for state in states:
            step = state.step
            if (other := track(step)) is None:
                sweeps = False
                continue
            ego = self._ego_at(state.distance_m)
            dx, dy = other.x_m - ego.x_m, other.y_m - ego.y_m
            if step < len(self._steps) and self._steps[step].placed:
                sweeps = False  # A teleport sweeps nothing.
            slide = (dx - last_dx, dy - last_dy) if sweeps else (0.0, 0.0)
            sweeps, last_dx, last_dy = True, dx, dy
            if abs(dx) > reach + abs(slide[0]) or abs(dy) > reach + abs(slide[1]):
                continue
            times = overlap_interval(ego, own, other, box, slide)
            if times and times[0] <= 0.0 and times[1] >= -1.0:
                speed = math.copysign(state.speed_mps, ego.speed_mps)
                return Touch(
                    step, hypot(other.vx_mps - speed * ego.cos, other.vy_mps - speed * ego.sin)
                )
        return None


def _grown(box: Outline, margin_m: float) -> Outline:
    length, width = (
        min(box.length_m + 2 * margin_m, 1000.0),
        min(box.width_m + 2 * margin_m, 1000.0),
    )
    return Outline(length, width, box.height_m, box.center_x_m, box.center_y_m)
