"""The running day as policies see it."""

from __future__ import annotations

import bisect
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from attrs import define

from hermes_evidence.draws import Draws
from hermes_fleet.arrays import Floats
from hermes_fleet.engine.depots import Depot
from hermes_fleet.engine.traffic import Traffic
from hermes_fleet.engine.vehicles import IdlePool, Timeline, Vehicle
from hermes_fleet.events import State
from hermes_fleet.policies.views import DepotView, FleetView, RequestView, VehicleView
from hermes_fleet.world.model import World
from hermes_fleet.world.network import NOWHERE, Network


@define(kw_only=True, eq=False, repr=False)
class LiveView(FleetView):
    """It holds the simulation's own collections, and so is never out of date."""

    _seed: int
    _world: World
    _network: Network
    _timeline: Timeline
    _traffic: Traffic
    _vehicles: list[Vehicle]
    _pool: IdlePool
    _depots: Mapping[str, Depot]
    _requests: list[RequestView]
    _waiting: Mapping[int, RequestView]

    @property
    def now_s(self) -> int:
        return self._timeline.now

    def draws(self, *key: str | int) -> Draws:
        return Draws(self._seed, "policy", *key)

    @property
    def waiting(self) -> Collection[RequestView]:
        return self._waiting.values()

    def requests_since(self, time_s: int) -> list[RequestView]:
        requests = self._requests
        return requests[bisect.bisect_left(requests, time_s, key=lambda request: request.time_s) :]

    @property
    def fleet_size(self) -> int:
        return len(self._vehicles)

    @property
    def idle_count(self) -> int:
        return self._pool.count

    @property
    def idle_vehicles(self) -> list[int]:
        numbers: list[int] = np.flatnonzero(self._pool.place != NOWHERE).tolist()
        return numbers

    def vehicles_in(self, state: State) -> list[int]:
        return [vehicle.id for vehicle in self._vehicles if vehicle.state is state]

    def vehicle(self, vehicle: int) -> VehicleView:
        it, settings = self._vehicles[vehicle], self._world.settings
        cleaning, service, capacity_j = settings.cleaning, settings.service, it.pack.capacity_j
        return VehicleView(
            it.id,
            it.spec.group,
            it.state,
            it.place,
            it.bound_for,
            it.spec.seats,
            it.on_shift,
            it.energy_j / capacity_j if capacity_j else None,
            cleaning is not None and it.trips_since_cleaning >= cleaning.every_trips,
            service is not None and it.trips_since_service >= service.every_trips,
            it.trips_since_cleaning,
            it.trips_since_service,
            None,
            it.needed_j / capacity_j if it.needed_j else None,
        )

    @property
    def depots(self) -> list[DepotView]:
        return [depot.last_report or depot.view() for depot in self._depots.values()]

    @property
    def areas(self) -> tuple[str, ...]:
        return self._network.areas

    def area_of(self, place: int) -> str:
        return self._network.areas[int(self._network.area_of[place])]

    def places_in(self, name: str) -> list[int]:
        places: list[int] = self._network.places_named(name).tolist()
        return places

    def travel_s(self, origin: int, destination: int) -> float:
        return self._traffic.estimate_s(origin, destination)

    def distance_m(self, origin: int, destination: int) -> int:
        return self._network.routes_to(destination).distance_m.item(origin)

    def can_reach(self, vehicle: int, place: int) -> bool:
        it = self._vehicles[vehicle]
        onward_m = self._world.charger_distance_m.item(place)
        return self.distance_m(it.place, place) + onward_m <= it.range_m

    def nearest_charger(self, place: int) -> str:
        return self._world.sites[self._world.nearest_charger.item(place)].name

    def can_serve(self, vehicle: int, request: RequestView) -> bool:
        pool = self._pool
        place = pool.place.item(vehicle)
        if place == NOWHERE or pool.seats.item(vehicle) < request.party_size:
            return False
        needed_m = self.distance_m(place, request.origin) + self._onward_m(request)
        return needed_m <= pool.range_m.item(vehicle)

    def nearest_vehicle(self, request: RequestView) -> int | None:
        if not self._pool.has_seats_for(request.party_size):
            return None
        best = self._traffic.soonest(self._pool.place, request.origin)
        if self.can_serve(best, request):
            return best
        idle = self.idle_vehicles
        times = self.pickup_times_s([request], idle)[0]
        return idle[times.argmin()] if np.isfinite(times).any() else None

    def pickup_times_s(self, requests: Sequence[RequestView], vehicles: Sequence[int]) -> Floats:
        pool, numbers = self._pool, np.array(vehicles, np.int64)
        places, seats, range_m = pool.place[numbers], pool.seats[numbers], pool.range_m[numbers]
        if not (origins := [request.origin for request in requests]):
            return np.empty((0, len(numbers)))
        range_m[places == NOWHERE] = -1
        times = self._traffic.estimates_s(places, origins)
        needs = np.array([(self._onward_m(r), r.party_size) for r in requests]).T[..., None]
        pickup_m = np.array(
            [r.distance_m.take(places) for r in map(self._network.routes_to, origins)]
        )
        times[(pickup_m + needs[0] > range_m) | (needs[1] > seats)] = np.inf
        return times

    def _onward_m(self, request: RequestView) -> int:
        return request.distance_m + self._world.charger_distance_m.item(request.destination)
