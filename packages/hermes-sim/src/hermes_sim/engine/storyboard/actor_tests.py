"""The tests of a trigger that look at actors."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import hypot, wrap_angle
from hermes_sim.engine.storyboard.clearance import lanes_are_clear
from hermes_sim.engine.storyboard.measures import POINT, Measure
from hermes_sim.engine.storyboard.placement import locate
from hermes_sim.engine.storyboard.world import World
from hermes_sim.scenario import conditions
from hermes_sim.scenario.conditions import RULES
from hermes_sim.scenario.references import actors_named
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.outlines import overlap_interval

STILL_MPS: Final = 1e-3
EPSILON: Final = 1e-9

_Apart = conditions.DistanceIs | conditions.HeadwayIs | conditions.TimeToCollisionIs
ActorCondition = (
    _Apart
    | conditions.SpeedIs
    | conditions.AccelerationIs
    | conditions.Collides
    | conditions.HasBeen
    | conditions.HasTravelled
    | conditions.HeadingIs
    | conditions.LanesClear
)


class Test:
    def holds(self) -> bool:
        raise NotImplementedError


@final
class Limit:
    """One of `RULES` for numbers, as its answers below, at and above the value."""

    def __init__(self, rule: str, value: float) -> None:
        compare = RULES[rule]
        self.value = value
        self._below, self._at, self._above = compare(0, 1), compare(1, 1), compare(1, 0)
        self._tolerance = EPSILON if self._below == self._above else 0.0

    def met_by(self, number: float) -> bool:
        if abs(number - self.value) <= self._tolerance:
            return self._at
        return self._above if number > self.value else self._below


def actor_test(world: World, c: ActorCondition) -> Test:
    if isinstance(c, conditions.SpeedIs):
        return _Speed(world, c)
    if isinstance(c, conditions.AccelerationIs):
        return _Acceleration(world, c)
    if isinstance(c, conditions.HasTravelled):
        return _Travelled(world, c)
    if isinstance(c, conditions.Collides):
        return _Collides(world, c)
    if isinstance(c, conditions.HasBeen):
        return _HasBeen(world, c)
    if isinstance(c, conditions.HeadingIs):
        return _Heading(world, c)
    if isinstance(c, conditions.LanesClear):
        return _Clear(world, c)
    return _Between(world, c)


class _ActorTest(Test):
    """It is false, and is not made, while an actor that it names is absent."""

    def __init__(self, world: World, c: ActorCondition) -> None:
        self.world, self.actor = world, world.actors[c.actor]
        self.other = world.actors.get(getattr(c, "other", None) or "")
        self._named = [world.actors[name] for name in actors_named(c)]

    def holds(self) -> bool:
        return all(actor.present for actor in self._named) and self.of_those_present()

    def of_those_present(self) -> bool:
        raise NotImplementedError


@final
class _Speed(_ActorTest):
    def __init__(self, world: World, c: conditions.SpeedIs) -> None:
        super().__init__(world, c)
        self._limit = Limit(c.rule, c.value_mps)
        self._along, self._across = c.direction == "longitudinal", c.direction == "lateral"

    def of_those_present(self) -> bool:
        body, other = self.actor.body, self.other
        if not self._along and not self._across:
            return self._limit.met_by(body.speed_mps - (other.body.speed_mps if other else 0.0))
        vx = body.vx_mps - (other.body.vx_mps if other else 0.0)
        vy = body.vy_mps - (other.body.vy_mps if other else 0.0)
        x, y = (body.cos, body.sin) if self._along else (-body.sin, body.cos)
        return self._limit.met_by(vx * x + vy * y)


@final
class _Acceleration(_ActorTest):
    def __init__(self, world: World, c: conditions.AccelerationIs) -> None:
        super().__init__(world, c)
        self._limit = Limit(c.rule, c.value_mps2)
        self._direction: str = c.direction or "longitudinal"

    def of_those_present(self) -> bool:
        body = self.actor.body
        if self._direction == "longitudinal":
            return self._limit.met_by(body.accel_mps2)
        across = body.speed_mps * body.yaw_rate_radps
        total = hypot(across, body.accel_mps2)
        return self._limit.met_by(across if self._direction == "lateral" else total)


@final
class _Clear(_ActorTest):
    def __init__(self, world: World, c: conditions.LanesClear) -> None:
        super().__init__(world, c)
        self._condition = c

    def of_those_present(self) -> bool:
        return lanes_are_clear(self.world, self.actor, self._condition)


@final
class _Travelled(_ActorTest):
    def __init__(self, world: World, c: conditions.HasTravelled) -> None:
        super().__init__(world, c)
        self._distance_m = c.value_m

    def of_those_present(self) -> bool:
        return self.actor.travelled >= self._distance_m - EPSILON


@final
class _Between(_ActorTest):
    def __init__(self, world: World, c: _Apart) -> None:
        super().__init__(world, c)
        self._limit = Limit(
            c.rule, c.value_m if isinstance(c, conditions.DistanceIs) else c.value_s
        )
        self._measure = Measure(world, c.direction, c.axes, freespace=c.freespace)
        self._is_distance, self._is_headway = c.type == "distance", c.type == "headway"
        self._position, self._moves = c.position, bool(actors_named(c.position))
        self._across = c.direction == "lateral"
        self._spot: Body | None = None

    def _place(self) -> Body:
        if self._spot is None or self._moves:
            assert self._position is not None
            spot = locate(self.world, self._position, self.actor, on_map=False)
            self._spot = make_body(spot.x, spot.y, spot.heading, 0.0)
        return self._spot

    def of_those_present(self) -> bool:
        actor, other = self.actor, self.other
        body, box = (other.body, other.box) if other else (self._place(), POINT)
        offset, reach, closing = self._measure.separation(actor, body, box)
        distance = max(abs(offset) - reach, 0.0)
        if self._is_distance:
            return self._limit.met_by(distance)
        if not self._is_headway:
            return closing > STILL_MPS and self._limit.met_by(distance / closing)
        speed = actor.body.speed_mps
        if not self._across and (offset > 0 if speed < -STILL_MPS else offset < 0):
            return False
        return self._limit.met_by(distance / abs(speed) if abs(speed) > STILL_MPS else math.inf)


@final
class _Collides(_ActorTest):
    def __init__(self, world: World, c: conditions.Collides) -> None:
        super().__init__(world, c)
        self._others = [
            other
            for other in ([self.other] if self.other else list(world.actors.values()))
            if other is not self.actor and (not c.kinds or other.spec.kind in c.kinds)
        ]

    def of_those_present(self) -> bool:
        a, box = self.actor.body, self.actor.box
        for other in self._others:
            b, reach = other.body, box.reach_m + other.box.reach_m
            near = other.present and abs(a.x_m - b.x_m) <= reach and abs(a.y_m - b.y_m) <= reach
            touches = near and overlap_interval(a, box, b, other.box) is not None
            if touches and not self.world.are_apart(self.actor, other):
                return True
        return False


@final
class _HasBeen(_ActorTest):
    def __init__(self, world: World, c: conditions.HasBeen) -> None:
        super().__init__(world, c)
        self._state: str = c.state
        self._for_s, self._since_s = c.for_s, math.inf

    def _is_now(self) -> bool:
        if self._state == "still":
            return abs(self.actor.body.speed_mps) < STILL_MPS
        if (place := self.actor.on_road(self.world.network)) is None:
            return self._state == "off_road"
        road, s, t = place
        if self._state != "off_road":
            return not 0 <= s <= road.length
        drives = self.actor.spec.kind != "pedestrian"
        return road.outside_by(s, t) > 0 or (drives and not road.lane_at(s, t).drivable)

    def of_those_present(self) -> bool:
        now_s = self.world.time_s
        self._since_s = min(self._since_s, now_s) if self._is_now() else math.inf
        return now_s - self._since_s >= self._for_s - EPSILON


@final
class _Heading(_ActorTest):
    def __init__(self, world: World, c: conditions.HeadingIs) -> None:
        super().__init__(world, c)
        self._to_road = c.axes == "road"
        self._value_rad, self._tolerance_rad = c.value_rad, c.tolerance_rad

    def _reference_rad(self) -> float:
        if self.other is not None:
            return self.other.body.heading_rad
        place = self.actor.on_road(self.world.network) if self._to_road else None
        return place[0].curve.at(place[1])[2] if place else 0.0

    def of_those_present(self) -> bool:
        heading = self.actor.body.heading_rad - self._reference_rad()
        return abs(wrap_angle(heading - self._value_rad)) <= self._tolerance_rad
