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
# The kinds of traffic that a car belongs to, the most specific first. The last is all traffic.
CAR_MODES = ("motorcar", "motor_vehicle", "vehicle", "")
_OPEN = {"yes", "permissive", "designated", "destination", "official", "unknown", "discouraged"}
# Any other barrier stops a car unless it says otherwise.
_PASSABLE_BARRIERS = {
    "arch", "border_control", "bump_gate", "cattle_grid", "checkpoint", "coupure", "entrance",
    "gate", "height_restrictor", "kerb", "lift_gate", "no", "sally_port", "sliding_gate",
    "swing_gate", "toll_booth",
}  # fmt: skip
_CAR_SIZE_M = {"maxheight": 1.6, "maxwidth": 1.8}
_ZONE_SPEED = re.compile(r"[a-z]{2}:zone:?(\d+)")
_WALK_KMH = "7"
_SPEED = re.compile(r"(\d+(?:[.,]\d+)?)\s*(mph|km/?h|kph|knots)?")
_KMH_PER_UNIT = {"mph": 1.609344, "knots": 1.852}


def values(tags: Tags, key: str) -> list[str]:
    return [part.strip() for part in re.split("[;|]", tags.get(key, "").lower()) if part.strip()]


def road_class(tags: Tags) -> str | None:
    return next((value for value in values(tags, "highway") if value in DEFAULT_KMH), None)


def for_cars(tags: Tags, key: str, direction: str = "") -> list[str]:
    """The values of the most specific form of a key. The kind of traffic outranks the direction."""
    for mode in CAR_MODES:
        names = [f"{key}:{mode}" if mode else key, *([mode] if mode and key == "access" else [])]
        for name in [*(f"{name}:{direction}" for name in names if direction), *names]:
            if found := values(tags, name):
                return found
    return []


def is_open(tags: Tags, direction: str = "", *, by_default: bool = True) -> bool:
    rule = for_cars(tags, "access", direction)
    return bool(_OPEN.intersection(rule)) if rule else by_default


def is_conditional(tags: Tags) -> bool:
    """Whether a car's access or direction differs at some times."""
    keys = (key.removesuffix(":conditional") for key in tags if key.endswith(":conditional"))
    ours = {*CAR_MODES, "access", "oneway", "forward", "backward"}
    return any(ours.issuperset(key.split(":")) for key in keys)


def _is_too_small(tags: Tags) -> bool:
    limits = (
        (re.fullmatch(r"(\d+(?:\.\d+)?) ?m?", tags.get(key + kind, "")), least_m)
        for key, least_m in _CAR_SIZE_M.items()
        for kind in ("", ":physical")
    )
    return any(match and 0 < float(match[1]) < least_m for match, least_m in limits)


def blocks_cars(node: Tags) -> bool:
    if "barrier" not in node:
        return False
    is_shut = node.get("locked") == "yes" or node.get("kerb") == "raised"
    passable = _PASSABLE_BARRIERS.issuperset(values(node, "barrier")) and not is_shut
    return not is_open(node, by_default=passable) or _is_too_small(node)


def why_unusable(tags: Tags) -> str | None:
    if "highway" in tags and (road_class(tags) is None or tags.get("area") == "yes"):
        return "not_a_road_for_cars"
    if "reversible" in for_cars(tags, "oneway"):
        return "reversible"
    if tags.get("impassable") == "yes" or tags.get("smoothness") == "impassable":
        return "impassable"
    if _is_too_small(tags):
        return "too_low_or_narrow"
    return None if directions(tags) else "no_access"


def _built_for(tags: Tags) -> tuple[str, ...]:
    oneway = "".join(for_cars(tags, "oneway"))
    if oneway in ("-1", "reverse"):
        return ("backward",)
    implied = tags.get("junction") in ("roundabout", "circular") or road_class(tags) == "motorway"
    if oneway in ("yes", "true", "1") or (implied and not oneway):
        return ("forward",)
    return "forward", "backward"


def is_one_way(tags: Tags) -> bool:
    """As built. A street that only other traffic may use both ways has lanes for both."""
    return len(_built_for(tags)) == 1


def directions(tags: Tags) -> tuple[str, ...]:
    return tuple(direction for direction in _built_for(tags) if is_open(tags, direction))


def speed_kmh(tags: Tags, direction: str) -> float | None:
    """The lowest limit that is given. A bare number is in km/h."""
    given = for_cars(tags, "maxspeed", direction)
    given = [_WALK_KMH if text == "walk" else _ZONE_SPEED.sub(r"\1", text) for text in given]
    matches = filter(None, map(_SPEED.fullmatch, given))
    speeds = (float(m[1].replace(",", ".")) * _KMH_PER_UNIT.get(m[2], 1) for m in matches)
    return min((speed for speed in speeds if 1 <= speed <= 200), default=None)


def lanes(tags: Tags, direction: str, *, one_way: bool) -> int:
    """`lanes` counts both directions."""
    for key, shared_by in ((f"lanes:{direction}", 1), ("lanes", 1 if one_way else 2)):
        if counts := [int(text) for text in values(tags, key) if re.fullmatch("[0-9]{1,2}", text)]:
            return min(max(min(counts) // shared_by, 1), MAX_LANES)
    return 1
