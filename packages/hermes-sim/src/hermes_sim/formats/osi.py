"""The parts of ASAM OSI messages that Hermes writes, through the official bindings."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

from hermes_evidence._kit.errors import OperationalError
from hermes_evidence._kit.plugins import install_hint
from hermes_sim.world.boxes import Box

Point = tuple[float, float]

_VEHICLES = {
    "car": "TYPE_MEDIUM_CAR",
    "truck": "TYPE_HEAVY_TRUCK",
    "motorcycle": "TYPE_MOTORBIKE",
    "cyclist": "TYPE_BICYCLE",
}
_OTHERS = {"pedestrian": "TYPE_PEDESTRIAN", "obstacle": "TYPE_OTHER"}
_LINES = {
    "none": "TYPE_NO_LINE",
    "solid": "TYPE_SOLID_LINE",
    "solid solid": "TYPE_SOLID_LINE",
    "broken": "TYPE_DASHED_LINE",
    "broken broken": "TYPE_DASHED_LINE",
    "botts dots": "TYPE_BOTTS_DOTS",
    "curb": "TYPE_CURB",
    "grass": "TYPE_GRASS_EDGE",
    "edge": "TYPE_ROAD_EDGE",
}


def require_bindings(what: str) -> None:
    try:
        importlib.import_module("osi3.osi_version_pb2")
    except ImportError:
        why = "it needs ASAM OSI's Python bindings, which are not installed"
        raise OperationalError(what, why, fix=install_hint("hermes-sim", "osi")) from None


def new_message(name: str) -> Any:
    """A top-level message, such as a `SensorView`, that states the bindings' version."""
    message = getattr(importlib.import_module(f"osi3.osi_{name.lower()}_pb2"), name)()
    set_version(message)
    return message


def set_version(message: Any) -> None:
    module = importlib.import_module("osi3.osi_version_pb2")
    options = module.DESCRIPTOR.GetOptions()
    message.version.CopyFrom(options.Extensions[module.current_interface_version])


def set_time(stamp: Any, time_s: float) -> None:
    stamp.seconds, stamp.nanos = divmod(round(time_s * 1e9), 10**9)


def set_vector(vector: Any, x: float, y: float, z: float = 0.0) -> None:
    vector.x, vector.y, vector.z = x, y, z


def set_yaw(orientation: Any, yaw: float) -> None:
    orientation.roll, orientation.pitch, orientation.yaw = 0.0, 0.0, yaw


def set_box(base: Any, size: Any, centre: Point, yaw: float, floor_m: float = 0.0) -> None:
    """`size` has `length_m`, `width_m` and `height_m`. `floor_m` is the z of its underside."""
    dimension = base.dimension
    dimension.length, dimension.width, dimension.height = size.length_m, size.width_m, size.height_m
    set_vector(base.position, *centre, floor_m + 0.5 * size.height_m)
    set_yaw(base.orientation, yaw)


def set_kind(thing: Any, kind: str) -> None:
    """Of a moving object, or of a detected one's candidate."""
    thing.type = "TYPE_VEHICLE" if kind in _VEHICLES else _OTHERS.get(kind, "TYPE_UNKNOWN")
    if kind in _VEHICLES:
        thing.vehicle_classification.type = _VEHICLES[kind]


def set_axles(thing: Any, box: Box, wheelbase_m: float | None) -> None:
    """OSI's vehicle frame starts at the rear axle, which Hermes takes at the road's height."""
    axles, down_m = thing.vehicle_attributes, -0.5 * box.height_m
    set_vector(axles.bbcenter_to_rear, -box.center_x_m, -box.center_y_m, down_m)
    if wheelbase_m:
        set_vector(axles.bbcenter_to_front, wheelbase_m - box.center_x_m, -box.center_y_m, down_m)


def set_line(line: Any, classification: Any, points: Iterable[Point], marking: str) -> None:
    classification.type = _LINES.get(marking, "TYPE_OTHER")
    for point in points:
        set_vector(line.add().position, *point)


def add_boundary(truth: Any, id: int, points: Iterable[Point], marking: str) -> None:
    boundary = truth.lane_boundary.add()
    boundary.id.value = id
    set_line(boundary.boundary_line, boundary.classification, points, marking)


def add_lane(truth: Any, id: int, centre: Iterable[Point], left_id: int, right_id: int) -> Any:
    """Gives its classification, which starts as a driving lane that runs along `centre`."""
    lane = truth.lane.add()
    lane.id.value, about = id, lane.classification
    about.type, about.centerline_is_driving_direction = "TYPE_DRIVING", True
    about.left_lane_boundary_id.add(value=left_id)
    about.right_lane_boundary_id.add(value=right_id)
    for point in centre:
        set_vector(about.centerline.add(), *point)
    return about
