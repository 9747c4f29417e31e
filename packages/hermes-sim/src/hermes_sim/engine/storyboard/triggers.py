"""Compile conditions to functions that are called once a step."""

from __future__ import annotations

import functools
import math
from collections import deque
from collections.abc import Callable
from typing import Protocol, assert_never

from hermes_evidence.portable import wrap_angle
from hermes_sim.engine.storyboard.measures import POINT, separation
from hermes_sim.engine.storyboard.placement import locate
from hermes_sim.engine.storyboard.world import LiveActor, World
from hermes_sim.scenario import conditions
from hermes_sim.scenario.conditions import RULES, Condition
from hermes_sim.scenario.references import actors_named
from hermes_sim.world.bodies import Body, Box, make_body, overlap_interval

Test = Callable[[], bool]

STILL_MPS = 1e-3
_EPSILON = 1e-9


class HasState(Protocol):
    state: str
    transitions: dict[str, int]


class Trigger:
    """A compiled condition. `waiting` is true while something that held is still delayed."""

    def __init__(
        self, world: World, condition: Condition, find: Callable[[conditions.StateIs], HasState]
    ) -> None:
        self._world, self._find = world, find
        self._delays: list[deque[tuple[float, bool]]] = []
        self.test = self._compile(condition)

    @property
    def waiting(self) -> bool:
        return any(value for changes in self._delays for _, value in changes)

    def _compile(self, condition: Condition) -> Test:
        test = self._plain(condition)
        if condition.edge:
            test = _edge(test, condition.edge)
        return self._delayed(test, condition.delay_s) if condition.delay_s else test

    def _delayed(self, test: Test, delay_s: float) -> Test:
        world, sent, received = self._world, False, False
        changes: deque[tuple[float, bool]] = deque()
        self._delays.append(changes)

        def delayed() -> bool:
            nonlocal sent, received
            if test() != sent:
                sent = not sent
                changes.append((world.time_s + delay_s - _EPSILON, sent))
            if changes and changes[0][0] <= world.time_s:
                received = changes.popleft()[1]
            return received

        return delayed

    def _plain(self, c: Condition) -> Test:
        world = self._world
        match c:
            case conditions.AllOf() | conditions.AnyOf():
                tests = [self._compile(inner) for inner in c.of]
                return _combined(tests, isinstance(c, conditions.AllOf))
            case conditions.TimeIs():
                rule, value_s = RULES[c.rule], c.value_s
                if c.rule == "equal":
                    return lambda: 0 <= world.time_s - value_s + _EPSILON < world.step_s
                return lambda: rule(world.time_s, value_s)
            case conditions.VariableIs():
                rule, variables, name, value = RULES[c.rule], world.variables, c.name, c.value
                if isinstance(value, bool) and c.rule == "equal":
                    return lambda: variables[name] == value
                return lambda: rule(variables[name], value)
            case conditions.WarningIs():
                return lambda: RULES[c.rule](world.warning, c.value)
            case conditions.StateIs():
                return self._state(c)
            case _:
                test = _actor_test(world, c)
                first, *others = [world.actors[name] for name in sorted(actors_named(c))]
                if not others:
                    return lambda: first.present and test()
                if len(others) == 1:
                    second = others[0]
                    return lambda: first.present and second.present and test()
                return lambda: first.present and all(a.present for a in others) and test()

    def _state(self, condition: conditions.StateIs) -> Test:
        world, wanted = self._world, condition.state
        node = functools.cache(lambda: self._find(condition))
        if wanted in ("standby", "running", "complete"):
            return lambda: node().state == wanted
        seen = -1

        def transition() -> bool:
            # One that happens later in a step than this test is reported in the next.
            nonlocal seen
            step = node().transitions.get(wanted, -1)
            fresh, seen = step > seen and step >= world.step - 1, step
            return fresh

        return transition


def _combined(tests: list[Test], needs_all: bool) -> Test:
    """No short cut is taken: edges and delays must see every step."""
    if len(tests) == 1:
        return tests[0]
    if len(tests) == 2:
        first, second = tests
        return (lambda: first() & second()) if needs_all else (lambda: first() | second())
    combine = all if needs_all else any
    return lambda: combine([test() for test in tests])


def _edge(test: Test, edge: str) -> Test:
    """The first step has nothing before it, so it is no edge."""
    previous: bool | None = None

    def changed() -> bool:
        nonlocal previous
        before, previous = previous, test()
        if before is None or before == previous:
            return False
        return edge == "either" or previous == (edge == "rising")

    return changed


