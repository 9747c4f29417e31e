"""The file that `hermes fleet network import` writes."""

from __future__ import annotations

import functools
from typing import Literal

import numpy as np
from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence._kit.encoding import sha256
from hermes_fleet import columnar
from hermes_fleet.arrays import Floats, Ints
from hermes_fleet.roads.graph import Roads, connected_nodes
from hermes_fleet.roads.route_cache import FindRoutes, kept_on_disk

MAX_NODES = 1_000_000
MAX_PLACES = 5000  # The routes between this many fit in memory.
MAX_LINK_M = 1_000_000
MAX_LINK_CS = 8_640_000
MAX_LANES = 20


@frozen(kw_only=True)
class MapHeader:
    """The first `places` nodes are those at which vehicles stop."""

    kind: Literal["hermes.fleet-map"] = "hermes.fleet-map"
    schema_version: Literal[1] = 1
    source_sha256: str
    attribution: str | None = None
    places: int = field(validator=limits(ge=2, le=MAX_PLACES))


@frozen(kw_only=True, eq=False, slots=False)
class RoadMap:
    """By node: its id, its latitude and longitude, and the place nearest to it."""

    header: MapHeader
    nodes: list[str]
    coordinates: Floats
    place_near: Ints
    roads: Roads
    digest: str = ""

    @property
    def places(self) -> list[str]:
        return self.nodes[: self.header.places]

    @functools.cached_property
    def routes_to(self) -> FindRoutes:
        count = self.header.places

        def search(place: int) -> tuple[Ints, Ints]:
            time_s, distance_m = self.roads.free_flow.routes_to(place)
            return time_s[:count], distance_m[:count]

        return kept_on_disk(search, self.digest, count)

    def to_bytes(self) -> bytes:
        roads, (lat, lon) = self.roads, self.coordinates.T
        by_node = {"node": self.nodes, "lat": lat, "lon": lon, "place_near": self.place_near}
        flags = {"signal": roads.signal.astype(int), "highway": roads.highway.astype(int)}
        names = ("start", "end", "length_m", "time_cs", "lanes", "name")
        by_link = {name: getattr(roads, name) for name in names}
        turns = {"banned_from": roads.banned[:, 0], "banned_to": roads.banned[:, 1]}
        return columnar.pack(self.header, by_node | flags | by_link | turns)


@functools.lru_cache(maxsize=2)
def read_map(data: bytes, file: str) -> RoadMap:
    header, columns = columnar.unpack(data, file, MapHeader, "hermes fleet network import")
    count = len(nodes := columns.texts("node", None))
    if not header.places <= count == len(set(nodes)) <= MAX_NODES:
        columns.refuse("node")
    links = len(start := columns.ints("start", None, 0, count - 1))
    banned_from = columns.ints("banned_from", None, 0, links - 1)
    banned_to = columns.ints("banned_to", len(banned_from), 0, links - 1)
    roads = Roads(
        start=start,
        end=columns.ints("end", links, 0, count - 1),
        length_m=columns.ints("length_m", links, 1, MAX_LINK_M),
        time_cs=columns.ints("time_cs", links, 1, MAX_LINK_CS),
        lanes=columns.ints("lanes", links, 1, MAX_LANES),
        highway=columns.ints("highway", links, 0, 1).astype(bool),
        name=tuple(columns.texts("name", links)),
        signal=columns.ints("signal", count, 0, 1).astype(bool),
        banned=np.column_stack([banned_from, banned_to]),
    )
    if not connected_nodes(roads).all():
        columns.refuse("start or end")
    return RoadMap(
        header=header,
        nodes=nodes,
        coordinates=columns.coordinates(count),
        place_near=columns.ints("place_near", count, 0, header.places - 1),
        roads=roads,
        digest=sha256(data),
    )
