"""From the true state to an observation: geometry relative to the ego, and what can be seen."""

from __future__ import annotations

from collections import deque
from typing import Final, final

from hermes_evidence.portable import atan2, hypot, pi, sincos, sqrt, wrap_angle
from hermes_sim.engine.contacts import without
from hermes_sim.engine.scenery import Scenery
from hermes_sim.engine.sight import Sight
from hermes_sim.trace.columns import Columns
from hermes_sim.world.bodies import Body
from hermes_sim.world.clock import steps_in
from hermes_sim.world.observation import Observation
from hermes_sim.world.outlines import Outline, centre, corner
from hermes_sim.world.readings import (
    DetectedObject,
    DriverInputs,
    EgoMotion,
    LaneState,
    TrafficSignal,
)
from hermes_sim.world.roads.fixtures import FIRST_FIXTURE_ID, Fixture
from hermes_sim.world.scene import PLAIN
from hermes_sim.world.sensors import Sensor

VERSION: Final = 1

_STRAIGHT_PER_M: Final = 1e-5
_NEW: Final = tuple.__new__

Bodies = tuple[Body | None, ...]
Objects = tuple[DetectedObject, ...]
Signals = tuple[TrafficSignal, ...]
_NO_FIXTURES: Final[list[Fixture]] = []


def relative_objects(bodies: Bodies, boxes: list[Outline], kinds: tuple[str, ...]) -> Objects:
    """Every other actor as a perfect sensor would report it."""
    ego, objects = bodies[0], []
    assert ego is not None
    for index in range(1, len(bodies)):
        if (body := bodies[index]) is not None:
            objects.append(relative_object(ego, boxes[0], index, kinds[index], body, boxes[index]))
    return tuple(objects)


def relative_object(
    ego: Body,
    ego_box: Outline,
    id: int,
    kind: str,
    body: Body,
    box: Outline,
    *,
    may_be_in_path: bool = True,
) -> DetectedObject:
    cos, sin, speed = ego.cos, ego.sin, ego.speed_mps
    curvature = ego.yaw_rate_radps / speed if abs(speed) > 0.1 else 0.0
    front, half_width, side = ego_box.front_m, 0.5 * ego_box.width_m, ego_box.center_y_m
    dx, dy = centre(body, box)
    dx, dy = dx - ego.x_m, dy - ego.y_m
    x, y = dx * cos + dy * sin, dy * cos - dx * sin
    vx, vy = body.vx_mps * cos + body.vy_mps * sin, body.vy_mps * cos - body.vx_mps * sin
    facing_x, facing_y = body.cos * cos + body.sin * sin, body.sin * cos - body.cos * sin
    along, across, pace, in_reach = x, y, vx, may_be_in_path
    if abs(curvature) > _STRAIGHT_PER_M:
        # Measure along the ego's arc, in the frame of the arc where it passes the object.
        u, v = curvature * x, 1.0 - curvature * y
        radius, turn = hypot(u, v) or 1e-9, atan2(u, v)
        along, across = turn / curvature, (1.0 - radius) / curvature
        u, v, in_reach = u / radius, v / radius, in_reach and abs(turn) < pi / 2
        facing_x, facing_y = facing_x * v + facing_y * u, facing_y * v - facing_x * u
        pace = vx * v + vy * u
    length, width = box.length_m, box.width_m
    half_along = 0.5 * (length * abs(facing_x) + width * abs(facing_y))
    half_across = 0.5 * (length * abs(facing_y) + width * abs(facing_x))
    if speed >= 0.0:
        gap, closing = along - half_along - front, speed - pace
    else:
        gap, closing = ego_box.rear_m - along - half_along, pace - speed
    in_path = in_reach and gap > -2 * half_along and abs(across - side) < half_width + half_across
    return DetectedObject(
        id,
        kind,
        x - front,
        y - side,
        wrap_angle(body.heading_rad - ego.heading_rad),
        vx - speed,
        vy,
        body.speed_mps,
        body.accel_mps2,
        length,
        width,
        box.height_m,
        gap,
        closing,
        in_path,
    )


