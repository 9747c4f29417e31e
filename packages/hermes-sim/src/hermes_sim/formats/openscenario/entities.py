"""Vehicles, pedestrians and objects, and which of them is the ego."""

from __future__ import annotations

from typing import Any

from hermes_evidence._kit.errors import suggest
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.scenario.model import Actor, Kind
from hermes_sim.world.boxes import Box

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
_EGO_NAMES = ("ego", "egovehicle", "egocar", "hero", "host", "vut")


def read_actor(catalogs: Catalogs, scenario_object: Element) -> Actor:
    for controller in scenario_object.all("ObjectController"):
        controller.ignore()  # It acts only once activated, and activating it is checked.
    inner = scenario_object.optional(*_OBJECTS, "CatalogReference")
    if inner is None:
        raise scenario_object.only().unsupported()
    with catalogs.resolved(inner, *_OBJECTS) as e:
        bounds = e.child("BoundingBox")
        centre, size = bounds.child("Center"), bounds.child("Dimensions")
        box = Box(
            length_m=size.number("length"),
            width_m=size.number("width"),
            height_m=size.number("height"),
            center_x_m=centre.number("x"),
            center_y_m=centre.number("y"),
        )
        if e.tag != "Vehicle":
            return Actor(kind="pedestrian" if e.tag == "Pedestrian" else "obstacle", box=box)
        return Actor(kind=e.option("vehicleCategory", _VEHICLE_KINDS), box=box, **_chassis(e))


def _chassis(vehicle: Element) -> dict[str, Any]:
    found = {}
    if performance := vehicle.optional("Performance"):
        performance.skip("maxAccelerationRate", "maxDecelerationRate")
        found = {
            "max_speed_mps": performance.number("maxSpeed", None),
            "max_accel_mps2": performance.number("maxAcceleration", None) or None,
            "max_decel_mps2": abs(performance.number("maxDeceleration", 0.0)) or None,
        }
    for front in vehicle.within("Axles", "FrontAxle"):
        wheelbase = front.number("positionX")
        found["wheelbase_m"] = wheelbase if wheelbase >= 0.1 else None
    return found


def choose_ego(entities: Element, objects: dict[str, Element], named: str | None) -> str:
    if named is not None:
        if named not in objects:
            raise entities.wrong(
                f"--ego names {named}, which is not one of them", suggest(named, objects)
            )
        return named
    usual = [name for name in objects if name.lower().replace("_", "") in _EGO_NAMES]
    controlled = [
        name for name, element in objects.items() if element.node.first("ObjectController")
    ]
    for candidates in usual, controlled, list(objects):
        if len(candidates) == 1:
            return candidates[0]
    raise entities.wrong(
        "it is unclear which is the ego", f"add --ego with one of: {', '.join(objects)}"
    )
