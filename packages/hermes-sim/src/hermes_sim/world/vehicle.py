"""The car under test."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence.portable import pi
from hermes_sim.world.boxes import Box

__all__ = ["GRAVITY_MPS2", "Brakes", "Sensor", "Steering"]

GRAVITY_MPS2 = 9.80665


@frozen(kw_only=True)
class Brakes:
    """The delay and the jerk limit apply to every change of the acceleration demand."""

    delay_s: float = field(default=0.1, validator=limits(ge=0, le=5))
    jerk_mps3: float = field(default=40.0, validator=limits(gt=0, le=1e6))
    max_decel_mps2: float = field(default=9.0, validator=limits(gt=0, le=20))


@frozen(kw_only=True)
class Steering:
    max_angle_rad: float = field(default=0.6, validator=limits(gt=0, le=1.2))
    max_rate_radps: float = field(default=1.0, validator=limits(gt=0, le=100))


@frozen(kw_only=True)
class Sensor:
    """Mounted at (`x_m`, `y_m`) from the middle of the front bumper, `z_m` above the ground."""

    range_m: float = field(default=200.0, validator=limits(gt=0, le=10_000))
    field_of_view_rad: float = field(default=pi, validator=limits(gt=0, le=2 * pi + 1e-9))
    x_m: float = field(default=0.0, validator=limits(ge=-50, le=50))
    y_m: float = field(default=0.0, validator=limits(ge=-50, le=50))
    z_m: float = field(default=0.6, validator=limits(ge=0, le=50))
    yaw_rad: float = field(default=0.0, validator=limits(ge=-2 * pi, le=2 * pi))
    latency_s: float = field(default=0.0, validator=limits(ge=0, le=5))


@frozen(kw_only=True)
class Vehicle:
    """`box` and `wheelbase_m` default to the scenario's ego. A policy's context has both set."""

    kind: Literal["hermes.vehicle"] = "hermes.vehicle"
    schema_version: Literal[1] = 1
    name: str = "default"
    box: Box | None = None
    wheelbase_m: float | None = field(default=None, validator=limits(ge=0.1, le=30))
    ground_clearance_m: float = field(default=0.12, validator=limits(ge=0, le=0.5))
    max_accel_mps2: float = field(default=4.0, validator=limits(gt=0, le=20))
    friction: float = field(default=1.0, validator=limits(gt=0, le=2))
    brakes: Brakes = Brakes()
    steering: Steering = Steering()
    sensor: Sensor = Sensor()

    @property
    def grip_mps2(self) -> float:
        return self.friction * GRAVITY_MPS2

    @property
    def max_decel_mps2(self) -> float:
        """What the brakes and the road allow together."""
        return min(self.brakes.max_decel_mps2, self.grip_mps2)