@final
class SensorModel:
    """An actor is seen if its centre or a corner is in range, in view and not hidden."""

    def __init__(
        self, sensor: Sensor, boxes: list[Outline], step_s: float, scenery: Scenery | None = None
    ) -> None:
        self._boxes, self._range_m, self._scenery = boxes, sensor.range_m, scenery
        self._x_m, self._y_m, self._z_m = sensor.x_m, sensor.y_m, sensor.z_m
        self._axis_y, self._axis_x = sincos(sensor.yaw_rad)
        self._min_cosine = sincos(0.5 * sensor.field_of_view_rad)[1] - 1e-12
        self._latency_steps = steps_in(sensor.latency_s, step_s)
        self._in_transit: deque[tuple[float, LaneState | None, Objects, Signals]] = deque(
            maxlen=self._latency_steps + 1
        )

    def observe(
        self, columns: Columns, objects: Objects, signals: Signals, driver: DriverInputs
    ) -> Observation:
        """Of the last step in `columns`."""
        time_s, bodies, place = columns.time_s[-1], columns.bodies[-1], columns.place[-1]
        ego, lane, scene = bodies[0], None if place is None else place.lane, columns.scene[-1]
        assert ego is not None
        if scene is not PLAIN:
            objects = tuple([each for each in objects if each.id not in scene.hidden])
            bodies = without(bodies, scene.apart + scene.hidden)
        seen, age_s = self._seen(ego, bodies, objects), 0.0
        if self._latency_steps:
            self._in_transit.append((time_s, lane, seen, signals))
            measured_s, lane, seen, signals = self._in_transit[0]
            age_s = round(time_s - measured_s, 9)
        motion = EgoMotion(ego.speed_mps, ego.accel_mps2, ego.yaw_rate_radps, ego.steer_rad)
        # A named tuple's own constructor is Python code, which is slow for every step.
        fields = time_s, age_s, motion, driver, lane, seen, signals, columns.ground[-1], ()
        return _NEW(Observation, fields)

    def _seen(self, ego: Body, bodies: Bodies, objects: Objects) -> Objects:
        screens = _NO_FIXTURES if self._scenery is None else self._scenery.screens
        if not objects or (
            len(objects) == 1
            and not screens
            and self._covers(objects[0].x_m - self._x_m, objects[0].y_m - self._y_m)
        ):
            return objects
        ahead, left = self._boxes[0].front_m + self._x_m, self._boxes[0].center_y_m + self._y_m
        x, y = (
            ego.x_m + ahead * ego.cos - left * ego.sin,
            ego.y_m + ahead * ego.sin + left * ego.cos,
        )
        sight = Sight(x, y, self._z_m, bodies, self._boxes, screens)
        seen = [each for each in objects if self._sees(ego, sight, bodies, each.id)]
        return objects if len(seen) == len(objects) else tuple(seen)

    def _covers(self, x: float, y: float) -> bool:
        distance = sqrt(x * x + y * y)
        in_view = x * self._axis_x + y * self._axis_y >= self._min_cosine * distance
        return in_view and distance <= self._range_m

    def _sees(self, ego: Body, sight: Sight, bodies: Bodies, index: int) -> bool:
        if self._scenery is not None and index >= FIRST_FIXTURE_ID:
            fixture = self._scenery.fixtures.by_id(index)
            body: Body | None = fixture.body
            box = fixture.box
        else:
            body, box = bodies[index], self._boxes[index]
        assert body is not None
        for point in range(5):
            x, y = corner(body, box, point - 1) if point else centre(body, box)
            dx, dy = x - sight.x_m, y - sight.y_m
            covered = self._covers(dx * ego.cos + dy * ego.sin, dy * ego.cos - dx * ego.sin)
            if covered and sight.is_clear(dx, dy, index, box.height_m):
                return True
        return False
