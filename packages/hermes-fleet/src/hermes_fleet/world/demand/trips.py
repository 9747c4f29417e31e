"""The file that `hermes fleet demand import` writes, and the requests that a scenario takes."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from datetime import date
from typing import Literal

import numpy as np
from attrs import frozen

from hermes_evidence._kit.documents import FieldError
from hermes_fleet import columnar
from hermes_fleet.arrays import Floats, Ints, Mask
from hermes_fleet.scenario.calendar import DayFilter
from hermes_fleet.scenario.demand import MAX_PARTY, ImportedTrips
from hermes_fleet.scenario.periods import DAY_S, HOUR_S, Clock
from hermes_fleet.world.network import Network

MAX_TRIP_S = 6 * HOUR_S
SHORTEST_RIDE_S = 60  # A shorter record that goes nowhere is a meter that was started by mistake.
MAX_TRIP_M = 500_000
MAX_TRIP_ZONES = 1000
BY_TRIP = ("day", "time_s", "origin", "destination", "party_size", "duration_s", "distance_m")
_COPY_WITHIN_S = 900
_DAYS_TO_JUDGE = 20


@frozen(kw_only=True)
class TripsHeader:
    """With `map_sha256` the places are nodes of that map; otherwise they are zones."""

    kind: Literal["hermes.fleet-trips"] = "hermes.fleet-trips"
    schema_version: Literal[1] = 1
    source_sha256: str
    map_sha256: str | None = None
    timezone: str | None = None
    dates: tuple[str, ...]

    def __attrs_post_init__(self) -> None:
        if not self.dates or list(self.dates) != sorted(set(self.dates)):
            raise FieldError("they are not in order, each once", "dates")
        for text in self.dates:
            date.fromisoformat(text)


@frozen(kw_only=True, eq=False)
class Trips:
    """`day` indexes the dates, and `time_s` is on the local clock. Unknown lengths are 0."""

    header: TripsHeader
    places: list[str]
    areas: list[str]
    coordinates: Floats | None
    day: Ints
    time_s: Ints
    origin: Ints
    destination: Ints
    party_size: Ints
    duration_s: Ints
    distance_m: Ints

    @property
    def hour(self) -> Ints:
        return self.time_s // HOUR_S

    def on(self, dates: Sequence[str]) -> Mask:
        return np.isin(np.array(self.header.dates), dates)[self.day]

    def to_bytes(self) -> bytes:
        columns: dict[str, object] = {"place": self.places, "area": self.areas}
        if self.coordinates is not None:
            columns |= {"lat": self.coordinates[:, 0], "lon": self.coordinates[:, 1]}
        return columnar.pack(self.header, columns | {n: getattr(self, n) for n in BY_TRIP})


@functools.lru_cache(maxsize=2)
def read_trips(data: bytes, file: str) -> Trips:
    header, columns = columnar.unpack(data, file, TripsHeader, "hermes fleet demand import")
    places = columns.texts("place", None)
    count = len(day := columns.ints("day", None, 0, len(header.dates) - 1))
    if len(np.unique(day)) < len(header.dates):
        columns.refuse("day")
    if len(set(places)) < len(places) or (not header.map_sha256 and len(places) > MAX_TRIP_ZONES):
        columns.refuse("place")
    return Trips(
        header=header,
        places=places,
        areas=columns.texts("area", len(places)),
        coordinates=columns.coordinates(len(places)) if "lat" in columns else None,
        day=day,
        time_s=columns.ints("time_s", count, 0, DAY_S - 1),
        origin=columns.ints("origin", count, 0, len(places) - 1),
        destination=columns.ints("destination", count, 0, len(places) - 1),
        party_size=columns.ints("party_size", count, 1, MAX_PARTY),
        duration_s=columns.ints("duration_s", count, 0, MAX_TRIP_S),
        distance_m=columns.ints("distance_m", count, 0, MAX_TRIP_M),
    )


def chosen_requests(
    trips: Trips, demand: ImportedTrips, network: Network
) -> tuple[Ints, tuple[str, ...]]:
    """The chosen days end to end, and their dates.

    The rows are sorted, and hold time, origin, destination and party size.
    """
    dates, wanted = trips.header.dates, DayFilter(demand.dates, demand.weekdays)
    chosen = np.array([wanted.holds(date.fromisoformat(text)) for text in dates])
    if not chosen.any():
        why = f"none of its days, from {dates[0]} to {dates[-1]}, is chosen"
        raise FieldError(why, "demand", "file", fix="change dates or weekdays")
    if missing := [name for name in trips.places if name not in network.place_index]:
        why = f"the network lacks {len(missing)} of its places, such as {missing[0]!r}"
        raise FieldError(why, "demand", "file", fix="import the trips onto this network")
    place = np.array([network.place_index[name] for name in trips.places])
    time_s = (np.cumsum(chosen) - 1)[trips.day] * DAY_S + trips.time_s
    columns = time_s, place[trips.origin], place[trips.destination], trips.party_size
    rows = np.column_stack(columns)[chosen[trips.day]]
    return rows[np.lexsort(rows.T[::-1])], tuple(itertools.compress(dates, chosen))


class TripPool:
    """Observed days, for seeds to take in turn.

    A `turn` is one day, or as many days in a row as the clock measures. After the last day comes
    the first.
    """

    def __init__(self, requests: Ints, dates: tuple[str, ...], clock: Clock) -> None:
        self.requests, self.dates, self._clock = requests, dates, clock
        self._days_a_turn = math.ceil((clock.end_s - clock.measured_from_s) / DAY_S)
        self.turns = math.ceil(len(dates) / self._days_a_turn)
        # Fewer turns than these could pass over a kind of day that comes every week.
        self.turns_to_judge = min(self.turns, math.ceil(_DAYS_TO_JUDGE / self._days_a_turn))
        # A stride of the golden section spreads any run of seeds over weekdays and seasons alike.
        strides = itertools.count(round(self.turns * 0.618))
        weeks = self.turns if self.turns % 7 == 0 else 7 * self.turns
        self._stride = next(stride for stride in strides if math.gcd(stride, weeks) == 1)

    def turn_of(self, seed: int) -> int:
        return seed * self._stride % self.turns

    def date_of(self, seed: int) -> str:
        """The first day that this seed measures."""
        return self.dates[self.turn_of(seed) * self._days_a_turn]

    def busiest_run(self, turns: int) -> range:
        """So many turns in a row. If there are fewer, it goes round them from the first."""
        if self.turns <= turns:
            return range(turns)
        turn = self.requests[:, 0] // DAY_S // self._days_a_turn
        first = int(np.convolve(np.bincount(turn), np.ones(turns, np.int64), "valid").argmax())
        return range(first, first + turns)

    def requests_of(self, turn: int) -> Ints:
        """Its rows, at their times on the clock."""
        clock, parts = self._clock, []
        first = turn % self.turns * self._days_a_turn - clock.measured_from_s // DAY_S
        for day in range(clock.start_s // DAY_S, math.ceil(clock.end_s / DAY_S)):
            midnight_s = (first + day) % len(self.dates) * DAY_S
            start, end = np.searchsorted(self.requests[:, 0], [midnight_s, midnight_s + DAY_S])
            parts.append(self.requests[start:end] + np.array([day * DAY_S - midnight_s, 0, 0, 0]))
        rows = np.concatenate(parts)
        on_the_clock: Ints = rows[clock.holds(rows[:, 0])]
        return on_the_clock


def room_for_copies(time_s: Ints, origin: Ints) -> tuple[Ints, Ints]:
    """For each trip, the times between which more demand like it would come.

    They reach to its neighbours at the same origin, so that a burst stays one, and a lone trip
    does not become one.
    """
    order = np.lexsort((time_s, origin))
    apart_s = np.minimum(np.diff(time_s[order]), _COPY_WITHIN_S)
    apart_s[np.diff(origin[order]) != 0] = _COPY_WITHIN_S
    gaps_s = np.concatenate([[_COPY_WITHIN_S], apart_s, [_COPY_WITHIN_S]])
    reach_s = np.empty_like(time_s)
    reach_s[order] = np.minimum(gaps_s[:-1], gaps_s[1:])[: len(order)]
    return time_s - reach_s, time_s + reach_s + 1
