"""Vehicles, the pool of idle ones, and the writing of the log."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy

from hermes_fleet.events import NONE, ROW, Event, State
from hermes_fleet.world.model import Pack, VehicleSpec, World
from hermes_fleet.world.network import NOWHERE

STANDING_STEP_S = 300  # How often the standing load is taken from idle vehicles.
_ENDLESS_M = 2**60


class Vehicle:
    """While it drives, `place` is where it started and `bound_for` where it will stop."""

    __slots__ = (
        "bound_for", "depot", "drained_s", "energy_j", "id", "left_s", "may_charge", "may_service",
        "needed_j", "odometer_m", "on_shift", "pack", "place", "power_w", "since_s", "spec",
        "standing_at", "state", "target_j", "tasks", "trips_since_cleaning", "trips_since_service",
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
        self.standing_at = spec.standing_at  # The depot that it has not driven away from.
        self.tasks: list[State] = []  # The queues that it has yet to join there.
        self.may_service = self.may_charge = True
        self.target_j = self.power_w = self.since_s = self.drained_s = 0
        self.depot = NONE  # That of its state.
        self.left_s = spec.visit.left_s if spec.visit else None  # Of its work in a bay.
        self.needed_j = 0  # For a ride that it lacked the range for, since its last job.

    def arrive(self, distance_m: int) -> None:
        self.place = self.bound_for
        self.odometer_m += distance_m
        self.energy_j -= distance_m * self.pack.j_per_m
        self.standing_at = NONE

    @property
    def range_m(self) -> int:
        """How far it can drive before it touches its reserve."""
        pack = self.pack
        return (self.energy_j - kept_j(pack)) // pack.j_per_m if pack.j_per_m else _ENDLESS_M


def kept_j(pack: Pack) -> int:
    """The reserve, and the standing load that may not have been taken yet."""
    return pack.reserve_j + pack.standing_w * STANDING_STEP_S


class IdlePool:
    """Arrays over the whole fleet, so that a search for a vehicle is one NumPy call."""

    def __init__(self, vehicles: Sequence[Vehicle], world: World) -> None:
        self.count, self._world = 0, world
        self.least_range_m = _ENDLESS_M  # Of any vehicle that has been idle so far.
        self.place = np.full(len(vehicles), NOWHERE)
        self.range_m = np.zeros(len(vehicles), np.int64)
        self.seats = np.array([vehicle.spec.seats for vehicle in vehicles])
        self._count_by_seats = dict.fromkeys(self.seats.tolist(), 0)

    def add(self, vehicle: Vehicle, now_s: int) -> None:
        self.count += 1
        self._count_by_seats[vehicle.spec.seats] += 1
        self.place[vehicle.id] = vehicle.place
        vehicle.drained_s = now_s
        self._note_range(vehicle)

    def _note_range(self, vehicle: Vehicle) -> None:
        too_low = vehicle.energy_j < vehicle.pack.min_dispatch_j
        self.range_m[vehicle.id] = range_m = -1 if too_low else vehicle.range_m
        if range_m < self.least_range_m:
            self.least_range_m = range_m

    def drain(self, vehicle: Vehicle, now_s: int) -> None:
        """Take an idle vehicle's standing load, up to now."""
        spare_j = vehicle.energy_j - self._world.standing_floor_j(vehicle.pack, vehicle.place)
        load_j = vehicle.pack.standing_w * (now_s - vehicle.drained_s)
        vehicle.energy_j -= max(min(load_j, spare_j), 0)
        vehicle.drained_s = now_s
        self._note_range(vehicle)

    def remove(self, vehicle: Vehicle, now_s: int) -> None:
        if vehicle.pack.standing_w:
            self.drain(vehicle, now_s)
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
        vehicle.state, vehicle.depot, vehicle.since_s = state, depot, (now := self.now)
        self.log += ROW.pack(
            now, state, vehicle.id, request, vehicle.place, depot,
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

    def close(self, end_s: int, pool: IdlePool, vehicles: Sequence[Vehicle]) -> None:
        """The last rows. They are not dated `now`, which timers that did nothing may have moved."""
        end_s = max(end_s, ROW.unpack_from(self.log, len(self.log) - ROW.size)[0])
        for it in (v for v in vehicles if v.pack.standing_w and v.state is State.IDLE):
            pool.drain(it, end_s)
            self.log += ROW.pack(
                end_s, it.state, it.id, NONE, it.place, NONE, it.odometer_m, it.energy_j, it.place
            )
        self.log += ROW.pack(end_s, Event.CENSUS, NONE, NONE, NONE, NONE, 0, 0, pool.census())
