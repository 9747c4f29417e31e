"""OpenDRIVE roads, lanes and junctions, in the plane."""

from __future__ import annotations

import functools
from typing import Any

from hermes_evidence._kit.documents import FieldError
from hermes_evidence.portable import hypot
from hermes_sim.formats.openscenario.elements import Element, Refusal, Report, Scope
from hermes_sim.formats.openscenario.xml import Node
from hermes_sim.world.roads.curves import evaluate
from hermes_sim.world.roads.description import (
    Coefficients,
    Connection,
    Cubic,
    End,
    Geometry,
    Lane,
    LaneSection,
    Link,
    Marking,
    RoadDescription,
    RoadMap,
)

_ENDS: dict[str, End] = {"start": "start", "end": "end"}
_SCENERY = {
    "objects": "road objects",
    "signals": "road signals",
    "railroad": "railroad",
    "surface": "road surface",
}
_PROFILES = {"elevationProfile": "road elevation", "lateralProfile": "road superelevation"}


@functools.lru_cache(maxsize=16)
def read_roads(root: Node) -> tuple[RoadMap, frozenset[str], tuple[Refusal, ...]]:
    """The map, what in it has no bearing on motion in the plane, and what is refused."""
    element = Element(root, Scope(), Report(max_elements=None))
    roads, connections, ignored, refusals = [], [], set(), []
    if root.tag != "OpenDRIVE":
        refusals.append(element.wrong("this is not an OpenDRIVE file", "name a .xodr file"))
    for part in element.all("road", "junction", "include"):
        try:
            if part.tag == "include":
                raise part.unsupported()
            if part.tag == "junction":
                connections += _connections(part)
            else:
                roads.append(_road(part))
                ignored |= _ignored(part.node)
        except Refusal as refusal:
            refusals.append(refusal)
        except FieldError as error:
            refusals.append(part.wrong(str(error), error.fix))
    return (
        RoadMap(roads=tuple(roads), connections=tuple(connections)),
        frozenset(ignored),
        tuple(refusals),
    )


def _ignored(road: Node) -> set[str]:
    found = {label for tag, label in _SCENERY.items() for node in road.all(tag) if node.children}
    for tag, label in _PROFILES.items():
        values = (
            part.attributes.get(name, "0")
            for node in road.all(tag)
            for part in node.children
            for name in "abcd"
        )
        if any(value.lower().partition("e")[0].strip("+-0. ") for value in values):
            found.add(label)
    return found


def _coefficients(e: Element, suffix: str = "") -> Coefficients:
    a, b, c, d = (e.number(name + suffix, 0.0) for name in "abcd")
    return a, b, c, d


def _road(e: Element) -> RoadDescription:
    junction, lanes = e.text("junction", "-1"), e.child("lanes")
    traffic: dict[str, Any] = {"RHT": "right", "LHT": "left"}
    return RoadDescription(
        id=e.text("id"),
        length_m=e.number("length"),
        junction=None if junction.strip() in ("-1", "") else junction,
        traffic=e.option("rule", traffic, "RHT"),
        predecessor=_link(e, "predecessor"),
        successor=_link(e, "successor"),
        geometry=tuple(map(_geometry, e.within("planView", "geometry"))),
        lane_offsets=tuple(Cubic(o.number("s"), _coefficients(o)) for o in lanes.all("laneOffset")),
        sections=tuple(map(_section, lanes.all("laneSection"))),
    )


def _link(road: Element, tag: str) -> Link | None:
    for e in road.within("link", tag):
        if e.text("elementType", "road") == "junction":
            return Link(junction=e.text("elementId"))
        return Link(road=e.text("elementId"), end=e.option("contactPoint", _ENDS, "start"))
    return None


def _geometry(e: Element) -> Geometry:
    length = e.number("length")
    shape = e.optional("line", "arc", "spiral", "poly3", "paramPoly3")
    if shape is None:
        raise e.only().unsupported()
    form: dict[str, Any] = {}
    if shape.tag == "arc":
        form = {"curvature_per_m": shape.number("curvature")}
    elif shape.tag == "spiral":
        form = {
            "curvature_per_m": shape.number("curvStart"),
            "end_curvature_per_m": shape.number("curvEnd"),
        }
    elif shape.tag == "poly3":
        reach = _reach(_coefficients(shape), length)
        form = {"u": (0.0, reach, 0.0, 0.0), "v": _stretched(_coefficients(shape), reach)}
    elif shape.tag == "paramPoly3":
        span = shape.option("pRange", {"normalized": 1.0, "arcLength": length}, "normalized")
        form = {axis: _stretched(_coefficients(shape, axis.upper()), span) for axis in "uv"}
    return Geometry(
        s_m=e.number("s"),
        x_m=e.number("x"),
        y_m=e.number("y"),
        heading_rad=e.number("hdg"),
        length_m=length,
        **form,
    )


def _stretched(coefficients: Coefficients, span: float) -> Coefficients:
    a, b, c, d = coefficients
    return a, b * span, c * span * span, d * span * span * span


def _reach(coefficients: Coefficients, length: float) -> float:
    """The u at which the graph of a cubic has this arc length."""
    u, covered, step = 0.0, 0.0, length / 1000
    for _ in range(1001 if step > 0 else 0):  # A chord is at least a step, unless it underflows.
        chord = hypot(step, evaluate(coefficients, u + step) - evaluate(coefficients, u))
        if covered + chord >= length:
            return u + step * (length - covered) / chord
        u, covered = u + step, covered + chord
    return u


def _markings(lane: Element) -> tuple[Marking, ...]:
    return tuple(
        Marking(mark.number("sOffset", 0.0), mark.text("type", "none"))
        for mark in lane.all("roadMark")
    )


def _section(e: Element) -> LaneSection:
    if e.flag("singleSide", False):
        raise e.unsupported("true", "singleSide")
    lanes = tuple(_lane(lane) for side in ("right", "left") for lane in e.within(side, "lane"))
    if not lanes:
        raise e.wrong("it has no lane on either side", "add one")
    centre = tuple(marking for lane in e.within("center", "lane") for marking in _markings(lane))
    return LaneSection(s_m=e.number("s"), lanes=lanes, centre_markings=centre)


def _lane(e: Element) -> Lane:
    widths = tuple(
        Cubic(width.number("sOffset", 0.0), _coefficients(width)) for width in e.all("width")
    )
    if not widths and (border := e.optional("border")):
        raise border.unsupported("in place of width")
    links = {
        link.tag: link.integer("id")
        for link in reversed(e.within("link", "predecessor", "successor"))
    }
    return Lane(
        id=e.integer("id"),
        use=e.text("type", "driving"),
        widths=widths,
        markings=_markings(e),
        **links,
    )


def _connections(junction: Element) -> list[Connection]:
    found = []
    for e in junction.all("connection"):
        direct = e.has("linkedRoad")
        lanes = tuple((link.integer("from"), link.integer("to")) for link in e.all("laneLink"))
        incoming, connecting = (
            e.text("incomingRoad"),
            e.text("linkedRoad" if direct else "connectingRoad"),
        )
        end = e.option("contactPoint", _ENDS, "start")
        found.append(
            Connection(
                junction=junction.text("id"),
                incoming=incoming,
                connecting=connecting,
                end=end,
                lanes=lanes,
            )
        )
    return found
