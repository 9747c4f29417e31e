"""The built-in driver of an actor other than the ego.

It keeps the scripted speed and path, but never closes on what is ahead faster than the Intelligent
Driver Model allows.
"""

from __future__ import annotations

import math
from typing import Final

from hermes_evidence.portable import sqrt
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.world import LiveActor, World
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre, half_extent
from hermes_sim.world.roads.fixtures import fixtures_of
from hermes_sim.world.roads.stops import RED, stops_of

_TIME_GAP_S: Final = 1.5
_STANDSTILL_M: Final = 2.0
_ACCEL_MPS2: Final = 1.5
_COMFORTABLE_MPS2: Final = 2.0
_MAX_DECEL_MPS2: Final = 9.0
_SEES_M: Final = 150.0
# Off its own roads, as in a junction, it only minds what is straight ahead and near.
_SEES_ACROSS_M: Final = 30.0
_FIRM_MPS2: Final = 4.0


def reacted(world: World, actor: LiveActor, speed: float, distance: float) -> tuple[float, float]:
    """The speed after the coming step and the distance covered in it, given the scripted ones."""
    now, step_s = actor.body.speed_mps, world.step_s
    if speed <= 0.0 or now < 0.0:
        return speed, distance
    crowding = max(_from_actors(world, actor), _from_the_road(world, actor))
    if crowding < 0.25 and not actor.held_back:
        return speed, distance
    accel = max(_ACCEL_MPS2 * (1.0 - crowding), -(actor.spec.max_decel_mps2 or _MAX_DECEL_MPS2))
    allowed = max(now + accel * step_s, 0.0)
    if allowed < 0.05 and accel < 0.1:
        allowed = 0.0  # The model alone would creep up for ever.
    actor.held_back = allowed < speed
    return (allowed, 0.5 * (now + allowed) * step_s) if actor.held_back else (speed, distance)


def _crowding(speed: float, gap_m: float, lead_mps: float) -> float:
    braking = speed * (speed - lead_mps) / (2.0 * sqrt(_ACCEL_MPS2 * _COMFORTABLE_MPS2))
    ratio = (_STANDSTILL_M + max(speed * _TIME_GAP_S + braking, 0.0)) / max(gap_m, 0.01)
    return ratio * ratio


def _from_actors(world: World, actor: LiveActor) -> float:
    body, path, worst = actor.body, actor.path, 0.0
    for other in world.actors.values():
        if other is actor or not (other.present and other.seen_by_traffic):
            continue
        dx, dy = other.body.x_m - body.x_m, other.body.y_m - body.y_m
        if dx * body.cos + dy * body.sin <= 0.0 or dx * dx + dy * dy > _SEES_M * _SEES_M:
            continue
        if other in actor.train() or world.are_apart(actor, other):
            continue
        place, found = other.on_road(world.network), None
        if place is not None and isinstance(path, LanePath):
            found = path.find(place[0], place[1], place[2], _SEES_M)
        worst = max(worst, _from_box(actor, other.body, other.box, found))
    return worst


def _from_box(
    actor: LiveActor, other: Body, box: Outline, found: tuple[float, float, float, float] | None
) -> float:
    """`found` is how far ahead and to the left it is along the roads, and their direction there."""
    body = actor.body
    if found is None:
        dx, dy = other.x_m - body.x_m, other.y_m - body.y_m
        found = dx * body.cos + dy * body.sin, dy * body.cos - dx * body.sin, body.cos, body.sin
        if found[0] > max(_SEES_ACROSS_M, 0.0 if isinstance(actor.path, LanePath) else _SEES_M):
            return 0.0
    ahead, left, cos, sin = found
    x, y = centre(other, box)
    x, y = x - other.x_m, y - other.y_m
    room = 0.5 * actor.box.width_m + half_extent(other, box, -sin, cos)
    if ahead <= 0.0 or abs(left + y * cos - x * sin) >= room:
        return 0.0
    gap_m = ahead + x * cos + y * sin - half_extent(other, box, cos, sin) - actor.box.front_m
    return _crowding(body.speed_mps, gap_m, other.vx_mps * cos + other.vy_mps * sin)


def _from_the_road(world: World, actor: LiveActor) -> float:
    """Red lights, yellow ones that it can stop for, and objects that stand in its lane."""
    path, speed, worst = actor.path, actor.body.speed_mps, 0.0
    if not isinstance(path, LanePath):
        return 0.0
    stops = stops_of(world.network)
    if stops.all:
        ahead = stops.ahead(path.road, path.direction, path.lane, path.s, path.route, _SEES_M)
        for distance, stop in ahead:
            gap_m, colour = distance - actor.box.front_m, world.lights.colour(stop.signal)
            bearable = _MAX_DECEL_MPS2 if colour in RED else _FIRM_MPS2
            if (colour in RED or colour == "yellow") and speed * speed < 2.0 * bearable * gap_m:
                worst = max(worst, _crowding(speed, gap_m + 0.5 * _STANDSTILL_M, 0.0))
    fixtures = fixtures_of(world.network)
    if fixtures.all and not world.step % math.ceil(1.0 / world.step_s):
        near = fixtures.near(actor.body.x_m, actor.body.y_m, _SEES_M)
        low = [f for f in near if f.bottom_m < actor.box.height_m and f.box.height_m > 0.15]
        actor.obstacles = [fixture for fixture in low if fixtures.stands_in_lane(fixture)]
    for fixture in actor.obstacles:
        s, t, _, _ = fixture.road.curve.project(fixture.body.x_m, fixture.body.y_m, fixture.s_m)
        if (found := path.find(fixture.road, s, t, _SEES_M)) is not None:
            worst = max(worst, _from_box(actor, fixture.body, fixture.box, found))
    return worst
