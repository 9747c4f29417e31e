"""A whole OpenDRIVE file: its roads, and what a scenario needs to know besides."""

from __future__ import annotations

import functools

import attrs
from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError
from hermes_evidence.portable import sincos
from hermes_sim.formats.openscenario.elements import Element, Refusal, Report, Scope
from hermes_sim.formats.openscenario.opendrive import audit
from hermes_sim.formats.openscenario.opendrive.roads import read_connections, read_road
from hermes_sim.formats.openscenario.opendrive.signals import arrows_in
from hermes_sim.formats.openscenario.xml import Node
from hermes_sim.world.roads.description import Cubic, Geometry, RoadDescription, RoadMap


@frozen(kw_only=True, eq=False)
class MapFile:
    """Attributes:

    roads: With the header's offset applied. `unshifted` are as written, if there is an offset.
    ignored: What has no bearing on motion.
    unmodelled: What may have, and belongs to no one road.
    groups: The signals of each of the map's controllers.
    arrows: The ids of the lights that are for some turns only.
    projection: The text of its `geoReference`.
    """

    roads: RoadMap = field(factory=RoadMap)
    unshifted: RoadMap | None = None
    ignored: frozenset[str] = frozenset()
    unmodelled: frozenset[str] = frozenset()
    refusals: tuple[Refusal, ...] = ()
    groups: dict[str, tuple[str, ...]] = field(factory=dict)
    arrows: frozenset[str] = frozenset()
    projection: str = ""


@functools.lru_cache(maxsize=16)
def read_map(root: Node) -> MapFile:
    element = Element(root, Scope(), Report(max_elements=None))
    roads, connections, refusals = [], [], []
    offset = None
    if root.tag != "OpenDRIVE":
        refusals.append(element.wrong("this is not an OpenDRIVE file", "name a .xodr file"))
    signals = {n.attributes.get("id"): n for n in root.all("road", "signals", "signal")}
    for part in element.all("header", "road", "junction", "include"):
        try:
            if part.tag == "include":
                raise part.unsupported()
            if part.tag == "junction":
                connections += read_connections(part)
            elif part.tag == "road":
                roads.append(read_road(part, signals))
            elif shift := part.optional("offset"):
                offset = tuple(shift.number(name, 0.0) for name in ("x", "y", "z", "hdg"))
        except Refusal as refusal:
            refusals.append(refusal)
        except FieldError as error:
            refusals.append(part.wrong(str(error), error.fix))
    written = RoadMap(roads=tuple(roads), connections=tuple(connections))
    moved = offset and any(offset) and tuple(_shifted(road, *offset) for road in roads)
    reference = root.first("header", "geoReference")
    return MapFile(
        roads=attrs.evolve(written, roads=moved) if moved else written,
        unshifted=written if moved else None,
        ignored=frozenset(audit.ignored_in(root)),
        unmodelled=frozenset(audit.unknown_in(root)),
        refusals=tuple(refusals),
        groups={
            node.attributes.get("id", ""): tuple(
                control.attributes.get("signalId", "") for control in node.all("control")
            )
            for node in root.all("controller")
        },
        arrows=arrows_in(root),
        projection=reference.text if reference else "",
    )


def _shifted(road: RoadDescription, x: float, y: float, z: float, turn: float) -> RoadDescription:
    """Turned about the origin, and then moved."""
    sin, cos = sincos(turn)

    def moved(g: Geometry) -> Geometry:
        x_m, y_m = x + g.x_m * cos - g.y_m * sin, y + g.x_m * sin + g.y_m * cos
        return attrs.evolve(g, x_m=x_m, y_m=y_m, heading_rad=g.heading_rad + turn)

    elevation = road.elevation
    if z:
        cubics = elevation or (Cubic(0.0, (0.0, 0.0, 0.0, 0.0)),)
        elevation = tuple(
            Cubic(c.s_m, (c.coefficients[0] + z, *c.coefficients[1:])) for c in cubics
        )
    return attrs.evolve(road, geometry=tuple(map(moved, road.geometry)), elevation=elevation)
