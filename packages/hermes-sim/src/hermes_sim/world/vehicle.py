"""The car under test."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.world.boxes import Box
from hermes_sim.world.pedal_tables import PedalTable
from hermes_sim.world.sensors import MAX_SENSORS, IdealSensor, ObjectSensor, Sensor

__all__ = ["GRAVITY_MPS2", "Brakes", "Sensor", "Steering"]

GRAVITY_MPS2 = 9.80665


class _Unstated(float):
    """A default limit, which gives way to a table, so as never to cut what was measured."""


def _settle(owner: object, name: str, measured: float) -> None:
    if isinstance(value := getattr(owner, name), _Unstated):
        object.__setattr__(owner, name, measured or float(value))


@frozen(kw_only=True)
class Brakes:
    """The delay and the jerk limit apply to every change of the acceleration demand."""

    delay_s: float = field(default=0.1, validator=limits(ge=0, le=5))
    jerk_mps3: float = field(default=40.0, validator=limits(gt=0, le=1e6))
    table: PedalTable | None = None
    max_decel_mps2: float = field(default=_Unstated(9.0), validator=limits(gt=0, le=20))

    def __attrs_post_init__(self) -> None:
        _settle(self, "max_decel_mps2", _top_mps2(self))


@frozen(kw_only=True)
class Throttle:
    table: PedalTable


def _top_mps2(pedal: Brakes | Throttle | None) -> float:
    return pedal.table.top_mps2 if pedal and pedal.table else 0.0


@frozen(kw_only=True)
class Steering:
    max_angle_rad: float = field(default=0.6, validator=limits(gt=0, le=1.2))
    max_rate_radps: float = field(default=1.0, validator=limits(gt=0, le=100))


@frozen(kw_only=True)
class Vehicle:
    """`box` and `wheelbase_m` default to the scenario's ego. A policy's context has both set."""

    kind: Literal["hermes.vehicle"] = "hermes.vehicle"
    schema_version: Literal[1] = 1
    name: str = "default"
    box: Box | None = None
    wheelbase_m: float | None = field(default=None, validator=limits(ge=0.1, le=30))
    ground_clearance_m: float = field(default=0.12, validator=limits(ge=0, le=0.5))
    max_accel_mps2: float = field(default=_Unstated(4.0), validator=limits(gt=0, le=20))
    friction: float = field(default=_Unstated(1.0), validator=limits(gt=0, le=2))
    brakes: Brakes = Brakes()
    throttle: Throttle | None = None
    steering: Steering = Steering()
    sensor: Sensor = field(factory=Sensor)
    sensors: tuple[ObjectSensor, ...] | None = None

    def __attrs_post_init__(self) -> None:
        needed = max(_top_mps2(self.brakes), _top_mps2(self.throttle)) / GRAVITY_MPS2
        _settle(self, "friction", min(max(needed, 1.0), 2.0))
        _settle(self, "max_accel_mps2", _top_mps2(self.throttle))
        if self.sensors is None:
            return
        if self.sensor != Sensor():
            fix = "move it into sensors, with type: ideal"
            raise FieldError("it cannot stand beside sensors", "sensor", fix=fix)
        if not 1 <= len(self.sensors) <= MAX_SENSORS:
            raise FieldError(f"it must list from 1 to {MAX_SENSORS} sensors", "sensors")
        names = [sensor.label for sensor in self.sensors]
        for index, name in enumerate(names):
            if name in names[:index]:
                why = f"two sensors are named {name}"
                raise FieldError(why, "sensors", index, fix="give each its own name")

    @property
    def all_sensors(self) -> tuple[Sensor, ...]:
        return self.sensors or (self.sensor,)

    @property
    def senses_light(self) -> bool:
        """Whether darkness changes what it reports. An ideal sensor would make up for the rest."""
        sensors = self.sensors or ()
        is_ideal = any(isinstance(sensor, IdealSensor) for sensor in sensors)
        return not is_ideal and any(sensor.senses_light for sensor in sensors)

    @property
    def grip_mps2(self) -> float:
        return self.friction * GRAVITY_MPS2

    @property
    def max_decel_mps2(self) -> float:
        """What the brakes and the road allow together, at the speed where that is most."""
        limit = min(self.brakes.max_decel_mps2, self.grip_mps2)
        return min(limit, _top_mps2(self.brakes) or limit)

    @property
    def full_braking_mps2(self) -> float:
        """The size of a demand that gets all there is. Measured brakes may give less than asked."""
        table = self.brakes.table
        return max(self.max_decel_mps2, table.full_demand_mps2 if table else 0.0)
