"""The parts of an observation. x is forward, y is left, units are SI."""

from __future__ import annotations

import math
from typing import Final, SupportsInt, final

from mypy_extensions import mypyc_attr

from hermes_sim.world.records import Record, list_fields, make_read_only

_MIN_CLOSING_MPS: Final = 1e-3


@final
@mypyc_attr(acyclic=True)
class EgoMotion(Record):
    """`speed_mps` is negative in reverse; `accel_mps2` is negative when braking, either way."""

    __slots__ = ("accel_mps2", "speed_mps", "steer_rad", "yaw_rate_radps")

    def __init__(
        self, speed_mps: float, accel_mps2: float, yaw_rate_radps: float, steer_rad: float
    ) -> None:
        self.speed_mps: Final = speed_mps
        self.accel_mps2: Final = accel_mps2
        self.yaw_rate_radps: Final = yaw_rate_radps
        self.steer_rad: Final = steer_rad


@final
@mypyc_attr(acyclic=True)
class DriverInputs(Record):
    """What the scripted driver asks for, and which axes it has handed to the controller.

    An override is deliberate input on an engaged axis. It is for the controller to give way.
    """

    __slots__ = (
        "accel_mps2", "lateral_engaged", "longitudinal_engaged", "pedal_override", "set_speed_mps",
        "steer_rad", "steering_override",
    )  # fmt: skip

    def __init__(
        self,
        accel_mps2: float,
        steer_rad: float,
        set_speed_mps: float,
        longitudinal_engaged: object,
        lateral_engaged: object,
        pedal_override: object = False,
        steering_override: object = False,
    ) -> None:
        self.accel_mps2: Final = accel_mps2
        self.steer_rad: Final = steer_rad
        self.set_speed_mps: Final = set_speed_mps
        self.longitudinal_engaged: Final = bool(longitudinal_engaged)
        self.lateral_engaged: Final = bool(lateral_engaged)
        self.pedal_override: Final = bool(pedal_override)
        self.steering_override: Final = bool(steering_override)


@final
@mypyc_attr(acyclic=True)
class LaneState(Record):
    """The rear axle against the centre of its lane. Edges run from the box to the road's edge."""

    __slots__ = (
        "curvature_per_m", "heading_rad", "left_edge_m", "left_marking", "offset_m", "right_edge_m",
        "right_marking", "width_m",
    )  # fmt: skip

    def __init__(
        self,
        offset_m: float,
        heading_rad: float,
        curvature_per_m: float,
        width_m: float,
        left_edge_m: float,
        right_edge_m: float,
        left_marking: str,
        right_marking: str,
    ) -> None:
        self.offset_m: Final = offset_m
        self.heading_rad: Final = heading_rad
        self.curvature_per_m: Final = curvature_per_m
        self.width_m: Final = width_m
        self.left_edge_m: Final = left_edge_m
        self.right_edge_m: Final = right_edge_m
        self.left_marking: Final = left_marking
        self.right_marking: Final = right_marking


@final
@mypyc_attr(acyclic=True)
class DetectedObject(Record):
    """Another actor or a road's object, seen from the middle of the ego's front bumper.

    `x_m`, `y_m` are its centre and `vx_mps`, `vy_mps` its velocity less the ego's; `speed_mps`
    and `accel_mps2` are its own. `gap_m` (bumper to bumper), `closing_mps` and `in_path` are
    taken along the arc that the ego is driving now.
    """

    __slots__ = (
        "accel_mps2", "closing_mps", "gap_m", "heading_rad", "height_m", "id", "in_path", "kind",
        "length_m", "speed_mps", "vx_mps", "vy_mps", "width_m", "x_m", "y_m",
    )  # fmt: skip

    def __init__(
        self,
        id: SupportsInt,
        kind: str,
        x_m: float,
        y_m: float,
        heading_rad: float,
        vx_mps: float,
        vy_mps: float,
        speed_mps: float,
        accel_mps2: float,
        length_m: float,
        width_m: float,
        height_m: float,
        gap_m: float,
        closing_mps: float,
        in_path: object,
    ) -> None:
        self.id: Final = int(id)
        self.kind: Final = kind
        self.x_m: Final = x_m
        self.y_m: Final = y_m
        self.heading_rad: Final = heading_rad
        self.vx_mps: Final = vx_mps
        self.vy_mps: Final = vy_mps
        self.speed_mps: Final = speed_mps
        self.accel_mps2: Final = accel_mps2
        self.length_m: Final = length_m
        self.width_m: Final = width_m
        self.height_m: Final = height_m
        self.gap_m: Final = gap_m
        self.closing_mps: Final = closing_mps
        self.in_path: Final = bool(in_path)

    @property
    def ttc_s(self) -> float:
        """Time to collision at the present closing speed; infinite unless in path and closing."""
        if self.in_path and self.closing_mps > _MIN_CLOSING_MPS:
            return max(self.gap_m, 0.0) / self.closing_mps
        return math.inf


@final
@mypyc_attr(acyclic=True)
class TrafficSignal(Record):
    """A `light` or `stop_sign` ahead. `distance_m` runs from the front bumper to its stop line.

    A light's `state` is red, red_yellow, yellow, green, off or unknown. A sign's is stop.
    """

    __slots__ = ("distance_m", "id", "kind", "state")

    def __init__(self, id: str, kind: str, state: str, distance_m: float) -> None:
        self.id: Final = id
        self.kind: Final = kind
        self.state: Final = state
        self.distance_m: Final = distance_m


@final
@mypyc_attr(acyclic=True)
class Ground(Record):
    """The road under the ego. `gradient` rises ahead, and `bank` to the left, for each metre."""

    __slots__ = ("bank", "friction", "gradient")

    def __init__(self, friction: float, gradient: float, bank: float) -> None:
        self.friction: Final = friction
        self.gradient: Final = gradient
        self.bank: Final = bank


def nearest_in_path(objects: tuple[DetectedObject, ...]) -> DetectedObject | None:
    nearest = None
    for candidate in objects:
        if candidate.in_path and (nearest is None or candidate.gap_m < nearest.gap_m):
            nearest = candidate
    return nearest


for _part in EgoMotion, DriverInputs, LaneState, DetectedObject, TrafficSignal, Ground:
    list_fields(_part)
    make_read_only(_part)