_ActorCondition = (
    conditions.SpeedIs
    | conditions.AccelerationIs
    | conditions.DistanceIs
    | conditions.HeadwayIs
    | conditions.TimeToCollisionIs
    | conditions.Collides
    | conditions.HasBeen
    | conditions.HasTravelled
    | conditions.HeadingIs
)


def _actor_test(world: World, c: _ActorCondition) -> Test:
    actor = world.actors[c.actor]
    match c:
        case conditions.SpeedIs():
            return _speed(actor, world.actors.get(c.other or ""), c)
        case conditions.AccelerationIs():
            return lambda: RULES[c.rule](actor.body.accel_mps2, c.value_mps2)
        case conditions.HasTravelled():
            return lambda: actor.travelled >= c.value_m - _EPSILON
        case conditions.DistanceIs() | conditions.HeadwayIs() | conditions.TimeToCollisionIs():
            return _between(world, actor, c)
        case conditions.Collides():
            return _collides(world, actor, c)
        case conditions.HasBeen():
            return _has_been(world, actor, c)
        case conditions.HeadingIs():
            return lambda: (
                abs(wrap_angle(_heading(world, actor, c) - c.value_rad)) <= c.tolerance_rad
            )
        case _:
            assert_never(c)


def _speed(actor: LiveActor, other: LiveActor | None, c: conditions.SpeedIs) -> Test:
    rule, value = RULES[c.rule], c.value_mps
    if c.direction == "straight_line":
        if other is None:
            return lambda: rule(actor.body.speed_mps, value)
        return lambda: rule(actor.body.speed_mps - other.body.speed_mps, value)

    def directed() -> bool:
        body = actor.body
        vx = body.vx_mps - (other.body.vx_mps if other else 0.0)
        vy = body.vy_mps - (other.body.vy_mps if other else 0.0)
        x, y = (body.cos, body.sin) if c.direction == "longitudinal" else (-body.sin, body.cos)
        return rule(vx * x + vy * y, value)

    return directed


def _between(
    world: World,
    actor: LiveActor,
    c: conditions.DistanceIs | conditions.HeadwayIs | conditions.TimeToCollisionIs,
) -> Test:
    rule, other = RULES[c.rule], world.actors.get(c.other or "")
    limit = c.value_m if isinstance(c, conditions.DistanceIs) else c.value_s

    def spot() -> tuple[Body, Box]:
        assert c.position is not None
        return make_body(*locate(world, c.position, actor)[:3], 0.0), POINT

    target = spot if actors_named(c.position) else functools.cache(spot)

    def test() -> bool:
        body, box = (other.body, other.box) if other else target()
        apart = separation(
            world, actor, body, box, direction=c.direction, axes=c.axes, freespace=c.freespace
        )
        if c.type == "distance":
            return rule(apart.distance, limit)
        if c.type == "headway":
            pace = actor.body.speed_mps * math.copysign(1.0, apart.offset)
        else:
            pace = apart.closing
        return rule(apart.distance / pace if pace > STILL_MPS else math.inf, limit)

    return test


def _collides(world: World, actor: LiveActor, c: conditions.Collides) -> Test:
    others = [
        (other, actor.box.reach_m + other.box.reach_m)
        for other in world.actors.values()
        if other is not actor
        and c.other in (None, other.name)
        and other.spec.kind in (c.kinds or [other.spec.kind])
    ]

    def test() -> bool:
        a = actor.body
        for other, reach in others:
            b = other.body
            near = other.present and abs(a.x_m - b.x_m) <= reach and abs(a.y_m - b.y_m) <= reach
            if near and overlap_interval(a, actor.box, b, other.box):
                return True
        return False

    return test


def _has_been(world: World, actor: LiveActor, c: conditions.HasBeen) -> Test:
    since: float | None = None

    def off_the_road() -> bool:
        if (place := actor.on_road(world.network)) is None:
            return c.state == "off_road"
        road, s, t = place
        return road.outside_by(s, t) > 0 if c.state == "off_road" else not 0 <= s <= road.length

    def test() -> bool:
        nonlocal since
        if abs(actor.body.speed_mps) < STILL_MPS if c.state == "still" else off_the_road():
            since = world.time_s if since is None else since
            return world.time_s - since >= c.for_s - _EPSILON
        since = None
        return False

    return test


def _heading(world: World, actor: LiveActor, c: conditions.HeadingIs) -> float:
    if c.other is not None:
        return actor.body.heading_rad - world.actors[c.other].body.heading_rad
    place = actor.on_road(world.network) if c.axes == "road" else None
    return actor.body.heading_rad - (place[0].curve.at(place[1])[2] if place else 0.0)
