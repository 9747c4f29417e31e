"""What a policy may see: the present and the past, but no patience, luck or future request."""

from __future__ import annotations

import abc
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hermes_evidence.draws import Draws
from hermes_fleet.arrays import Floats
from hermes_fleet.events import State


class RequestView(NamedTuple):
    id: int
    time_s: int
    origin: int
    destination: int
    party_size: int
    distance_m: int


class VehicleView(NamedTuple):
    """`charge_fraction` is None without a battery. `next_depot` is where service is about to be.

    `needed_fraction` is the charge for a ride that it lacked the range for, since its last job.
    """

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
    needed_fraction: float | None = None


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


class FleetView(abc.ABC):
    """A live, read-only view. Vehicles, requests and places are numbers; the rest have names."""

    __slots__ = ()

    @property
    @abc.abstractmethod
    def now_s(self) -> int:
        """The time, in seconds since midnight of the first day."""

    @abc.abstractmethod
    def draws(self, *key: str | int) -> Draws:
        """Random numbers that depend on the seed and `key` alone, and so replay."""

    @property
    @abc.abstractmethod
    def waiting(self) -> Collection[RequestView]:
        """The requests that had no vehicle when the policy was asked, oldest first."""

    @abc.abstractmethod
    def requests_since(self, time_s: int) -> list[RequestView]:
        """The requests made from `time_s` until now, served or not, oldest first."""

    @property
    @abc.abstractmethod
    def fleet_size(self) -> int:
        """How many vehicles there are. Their ids count from 0."""

    @property
    @abc.abstractmethod
    def idle_count(self) -> int:
        """How many vehicles are idle."""

    @property
    @abc.abstractmethod
    def idle_vehicles(self) -> list[int]:
        """The ids of the idle vehicles, lowest first."""

    @abc.abstractmethod
    def vehicles_in(self, state: State) -> list[int]:
        """The ids of the vehicles in `state`, lowest first."""

    @abc.abstractmethod
    def vehicle(self, vehicle: int) -> VehicleView:
        """The vehicle with the id `vehicle`, as it is now."""

    @property
    @abc.abstractmethod
    def depots(self) -> list[DepotView]:
        """Each depot as it is now or, if it has a `report_interval_s`, at its last report."""

    @property
    @abc.abstractmethod
    def areas(self) -> tuple[str, ...]:
        """The names of the areas, sorted."""

    @abc.abstractmethod
    def area_of(self, place: int) -> str:
        """The name of the area in which `place` lies."""

    @abc.abstractmethod
    def places_in(self, name: str) -> list[int]:
        """The places of the area `name`, or the one place of that name."""

    @abc.abstractmethod
    def travel_s(self, origin: int, destination: int) -> float:
        """The expected time of a drive from `origin` to `destination` that starts now."""

    @abc.abstractmethod
    def distance_m(self, origin: int, destination: int) -> int:
        """The length of the fastest route from `origin` to `destination`."""

    @abc.abstractmethod
    def can_reach(self, vehicle: int, place: int) -> bool:
        """Whether `vehicle` can drive to `place`, and on to a charger, above its reserve."""

    @abc.abstractmethod
    def nearest_charger(self, place: int) -> str:
        """The depot with chargers closest to `place`. Heeding `can_reach` keeps it in range."""

    @abc.abstractmethod
    def can_serve(self, vehicle: int, request: RequestView) -> bool:
        """Whether `vehicle` is idle, has the seats, and can reach a charger after `request`."""

    @abc.abstractmethod
    def nearest_vehicle(self, request: RequestView) -> int | None:
        """The vehicle that can serve `request` soonest, if any; of equals, the lowest id."""

    @abc.abstractmethod
    def pickup_times_s(self, requests: Sequence[RequestView], vehicles: Sequence[int]) -> Floats:
        """A row for each of `requests`, a column for each of `vehicles`.

        A time is infinite unless that vehicle `can_serve` that request.
        """
