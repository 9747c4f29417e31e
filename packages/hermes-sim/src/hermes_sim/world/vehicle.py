"""The car under test, and how its brakes and steering answer a demand."""

from __future__ import annotations

from collections import deque
from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence.portable import pi
from hermes_sim.world.bodies import Box

__all__ = ["GRAVITY_MPS2", "Actuators", "Brakes", "Sensor", "Steering"]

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


class Actuators:
    """Turns demands into acceleration and wheel angle. Every simulator uses it."""

    def __init__(self, vehicle: Vehicle, step_s: float) -> None:
        self.accel_mps2 = 0.0
        self.steer_rad = 0.0
        whole, self._fraction = divmod(round(vehicle.brakes.delay_s / step_s, 9), 1.0)
        self._waiting = deque([0.0] * (int(whole) + 2), maxlen=int(whole) + 2)
        self._least = -vehicle.max_decel_mps2
        self._most = min(vehicle.max_accel_mps2, vehicle.grip_mps2)
        self._max_change = vehicle.brakes.jerk_mps3 * step_s
        self._max_angle = vehicle.steering.max_angle_rad
        self._max_turn = vehicle.steering.max_rate_radps * step_s

    def accelerate(self, demand_mps2: float) -> float:
        """The mean acceleration over the next step."""
        waiting = self._waiting
        within = self._least <= demand_mps2 <= self._most
        waiting.append(demand_mps2 if within else min(max(demand_mps2, self._least), self._most))
        share = self._fraction
        if not share:
            return self._ramp(waiting[1], self._max_change)
        # A delay that is no whole number of steps switches demands inside the step.
        early = share * self._ramp(waiting[0], share * self._max_change)
        return early + (1.0 - share) * self._ramp(waiting[1], (1.0 - share) * self._max_change)

    def _ramp(self, target: float, max_change: float) -> float:
        start, change = self.accel_mps2, target - self.accel_mps2
        if abs(change) <= max_change:
            self.accel_mps2 = target
            return target - 0.5 * change * abs(change) / max_change
        self.accel_mps2 += max_change if change > 0 else -max_change
        return 0.5 * (start + self.accel_mps2)

    def steer(self, demand_rad: float) -> float:
        """The wheel angle for the next step."""
        if demand_rad == self.steer_rad:
            return self.steer_rad
        target = min(max(demand_rad, -self._max_angle), self._max_angle)
        self.steer_rad = min(
            max(target, self.steer_rad - self._max_turn), self.steer_rad + self._max_turn
        )
        return self.steer_rad
