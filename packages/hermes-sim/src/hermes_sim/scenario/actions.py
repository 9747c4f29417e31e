"""What a scenario can make an actor do."""

from __future__ import annotations

from typing import Any, Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, Scalar, limits
from hermes_sim.scenario.positions import Position, Trajectory, times_of
from hermes_sim.world.weather import CLEAR_M, MAX_LIGHT_LUX, MAX_RAIN_MMPH, Weather

__all__ = [
    "AssignRoute",
    "ChangeLane",
    "Engage",
    "FollowTrajectory",
    "Hitch",
    "KeepDistance",
    "KeepLateralDistance",
    "Override",
    "React",
    "Remove",
    "ScenarioAction",
    "SetDriver",
    "SetEnvironment",
    "SetLaneOffset",
    "SetMonitor",
    "SetPhase",
    "SetSignal",
    "SetSpeed",
    "SetVariable",
    "SetVisibility",
    "SpeedEntry",
    "SpeedProfile",
    "Synchronize",
    "Teleport",
]

MAX_SPEED_MPS = 1000.0

Shape = Literal["linear", "cubic", "sinusoidal"]
Axes = Literal["actor", "road", "lane", "path", "world"]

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

    At once, unless a peak rate, a duration or a distance is given. The actor's limits of speed
    and acceleration hold it back, unless `mode` is `position`; with `follow` its jerk limits do
    too. After the change, the action goes on for `hold_s` or `hold_m`.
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
    mode: Literal["position", "follow"] | None = None
    hold_s: float | None = field(default=None, validator=limits(ge=0))
    hold_m: float | None = field(default=None, validator=limits(ge=0))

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
    """With a `mode`, the actor's own limits stand in for any that are not given.

    In the mode `position`, limits only pace the entries that have no time.
    """

    type: Literal["speed_profile"] = "speed_profile"
    actor: str
    entries: tuple[SpeedEntry, ...]
    relative_to: str | None = None
    max_accel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_decel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_accel_jerk_mps3: float | None = field(default=None, validator=limits(gt=0))
    max_decel_jerk_mps3: float | None = field(default=None, validator=limits(gt=0))
    mode: Literal["position", "follow"] | None = None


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
    max_accel_jerk_mps3: float | None = field(default=None, validator=limits(gt=0))
    max_decel_jerk_mps3: float | None = field(default=None, validator=limits(gt=0))

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "distance_m", "time_gap_s", required=True)


@frozen(kw_only=True)
class KeepLateralDistance:
    """Take up a distance to one `side` of `other`: at once, or within any limits given."""

    type: Literal["lateral_distance"] = "lateral_distance"
    actor: str
    other: str
    distance_m: float = field(default=0.0, validator=limits(ge=0, le=1000))
    side: Literal["left", "right", "either"] = "either"
    freespace: bool = True
    axes: Axes = "actor"
    continuous: bool = False
    max_accel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_decel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_speed_mps: float | None = field(default=None, validator=limits(gt=0))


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
    """Move to `offset_m` from the lane's centre, or to the left of `relative_to`."""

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
    """The roads to take at junctions. With one waypoint, from where the actor is to there.

    A `closed` route begins again after its last waypoint. A `random` one is drawn from the run's
    seed; with no waypoint, so is the way at each junction.
    """

    type: Literal["route"] = "route"
    actor: str
    waypoints: tuple[Position, ...] = ()
    closed: bool | None = None
    random: bool | None = None

    def __attrs_post_init__(self) -> None:
        if not self.waypoints and not self.random:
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


@frozen(kw_only=True)
class React:
    """Give an actor to the built-in driver, who keeps its distance and stops at red lights."""

    type: Literal["react"] = "react"
    actor: str
    active: bool = True


@frozen(kw_only=True)
class Override:
    """Hold a `control` at `value`, or with no value let go of it.

    A pedal's value runs from 0 to 1 of the actor's limit. That of the ego's `wheel` is the
    road wheels' angle in radians.
    """

    type: Literal["override"] = "override"
    actor: str
    control: Literal["throttle", "brake", "parking_brake", "wheel"]
    value: float | None = None

    def __attrs_post_init__(self) -> None:
        if self.control != "wheel" and not 0 <= (self.value or 0.0) <= 1:
            raise FieldError("a pedal runs from 0 to 1", "value", fix="write 0.5 for half")


@frozen(kw_only=True)
class Hitch:
    """Couple `trailer` to the actor, or with none uncouple the one that it has."""

    type: Literal["hitch"] = "hitch"
    actor: str
    trailer: str | None = None


@frozen(kw_only=True)
class SetVisibility:
    """Whether the ego's sensors, and the built-in drivers, can see the actor. It stays solid."""

    type: Literal["visibility"] = "visibility"
    actor: str
    sensors: bool = True
    traffic: bool = True


@frozen(kw_only=True)
class SetEnvironment:
    """None leaves a value as it is."""

    type: Literal["environment"] = "environment"
    friction_scale: float | None = field(default=None, validator=limits(ge=0.01, le=2))
    light_lux: float | None = field(default=None, validator=limits(ge=0, le=MAX_LIGHT_LUX))
    visibility_m: float | None = field(default=None, validator=limits(ge=1, le=CLEAR_M))
    rain_mmph: float | None = field(default=None, validator=limits(ge=0, le=MAX_RAIN_MMPH))

    def weather_after(self, old: Weather) -> Weather:
        return Weather(
            light_lux=old.light_lux if self.light_lux is None else self.light_lux,
            visibility_m=self.visibility_m or old.visibility_m,
            rain_mmph=old.rain_mmph if self.rain_mmph is None else self.rain_mmph,
        )


@frozen(kw_only=True)
class SetSignal:
    """It holds until the signal's controller, if it has one, starts its next phase."""

    type: Literal["signal"] = "signal"
    signal: str
    state: str


@frozen(kw_only=True)
class SetPhase:
    """The controller's cycle goes on from the start of this phase."""

    type: Literal["phase"] = "phase"
    controller: str
    phase: str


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
    | KeepLateralDistance
    | React
    | Override
    | Hitch
    | SetVisibility
    | SetEnvironment
    | SetSignal
    | SetPhase
)
