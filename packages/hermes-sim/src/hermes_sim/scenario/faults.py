"""Which faults to inject, and when."""

from __future__ import annotations

from typing import Any, Literal

import attrs
from attrs import field, frozen

from hermes_evidence._kit.documents import limits

__all__ = ["Dropout", "Freeze", "GhostObject", "MissedObjects", "Noise", "Window", "combine"]


@frozen(kw_only=True)
class Window:
    """From `start_s`, for `duration_s` or to the end of the run."""

    start_s: float = field(default=0.0, validator=limits(ge=0))
    duration_s: float | None = field(default=None, validator=limits(gt=0))

    def holds(self, time_s: float) -> bool:
        elapsed = time_s - self.start_s + 1e-9
        return elapsed >= 0 and (self.duration_s is None or elapsed < self.duration_s)


@frozen(kw_only=True)
class Freeze(Window):
    """The window's first observation repeats. With `hide_age` it claims to be fresh."""

    hide_age: bool = False


@frozen(kw_only=True)
class Dropout(Window):
    """Observations are lost, each with `probability`, and the last one received is held."""

    probability: float = field(default=1.0, validator=limits(gt=0, le=1))


@frozen(kw_only=True)
class MissedObjects(Dropout):
    """`actor`, or every actor, goes undetected."""

    actor: str | None = None


@frozen(kw_only=True)
class GhostObject(Window):
    """An object that is not there. It appears at `gap_m` and keeps `speed_mps`."""

    gap_m: float = field(validator=limits(ge=0, le=10_000))
    y_m: float = field(default=0.0, validator=limits(ge=-1000, le=1000))
    speed_mps: float = field(default=0.0, validator=limits(ge=-1000, le=1000))
    kind: Literal["car", "truck", "motorcycle", "cyclist", "pedestrian", "obstacle"] = "car"


@frozen(kw_only=True)
class Noise:
    """Bounds of uniform noise on the ego's speed and its lane state."""

    speed_mps: float = field(default=0.0, validator=limits(ge=0, le=100))
    lane_offset_m: float = field(default=0.0, validator=limits(ge=0, le=100))
    lane_heading_rad: float = field(default=0.0, validator=limits(ge=0, le=1))


@frozen(kw_only=True)
class Faults:
    """What goes wrong between the sensor and the policy, and between the policy and the car."""

    kind: Literal["hermes.faults"] = "hermes.faults"
    schema_version: Literal[1] = 1
    observation_delay_s: float | None = field(default=None, validator=limits(gt=0, le=60))
    freeze: tuple[Freeze, ...] | None = None
    dropout: tuple[Dropout, ...] | None = None
    noise: Noise | None = None
    range_noise_m: float | None = field(default=None, validator=limits(gt=0, le=1000))
    missed_objects: tuple[MissedObjects, ...] | None = None
    ghost_objects: tuple[GhostObject, ...] | None = None
    control_delay_s: float | None = field(default=None, validator=limits(gt=0, le=60))
    max_steer_rad: float | None = field(default=None, validator=limits(ge=0))
    max_brake_mps2: float | None = field(default=None, validator=limits(ge=0))

    @property
    def names(self) -> tuple[str, ...]:
        """One name for each fault that must fire, such as `noise` or `freeze[1]`."""
        names: list[str] = []
        for attribute in attrs.fields(Faults)[2:]:
            value = getattr(self, attribute.name)
            if isinstance(value, tuple):
                names += [f"{attribute.name}[{index}]" for index in range(len(value))]
            elif value is not None:
                names.append(attribute.name)
        return tuple(names)

    @property
    def on_observations(self) -> tuple[str, ...]:
        on_actions = ("control_delay_s", "max_steer_rad", "max_brake_mps2")
        return tuple(name for name in self.names if name not in on_actions)


def combine(base: Faults | None, extra: Faults | None) -> Faults | None:
    """Windows from both apply; where both set a single value, `extra` wins."""
    if base is None or extra is None:
        return base or extra
    merged: dict[str, Any] = {}
    for attribute in attrs.fields(Faults):
        old, new = getattr(base, attribute.name), getattr(extra, attribute.name)
        merged[attribute.name] = (
            old if new is None else (old or ()) + new if isinstance(new, tuple) else new
        )
    return Faults(**merged)
