"""What a policy sees, and what it answers. x is forward, y is left, units are SI."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import Attribute, Converter, field, frozen

__all__ = ["NO_ACTION", "DriverInputs", "EgoMotion", "LaneState"]

MAX_SIGNALS = 256
MAX_WARNING = 3
_MIN_CLOSING_MPS = 1e-3


class EgoMotion(NamedTuple):
    """`speed_mps` is negative in reverse; `accel_mps2` is negative when braking, either way."""

    speed_mps: float
    accel_mps2: float
    yaw_rate_radps: float
    steer_rad: float


class DriverInputs(NamedTuple):
    """What the scripted driver asks for, and which axes it has handed to the controller.

    An override is deliberate input on an engaged axis. It is for the controller to give way.
    """

    accel_mps2: float
    steer_rad: float
    set_speed_mps: float
    longitudinal_engaged: bool
    lateral_engaged: bool
    pedal_override: bool = False
    steering_override: bool = False


class LaneState(NamedTuple):
    """The rear axle against the centre of its lane. Edges run from the box to the road's edge."""

    offset_m: float
    heading_rad: float
    curvature_per_m: float
    width_m: float
    left_edge_m: float
    right_edge_m: float
    left_marking: str
    right_marking: str


class DetectedObject(NamedTuple):
    """Another actor, seen from the middle of the ego's front bumper.

    `x_m`, `y_m` are its centre and `vx_mps`, `vy_mps` its velocity less the ego's; `speed_mps`
    and `accel_mps2` are its own. `gap_m` (bumper to bumper), `closing_mps` and `in_path` are
    taken along the arc that the ego is driving now.
    """

    id: int
    kind: str
    x_m: float
    y_m: float
    heading_rad: float
    vx_mps: float
    vy_mps: float
    speed_mps: float
    accel_mps2: float
    length_m: float
    width_m: float
    height_m: float
    gap_m: float
    closing_mps: float
    in_path: bool

    @property
    def ttc_s(self) -> float:
        """Time to collision at the present closing speed; infinite unless in path and closing."""
        if self.in_path and self.closing_mps > _MIN_CLOSING_MPS:
            return max(self.gap_m, 0.0) / self.closing_mps
        return math.inf


def nearest_in_path(objects: tuple[DetectedObject, ...]) -> DetectedObject | None:
    nearest = None
    for candidate in objects:
        if candidate.in_path and (nearest is None or candidate.gap_m < nearest.gap_m):
            nearest = candidate
    return nearest


class Observation(NamedTuple):
    """`age_s` is how old the objects and lane are. `lane` is None in a junction or off the map."""

    time_s: float
    age_s: float
    ego: EgoMotion
    driver: DriverInputs
    lane: LaneState | None
    objects: tuple[DetectedObject, ...]

    @property
    def lead(self) -> DetectedObject | None:
        """The nearest object in the ego's path."""
        return nearest_in_path(self.objects)


def _finite(value: Any, name: str) -> float:
    if type(value) is not float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{name} must be a number, not {type(value).__name__}")
        value = float(value)
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return float(value)


def _demand(value: Any, attribute: Attribute[Any]) -> float | None:
    return None if value is None else _finite(value, attribute.name)


def _warning(value: Any) -> int:
    if value not in range(MAX_WARNING + 1):
        raise ValueError(f"warning must be a whole number from 0 to {MAX_WARNING}, not {value!r}")
    return int(value)


def _signals(signals: Mapping[str, Any]) -> Mapping[str, float | str]:
    if len(signals) > MAX_SIGNALS:
        raise ValueError(f"an action may carry at most {MAX_SIGNALS} signals")
    checked: dict[str, float | str] = {}
    for name, value in signals.items():
        if not isinstance(name, str):
            raise TypeError(f"a signal's name must be text, not {name!r}")
        if isinstance(value, str):
            checked[str.__str__(name)] = str.__str__(value)
        elif type(value).__name__ in ("bool", "bool_"):  # NumPy's too
            checked[str.__str__(name)] = bool(value)
        elif value is not None:
            checked[str.__str__(name)] = _finite(value, f"the signal {name}")
    return checked


@frozen(kw_only=True)
class Action:
    """A policy's proposal. An axis left None stays with the scripted driver.

    `accel_mps2` is negative to brake, and `steer_rad` is the road-wheel angle, positive to the
    left. `warning` runs from 0 (none) through 1 (advisory) and 2 (urgent) to 3. `signals` are
    traced as claims, never as ground truth; one that is None is left out.
    """

    accel_mps2: float | None = field(default=None, converter=Converter(_demand, takes_field=True))  # type: ignore[misc]
    steer_rad: float | None = field(default=None, converter=Converter(_demand, takes_field=True))  # type: ignore[misc]
    warning: int = field(default=0, converter=_warning)
    signals: Mapping[str, float | str] = field(factory=dict, converter=_signals)


NO_ACTION = Action()
