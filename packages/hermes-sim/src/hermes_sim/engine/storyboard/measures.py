"""Distances and closing speeds between actors, as triggers and actions define them."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import hypot, pi, sincos
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.world import LiveActor, World
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre, clearance, half_extent

POINT: Final = Outline(0.0, 0.0, 0.0)

# The offset, positive if the other is ahead or to the left; how much of it the boxes fill; and
# the closing speed.
Separation = tuple[float, float, float]


@final
class Measure:
    def __init__(self, world: World, direction: str, axes: str, *, freespace: bool) -> None:
        self._world, self._freespace, self._on_road = world, freespace, axes == "road"
        self._straight, self._across = direction == "straight_line", direction == "lateral"

    def separation(self, actor: LiveActor, other: Body, other_box: Outline) -> Separation:
        body = actor.body
        box, other_box = (actor.box, other_box) if self._freespace else (POINT, POINT)
        (x, y), (other_x, other_y) = centre(body, box), centre(other, other_box)
        dx, dy = other_x - x, other_y - y
        vx, vy = other.vx_mps - body.vx_mps, other.vy_mps - body.vy_mps
        if self._straight:
            apart = hypot(dx, dy)
            closing = -(dx * vx + dy * vy) / apart if apart else 0.0
            reach = apart - clearance(body, box, other, other_box) if self._freespace else 0.0
            return math.copysign(apart, dx * body.cos + dy * body.sin), reach, closing
        if self._on_road:
            return _along_road(self._world, actor, box, other, other_box, across=self._across)
        x, y = (-body.sin, body.cos) if self._across else (body.cos, body.sin)
        offset = dx * x + dy * y
        reach = half_extent(body, box, x, y) + half_extent(other, other_box, x, y)
        return offset, reach, -math.copysign(1.0, offset) * (vx * x + vy * y)


def _along_road(
    world: World, actor: LiveActor, box: Outline, other: Body, other_box: Outline, *, across: bool
) -> Separation:
    path = world.lane_under(actor)
    ahead, left = path.distance_to(other.x_m, other.y_m, along_lane=False)
    own = _in_road_axes(path, actor.body, box, across)
    path.move_to(path.s + path.direction * ahead)
    theirs = _in_road_axes(path, other, other_box, across)
    offset = (left if across else ahead) + theirs[0] - own[0]
    return offset, own[1] + theirs[1], math.copysign(1.0, offset) * (own[2] - theirs[2])


def _in_road_axes(
    path: LanePath, body: Body, box: Outline, across: bool
) -> tuple[float, float, float]:
    """On one axis of the road: the box's centre from the reference point, half its size, speed."""
    heading = path.road.curve.at(path.s)[2] + (pi if path.direction < 0 else 0.0)
    sin, cos = sincos(heading + pi / 2 if across else heading)
    x, y = centre(body, box)
    along, aside = half_shadow(body.heading_rad - heading, box.length_m, box.width_m)
    half = aside if across else along
    return (x - body.x_m) * cos + (y - body.y_m) * sin, half, body.vx_mps * cos + body.vy_mps * sin


def half_shadow(heading: float, length_m: float, width_m: float) -> tuple[float, float]:
    """Half a box's extent along and across an axis that it is turned `heading` from."""
    sin, cos = sincos(heading)
    sin, cos = abs(sin), abs(cos)
    return 0.5 * (length_m * cos + width_m * sin), 0.5 * (length_m * sin + width_m * cos)
