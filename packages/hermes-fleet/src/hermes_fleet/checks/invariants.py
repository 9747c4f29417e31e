"""Twelve things that hold in any sound day, judged from the log with no help from the engine.

Each check yields the rows at which it fails. The twelfth compares two logs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from attrs import frozen

from hermes_evidence import InvalidEvidenceError
from hermes_fleet.arrays import Ints, Mask
from hermes_fleet.checks.streets import street_faults
from hermes_fleet.events import DRIVING, ON_SITE, Event, EventLog, Reason, State, among
from hermes_fleet.scenario.periods import clock_time
from hermes_fleet.scenario.supply import Facility
from hermes_fleet.world.model import World, watts

INVARIANTS = {
    1: "vehicles summed over states equal the fleet size",
    2: "a vehicle has one request at a time",
    3: "a request ends once",
    4: "chargers in use stay within capacity",
    5: "bays in use stay within capacity",
    6: "state of charge stays within its bounds",
    7: "no vehicle charges during a trip",
    8: "no trip completes without a pickup",
    9: "vehicles make only legal transitions",
    10: "policy actions name existing entities",
    11: "time never decreases",
    12: "the same tape, policies and seed replay equally",
}

_FREE = (State.IDLE, State.OFF_SHIFT, State.TO_DEPOT)
_LEGAL = {
    State.OFF_SHIFT: (State.IDLE, State.TO_DEPOT),
    State.IDLE: (State.TO_PICKUP, State.REPOSITIONING, State.TO_DEPOT, State.OFF_SHIFT),
    State.TO_PICKUP: (State.ON_TRIP,),
    State.ON_TRIP: _FREE,
    State.REPOSITIONING: _FREE,
    State.TO_DEPOT: (*_FREE, State.AT_GATE),
    State.AT_GATE: (State.AWAITING_CLEANING, State.AWAITING_SERVICE, State.AWAITING_CHARGER),
    State.AWAITING_CLEANING: (State.CLEANING,),
    State.CLEANING: (*_FREE, State.AWAITING_SERVICE, State.AWAITING_CHARGER),
    State.AWAITING_SERVICE: (State.SERVICING,),
    State.SERVICING: (*_FREE, State.AWAITING_CHARGER),
    State.AWAITING_CHARGER: (State.CHARGING,),
    State.CHARGING: (*_FREE, State.AWAITING_CHARGER),
}
_QUEUES: dict[Facility, State] = {
    "cleaning_bays": State.AWAITING_CLEANING,
    "service_bays": State.AWAITING_SERVICE,
    "chargers": State.AWAITING_CHARGER,
}

Faults = Iterator[tuple[Ints, str]]


class InvariantError(InvalidEvidenceError):
    """A day broke invariant `number`, so nothing that it measured can be used."""

    category = "INVALID_EXPERIMENT"

    def __init__(self, number: int, detail: str) -> None:
        super().__init__(f"invariant {number} is broken ({INVARIANTS[number]})", detail)
        self.number, self.detail = number, detail

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return type(self), (self.number, self.detail)


@frozen
class _Audit:
    """A fault that shows only when the log has ended is placed one row past its end."""

    log: EventLog
    world: World
    party_size: Ints

    def _at_end(self, broken: bool | np.bool_) -> Ints:
        return np.full(int(broken), len(self.log))

    def _per_vehicle(self, values: list[int]) -> Ints:
        return np.array(values)[self.log.spells.vehicle]

    def _occupancy(self, holding: Mask) -> tuple[Ints, Ints, Mask]:
        """The rows at which these spells begin or end, how many then hold, and which are starts."""
        spells = self.log.spells
        ends = spells.end_row[holding & ~spells.is_last]
        rows = np.concatenate([ends, spells.row[holding]])
        order = np.argsort(rows, kind="stable")
        is_start = order >= len(ends)
        return rows[order], np.cumsum(np.where(is_start, 1, -1)), is_start

    def fleet_size(self) -> Faults:
        log, spells = self.log, self.log.spells
        first = spells.row[spells.is_first]
        yield self._at_end(len(first) != len(self.world.vehicles)), "a vehicle is in no state"
        yield first[log.time_s[first] != self.world.settings.clock.start_s], "it appeared late"
        rows, idle, _ = self._occupancy(spells.state == State.IDLE)
        census = log.rows(Event.CENSUS)
        counted = np.append(0, idle)[np.searchsorted(rows, census)]
        yield census[log.value[census] != counted], "the dispatcher miscounts its idle vehicles"
        resting = among(spells.state[spells.is_last], (State.IDLE, State.OFF_SHIFT))
        yield self._at_end(not resting.all()), "a vehicle never came back from a job or a depot"

    def one_request(self) -> Faults:
        log = self.log
        rows, is_first = log.by_vehicle(State.TO_PICKUP, Event.COMPLETED)
        assigned = log.code[rows] == State.TO_PICKUP
        yield rows[assigned & np.roll(assigned, 1) & ~is_first], "it already has a request"

    def one_ending(self) -> Faults:
        log = self.log
        for codes, why in (
            ((Event.COMPLETED, Event.GAVE_UP), "the request had already ended"),
            ((State.TO_PICKUP, Event.GAVE_UP), "the request had a vehicle, or had given up"),
        ):
            rows = log.rows(*codes)
            requests, firsts = np.unique(log.request[rows], return_index=True)
            yield np.delete(rows, firsts), why
            yield self._at_end(len(requests) < len(self.party_size)), "a request never ended"

    def _within_capacity(self, facility: Facility, state: State) -> Faults:
        log, spells = self.log, self.log.spells
        depots = np.where(spells.state == state, log.depot[spells.row], -1)
        for index in np.unique(depots[depots >= 0]):
            site = self.world.sites[index]
            steps = self.world.settings.capacity_steps(site.name, facility)
            since_s, working = (np.array(column) for column in zip(*steps, strict=True))
            rows, in_use, is_start = self._occupancy(depots == index)
            times, why = log.time_s[rows], f"{site.name} uses more {facility} than are working"
            allowed = working[np.searchsorted(since_s, times, side="right") - 1]
            yield rows[is_start & (in_use > allowed)], why
            if facility == "chargers":  # Unlike a closed bay, a dead charger stops at once.
                latest = np.searchsorted(times, since_s, side="right") - 1
                yield rows[latest[(latest >= 0) & (in_use[latest] > working)]], why

    def chargers(self) -> Faults:
        yield from self._within_capacity("chargers", State.CHARGING)
        log, rows = self.log, self.log.rows(Event.SITE_POWER)
        for index, site in enumerate(self.world.sites):
            if (cap_kw := site.settings.site_power_kw) is not None:
                over = (log.depot[rows] == index) & (log.value[rows] > watts(cap_kw))
                yield rows[over], f"{site.name} draws more than its site power"

    def bays(self) -> Faults:
        yield from self._within_capacity("cleaning_bays", State.CLEANING)
        yield from self._within_capacity("service_bays", State.SERVICING)
        spells = self.log.spells
        depots = np.where(among(spells.state, ON_SITE), self.log.depot[spells.row], -1)
        for index, site in enumerate(self.world.sites):
            if (parking := site.settings.parking) is not None:
                rows, on_site, _ = self._occupancy(depots == index)
                yield rows[on_site > parking], f"{site.name} holds more than its parking"

    def charge_bounds(self) -> Faults:
        spells, packs = self.log.spells, [vehicle.pack for vehicle in self.world.vehicles]
        energy_j = self.log.energy_j[spells.row]
        yield spells.row[energy_j < 0], "its battery is below empty"
        capacity_j = self._per_vehicle([pack.capacity_j for pack in packs])
        yield spells.row[energy_j > capacity_j], "its battery is above full"
        charging = spells.state == State.CHARGING
        used_j = spells.distance_m * self._per_vehicle([pack.j_per_m for pack in packs])
        used_j += self._standing_j()
        yield spells.end_row[~charging & (spells.gain_j != -used_j)], "energy and distance disagree"
        power_w = self._per_vehicle([pack.steps[0][1] if pack.steps else 0 for pack in packs])
        too_fast = spells.gain_j > power_w * (spells.end_s - spells.start_s)
        yield spells.end_row[charging & too_fast], "it charged faster than its battery can"

    def _standing_j(self) -> Ints:
        """What each idle spell must have used. It stops where a charger would be out of reach."""
        log, spells, packs = self.log, self.log.spells, [v.pack for v in self.world.vehicles]
        load_w = self._per_vehicle([pack.standing_w for pack in packs])
        if not load_w.any():
            return load_w
        way_m = self.world.charger_distance_m[log.place[spells.row]]
        floor_j = way_m * self._per_vehicle([pack.j_per_m for pack in packs])
        floor_j += self._per_vehicle([pack.reserve_j for pack in packs])
        spare_j = np.maximum(log.energy_j[spells.row] - floor_j, 0)
        used_j = np.minimum(load_w * (spells.end_s - spells.start_s), spare_j)
        return np.where(spells.state == State.IDLE, used_j, 0)

    def no_charging_on_trips(self) -> Faults:
        log, spells = self.log, self.log.spells
        rows, is_first = log.by_vehicle(State.TO_PICKUP, Event.COMPLETED, State.CHARGING)
        has_rider = np.roll(log.code[rows] == State.TO_PICKUP, 1) & ~is_first
        yield rows[has_rider & (log.code[rows] == State.CHARGING)], "it plugged in with a rider"
        on_trip = among(spells.state, (State.TO_PICKUP, State.ON_TRIP))
        yield spells.end_row[on_trip & (spells.gain_j > 0)], "it gained energy with a rider"

    def pickup_first(self) -> Faults:
        log = self.log
        rows, is_first = log.by_vehicle(State.ON_TRIP, Event.COMPLETED)
        before = np.roll(rows, 1)
        aboard = (log.code[before] == State.ON_TRIP) & (log.request[before] == log.request[rows])
        completed = log.code[rows] == Event.COMPLETED
        yield rows[completed & (is_first | ~aboard)], "the rider was not aboard"

    def transitions(self) -> Faults:
        log, spells = self.log, self.log.spells
        legal = np.zeros((len(State), len(State)), bool)
        for state, successors in _LEGAL.items():
            legal[state, list(successors)] = True
        illegal = ~spells.is_last & ~legal[spells.state, log.code[spells.end_row]]
        # The last row of a vehicle with a standing load says again that it is idle.
        has_load = (
            self._per_vehicle([vehicle.pack.standing_w for vehicle in self.world.vehicles]) > 0
        )
        stays_idle = (spells.state == State.IDLE) & (log.code[spells.end_row] == State.IDLE)
        illegal &= ~(has_load & stays_idle & np.roll(spells.is_last, -1))
        for state in np.unique(spells.state[illegal]):
            yield spells.end_row[illegal & (spells.state == state)], f"it was {State(state).name}"
        driving = among(spells.state, DRIVING)
        expected = np.where(driving, log.value[spells.row], log.place[spells.row])
        moved = ~spells.is_last & (log.place[spells.end_row] != expected)
        yield spells.end_row[moved], "it is somewhere that it did not drive to"
        rows = log.rows(State.TO_PICKUP)
        seats = np.array([vehicle.seats for vehicle in self.world.vehicles])[log.vehicle[rows]]
        yield rows[self.party_size[log.request[rows]] > seats], "it has too few seats"

    def entities(self) -> Faults:
        log, world = self.log, self.world

        def unknown(column: Ints, count: int | Ints, rows: Ints) -> Ints:
            return rows[(column[rows] < 0) | (column[rows] >= count)]

        rows = log.rows(*State, Event.COMPLETED)
        yield unknown(log.vehicle, len(world.vehicles), rows), "there is no such vehicle"
        rows = log.rows(State.TO_PICKUP, State.ON_TRIP, Event.COMPLETED, Event.GAVE_UP)
        made = np.searchsorted(log.rows(Event.REQUESTED), rows)
        yield unknown(log.request, made, rows), "there is no such request"
        yield unknown(log.value, len(Reason), log.rows(Event.GAVE_UP)), "it has no reason"
        places = len(world.network.places)
        yield unknown(log.value, places, log.rows(*DRIVING)), "there is no such place"
        rows = log.rows(State.TO_DEPOT, State.AT_GATE, *ON_SITE)
        yield unknown(log.depot, len(world.sites), rows), "there is no such depot"
        for facility, queue in _QUEUES.items():
            lacking = [i for i, s in enumerate(world.sites) if not getattr(s.settings, facility)]
            rows = log.rows(queue)
            yield rows[np.isin(log.depot[rows], lacking)], f"that depot has no {facility}"

    def time_order(self) -> Faults:
        steps = np.diff(self.log.time_s, prepend=self.world.settings.clock.start_s)
        yield np.flatnonzero(steps < 0), "it is earlier than the event before it"


# The later checks index by entity and search by time, so these two must hold first.
_FOUNDATIONS = {10: _Audit.entities, 11: _Audit.time_order}
# Where one row breaks several, the first of these is the most telling.
_CHECKS = {
    2: _Audit.one_request,
    7: _Audit.no_charging_on_trips,
    8: _Audit.pickup_first,
    9: _Audit.transitions,
    4: _Audit.chargers,
    5: _Audit.bays,
    6: _Audit.charge_bounds,
    1: _Audit.fleet_size,
    3: _Audit.one_ending,
}


def check_log(log: EventLog, world: World, party_size: Ints) -> None:
    """Raise InvariantError for the earliest breach of invariants 1 to 11."""
    audit = _Audit(log, world, party_size)
    for checks in (_FOUNDATIONS, _CHECKS):
        _raise_earliest(audit, checks)
    for number, rows, why in street_faults(log, world):
        if len(rows):
            time_s, drive = log.moves.table[rows.min(), :2].tolist()
            raise InvariantError(number, f"at {clock_time(time_s)}, drive {drive}: {why}")


def check_replay(first: EventLog, second: EventLog) -> None:
    if first.digest != second.digest:
        raise InvariantError(
            12,
            "two runs of one seed differ: a policy uses unseeded randomness, the wall clock or "
            "state left by another run (fleet.draws gives random numbers that replay)",
        )


def _raise_earliest(audit: _Audit, checks: Mapping[int, Callable[[_Audit], Faults]]) -> None:
    found = [
        (int(rows.min()), number, why)
        for number, check in checks.items()
        for rows, why in check(audit)
        if len(rows)
    ]
    if found:
        row, number, why = min(found, key=lambda fault: fault[0])
        raise InvariantError(number, f"{_describe(audit.log, row)}: {why}")


def _describe(log: EventLog, row: int) -> str:
    if row == len(log):
        return "at the end of the run"
    time_s, code, vehicle, request = log.table[row, :4].tolist()
    words = [f"at {clock_time(max(time_s, 0))}", (State if code < min(Event) else Event)(code).name]
    words += [f"vehicle {vehicle}"] * (vehicle != -1) + [f"request {request}"] * (request != -1)
    return ", ".join(words)
