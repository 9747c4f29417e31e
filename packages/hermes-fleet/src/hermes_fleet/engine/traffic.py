"""How long drives take. The engine learns of an arrival only when its event fires."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import simpy

from hermes_fleet.arrays import Floats, Ints
from hermes_fleet.engine.vehicles import Timeline, Vehicle
from hermes_fleet.scenario.disruptions import RoadsSlowed
from hermes_fleet.scenario.periods import HOUR_S
from hermes_fleet.world.model import World


class Traffic:
    """Free-flow time, times the factors in force when the drive starts."""

    def __init__(self, timeline: Timeline, world: World) -> None:
        self._timeline = timeline
        self._routes_to = world.network.routes_to
        self._hourly = world.congestion
        self._slowdowns = [
            (slowed, world.network.within(slowed.areas))
            for slowed in world.settings.disruptions_of(RoadsSlowed)
        ]

    def estimates_s(self, origins: Ints, destinations: Sequence[int]) -> Floats:
        """A row for each destination."""
        now, routes = self._timeline.now, map(self._routes_to, destinations)
        times: Floats = np.array([route.time_s.take(origins) for route in routes], np.float64)
        times *= self._hourly[now // HOUR_S % 24]
        for slowed, within in self._slowdowns:
            if slowed.holds(now):
                times[within[origins] | within[list(destinations), None]] *= slowed.factor
        return times

    def soonest(self, origins: Ints, destination: int) -> int:
        """The index of the origin with the least estimate."""
        if self._slowdowns:
            return int(self.estimates_s(origins, [destination]).argmin())
        return int(self._routes_to(destination).time_s.take(origins).argmin())

    def estimate_s(self, origin: int, destination: int) -> float:
        now = self._timeline.now
        time_s = self._routes_to(destination).time_s.item(origin) * self._hourly[now // HOUR_S % 24]
        for slowed, within in self._slowdowns:
            if slowed.holds(now) and (within[origin] or within[destination]):
                time_s *= slowed.factor
        return time_s

    def drive(self, vehicle: Vehicle, pace: float, stopped_s: int) -> simpy.Event:
        """An event when it is where it is bound for, whose value is the distance driven."""
        origin, destination = vehicle.place, vehicle.bound_for
        time_s = round(self.estimate_s(origin, destination) * pace) + stopped_s
        distance_m = self._routes_to(destination).distance_m.item(origin)
        return simpy.Timeout(self._timeline, time_s, distance_m)
