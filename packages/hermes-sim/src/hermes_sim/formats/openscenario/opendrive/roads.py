"""OpenDRIVE roads, lanes and junctions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from hermes_evidence._kit.documents import FieldError
from hermes_evidence.portable import hypot
from hermes_sim.formats.openscenario.elements import Element, Refusal
from hermes_sim.formats.openscenario.opendrive import audit, objects
from hermes_sim.formats.openscenario.opendrive.signals import signals_of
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
    Patch,
    RoadDescription,
)
from hermes_sim.world.roads.furniture import RoadObject
from hermes_sim.world.roads.network import Road

_ENDS: dict[str, End] = {"start": "start", "end": "end"}
# Lanes are laid out in the plane, which puts them up to 1% too far out at this bank.
_STEEP_BANK_RAD = 0.15


def _coefficients(e: Element, suffix: str = "") -> Coefficients:
    a, b, c, d = (e.number(name + suffix, 0.0) for name in "abcd")
    return a, b, c, d


def _cubics(parts: list[Element], start: str = "s") -> tuple[Cubic, ...]:
    return tuple(Cubic(part.number(start, 0.0), _coefficients(part)) for part in parts)


def _profile(parts: list[Element]) -> tuple[Cubic, ...] | None:
    cubics = _cubics(parts)
    return cubics if any(any(cubic.coefficients) for cubic in cubics) else None


def read_road(e: Element, signals: Mapping[str | None, Node]) -> RoadDescription:
    bare = _bare_road(e)
    road, unmodelled = Road(bare), audit.unknown_in(e.node)
    if bare.banking and any(abs(road.bank(s)) > _STEEP_BANK_RAD for s in road.stations()):
        unmodelled.add("steep banking")
    solids = [s for each in e.within("objects", "object") for s in _solids(each, road, unmodelled)]
    return attrs.evolve(
        bare,
        objects=tuple(solids) or None,
        signals=tuple(signals_of(e, signals)) or None,
        unmodelled=tuple(sorted(unmodelled)) or None,
    )


def _solids(e: Element, road: Road, unmodelled: set[str]) -> list[RoadObject]:
    """One with no size cannot be hit, which matters only where a car may drive."""
    try:
        solids = objects.solids_of(e)
    except (Refusal, FieldError) as error:
        why = error.problem.why if isinstance(error, Refusal) else error.why
        unmodelled.add(f"{objects.name_of(e)}, which cannot be read: {why}")
        return []
    for solid in solids:
        span = road.lane_at(solid.s_m, solid.t_m)
        in_lane = span.drivable and span.right_m <= solid.t_m <= span.left_m
        flat = e.node.attributes.get("type", "none").lower() in ("none", "-1") and e.has("height")
        if in_lane and not objects.has_size(solid) and not (flat and not solid.height_m):
            unmodelled.add(f"{solid.name}, which has no size")
        elif e.node.attributes.get("dynamic") in ("yes", "true"):
            unmodelled.add(f"the motion of {solid.name}")
    return list(filter(objects.has_size, solids))


def _bare_road(e: Element) -> RoadDescription:
    junction, lanes = e.text("junction", "-1"), e.child("lanes")
    sections: list[LaneSection] = []
    for section in lanes.all("laneSection"):
        sections.append(_section(section, sections[-1] if sections else None))
    traffic: dict[str, Any] = {"RHT": "right", "LHT": "left"}
    return RoadDescription(
        id=e.text("id"),
        length_m=e.number("length"),
        junction=None if junction.strip() in ("-1", "") else junction,
        traffic=e.option("rule", traffic, "RHT"),
        predecessor=_link(e, "predecessor"),
        successor=_link(e, "successor"),
        geometry=tuple(map(_geometry, e.within("planView", "geometry"))),
        lane_offsets=_cubics(lanes.all("laneOffset")),
        sections=tuple(sections),
        elevation=_profile(e.within("elevationProfile", "elevation")),
        banking=_profile(e.within("lateralProfile", "superelevation")),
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


def _stretched(coefficients: Coefficients, span: float, scale: float = 1.0) -> Coefficients:
    a, b, c, d = (scale * each for each in coefficients)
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


def _section(e: Element, last: LaneSection | None) -> LaneSection:
    lanes = tuple(_lane(lane) for side in ("right", "left") for lane in e.within(side, "lane"))
    if last and e.flag("singleSide", False):
        sides, passed_m = {lane.id > 0 for lane in lanes}, e.number("s") - last.s_m
        lanes += tuple(_going_on(old, passed_m) for old in last.lanes if (old.id > 0) not in sides)
    if not lanes:
        raise e.wrong("it has no lane on either side", "add one")
    centre = tuple(marking for lane in e.within("center", "lane") for marking in _markings(lane))
    return LaneSection(s_m=e.number("s"), lanes=lanes, centre_markings=centre)


def _going_on(lane: Lane, passed_m: float) -> Lane:
    """The same lane in a section that starts further on."""

    def earlier(parts: Any) -> Any:
        return parts and tuple(attrs.evolve(part, s_m=part.s_m - passed_m) for part in parts)

    fields = {n: earlier(getattr(lane, n)) for n in ("widths", "markings", "borders", "surface")}
    return attrs.evolve(lane, predecessor=None, **fields)


def _borders(e: Element) -> tuple[Cubic, ...]:
    """Some tools write a right lane's border as a distance, where it should be negative."""
    borders = _cubics(e.all("border"), "sOffset")
    if e.integer("id") < 0 and all(border.coefficients[0] > 0 for border in borders):
        return tuple(Cubic(b.s_m, _stretched(b.coefficients, 1.0, -1.0)) for b in borders)
    return borders


def _lane(e: Element) -> Lane:
    widths = _cubics(e.all("width"), "sOffset")
    surface = [
        Patch(m.number("sOffset", 0.0), m.number("friction", 1.0)) for m in e.all("material")
    ]
    directions: dict[str, Any] = {"standard": None, "reversed": "reversed", "both": "both"}
    links = {
        link.tag: link.integer("id")
        for link in reversed(e.within("link", "predecessor", "successor"))
    }
    return Lane(
        id=e.integer("id"),
        use=e.text("type", "driving"),
        widths=widths,
        markings=_markings(e),
        borders=None if widths else _borders(e) or None,
        surface=tuple(surface) if any(patch.friction != 1 for patch in surface) else None,
        direction=e.option("direction", directions, "standard"),
        **links,
    )


def read_connections(junction: Element) -> list[Connection]:
    found = []
    for e in junction.all("connection"):
        direct = e.has("linkedRoad")
        if not e.has("incomingRoad") or not (direct or e.has("connectingRoad")):
            continue  # A virtual connection, which only names a way that no road takes.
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
