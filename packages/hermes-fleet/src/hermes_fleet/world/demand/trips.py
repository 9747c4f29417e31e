"""The file that `hermes fleet demand import` writes, and the requests that a scenario takes."""

from __future__ import annotations

import functools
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
from hermes_fleet.scenario.periods import DAY_S, HOUR_S
from hermes_fleet.world.network import Network

MAX_TRIP_S = 6 * HOUR_S
MAX_TRIP_M = 500_000
MAX_TRIP_ZONES = 1000
BY_TRIP = ("day", "time_s", "origin", "destination", "party_size", "duration_s", "distance_m")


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


def chosen_requests(trips: Trips, demand: ImportedTrips, network: Network) -> Ints:
    """Sorted rows of time, origin, destination and party size, the chosen days end to end."""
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
    in_order: Ints = rows[np.lexsort(rows.T[::-1])]
    return in_order


class TripPool:
    """Requests by hour and area, to draw from. Hours count from the first chosen day."""

    def __init__(self, requests: Ints, network: Network) -> None:
        self._areas = len(network.areas)
        cells = requests[:, 0] // HOUR_S * self._areas + network.area_of[requests[:, 1]]
        order = np.argsort(cells, kind="stable")
        self._cells, self.requests = cells[order], requests[order]
        self.days = int(requests[-1, 0]) // DAY_S + 1

    def spans(self, day: Ints, hours: Ints) -> tuple[Ints, Ints]:
        """For each area and hour of the clock, its first row and how many follow, on that day."""
        cells = (day * 24 + hours % 24) * self._areas + np.arange(self._areas)[:, None]
        first = np.searchsorted(self._cells, cells)
        return first, np.searchsorted(self._cells, cells, side="right") - first
