"""A road's traffic lights, stop signs and stop lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.opendrive.objects import is_stop_line
from hermes_sim.formats.openscenario.xml import Node
from hermes_sim.world.roads.furniture import Signal

# By the types of OpenDRIVE's own catalog, of Germany's and of the United States'.
_SIGNS = {"206": "stop_sign", "r1-1": "stop_sign", "stop": "stop_sign", "294": "stop_line"}
_NOT_FOR_CARS = {"1000002", "1000007", "1000013", "1000014", "1000015", "274", "275", "278"}
# These show an arrow, unless they have no subtype.
_ARROWS = {"1000008", "1000009", "1000010", "1000011", "1000012", "1000020"}
_DIRECTIONS: dict[str, Any] = {"+": "forward", "-": "backward"}


def _code(node: Node) -> str:
    return node.attributes.get("type", "").replace(".", "").strip().lower()


def arrows_in(root: Node) -> frozenset[str]:
    return frozenset(
        node.attributes.get("id", "")
        for node in root.all("road", "signals", "signal")
        if _code(node) in _ARROWS and node.attributes.get("subtype", "").strip().isdigit()
    )


def _kind(node: Node) -> Any:
    """None for a sign that asks nothing which is judged."""
    code = _code(node)
    if node.attributes.get("dynamic", "").strip().lower() in ("yes", "true") or code == "1000001":
        return "other" if code in _NOT_FOR_CARS else "light"
    return _SIGNS.get(code)


def signals_of(road: Element, known: Mapping[str | None, Node]) -> Iterator[Signal]:
    """`known` has every signal of the map by its id, since a road may refer to another's."""
    for e in road.within("signals", "signal", "signalReference"):
        id = e.node.attributes.get("id", "")
        if kind := _kind(e.node if e.tag == "signal" else known.get(id, e.node)):
            yield _signal(e, id, kind)
    for e in road.within("objects", "object"):
        if is_stop_line(e):
            yield _signal(e, f"line {e.node.attributes.get('id', '')}", "stop_line")


def _signal(e: Element, id: str, kind: Any) -> Signal:
    ranges = [sorted((v.integer("fromLane"), v.integer("toLane"))) for v in e.all("validity")]
    lanes = {lane for low, high in ranges for lane in range(max(low, -50), min(high, 50) + 1)}
    direction = _DIRECTIONS.get(e.node.attributes.get("orientation", "").strip(), "both")
    return Signal(
        id=id,
        # One that is valid for no lane only stands here, and is referred to where it holds.
        kind="other" if lanes == {0} and kind != "stop_line" else kind,
        s_m=e.number("s"),
        t_m=e.number("t", None),
        direction=direction,
        lanes=tuple(sorted(lanes - {0})) or None,
    )
