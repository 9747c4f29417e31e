"""Distances and closing speeds between actors, as triggers and actions define them."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import hypot, pi, sincos
from hermes_sim.engine.storyboard.paths import CurvePath, LanePath
from hermes_sim.engine.storyboard.world import LiveActor, World
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre, clearance, half_extent
from hermes_sim.world.roads import Curve

POINT: Final = Outline(0.0, 0.0, 0.0)

# The offset, positive if the other is ahead or to the left; how much of it the boxes fill; and
# the closing speed.
Separation = tuple[float, float, float]
# On one axis: a box's centre from its reference point, half its size, and its speed.
OnAxis = tuple[float, float, float]


@final
class Measure:
    def __init__(self, world: World, direction: str, axes: str, *, freespace: bool) -> None:
        self._world, self._freespace, self._axes = world, freespace, axes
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
        if self._axes == "path" and isinstance(actor.path, CurvePath):
            return self._along_curve(actor.path.curve, body, box, other, other_box)
        if self._axes not in ("actor", "world"):
            return self._along_road(actor, box, other, other_box)
        x, y = (body.cos, body.sin) if self._axes == "actor" else (1.0, 0.0)
        x, y = (-y, x) if self._across else (x, y)
        offset = dx * x + dy * y
        reach = half_extent(body, box, x, y) + half_extent(other, other_box, x, y)
        return offset, reach, -math.copysign(1.0, offset) * (vx * x + vy * y)

    def _along_road(
        self, actor: LiveActor, box: Outline, other: Body, other_box: Outline
    ) -> Separation:
        path, across = self._world.lane_under(actor), self._across
        ahead, left = path.distance_to(other.x_m, other.y_m, along_lane=False)
        along = ahead
        if self._axes != "road" and not across:
            path.offset = 0.0
            along = path.distance_to(other.x_m, other.y_m)[0]
        own = in_road_axes(path, actor.body, box, across)
        path.move_to(path.s + path.direction * ahead)
        return _apart(left if across else along, own, in_road_axes(path, other, other_box, across))

    def _along_curve(
        self, curve: Curve, body: Body, box: Outline, other: Body, other_box: Outline
    ) -> Separation:
        here, there = curve.project(body.x_m, body.y_m), curve.project(other.x_m, other.y_m)
        own = _in_axes(here[2], body, box, self._across)
        theirs = _in_axes(there[2], other, other_box, self._across)
        return _apart(there[1] - here[1] if self._across else there[0] - here[0], own, theirs)


def _apart(between: float, own: OnAxis, theirs: OnAxis) -> Separation:
    offset = between + theirs[0] - own[0]
    return offset, own[1] + theirs[1], math.copysign(1.0, offset) * (own[2] - theirs[2])


def in_road_axes(path: LanePath, body: Body, box: Outline, across: bool) -> OnAxis:
    return _in_axes(path.heading, body, box, across)


def _in_axes(heading: float, body: Body, box: Outline, across: bool) -> OnAxis:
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
