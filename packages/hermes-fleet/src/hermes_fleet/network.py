"""Places, areas and free-flow routes: all that the rest of the package knows about roads."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hermes_evidence.documents import FieldError, structure, to_plain
from hermes_evidence.encoding import decode, encode_document
from hermes_fleet.scenario.geography import Grid, Zones
from hermes_fleet.scenario.names import require_known

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NOWHERE = -1
FAR = 2**31 - 1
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
        positions_m: Floats | None,
        find_routes: Callable[[int], tuple[Ints, Ints]],
    ) -> None:
        """`areas` names the area of each place."""
        self.places = tuple(places)
        self.areas = tuple(sorted(set(areas)))
        self.positions_m = positions_m
        self.place_index = {name: index for index, name in enumerate(self.places)}
        self.area_index = {name: index for index, name in enumerate(self.areas)}
        self.area_of = np.array([self.area_index[name] for name in areas])
        self.members = [np.flatnonzero(self.area_of == area) for area in range(len(self.areas))]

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

    def within(self, areas: Sequence[str] | None) -> Mask:
        """Which places lie in these areas; all of them for None."""
        chosen = self.areas if areas is None else areas
        return np.isin(self.area_of, [self.area_index[name] for name in chosen])


def build_network(settings: Zones | Grid) -> Network:
    """Equal settings share one network, and so the routes that it has found."""
    return _build(encode_document(to_plain(settings)))


@functools.lru_cache(maxsize=2)
def _build(stored: bytes) -> Network:
    data = decode(stored, file="network")
    if data["type"] == "grid":
        return _grid(structure(data, Grid))
    return _zones(structure(data, Zones))


def _zones(settings: Zones) -> Network:
    names = sorted(settings.zones)
    zones = [settings.zones[name] for name in names]
    index = {name: number for number, name in enumerate(names)}

    def cost(time_s: int, distance_m: float | None) -> int:
        # Time above distance in one integer, so that one search gives both and breaks ties.
        return time_s << 31 | round(
            time_s * settings.speed_mps if distance_m is None else distance_m
        )

    unlinked = 2**61
    costs = np.full((len(names), len(names)), unlinked)
    for link in settings.links:
        a, b = (index[end] for end in link.between)
        for pair in [(a, b)] if link.one_way else [(a, b), (b, a)]:
            costs[pair] = min(costs[pair], cost(link.time_s, link.distance_m))
    for via in range(len(names)):  # Floyd-Warshall: SciPy's works in floats, too narrow for this.
        np.minimum(costs, costs[:, via, None] + costs[via], out=costs)
    np.fill_diagonal(costs, [cost(zone.inside_s, zone.inside_m) for zone in zones])
    for a, b in np.argwhere(costs >= unlinked)[:1]:
        why = f"no route leads from {names[a]!r} to {names[b]!r}"
        raise FieldError(why, "network", "links", fix="add a link")
    positions = np.array([(zone.x_m, zone.y_m) for zone in zones], float)
    return Network(
        names,
        [zone.area or name for name, zone in zip(names, zones, strict=True)],
        None if np.isnan(positions).any() else positions,
        lambda destination: (costs[:, destination] >> 31, costs[:, destination] & FAR),
    )


def _grid(grid: Grid) -> Network:
    column, row = np.divmod(np.arange(grid.columns * grid.rows), grid.rows)
    areas = np.full((grid.columns, grid.rows), None)
    for name, block in grid.areas.items():
        nodes = areas[block.columns[0] : block.columns[1] + 1, block.rows[0] : block.rows[1] + 1]
        if other := next(filter(None, nodes.flat), None):
            raise FieldError(f"it overlaps {other!r}", "network", "areas", name)
        nodes[:] = name
    metres = np.arange(grid.columns + grid.rows) * grid.spacing_m
    time_s, distance_m = (np.rint(x).astype(np.int64) for x in (metres / grid.speed_mps, metres))

    def find_routes(destination: int) -> tuple[Ints, Ints]:
        blocks = abs(column - column[destination]) + abs(row - row[destination])
        return time_s[blocks], distance_m[blocks]

    return Network(
        [f"{c}-{r}" for c, r in zip(column.tolist(), row.tolist(), strict=True)],
        [name or "city" for name in areas.flat],
        np.column_stack([column, row]) * grid.spacing_m,
        find_routes,
    )
