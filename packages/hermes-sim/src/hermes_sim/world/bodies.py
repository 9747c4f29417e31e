"""The true state of an actor, its box, and contact between oriented boxes."""

from __future__ import annotations

import math
from typing import NamedTuple

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence.portable import hypot, sincos

Point = tuple[float, float]


@frozen(kw_only=True)
class Box:
    """The centre is measured from the actor's reference point: a vehicle's rear axle."""

    length_m: float = field(validator=limits(ge=0, le=1000))
    width_m: float = field(validator=limits(ge=0, le=1000))
    height_m: float = field(validator=limits(ge=0, le=1000))
    center_x_m: float = field(default=0.0, validator=limits(ge=-1000, le=1000))
    center_y_m: float = field(default=0.0, validator=limits(ge=-1000, le=1000))

    @property
    def front_m(self) -> float:
        return self.center_x_m + 0.5 * self.length_m

    @property
    def rear_m(self) -> float:
        return self.center_x_m - 0.5 * self.length_m

    @property
    def reach_m(self) -> float:
        """The distance from the reference point to the farthest corner."""
        across = abs(self.center_y_m) + 0.5 * self.width_m
        return hypot(abs(self.center_x_m) + 0.5 * self.length_m, across)


class Body(NamedTuple):
    """A reference point in world axes. Build one with `make_body`, which fills the last four.

    `speed_mps` is negative in reverse. `accel_mps2` is the change of its size over the last
    step, so braking is always negative. `slip_rad` is the course less the heading.
    """

    x_m: float
    y_m: float
    heading_rad: float
    speed_mps: float
    accel_mps2: float
    yaw_rate_radps: float
    slip_rad: float
    steer_rad: float
    cos: float
    sin: float
    vx_mps: float
    vy_mps: float


def make_body(
    x_m: float,
    y_m: float,
    heading_rad: float,
    speed_mps: float,
    accel_mps2: float = 0.0,
    yaw_rate_radps: float = 0.0,
    slip_rad: float = 0.0,
    steer_rad: float = 0.0,
) -> Body:
    sin, cos = sincos(heading_rad)
    along_y, along_x = sincos(heading_rad + slip_rad) if slip_rad else (sin, cos)
    return Body(
        x_m,
        y_m,
        heading_rad,
        speed_mps,
        accel_mps2,
        yaw_rate_radps,
        slip_rad,
        steer_rad,
        cos,
        sin,
        speed_mps * along_x,
        speed_mps * along_y,
    )


def centre(body: Body, box: Box) -> Point:
    return (
        body.x_m + box.center_x_m * body.cos - box.center_y_m * body.sin,
        body.y_m + box.center_x_m * body.sin + box.center_y_m * body.cos,
    )


def corners(body: Body, box: Box) -> list[Point]:
    """Anticlockwise from the front left."""
    x, y = centre(body, box)
    length, width = 0.5 * box.length_m, 0.5 * box.width_m
    offsets = (length, width), (-length, width), (-length, -width), (length, -width)
    return [(x + u * body.cos - v * body.sin, y + u * body.sin + v * body.cos) for u, v in offsets]


def half_extent(body: Body, box: Box, axis_x: float, axis_y: float) -> float:
    """Half the box's shadow on a unit axis."""
    along, across = body.cos * axis_x + body.sin * axis_y, body.cos * axis_y - body.sin * axis_x
    return 0.5 * (box.length_m * abs(along) + box.width_m * abs(across))


def overlap_interval(
    a: Body, a_box: Box, b: Body, b_box: Box, velocity: Point = (0.0, 0.0)
) -> tuple[float, float] | None:
    """The times between which the boxes overlap if `b` slides at `velocity` relative to `a`.

    Zero is now, and either bound may be negative or infinite. By separating axes.
    """
    (ax, ay), (bx, by) = centre(a, a_box), centre(b, b_box)
    enter, leave = -math.inf, math.inf
    for x, y in (a.cos, a.sin), (-a.sin, a.cos), (b.cos, b.sin), (-b.sin, b.cos):
        reach = half_extent(a, a_box, x, y) + half_extent(b, b_box, x, y)
        apart, rate = (bx - ax) * x + (by - ay) * y, velocity[0] * x + velocity[1] * y
        if abs(rate) > 1e-12:
            first, second = (-reach - apart) / rate, (reach - apart) / rate
            enter, leave = max(enter, min(first, second)), min(leave, max(first, second))
        elif abs(apart) > reach:
            return None
    return (enter, leave) if enter <= leave else None


def time_to_contact(a: Body, a_box: Box, b: Body, b_box: Box) -> float | None:
    """When the boxes would first touch if both kept their velocity and heading."""
    interval = overlap_interval(a, a_box, b, b_box, (b.vx_mps - a.vx_mps, b.vy_mps - a.vy_mps))
    return max(interval[0], 0.0) if interval and interval[1] >= 0.0 else None


def clearance(a: Body, a_box: Box, b: Body, b_box: Box) -> float:
    """The shortest distance between the boxes; 0 if they overlap."""
    if overlap_interval(a, a_box, b, b_box):
        return 0.0
    distances = [distance_to_box(point, a, a_box) for point in corners(b, b_box)]
    return min(distances + [distance_to_box(point, b, b_box) for point in corners(a, a_box)])


def distance_to_box(point: Point, body: Body, box: Box) -> float:
    x, y = centre(body, box)
    dx, dy = point[0] - x, point[1] - y
    along = abs(dx * body.cos + dy * body.sin) - 0.5 * box.length_m
    across = abs(dy * body.cos - dx * body.sin) - 0.5 * box.width_m
    return hypot(max(along, 0.0), max(across, 0.0))
