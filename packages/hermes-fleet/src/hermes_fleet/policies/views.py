"""What a policy may see: the present and the past, but no patience, luck or future request."""

from __future__ import annotations

import bisect
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hermes_evidence.draws import Draws
from hermes_fleet.arrays import Floats
from hermes_fleet.events import State
from hermes_fleet.network import NOWHERE

if TYPE_CHECKING:
    from hermes_fleet.engine.simulation import Simulation


class RequestView(NamedTuple):
    id: int
    time_s: int
    origin: int
    destination: int
    party_size: int
    distance_m: int


class VehicleView(NamedTuple):
    """`charge_fraction` is None without a battery. `next_depot` is where service is about to be."""

    id: int
    group: str
    state: State
    place: int
    bound_for: int
    seats: int
    on_shift: bool
    charge_fraction: float | None
    cleaning_due: bool
    service_due: bool
    trips_since_cleaning: int
    trips_since_service: int
    next_depot: str | None = None


class QueueView(NamedTuple):
    """Bays or chargers. `waiting` includes the vehicles that are on their way."""

    installed: int
    working: int
    in_use: int
    waiting: int


class DepotView(NamedTuple):
    """`place` is None for a mobile crew, and `free_parking` where there is no limit."""

    name: str
    place: int | None
    free_parking: int | None
    cleaning_bays: QueueView
    service_bays: QueueView
    chargers: QueueView


class FleetView:
    """A live, read-only view. Vehicles, requests and places are numbers; the rest have names."""

    __slots__ = ("_day", "_network")

    def __init__(self, day: Simulation) -> None:
        self._day = day
        self._network = day.world.network

    @property
    def now_s(self) -> int:
        return self._day.timeline.now

    def draws(self, *key: str | int) -> Draws:
        """Random numbers that depend on the seed and this key alone, and so replay."""
        return Draws(self._day.seed, "policy", *key)

    @property
    def waiting(self) -> Collection[RequestView]:
        """The requests that had no vehicle when the policy was asked, oldest first."""
        return self._day.waiting.values()

    def requests_since(self, time_s: int) -> list[RequestView]:
        requests = self._day.requests
        return requests[bisect.bisect_left(requests, time_s, key=lambda request: request.time_s) :]

    @property
    def fleet_size(self) -> int:
        return len(self._day.vehicles)

    @property
    def idle_count(self) -> int:
        return self._day.pool.count

    @property
    def idle_vehicles(self) -> list[int]:
        numbers: list[int] = np.flatnonzero(self._day.pool.place != NOWHERE).tolist()
        return numbers

    def vehicles_in(self, state: State) -> list[int]:
        return [vehicle.id for vehicle in self._day.vehicles if vehicle.state is state]

    def vehicle(self, vehicle: int) -> VehicleView:
        it, settings = self._day.vehicles[vehicle], self._day.world.settings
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
        )

    @property
    def depots(self) -> list[DepotView]:
        return [depot.last_report or depot.view() for depot in self._day.depots.values()]

    @property
    def areas(self) -> tuple[str, ...]:
        return self._network.areas

    def area_of(self, place: int) -> str:
        return self._network.areas[int(self._network.area_of[place])]

    def places_in(self, name: str) -> list[int]:
        """The places of an area, or the one place of that name."""
        places: list[int] = self._network.places_named(name).tolist()
        return places

    def travel_s(self, origin: int, destination: int) -> float:
        """The expected time of a drive that starts now."""
        return self._day.traffic.estimate_s(origin, destination)

    def distance_m(self, origin: int, destination: int) -> int:
        return self._network.routes_to(destination).distance_m.item(origin)

    def can_reach(self, vehicle: int, place: int) -> bool:
        """Whether it can drive there, and on to a charger, without touching its reserve."""
        it = self._day.vehicles[vehicle]
        onward_m = self._day.world.charger_distance_m.item(place)
        return self.distance_m(it.place, place) + onward_m <= it.range_m

    def nearest_charger(self, place: int) -> str:
        """The closest depot with chargers. A vehicle that heeds `can_reach` can get there."""
        return self._day.world.sites[self._day.world.nearest_charger.item(place)].name

    def can_serve(self, vehicle: int, request: RequestView) -> bool:
        """Whether it is idle, has the seats, and can reach a charger afterwards."""
        pool = self._day.pool
        place = pool.place.item(vehicle)
        if place == NOWHERE or pool.seats.item(vehicle) < request.party_size:
            return False
        needed_m = self.distance_m(place, request.origin) + self._onward_m(request)
        return needed_m <= pool.range_m.item(vehicle)

    def nearest_vehicle(self, request: RequestView) -> int | None:
        """The vehicle that can serve it soonest; of equals, the lowest id."""
        day = self._day
        if not day.pool.has_seats_for(request.party_size):
            return None
        best = day.traffic.soonest(day.pool.place, request.origin)
        if self.can_serve(best, request):
            return best
        idle = self.idle_vehicles
        times = self.pickup_times_s([request], idle)[0]
        return idle[times.argmin()] if np.isfinite(times).any() else None

    def pickup_times_s(self, requests: Sequence[RequestView], vehicles: Sequence[int]) -> Floats:
        """A row for each request and a column for each vehicle; infinite unless it `can_serve`."""
        pool, numbers = self._day.pool, np.array(vehicles, np.int64)
        places, seats, range_m = pool.place[numbers], pool.seats[numbers], pool.range_m[numbers]
        if not (origins := [request.origin for request in requests]):
            return np.empty((0, len(numbers)))
        range_m[places == NOWHERE] = -1
        times = self._day.traffic.estimates_s(places, origins)
        needs = np.array([(self._onward_m(r), r.party_size) for r in requests]).T[..., None]
        pickup_m = np.array(
            [r.distance_m.take(places) for r in map(self._network.routes_to, origins)]
        )
        times[(pickup_m + needs[0] > range_m) | (needs[1] > seats)] = np.inf
        return times

    def _onward_m(self, request: RequestView) -> int:
        return request.distance_m + self._day.world.charger_distance_m.item(request.destination)
