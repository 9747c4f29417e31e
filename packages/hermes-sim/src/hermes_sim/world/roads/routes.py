"""The shortest chain of roads through a list of waypoints."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.world.roads.network import Leg, Network, Road


class Waypoint(NamedTuple):
    """`exact` says that the lane was named, so that it tells which way to arrive."""

    road: Road
    lane: int
    s: float
    exact: bool = False


class Route(NamedTuple):
    """`start_s` is the first waypoint's s on the first leg."""

    legs: tuple[Leg, ...]
    start_s: float

    def place(self, distance: float) -> tuple[Leg, float]:
        """The leg and s at a distance along the reference lines. The last leg is extended."""
        s = self.start_s
        for leg, following in itertools.pairwise(self.legs):
            if distance <= abs(leg.exit_s - s):
                return leg, s + leg.direction * distance
            distance -= abs(leg.exit_s - s)
            s = following.entry_s
        return self.legs[-1], s + self.legs[-1].direction * distance


# Multiplies a road's length, to make the planner like it more or less.
Weight = Callable[[Road], float]


def plan_route(
    network: Network, waypoints: Sequence[Waypoint], weight: Weight | None = None
) -> Route:
    """It sets off the way that the first lane's traffic goes, unless no route leads that way."""
    first = waypoints[0]
    usual = first.road.driving_direction(first.lane)
    try:
        return _through(network, waypoints, usual, weight)
    except ConfigurationError as error:
        try:
            return _through(network, waypoints, -usual, weight)
        except ConfigurationError:
            raise error from None


def _through(
    network: Network, waypoints: Sequence[Waypoint], direction: int, weight: Weight | None
) -> Route:
    legs = [Leg(waypoints[0].road, direction)]
    for here, there in itertools.pairwise(waypoints):
        ahead = (there.s - here.s) * legs[-1].direction >= 0
        if not (there.road is here.road and ahead):
            legs += _shortest(network, legs[-1], here, there, weight)
    return Route(tuple(legs), waypoints[0].s)


def _shortest(
    network: Network, start: Leg, origin: Waypoint, goal: Waypoint, weight: Weight | None
) -> tuple[Leg, ...]:
    road, lane = start.road, origin.lane
    lane = lane if road.driving_direction(lane) == start.direction else -lane
    lane = road.carry_lane(lane, origin.s, start.exit_s) if road.lane(lane, origin.s) else lane
    order = itertools.count()
    queue: list[tuple[float, int, tuple[Leg, ...], int]] = [(0.0, next(order), (), lane)]
    settled: set[Leg] = set()
    other_way: tuple[Leg, ...] = ()
    while queue:
        distance, _, legs, lane = heapq.heappop(queue)
        if legs and legs[-1].road is goal.road:
            if goal.road.driving_direction(goal.lane) == legs[-1].direction or not goal.exact:
                return legs
            other_way = other_way or legs
        for leg, entered in network.onward(legs[-1] if legs else start, lane):
            if leg not in settled and leg.road.driving_direction(entered) == leg.direction:
                settled.add(leg)
                leaving = leg.road.carry_lane(entered, leg.entry_s, leg.exit_s)
                length = leg.road.length * (weight(leg.road) if weight else 1.0)
                heapq.heappush(queue, (distance + length, next(order), (*legs, leg), leaving))
    if other_way:
        return other_way
    why = f"no route leads from road {start.road.id} to road {goal.road.id}, s = {goal.s:g} m"
    raise ConfigurationError("cannot follow a route", why, fix="check the waypoints' lanes")
