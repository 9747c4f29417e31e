"""What a scenario can make an actor do."""

from __future__ import annotations

from typing import Any, Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, Scalar, limits
from hermes_sim.scenario.positions import Position, Trajectory, times_of

__all__ = [
    "AssignRoute",
    "ChangeLane",
    "Engage",
    "FollowTrajectory",
    "KeepDistance",
    "Remove",
    "ScenarioAction",
    "SetDriver",
    "SetLaneOffset",
    "SetMonitor",
    "SetSpeed",
    "SetVariable",
    "SpeedEntry",
    "SpeedProfile",
    "Synchronize",
    "Teleport",
]

MAX_SPEED_MPS = 1000.0

Shape = Literal["linear", "cubic", "sinusoidal"]
Axes = Literal["actor", "road"]

speed_limits = limits(ge=-MAX_SPEED_MPS, le=MAX_SPEED_MPS)


def at_most_one(instance: Any, *names: str, required: bool = False) -> None:
    given = [name for name in names if getattr(instance, name) is not None]
    if len(given) > 1:
        raise FieldError(f"it cannot go with {given[0]}", given[1], fix="keep one of them")
    if required and not given:
        raise FieldError(f"one of {', '.join(names)} is required", fix="add one")


@frozen(kw_only=True)
class SetSpeed:
    """Change speed to `to_mps`, plus `factor` times that of `relative_to`.

    At once, unless a peak rate, a duration or a distance is given.
    """

    type: Literal["speed"] = "speed"
    actor: str
    to_mps: float = field(validator=speed_limits)
    relative_to: str | None = None
    factor: float | None = None
    continuous: bool = False
    shape: Shape = "linear"
    rate_mps2: float | None = field(default=None, validator=limits(ge=0))
    duration_s: float | None = field(default=None, validator=limits(ge=0))
    distance_m: float | None = field(default=None, validator=limits(ge=0))

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "rate_mps2", "duration_s", "distance_m")

    @property
    def is_step(self) -> bool:
        return self.rate_mps2 is None and not self.duration_s and not self.distance_m


@frozen(kw_only=True)
class SpeedEntry:
    """Reached `after_s` past the last entry, or else as fast as the limits allow."""

    speed_mps: float = field(validator=speed_limits)
    after_s: float | None = field(default=None, validator=limits(ge=0))


@frozen(kw_only=True)
class SpeedProfile:
    type: Literal["speed_profile"] = "speed_profile"
    actor: str
    entries: tuple[SpeedEntry, ...]
    relative_to: str | None = None
    max_accel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_decel_mps2: float | None = field(default=None, validator=limits(gt=0))


@frozen(kw_only=True)
class KeepDistance:
    """Take up a distance to `other`: at once, or within the limits if any is given."""

    type: Literal["distance"] = "distance"
    actor: str
    other: str
    distance_m: float | None = field(default=None, validator=limits(ge=0))
    time_gap_s: float | None = field(default=None, validator=limits(ge=0))
    side: Literal["ahead", "behind", "either"] = "either"
    freespace: bool = True
    axes: Axes = "actor"
    continuous: bool = False
    max_accel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_decel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_speed_mps: float | None = field(default=None, validator=limits(gt=0))

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "distance_m", "time_gap_s", required=True)


@frozen(kw_only=True)
class Synchronize:
    """Reach `position` when `master` reaches `master_position`.

    The final speed is `final_speed_mps` plus `final_factor` times the master's, and is held
    for the last `steady_m` or `steady_s`.
    """

    type: Literal["synchronize"] = "synchronize"
    actor: str
    position: Position
    master: str
    master_position: Position
    final_speed_mps: float | None = field(default=None, validator=speed_limits)
    final_factor: float | None = None
    steady_m: float | None = field(default=None, validator=limits(ge=0))
    steady_s: float | None = field(default=None, validator=limits(ge=0))

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "steady_m", "steady_s")


@frozen(kw_only=True)
class _Sideways:
    actor: str
    relative_to: str | None = None
    offset_m: float = 0.0
    shape: Shape = "sinusoidal"
    rate_mps: float | None = field(default=None, validator=limits(gt=0))
    accel_mps2: float | None = field(default=None, validator=limits(gt=0))
    duration_s: float | None = field(default=None, validator=limits(ge=0))
    distance_m: float | None = field(default=None, validator=limits(ge=0))

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "rate_mps", "accel_mps2", "duration_s", "distance_m")


@frozen(kw_only=True)
class ChangeLane(_Sideways):
    """Move to `lane`: an id, or with `relative_to` a number of lanes to that actor's left."""

    type: Literal["lane_change"] = "lane_change"
    lane: int


@frozen(kw_only=True)
class SetLaneOffset(_Sideways):
    """Move to `offset_m` from the lane's centre, or from where `relative_to` is."""

    type: Literal["lane_offset"] = "lane_offset"
    continuous: bool = False


@frozen(kw_only=True)
class FollowTrajectory:
    """With `timing`, the trajectory's times (scaled, then offset) set the speed too."""

    type: Literal["trajectory"] = "trajectory"
    actor: str
    trajectory: Trajectory
    start_m: float = field(default=0.0, validator=limits(ge=0))
    timing: Literal["relative", "absolute"] | None = None
    time_scale: float = field(default=1.0, validator=limits(gt=0))
    time_offset_s: float = 0.0

    def __attrs_post_init__(self) -> None:
        times = times_of(self.trajectory)
        known = [time for time in times if time is not None]
        if self.timing and (len(known) < len(times) or known != sorted(known)):
            why = "a timed trajectory needs a time at every point, in order"
            raise FieldError(why, "trajectory", fix="add the times, or drop the timing")


@frozen(kw_only=True)
class AssignRoute:
    """The roads to take at junctions. With one waypoint, from where the actor is to there."""

    type: Literal["route"] = "route"
    actor: str
    waypoints: tuple[Position, ...]

    def __attrs_post_init__(self) -> None:
        if not self.waypoints:
            raise FieldError("a route needs a waypoint", "waypoints")


@frozen(kw_only=True)
class Teleport:
    """Also brings in an actor that is not present."""

    type: Literal["teleport"] = "teleport"
    actor: str
    position: Position


@frozen(kw_only=True)
class Remove:
    type: Literal["remove"] = "remove"
    actor: str


@frozen(kw_only=True)
class Engage:
    """Hand the ego's axes to the controller under test, or take them back. None leaves one."""

    type: Literal["engage"] = "engage"
    longitudinal: bool | None = None
    lateral: bool | None = None


@frozen(kw_only=True)
class SetDriver:
    """How the ego's driver works each control from now on. None leaves one as it is.

    With `override` it follows its script, and the controller is told that it means to. With
    `released` the wheel centres itself.
    """

    type: Literal["driver"] = "driver"
    pedals: Literal["scripted", "override"] | None = None
    steering: Literal["scripted", "override", "released"] | None = None


@frozen(kw_only=True)
class SetVariable:
    type: Literal["variable"] = "variable"
    name: str
    value: Scalar
    operation: Literal["set", "add", "multiply"] = "set"


@frozen(kw_only=True)
class SetMonitor:
    """False says that the run did not go as the scenario expects."""

    type: Literal["monitor"] = "monitor"
    name: str
    value: bool


ScenarioAction = (
    SetSpeed
    | SpeedProfile
    | KeepDistance
    | Synchronize
    | ChangeLane
    | SetLaneOffset
    | FollowTrajectory
    | AssignRoute
    | Teleport
    | Remove
    | Engage
    | SetDriver
    | SetVariable
    | SetMonitor
)
