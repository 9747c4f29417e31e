"""Places, areas and free-flow routes: all that the rest of the package knows about roads."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hermes_evidence._kit.documents import FieldError
from hermes_fleet.arrays import Floats, Ints, Mask
from hermes_fleet.roads.coordinates import Plane, lengths
from hermes_fleet.roads.graph import Roads
from hermes_fleet.scenario.names import require_known

NOWHERE = -1
FAR = 2**31 - 1
_MAX_SNAP_M = 5000
_ROUTE_CACHE_BYTES = 256 * 2**20


class Routes(NamedTuple):
    """The fastest route from every place to one. Index NOWHERE is further than any of them."""

    time_s: NDArray[np.unsignedinteger]
    distance_m: NDArray[np.unsignedinteger]


def _narrowed(values: Ints) -> NDArray[np.unsignedinteger]:
    # Searching for a vehicle waits on memory, so that half the bytes take about half the time.
    dtype = np.uint16 if values.max() < 2**16 - 1 else np.uint32
    return np.append(values, np.iinfo(dtype).max).astype(dtype)


class Network:
    """Places are numbered. A kind of network is a function from a destination to its routes."""

    def __init__(
        self,
        places: Sequence[str],
        areas: Sequence[str],
        find_routes: Callable[[int], tuple[Ints, Ints]],
        *,
        positions_m: Floats | None = None,
        coordinates: Floats | None = None,
        roads: Roads | None = None,
        attribution: str | None = None,
        place_near: Ints | None = None,
        hourly: tuple[float, ...] = (1.0,) * 24,
    ) -> None:
        """`areas`, `coordinates` (latitude and longitude) and `place_near` are by node.

        The places are the first nodes; only a large map has others. `hourly` multiplies times.
        """
        self.place_near = np.arange(len(places)) if place_near is None else place_near
        self.hourly = hourly
        if coordinates is not None:
            positions_m = Plane.around(coordinates).project(coordinates)
        self.coordinates, self.roads, self.attribution = coordinates, roads, attribution
        self.places = tuple(places)
        self.areas = tuple(sorted(set(areas)))
        self.positions_m = positions_m
        self.place_index = {name: index for index, name in enumerate(self.places)}
        self.area_index = {name: index for index, name in enumerate(self.areas)}
        self.area_of = np.array([self.area_index[name] for name in areas])
        of_places = self.area_of[: len(self.places)]
        self.members = [np.flatnonzero(of_places == area) for area in range(len(self.areas))]

        @functools.lru_cache(maxsize=_ROUTE_CACHE_BYTES // (8 * len(self.places)))
        def routes_to(destination: int) -> Routes:
            return Routes(*map(_narrowed, find_routes(destination)))

        self.routes_to = routes_to

    def places_named(self, name: str, *path: str | int) -> Ints:
        """The places of an area, or the one place of that name."""
        if name in self.place_index:
            return np.array([self.place_index[name]])
        require_known(name, {**self.area_index, **self.place_index}, "place or area", *path)
        return self.members[self.area_index[name]]

    def place_at(self, lat: float, lon: float, *path: str | int) -> int:
        """The place nearest to a point."""
        if self.coordinates is None or self.positions_m is None:
            fix = "name a place, or give every zone its lat and lon"
            raise FieldError("the network has no coordinates", *path, fix=fix)
        point = Plane.around(self.coordinates).project([lat, lon])
        away_m = lengths(self.positions_m[: len(self.places)] - point)
        if away_m.min() > _MAX_SNAP_M:
            why = f"it is {away_m.min() / 1000:,.0f} km from the nearest place"
            raise FieldError(
                why, *path, fix="check the signs, and that lat and lon are not swapped"
            )
        return int(away_m.argmin())

    def within(self, areas: Sequence[str] | None) -> Mask:
        """Which nodes lie in these areas; all of them for None."""
        chosen = self.areas if areas is None else areas
        return np.isin(self.area_of, [self.area_index[name] for name in chosen])
