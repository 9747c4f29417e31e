"""From the true state to an observation: geometry relative to the ego, and what can be seen."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from hermes_evidence.portable import atan2, hypot, pi, sincos, sqrt, wrap_angle
from hermes_sim.scenario.model import steps_in
from hermes_sim.world.bodies import Body, Box, Point, centre, corners
from hermes_sim.world.observation import (
    DetectedObject,
    DriverInputs,
    EgoMotion,
    LaneState,
    Observation,
)
from hermes_sim.world.vehicle import Sensor

VERSION = 1

_STRAIGHT_PER_M = 1e-5


def relative_objects(
    bodies: Sequence[Body | None], boxes: Sequence[Box], kinds: Sequence[str]
) -> tuple[DetectedObject, ...]:
    """Every other actor as a perfect sensor would report it."""
    ego, ego_box = bodies[0], boxes[0]
    assert ego is not None
    cos, sin, speed = ego.cos, ego.sin, ego.speed_mps
    curvature = ego.yaw_rate_radps / speed if abs(speed) > 0.1 else 0.0
    front, half_width, side = ego_box.front_m, 0.5 * ego_box.width_m, ego_box.center_y_m
    objects = []
    for index in range(1, len(bodies)):
        if (body := bodies[index]) is None:
            continue
        box = boxes[index]
        dx, dy = centre(body, box)
        dx, dy = dx - ego.x_m, dy - ego.y_m
        x, y = dx * cos + dy * sin, dy * cos - dx * sin
        vx, vy = body.vx_mps * cos + body.vy_mps * sin, body.vy_mps * cos - body.vx_mps * sin
        facing_x, facing_y = body.cos * cos + body.sin * sin, body.sin * cos - body.cos * sin
        along, across, pace, in_reach = x, y, vx, True
        if abs(curvature) > _STRAIGHT_PER_M:
            # Measure along the ego's arc, in the frame of the arc where it passes the object.
            u, v = curvature * x, 1.0 - curvature * y
            radius, turn = hypot(u, v) or 1e-9, atan2(u, v)
            along, across = turn / curvature, (1.0 - radius) / curvature
            u, v, in_reach = u / radius, v / radius, abs(turn) < pi / 2
            facing_x, facing_y = facing_x * v + facing_y * u, facing_y * v - facing_x * u
            pace = vx * v + vy * u
        length, width = box.length_m, box.width_m
        half_along = 0.5 * (length * abs(facing_x) + width * abs(facing_y))
        half_across = 0.5 * (length * abs(facing_y) + width * abs(facing_x))
        if speed >= 0.0:
            gap, closing = along - half_along - front, speed - pace
        else:
            gap, closing = ego_box.rear_m - along - half_along, pace - speed
        in_path = (
            in_reach and gap > -2 * half_along and abs(across - side) < half_width + half_across
        )
        objects.append(
            DetectedObject(
                index,
                kinds[index],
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
        )
    return tuple(objects)


class SensorModel:
    """An actor is seen if its centre or a corner is in range, in view and not hidden."""

    def __init__(self, sensor: Sensor, boxes: Sequence[Box], step_s: float) -> None:
        self._sensor, self._boxes = sensor, boxes
        self._axis_y, self._axis_x = sincos(sensor.yaw_rad)
        self._min_cosine = sincos(0.5 * sensor.field_of_view_rad)[1] - 1e-12
        self._mount = boxes[0].front_m + sensor.x_m, boxes[0].center_y_m + sensor.y_m
        self._reaches = [box.reach_m for box in boxes]
        self._in_transit: deque[tuple[float, LaneState | None, tuple[DetectedObject, ...]]] = deque(
            maxlen=steps_in(sensor.latency_s, step_s) + 1
        )

    def observe(
        self,
        time_s: float,
        bodies: Sequence[Body | None],
        objects: tuple[DetectedObject, ...],
        lane: LaneState | None,
        driver: DriverInputs,
    ) -> Observation:
        ego = bodies[0]
        assert ego is not None
        seen: tuple[DetectedObject, ...]
        if len(objects) == 1 and self._covers(
            objects[0].x_m - self._sensor.x_m, objects[0].y_m - self._sensor.y_m
        ):
            seen = objects
        else:
            seen = tuple([o for o in objects if self._sees(ego, bodies, o.id)])
        self._in_transit.append((time_s, lane, seen))
        measured_s, lane, seen = self._in_transit[0]
        age_s = 0.0 if measured_s == time_s else round(time_s - measured_s, 9)
        motion = EgoMotion(ego.speed_mps, ego.accel_mps2, ego.yaw_rate_radps, ego.steer_rad)
        return Observation(time_s, age_s, motion, driver, lane, seen)

    def _covers(self, x: float, y: float) -> bool:
        distance = sqrt(x * x + y * y)
        in_view = x * self._axis_x + y * self._axis_y >= self._min_cosine * distance
        return in_view and distance <= self._sensor.range_m

    def _sees(self, ego: Body, bodies: Sequence[Body | None], index: int) -> bool:
        body, box = bodies[index], self._boxes[index]
        assert body is not None
        ahead, left = self._mount
        origin = (
            ego.x_m + ahead * ego.cos - left * ego.sin,
            ego.y_m + ahead * ego.sin + left * ego.cos,
        )
        return self._sees_point(ego, origin, centre(body, box), bodies, index) or any(
            self._sees_point(ego, origin, point, bodies, index) for point in corners(body, box)
        )

    def _sees_point(
        self, ego: Body, origin: Point, point: Point, bodies: Sequence[Body | None], index: int
    ) -> bool:
        dx, dy = point[0] - origin[0], point[1] - origin[1]
        if not self._covers(dx * ego.cos + dy * ego.sin, dy * ego.cos - dx * ego.sin):
            return False
        length = sqrt(dx * dx + dy * dy)
        low, rise = self._sensor.z_m, self._boxes[index].height_m - self._sensor.z_m
        for other in range(1, len(bodies)):
            blocker = bodies[other]
            if other == index or blocker is None:
                continue
            aside = (blocker.x_m - origin[0]) * dy - (blocker.y_m - origin[1]) * dx
            if abs(aside) > self._reaches[other] * length:
                continue
            box = self._boxes[other]
            crossing = _ray_through_box(origin, dx, dy, blocker, box)
            # The line of sight runs to the top of the target, and may pass over a low blocker.
            if crossing and low + rise * crossing[rise < 0] < box.height_m:
                return False
        return True


def _ray_through_box(
    origin: Point, dx: float, dy: float, body: Body, box: Box
) -> tuple[float, float] | None:
    """The fractions of the ray at which it enters and leaves the box."""
    x, y = centre(body, box)
    x, y = origin[0] - x, origin[1] - y
    enter, leave = 0.0, 1.0
    for start, rate, half in (
        (x * body.cos + y * body.sin, dx * body.cos + dy * body.sin, 0.5 * box.length_m),
        (y * body.cos - x * body.sin, dy * body.cos - dx * body.sin, 0.5 * box.width_m),
    ):
        if abs(rate) > 1e-12:
            first, second = (-half - start) / rate, (half - start) / rate
            if first > second:
                first, second = second, first
            enter, leave = max(enter, first), min(leave, second)
        elif abs(start) > half:
            return None
    return (enter, leave) if enter < leave else None
