"""Vehicles, pedestrians and objects, and which of them is the ego."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from hermes_evidence._kit.errors import suggest
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.scenario.model import Actor, Kind
from hermes_sim.world.boxes import Box

OBJECT_TYPES: dict[str, tuple[str, ...]] = {
    "vehicle": ("car", "truck", "motorcycle", "cyclist"),
    "pedestrian": ("pedestrian",),
    "miscellaneous": ("obstacle",),
}

_OBJECTS = ("Vehicle", "Pedestrian", "MiscObject")
_VEHICLE_KINDS: dict[str, Kind] = {
    "car": "car",
    "van": "car",
    "truck": "truck",
    "bus": "truck",
    "trailer": "truck",
    "semitrailer": "truck",
    "train": "truck",
    "tram": "truck",
    "motorbike": "motorcycle",
    "bicycle": "cyclist",
}
_EGO_WORDS = {"ego", "hero", "host", "vut", "sut"}
_EGO_NAMES = {word + noun for word in _EGO_WORDS for noun in ("", "vehicle", "car")}
# A box that floats less than this is one that its author placed carelessly.
_HANGS_FROM_M = 1.0


class Entity(NamedTuple):
    """`actors` is the entity, then any trailers that are defined inside it."""

    actors: dict[str, Actor]
    marked_ego: bool = False
    controlled: bool = False


def read_entity(catalogs: Catalogs, scenario_object: Element, name: str) -> Entity:
    controllers = scenario_object.all("ObjectController")
    for controller in controllers:
        controller.settle()  # It acts only once activated, and then a policy or driver stands in.
    inner = scenario_object.optional(*_OBJECTS, "CatalogReference")
    if inner is None:
        raise scenario_object.only().unsupported()
    with catalogs.resolved(inner, *_OBJECTS) as e:
        if e.tag != "Vehicle":
            kind: Kind = "pedestrian" if e.tag == "Pedestrian" else "obstacle"
            return Entity({name: Actor(kind=kind, box=_box(e))})
        towed, trailer = _trailer(catalogs, e, name)
        kind = e.option("vehicleCategory", _VEHICLE_KINDS)
        actor = Actor(kind=kind, box=_box(e), trailer=trailer, **_chassis(e))
        properties = [node.attributes for node in e.node.all("Properties", "Property")]
        marked = any((p.get("name"), p.get("value")) == ("type", "ego_vehicle") for p in properties)
        controlled = any(controller.node.children for controller in controllers)
        return Entity({name: actor} | towed, marked, controlled)


def _box(e: Element) -> Box:
    bounds = e.child("BoundingBox")
    centre, size = bounds.child("Center"), bounds.child("Dimensions")
    bottom = centre.number("z", 0.0) - 0.5 * size.number("height")
    return Box(
        length_m=size.number("length"),
        width_m=size.number("width"),
        height_m=size.number("height"),
        center_x_m=centre.number("x"),
        center_y_m=centre.number("y"),
        bottom_m=bottom if e.tag == "MiscObject" and bottom >= _HANGS_FROM_M else None,
    )


def _trailer(
    catalogs: Catalogs, vehicle: Element, name: str
) -> tuple[dict[str, Actor], str | None]:
    holder = vehicle.optional("Trailer")
    if holder is None or not holder.node.children:
        return {}, None
    if reference := holder.optional("TrailerRef", "EntityRef"):
        return {}, reference.text("entityRef") or None
    inner = holder.optional("Trailer") or holder
    own_name = f"{name}.{inner.text('name', 'trailer')}"
    return read_entity(catalogs, inner, own_name).actors, own_name


def _chassis(vehicle: Element) -> dict[str, Any]:
    found = {}
    if performance := vehicle.optional("Performance"):
        found = {
            "max_speed_mps": performance.number("maxSpeed", None),
            "max_accel_mps2": performance.limit("maxAcceleration"),
            "max_decel_mps2": performance.limit("maxDeceleration"),
            "max_accel_jerk_mps3": performance.limit("maxAccelerationRate"),
            "max_decel_jerk_mps3": performance.limit("maxDecelerationRate"),
        }
    for front in vehicle.within("Axles", "FrontAxle"):
        wheelbase = front.number("positionX")
        found["wheelbase_m"] = wheelbase if wheelbase >= 0.1 else None
    for tag, field in ("TrailerHitch", "hitch_m"), ("TrailerCoupler", "coupler_m"):
        if point := vehicle.optional(tag):
            found[field] = point.number("dx")
    return found


def read_selections(entities: Element, actors: dict[str, Actor]) -> dict[str, tuple[str, ...]]:
    """The entities that each selection stands for."""
    found: dict[str, tuple[str, ...]] = {}
    for selection in entities.all("EntitySelection"):
        names: list[str] = []
        for member in selection.within("Members", "EntityRef", "ByType"):
            if member.tag == "EntityRef":
                names += found.get(name := member.text("entityRef"), (name,))
            else:
                kinds = kinds_of(member)
                names += [name for name, actor in actors.items() if actor.kind in kinds]
        found[selection.text("name")] = tuple(dict.fromkeys(names))
    return found


def kinds_of(by_type: Element) -> tuple[str, ...]:
    return by_type.option("type" if by_type.has("type") else "objectType", OBJECT_TYPES)


def choose_ego(holder: Element, entities: dict[str, Entity], named: str | None) -> str:
    """By the first convention that singles one out."""
    if not entities:
        raise holder.wrong("there is none, so nothing can be driven", "add a ScenarioObject")
    if named is not None:
        if named not in entities:
            why = f"--ego names {named}, which is not one of them"
            raise holder.wrong(why, suggest(named, entities))
        return named
    own = {name: entity.actors[name] for name, entity in entities.items()}
    cars = [n for n, a in own.items() if a.kind in OBJECT_TYPES["vehicle"] and not a.coupler_m]
    for candidates in (
        [name for name, entity in entities.items() if entity.marked_ego],
        [name for name in entities if "".join(_words(name)) in _EGO_NAMES],
        [name for name in cars if not _EGO_WORDS.isdisjoint(_words(name))],
        [name for name, entity in entities.items() if entity.controlled],
        cars,
        [name for name in cars if own[name].kind in ("car", "truck")],
        list(entities),
    ):
        if len(candidates) == 1:
            return candidates[0]
    fix = f"add --ego with one of: {', '.join(cars or entities)}"
    raise holder.wrong("it is unclear which is the ego", fix)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]
