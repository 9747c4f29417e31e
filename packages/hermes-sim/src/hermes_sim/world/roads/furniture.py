"""What stands on or beside a road, as a scenario stores it: solid objects and traffic signals."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import limits

_size = limits(ge=0, le=1000)


@frozen(kw_only=True)
class Repeat:
    """The object recurs `every_m` for `length_m`. With no `every_m` it is unbroken, as a rail is.

    Each `end_` value is reached at the far end, evenly from the object's own.
    """

    length_m: float = field(validator=limits(ge=0, le=1_000_000))
    every_m: float | None = field(default=None, validator=limits(ge=0.01))
    end_t_m: float | None = None
    end_length_m: float | None = field(default=None, validator=_size)
    end_width_m: float | None = field(default=None, validator=_size)
    end_height_m: float | None = field(default=None, validator=_size)
    end_bottom_m: float | None = None


@frozen(kw_only=True)
class Walls:
    """Corners from the object's place: in its own axes, or along and across the road."""

    corners: tuple[tuple[float, float], ...]
    axes: Literal["object", "road"] = "object"
    closed: bool = True


@frozen(kw_only=True)
class RoadObject:
    """A box whose centre is `t_m` left of the reference line, and `bottom_m` above the road."""

    name: str = "object"
    s_m: float
    t_m: float
    length_m: float = field(default=0.0, validator=_size)
    width_m: float = field(default=0.0, validator=_size)
    height_m: float = field(validator=_size)
    bottom_m: float | None = None
    heading_rad: float | None = None
    walls: Walls | None = None
    repeat: Repeat | None = None


@frozen(kw_only=True)
class Signal:
    """It faces traffic that drives in `direction` along s, in `lanes` or else in all of them.

    A light or stop sign holds that traffic at the last stop line before it, or else at `s_m`.
    `other` is a signal that has a state but holds no car, such as a pedestrian light.
    """

    id: str
    kind: Literal["light", "stop_sign", "stop_line", "other"] = "light"
    s_m: float
    t_m: float | None = None
    direction: Literal["forward", "backward", "both"] = "forward"
    lanes: tuple[int, ...] | None = None
