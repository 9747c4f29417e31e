"""Vehicles, the pool of idle ones, and the writing of the log."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy

from hermes_fleet.events import NONE, ROW, Event, State
from hermes_fleet.world.model import VehicleSpec
from hermes_fleet.world.network import NOWHERE

_ENDLESS_M = 2**60


class Vehicle:
    """While it drives, `place` is where it started and `bound_for` where it will stop."""

    __slots__ = (
        "bound_for", "energy_j", "id", "may_charge", "may_service", "odometer_m", "on_shift",
        "pack", "place", "power_w", "spec", "standing_at", "state", "target_j", "tasks",
        "trips_since_cleaning", "trips_since_service",
    )  # fmt: skip

    def __init__(self, number: int, spec: VehicleSpec) -> None:
        self.id = number
        self.spec = spec
        self.pack = spec.pack
        self.state = State.OFF_SHIFT
        self.place = self.bound_for = spec.place
        self.odometer_m = 0
        self.energy_j = spec.energy_j
        self.on_shift = True
        self.trips_since_cleaning = spec.trips_since_cleaning
        self.trips_since_service = spec.trips_since_service
        self.standing_at = NONE  # The depot that it has not driven away from.
        self.tasks: list[State] = []  # The queues that it has yet to join there.
        self.may_service = self.may_charge = True
        self.target_j = self.power_w = 0

    def arrive(self, distance_m: int) -> None:
        self.place = self.bound_for
        self.odometer_m += distance_m
        self.energy_j -= distance_m * self.pack.j_per_m
        self.standing_at = NONE

    @property
    def range_m(self) -> int:
        """How far it can drive before it touches its reserve."""
        pack = self.pack
        return (self.energy_j - pack.reserve_j) // pack.j_per_m if pack.j_per_m else _ENDLESS_M


class IdlePool:
    """Arrays over the whole fleet, so that a search for a vehicle is one NumPy call."""

    def __init__(self, vehicles: Sequence[Vehicle]) -> None:
        self.count = 0
        self.place = np.full(len(vehicles), NOWHERE)
        self.range_m = np.zeros(len(vehicles), np.int64)
        self.seats = np.array([vehicle.spec.seats for vehicle in vehicles])
        self._count_by_seats = dict.fromkeys(self.seats.tolist(), 0)

    def add(self, vehicle: Vehicle) -> None:
        self.count += 1
        self._count_by_seats[vehicle.spec.seats] += 1
        self.place[vehicle.id] = vehicle.place
        too_low = vehicle.energy_j < vehicle.pack.min_dispatch_j
        self.range_m[vehicle.id] = -1 if too_low else vehicle.range_m

    def remove(self, vehicle: Vehicle) -> None:
        self.count -= 1
        self._count_by_seats[vehicle.spec.seats] -= 1
        self.place[vehicle.id] = NOWHERE

    def has_seats_for(self, party_size: int) -> bool:
        for seats, count in self._count_by_seats.items():  # noqa: SIM110 - any() is slower
            if count and seats >= party_size:
                return True
        return False

    def census(self) -> int:
        return int(np.count_nonzero(self.place != NOWHERE))


class Timeline(simpy.Environment):
    """SimPy in whole seconds, with the log. Callbacks run three times as fast as processes."""

    if TYPE_CHECKING:

        @property
        def now(self) -> int: ...

    def __init__(self, start_s: int) -> None:
        super().__init__(start_s)
        self.log, self.moves = bytearray(), bytearray()

    def after(self, delay_s: int, action: Callable[[Any], None], value: Any = None) -> simpy.Event:
        event = simpy.Timeout(self, delay_s, value)
        event.callbacks.append(action)
        return event

    def enter(self, vehicle: Vehicle, state: State, request: int = NONE, depot: int = NONE) -> None:
        vehicle.state = state
        self.log += ROW.pack(
            self.now, state, vehicle.id, request, vehicle.place, depot,
            vehicle.odometer_m, vehicle.energy_j, vehicle.bound_for,
        )  # fmt: skip

    def note(
        self,
        code: Event | State,
        vehicle: int = NONE,
        request: int = NONE,
        place: int = NONE,
        depot: int = NONE,
        value: int = 0,
    ) -> None:
        self.log += ROW.pack(self.now, code, vehicle, request, place, depot, 0, 0, value)

    def close(self, end_s: int, census: int) -> None:
        """The last row. It is not dated `now`, which timers that did nothing may have moved."""
        last_s = ROW.unpack_from(self.log, len(self.log) - ROW.size)[0]
        self.log += ROW.pack(max(last_s, end_s), Event.CENSUS, NONE, NONE, NONE, NONE, 0, 0, census)
