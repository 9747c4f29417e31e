"""What can start or stop a part of a scenario."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import Scalar, limits
from hermes_sim.scenario.actions import Axes, at_most_one
from hermes_sim.scenario.positions import Position

__all__ = [
    "AccelerationIs",
    "AllOf",
    "AnyOf",
    "Collides",
    "DistanceIs",
    "HasBeen",
    "HasTravelled",
    "HeadingIs",
    "HeadwayIs",
    "LanesClear",
    "PhaseIs",
    "SignalIs",
    "SpeedIs",
    "StateIs",
    "TimeIs",
    "TimeToCollisionIs",
    "VariableIs",
    "WarningIs",
]

Rule = Literal["above", "at_least", "below", "at_most", "equal", "not_equal"]
Level = Literal["story", "act", "group", "maneuver", "event", "action"]
Direction = Literal["longitudinal", "lateral", "straight_line"]


def _equal(a: Any, b: Any) -> bool:
    return bool(a == b if isinstance(a, str) else abs(a - b) <= 1e-9)


RULES: dict[str, Callable[[Any, Any], bool]] = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
    "equal": _equal,
    "not_equal": lambda a, b: not _equal(a, b),
}


@frozen(kw_only=True)
class _Timed:
    """The result is taken through `edge` and then held back by `delay_s`.

    A `latched` condition stays true once it has been true.
    """

    delay_s: float | None = field(default=None, validator=limits(ge=0))
    edge: Literal["rising", "falling", "either"] | None = None
    latched: bool | None = None


@frozen(kw_only=True)
class AllOf(_Timed):
    type: Literal["all"] = "all"
    of: tuple[Condition, ...]


@frozen(kw_only=True)
class AnyOf(_Timed):
    type: Literal["any"] = "any"
    of: tuple[Condition, ...]


@frozen(kw_only=True)
class TimeIs(_Timed):
    type: Literal["time"] = "time"
    rule: Rule = "at_least"
    value_s: float


@frozen(kw_only=True)
class VariableIs(_Timed):
    type: Literal["variable"] = "variable"
    name: str
    rule: Rule = "equal"
    value: Scalar


@frozen(kw_only=True)
class StateIs(_Timed):
    """`started`, `ended`, `stopped` and `skipped` are true for one step."""

    type: Literal["state"] = "state"
    event: str
    level: Level | None = None
    state: Literal["standby", "running", "complete", "started", "ended", "stopped", "skipped"] = (
        "complete"
    )


@frozen(kw_only=True)
class WarningIs(_Timed):
    """The warning level that the controller's last executed action gave."""

    type: Literal["warning"] = "warning"
    rule: Rule = "at_least"
    value: int = 1


@frozen(kw_only=True)
class SpeedIs(_Timed):
    """With `other`, the actor's speed less the other's."""

    type: Literal["speed"] = "speed"
    actor: str
    other: str | None = None
    direction: Direction = "straight_line"
    rule: Rule
    value_mps: float


@frozen(kw_only=True)
class AccelerationIs(_Timed):
    """Along the actor's way, unless a `direction` is given. `straight_line` is the total."""

    type: Literal["acceleration"] = "acceleration"
    actor: str
    direction: Direction | None = None
    rule: Rule
    value_mps2: float


@frozen(kw_only=True)
class _Between(_Timed):
    """Between boxes if `freespace`, and otherwise between reference points."""

    actor: str
    other: str | None = None
    position: Position | None = None
    direction: Direction = "longitudinal"
    axes: Axes = "actor"
    freespace: bool = True
    rule: Rule = "below"

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "other", "position", required=True)


@frozen(kw_only=True)
class DistanceIs(_Between):
    type: Literal["distance"] = "distance"
    value_m: float


@frozen(kw_only=True)
class HeadwayIs(_Between):
    """It is false while the other is behind."""

    type: Literal["headway"] = "headway"
    value_s: float


@frozen(kw_only=True)
class TimeToCollisionIs(_Between):
    """It is false while the two are not closing."""

    type: Literal["ttc"] = "ttc"
    value_s: float


@frozen(kw_only=True)
class Collides(_Timed):
    """With `other`, with any actor of one of `kinds`, or with anything."""

    type: Literal["collision"] = "collision"
    actor: str
    other: str | None = None
    kinds: tuple[str, ...] = ()


@frozen(kw_only=True)
class HasBeen(_Timed):
    type: Literal["has_been"] = "has_been"
    actor: str
    state: Literal["still", "off_road", "past_road_end"]
    for_s: float = field(default=0.0, validator=limits(ge=0))


@frozen(kw_only=True)
class HasTravelled(_Timed):
    type: Literal["travelled"] = "travelled"
    actor: str
    value_m: float


@frozen(kw_only=True)
class HeadingIs(_Timed):
    """In world axes, or against `other` or the road."""

    type: Literal["heading"] = "heading"
    actor: str
    other: str | None = None
    axes: Literal["world", "road"] = "world"
    value_rad: float
    tolerance_rad: float = field(validator=limits(ge=0))


@frozen(kw_only=True)
class LanesClear(_Timed):
    """The lanes, counted to the actor's left, exist and are free of `others`, or of everyone.

    An end that is not given is the road's edge. Oncoming lanes count only with `oncoming`.
    """

    type: Literal["clear"] = "clear"
    actor: str
    from_lane: int | None = field(default=None, validator=limits(ge=-100, le=100))
    to_lane: int | None = field(default=None, validator=limits(ge=-100, le=100))
    ahead_m: float = field(default=0.0, validator=limits(ge=0))
    behind_m: float = field(default=0.0, validator=limits(ge=0))
    oncoming: bool = False
    freespace: bool = True
    others: tuple[str, ...] | None = None


@frozen(kw_only=True)
class SignalIs(_Timed):
    type: Literal["signal"] = "signal"
    signal: str
    state: str


@frozen(kw_only=True)
class PhaseIs(_Timed):
    type: Literal["phase"] = "phase"
    controller: str
    phase: str


Condition = (
    TimeIs
    | AllOf
    | AnyOf
    | VariableIs
    | StateIs
    | WarningIs
    | SpeedIs
    | AccelerationIs
    | DistanceIs
    | HeadwayIs
    | TimeToCollisionIs
    | Collides
    | HasBeen
    | HasTravelled
    | HeadingIs
    | LanesClear
    | SignalIs
    | PhaseIs
)
