"""The rectangle that an actor covers on the ground, and contact between two of them."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from hermes_evidence.portable import hypot
from hermes_sim.world.bodies import Body

Point = tuple[float, float]


@final
@mypyc_attr(acyclic=True)
class Outline:
    """A `Box` as the geometry reads it, unchecked. Take it from `Box.outline`."""

    def __init__(
        self,
        length_m: float,
        width_m: float,
        height_m: float,
        center_x_m: float = 0.0,
        center_y_m: float = 0.0,
    ) -> None:
        self.length_m: Final = length_m
        self.width_m: Final = width_m
        self.height_m: Final = height_m
        self.center_x_m: Final = center_x_m
        self.center_y_m: Final = center_y_m
        self.front_m: Final = center_x_m + 0.5 * length_m
        self.rear_m: Final = center_x_m - 0.5 * length_m
        self.reach_m: Final = hypot(
            abs(center_x_m) + 0.5 * length_m, abs(center_y_m) + 0.5 * width_m
        )


def centre(body: Body, box: Outline) -> Point:
    return (
        body.x_m + box.center_x_m * body.cos - box.center_y_m * body.sin,
        body.y_m + box.center_x_m * body.sin + box.center_y_m * body.cos,
    )


def corner(body: Body, box: Outline, number: int) -> Point:
    """0 to 3, anticlockwise from the front left."""
    x, y = centre(body, box)
    u = (0.5 if number in (0, 3) else -0.5) * box.length_m
    v = (0.5 if number < 2 else -0.5) * box.width_m
    return x + u * body.cos - v * body.sin, y + u * body.sin + v * body.cos


def corners(body: Body, box: Outline) -> list[Point]:
    """Anticlockwise from the front left."""
    return [corner(body, box, number) for number in range(4)]


def half_extent(body: Body, box: Outline, axis_x: float, axis_y: float) -> float:
    """Half the box's shadow on a unit axis."""
    along, across = body.cos * axis_x + body.sin * axis_y, body.cos * axis_y - body.sin * axis_x
    return 0.5 * (box.length_m * abs(along) + box.width_m * abs(across))


def overlap_interval(
    a: Body, a_box: Outline, b: Body, b_box: Outline, velocity: Point = (0.0, 0.0)
) -> tuple[float, float] | None:
    """The times between which the boxes overlap if `b` slides at `velocity` relative to `a`.

    Zero is now, and either bound may be negative or infinite. By separating axes.
    """
    (ax, ay), (bx, by) = centre(a, a_box), centre(b, b_box)
    enter, leave = -math.inf, math.inf
    for axis in range(4):
        owner = a if axis < 2 else b
        x, y = (-owner.sin, owner.cos) if axis & 1 else (owner.cos, owner.sin)
        reach = half_extent(a, a_box, x, y) + half_extent(b, b_box, x, y)
        apart, rate = (bx - ax) * x + (by - ay) * y, velocity[0] * x + velocity[1] * y
        if abs(rate) > 1e-12:
            first, second = (-reach - apart) / rate, (reach - apart) / rate
            enter, leave = max(enter, min(first, second)), min(leave, max(first, second))
        elif abs(apart) > reach:
            return None
    return (enter, leave) if enter <= leave else None


def time_to_contact(a: Body, a_box: Outline, b: Body, b_box: Outline) -> float | None:
    """When the boxes would first touch if both kept their velocity and heading."""
    interval = overlap_interval(a, a_box, b, b_box, (b.vx_mps - a.vx_mps, b.vy_mps - a.vy_mps))
    return max(interval[0], 0.0) if interval is not None and interval[1] >= 0.0 else None


def clearance(a: Body, a_box: Outline, b: Body, b_box: Outline) -> float:
    """The shortest distance between the boxes; 0 if they overlap."""
    if overlap_interval(a, a_box, b, b_box) is not None:
        return 0.0
    least = math.inf
    for number in range(4):
        least = min(least, _distance_to_box(corner(b, b_box, number), a, a_box))
        least = min(least, _distance_to_box(corner(a, a_box, number), b, b_box))
    return least


def _distance_to_box(point: Point, body: Body, box: Outline) -> float:
    x, y = centre(body, box)
    dx, dy = point[0] - x, point[1] - y
    along = abs(dx * body.cos + dy * body.sin) - 0.5 * box.length_m
    across = abs(dy * body.cos - dx * body.sin) - 0.5 * box.width_m
    return hypot(max(along, 0.0), max(across, 0.0))
