"""The shortest chain of roads through a list of waypoints."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.world.roads.network import Leg, Network, Road


class Waypoint(NamedTuple):
    road: Road
    lane: int
    s: float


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


def plan_route(network: Network, waypoints: Sequence[Waypoint]) -> Route:
    first = waypoints[0]
    legs = [Leg(first.road, first.road.driving_direction(first.lane))]
    for here, there in itertools.pairwise(waypoints):
        ahead = (there.s - here.s) * legs[-1].direction >= 0
        if not (there.road is here.road and ahead):
            legs += _shortest(network, legs[-1], here.lane, there)
    return Route(tuple(legs), first.s)


def _shortest(network: Network, start: Leg, lane: int, goal: Waypoint) -> tuple[Leg, ...]:
    order = itertools.count()
    queue: list[tuple[float, int, tuple[Leg, ...], int]] = [(0.0, next(order), (), lane)]
    settled: set[Leg] = set()
    while queue:
        distance, _, legs, lane = heapq.heappop(queue)
        if legs and legs[-1].road is goal.road:
            return legs
        for leg, entered in network.onward(legs[-1] if legs else start, lane):
            if leg not in settled and leg.road.driving_direction(entered) == leg.direction:
                settled.add(leg)
                leaving = leg.road.carry_lane(entered, leg.entry_s, leg.exit_s)
                heapq.heappush(
                    queue, (distance + leg.road.length, next(order), (*legs, leg), leaving)
                )
    why = f"no route leads from road {start.road.id} to road {goal.road.id}, s = {goal.s:g} m"
    raise ConfigurationError("cannot follow a route", why, fix="check the waypoints' lanes")
