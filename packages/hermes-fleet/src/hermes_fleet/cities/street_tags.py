"""What OpenStreetMap's tags mean for a car. OSMnx joins several values of a tag into a list."""

from __future__ import annotations

import re
from collections.abc import Mapping

from hermes_fleet.roads.road_map import MAX_LANES

Tags = Mapping[str, str]

# For a class of road on which the map gives no speed at all.
DEFAULT_KMH = {
    "motorway": 100, "trunk": 70, "primary": 50, "secondary": 50, "tertiary": 40,
    "motorway_link": 60, "trunk_link": 50, "primary_link": 40, "secondary_link": 40,
    "tertiary_link": 30, "unclassified": 30, "residential": 30, "road": 30, "living_street": 10,
}  # fmt: skip
_ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")  # The most specific first.
_OPEN = {"yes", "permissive", "designated", "destination", "official", "unknown", "discouraged"}
_FIXED_BARRIERS = {"bollard", "block", "jersey_barrier", "bus_trap", "cycle_barrier", "planter"}
_SPEED = re.compile(r"(\d+(?:[.,]\d+)?)\s*(mph|km/?h|kph|knots)?")
_KMH_PER_UNIT = {"mph": 1.609344, "knots": 1.852}


def values(tags: Tags, key: str) -> list[str]:
    return [part.strip() for part in re.split("[;|]", tags.get(key, "").lower()) if part.strip()]


def road_class(tags: Tags) -> str | None:
    return next((value for value in values(tags, "highway") if value in DEFAULT_KMH), None)


def is_open(tags: Tags, *, by_default: bool = True) -> bool:
    rule = next(filter(None, (values(tags, key) for key in _ACCESS_KEYS)), None)
    return by_default if rule is None else bool(_OPEN.intersection(rule))


def blocks_cars(node: Tags) -> bool:
    barrier = node.get("barrier")
    return barrier is not None and not is_open(node, by_default=barrier not in _FIXED_BARRIERS)


def why_unusable(tags: Tags) -> str | None:
    if "highway" in tags and (road_class(tags) is None or tags.get("area") == "yes"):
        return "not_a_road_for_cars"
    if "reversible" in values(tags, "oneway"):
        return "reversible"
    return None if is_open(tags) else "no_access"


def directions(tags: Tags) -> tuple[str, ...]:
    oneway = tags.get("oneway:motor_vehicle", tags.get("oneway", "")).lower()
    if oneway in ("-1", "reverse"):
        return ("backward",)
    implied = tags.get("junction") in ("roundabout", "circular") or road_class(tags) == "motorway"
    if oneway in ("yes", "true", "1") or (implied and oneway not in ("no", "false", "0")):
        return ("forward",)
    return "forward", "backward"


def speed_kmh(tags: Tags, direction: str) -> float | None:
    """The lowest limit that is given. A bare number is in km/h."""
    given = values(tags, f"maxspeed:{direction}") or values(tags, "maxspeed")
    matches = filter(None, map(_SPEED.fullmatch, given))
    speeds = (float(m[1].replace(",", ".")) * _KMH_PER_UNIT.get(m[2], 1) for m in matches)
    return min((speed for speed in speeds if 1 <= speed <= 200), default=None)


def lanes(tags: Tags, direction: str, *, one_way: bool) -> int:
    """`lanes` counts both directions."""
    for key, shared_by in ((f"lanes:{direction}", 1), ("lanes", 1 if one_way else 2)):
        if counts := [int(text) for text in values(tags, key) if re.fullmatch("[0-9]{1,2}", text)]:
            return min(max(min(counts) // shared_by, 1), MAX_LANES)
    return 1
