"""A road's objects, as the solid boxes and walls that they come to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import attrs

from hermes_evidence.portable import sincos
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.world.roads.furniture import Repeat, RoadObject, Walls

_FLAT = {"parkingspace", "crosswalk", "roadmark", "roadsurface", "patch", "wind"}
# The box of one of these takes in a crown or an arm, under which a car can pass.
_STEMS = {"tree", "streetlamp"}
_STEM_M = 0.4
_HEADROOM_M = 3.0
_SIZES = {"t": "t_m", "length": "length_m", "width": "width_m", "height": "height_m"}
_SIZES |= {"zOffset": "bottom_m"}


def name_of(e: Element) -> str:
    given = e.node.attributes
    label = given.get("type", "none")
    if label.lower() in ("none", "-1", "") or "." not in given.get("name", "."):
        label = given.get("name") or label
    return f"{label} (road object {given.get('id', '?')})"


def is_stop_line(e: Element) -> bool:
    given = e.node.attributes
    words = f"{given.get('name', '')} {given.get('subtype', '')}".lower()
    return "stopline" in words.replace("_", "").replace("-", "").replace(" ", "")


def solids_of(e: Element) -> list[RoadObject]:
    """Empty for paint. An object whose size is not given has a height or a footprint of zero."""
    kind = e.node.attributes.get("type", "none").lower()
    if kind in _FLAT or is_stop_line(e):
        return []
    across = 2 * e.number("radius", 0.0)
    plain = RoadObject(
        name=name_of(e),
        s_m=e.number("s"),
        t_m=e.number("t"),
        length_m=min(e.number("length", 0.0), 1000.0) or across,
        width_m=e.number("width", 0.0) or across,
        height_m=e.number("height", 0.0),
        bottom_m=e.number("zOffset", 0.0) or None,
        heading_rad=e.number("hdg", 0.0) or None,
    )
    outlines = [*e.all("outline"), *e.within("outlines", "outline")]
    shapes = [_walled(plain, outline) for outline in outlines if kind not in _STEMS] or [plain]
    repeats = e.all("repeat")
    found = [_repeated(shape, repeat) for shape in shapes for repeat in repeats] or shapes
    return [part for solid in found for part in _as_built(solid, kind)]


def _walled(plain: RoadObject, outline: Element) -> RoadObject:
    local, on_road = outline.all("cornerLocal"), outline.all("cornerRoad")
    corners = [(c.number("u"), c.number("v")) for c in local] or [
        (c.number("s") - plain.s_m, c.number("t") - plain.t_m) for c in on_road
    ]
    if len(corners) < 2:
        return plain
    base = (plain.bottom_m or 0.0) if local else 0.0
    levels = [
        (base + c.number("z" if local else "dz", 0.0), c.number("height", 0.0))
        for c in local or on_road
    ]
    bottom = min(level for level, _ in levels)
    height = max(level + height for level, height in levels) - bottom or plain.height_m
    axes: Any = "object" if local else "road"
    walls = Walls(corners=tuple(corners), axes=axes, closed=outline.flag("closed", True))
    return attrs.evolve(plain, walls=walls, height_m=height, bottom_m=bottom or None)


def _repeated(shape: RoadObject, repeat: Element) -> RoadObject:
    starts, ends = {}, {}
    for name, field in _SIZES.items():
        start, end = repeat.number(f"{name}Start", None), repeat.number(f"{name}End", None)
        if name in ("length", "width") and not start:
            start, end = (2 * repeat.number(f"radius{at}", 0.0) for at in ("Start", "End"))
        # A size of zero is how many tools write that the object's own holds.
        if start or (start is not None and name in ("t", "zOffset")):
            starts[field] = start
            ends[f"end_{field}"] = None if end == start else end
    every = repeat.number("distance", 0.0)
    pattern = Repeat(length_m=repeat.number("length"), every_m=every or None, **ends)
    return attrs.evolve(shape, s_m=repeat.number("s", shape.s_m), repeat=pattern, **starts)


def _as_built(solid: RoadObject, kind: str) -> Iterator[RoadObject]:
    unbroken = solid.repeat is not None and solid.repeat.every_m is None
    span_m = max(solid.length_m, solid.width_m)
    if solid.walls or unbroken:
        yield solid
    elif kind == "gantry" and (solid.bottom_m or 0.0) < _HEADROOM_M < solid.height_m:
        sin, cos = sincos(solid.heading_rad or 0.0)
        along, across = (cos, sin) if solid.length_m > solid.width_m else (-sin, cos)
        for half in 0.5 * span_m, -0.5 * span_m:
            yield _stem(
                attrs.evolve(solid, s_m=solid.s_m + half * along, t_m=solid.t_m + half * across)
            )
    elif kind in _STEMS or (not span_m and "pole" in kind) or (not span_m and "post" in kind):
        yield _stem(solid)
    else:
        yield solid


def _stem(solid: RoadObject) -> RoadObject:
    repeat = solid.repeat and attrs.evolve(solid.repeat, end_length_m=None, end_width_m=None)
    size = min(max(solid.length_m, solid.width_m) or 0.5 * _STEM_M, _STEM_M)
    return attrs.evolve(solid, length_m=size, width_m=size, repeat=repeat)


def has_size(solid: RoadObject) -> bool:
    unbroken = solid.repeat is not None and solid.repeat.every_m is None
    return bool(solid.height_m and (solid.walls or unbroken or solid.length_m or solid.width_m))
