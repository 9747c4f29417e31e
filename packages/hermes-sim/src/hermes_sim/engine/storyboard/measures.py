"""Distances and closing speeds between actors, as triggers and actions define them."""

from __future__ import annotations

import math
from typing import NamedTuple

from hermes_evidence.portable import hypot, pi, sincos
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.placement import half_shadow
from hermes_sim.engine.storyboard.world import LiveActor, World
from hermes_sim.world.bodies import Body, Box, centre, clearance, half_extent

POINT = Box(length_m=0.0, width_m=0.0, height_m=0.0)


class Separation(NamedTuple):
    """`offset` is positive if the other is ahead, or to the left. The boxes fill `reach`."""

    offset: float
    reach: float
    closing: float

    @property
    def distance(self) -> float:
        return max(abs(self.offset) - self.reach, 0.0)


def separation(
    world: World,
    actor: LiveActor,
    other: Body,
    other_box: Box,
    *,
    direction: str,
    axes: str,
    freespace: bool,
) -> Separation:
    body = actor.body
    box, other_box = (actor.box, other_box) if freespace else (POINT, POINT)
    (x, y), (other_x, other_y) = centre(body, box), centre(other, other_box)
    dx, dy = other_x - x, other_y - y
    vx, vy = other.vx_mps - body.vx_mps, other.vy_mps - body.vy_mps
    if direction == "straight_line":
        apart = hypot(dx, dy)
        closing = -(dx * vx + dy * vy) / apart if apart else 0.0
        reach = apart - clearance(body, box, other, other_box) if freespace else 0.0
        return Separation(math.copysign(apart, dx * body.cos + dy * body.sin), reach, closing)
    if axes == "road":
        return _along_road(world, actor, box, other, other_box, across=direction == "lateral")
    axis_x, axis_y = (-body.sin, body.cos) if direction == "lateral" else (body.cos, body.sin)
    offset = dx * axis_x + dy * axis_y
    reach = half_extent(body, box, axis_x, axis_y) + half_extent(other, other_box, axis_x, axis_y)
    return Separation(offset, reach, -math.copysign(1.0, offset) * (vx * axis_x + vy * axis_y))


def _along_road(
    world: World, actor: LiveActor, box: Box, other: Body, other_box: Box, *, across: bool
) -> Separation:
    path = world.lane_under(actor)
    ahead, left = path.distance_to(other.x_m, other.y_m, along_lane=False)
    own = _in_road_axes(path, actor.body, box, across)
    path.move_to(path.s + path.direction * ahead)
    theirs = _in_road_axes(path, other, other_box, across)
    offset = (left if across else ahead) + theirs[0] - own[0]
    return Separation(offset, own[1] + theirs[1], math.copysign(1.0, offset) * (own[2] - theirs[2]))


def _in_road_axes(path: LanePath, body: Body, box: Box, across: bool) -> tuple[float, float, float]:
    """On one axis of the road: the box's centre from the reference point, half its size, speed."""
    heading = path.road.curve.at(path.s)[2] + (pi if path.direction < 0 else 0.0)
    sin, cos = sincos(heading + pi / 2 if across else heading)
    x, y = centre(body, box)
    half = half_shadow(body.heading_rad - heading, box.length_m, box.width_m)[across]
    return (x - body.x_m) * cos + (y - body.y_m) * sin, half, body.vx_mps * cos + body.vy_mps * sin
