"""The one scenario model. YAML and OpenSCENARIO files both compile to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from attrs import field, frozen

from hermes_evidence import Severity
from hermes_evidence._kit.documents import FieldError, Scalar, limits
from hermes_sim.scenario.actions import ScenarioAction, at_most_one, speed_limits
from hermes_sim.scenario.conditions import Condition, Level
from hermes_sim.scenario.diversion import Diversion
from hermes_sim.scenario.faults import Faults
from hermes_sim.scenario.positions import Position
from hermes_sim.world.boxes import Box
from hermes_sim.world.roads import RoadMap, SimpleRoad
from hermes_sim.world.weather import Weather

MAX_ACTORS = 500

Kind = Literal["car", "truck", "motorcycle", "cyclist", "pedestrian", "obstacle"]

DEFAULT_BOXES = {
    "car": Box(length_m=4.5, width_m=1.8, height_m=1.5, center_x_m=1.35),
    "truck": Box(length_m=12.0, width_m=2.5, height_m=3.5, center_x_m=3.5),
    "motorcycle": Box(length_m=2.1, width_m=0.8, height_m=1.4, center_x_m=0.7),
    "cyclist": Box(length_m=1.9, width_m=0.5, height_m=1.8, center_x_m=0.6),
    "pedestrian": Box(length_m=0.5, width_m=0.5, height_m=1.8),
    "obstacle": Box(length_m=1.0, width_m=1.0, height_m=1.0),
}


@frozen(kw_only=True)
class Actor:
    """It starts at `position`; or in `lane` at `s_m`, or at `gap_m` ahead of the ego's bumper.

    With none of these it is absent until an action places it, or a vehicle takes it as its
    `trailer`. `hitch_m` and `coupler_m` are where it tows and is towed, ahead of its reference
    point. A `reactive` actor has the built-in driver from the start.
    """

    kind: Kind = "car"
    box: Box | None = None
    wheelbase_m: float | None = field(default=None, validator=limits(ge=0.1, le=30))
    max_speed_mps: float | None = field(default=None, validator=limits(ge=0))
    max_accel_mps2: float | None = field(default=None, validator=limits(gt=0))
    max_decel_mps2: float | None = field(default=None, validator=limits(gt=0))
    speed_mps: float | None = field(default=None, validator=speed_limits)
    position: Position | None = None
    lane: int | None = None
    s_m: float | None = None
    gap_m: float | None = None
    offset_m: float | None = None
    heading_rad: float | None = None
    max_accel_jerk_mps3: float | None = field(default=None, validator=limits(gt=0))
    max_decel_jerk_mps3: float | None = field(default=None, validator=limits(gt=0))
    trailer: str | None = None
    hitch_m: float | None = field(default=None, validator=limits(ge=-100, le=100))
    coupler_m: float | None = field(default=None, validator=limits(ge=0, le=100))
    reactive: bool | None = None

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "position", "s_m", "gap_m")
        for name in ("lane", "offset_m", "heading_rad"):
            at_most_one(self, "position", name)


@frozen(kw_only=True)
class Event:
    """Starts on `when` (or at once), runs its `actions` and inner `events`, and stops on `until`.

    `priority` says what happens to, or because of, running events with the same parent.
    A run can pass without an `optional` event having started.
    """

    name: str | None = None
    level: Level = "event"
    when: Condition | None = None
    until: Condition | None = None
    priority: Literal["parallel", "override", "skip"] | None = None
    max_runs: int | None = field(default=None, validator=limits(ge=0))
    optional: bool | None = None
    actions: tuple[ScenarioAction, ...] = ()
    events: tuple[Event, ...] = ()


@frozen(kw_only=True)
class Requirement:
    """A limit on a metric, under the user's own id."""

    id: str
    metric: str
    at_least: float | None = None
    at_most: float | None = None
    severity: Severity = Severity.HARD
    description: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise FieldError("it sets no limit", fix="add at_least or at_most")


@frozen(kw_only=True)
class OperatingDomain:
    """The conditions that the controller is meant for. `markings` asks for one beside the lane."""

    min_speed_mps: float | None = field(default=None, validator=limits(ge=0))
    max_speed_mps: float | None = field(default=None, validator=limits(gt=0))
    min_radius_m: float | None = field(default=None, validator=limits(gt=0))
    min_lane_width_m: float | None = field(default=None, validator=limits(gt=0))
    markings: bool = False

    def __attrs_post_init__(self) -> None:
        if self.max_speed_mps is not None and (self.min_speed_mps or 0.0) > self.max_speed_mps:
            raise FieldError("no speed is within it", "min_speed_mps", fix="lower it")


@frozen(kw_only=True)
class Needs:
    """What a run must have for this scenario to test anything. `vehicle` is a vehicle's name."""

    verifier: str | None = None
    vehicle: str | None = None
    shield: bool | None = None
    simulator: str | None = None
    seed: int | None = None


@frozen(kw_only=True)
class Phase:
    """`states` gives the state of each signal by its id."""

    name: str
    duration_s: float = field(validator=limits(ge=0))
    states: dict[str, str] = field(factory=dict)


@frozen(kw_only=True)
class SignalController:
    """Its phases repeat without end. The first starts at `delay_s`, and every cycle before."""

    phases: tuple[Phase, ...]
    delay_s: float = 0.0

    def __attrs_post_init__(self) -> None:
        if sum(phase.duration_s for phase in self.phases) < 0.001:
            raise FieldError("its cycle takes no time", "phases", fix="give a phase a duration")


@frozen(kw_only=True)
class Scenario:
    """`ignored` lists source elements that do not affect motion; `waived` ones that may.

    `assumed` says what the reader decided where the source left it open.
    """

    kind: Literal["hermes.scenario"] = "hermes.scenario"
    schema_version: Literal[1] = 1
    name: str
    description: str | None = None
    resolved: bool = False
    parameters: dict[str, Scalar] = field(factory=dict)
    step_s: float = field(default=0.02, validator=limits(ge=0.001, le=0.1))
    duration_s: float | None = field(default=None, validator=limits(gt=0))
    goal_distance_m: float | None = field(default=None, validator=limits(gt=0))
    ego: str = "ego"
    engaged: bool = True
    slow_for_bends: bool | None = None
    synchronize: Literal["unbraked", "live"] = "unbraked"
    friction_scale: float = field(default=1.0, validator=limits(ge=0.01, le=2))
    weather: Weather | None = None
    actors: dict[str, Actor]
    variables: dict[str, Scalar] = field(factory=dict)
    monitors: dict[str, bool] | None = None
    signal_controllers: dict[str, SignalController] | None = None
    init: tuple[ScenarioAction, ...] = ()
    events: tuple[Event, ...] = ()
    stop: Condition | None = None
    requirements: tuple[Requirement, ...] = ()
    domain: OperatingDomain | None = None
    needs: Needs | None = None
    faults: Faults | None = None
    diversion: Diversion | None = None
    ignored: tuple[str, ...] = ()
    waived: tuple[str, ...] = ()
    assumed: tuple[str, ...] | None = None
    road: SimpleRoad | None = None
    road_map: RoadMap | None = None

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "road", "road_map")
        if len(self.actors) > MAX_ACTORS:
            raise FieldError(f"there are more than {MAX_ACTORS} actors", "actors")

    @property
    def roads(self) -> SimpleRoad | RoadMap:
        return self.road_map or self.road or SimpleRoad()

    @property
    def actor_names(self) -> tuple[str, ...]:
        """The ego first. An actor's place here is its index in a step, and its object id."""
        return (self.ego, *(name for name in self.actors if name != self.ego))


def named_events(events: tuple[Event, ...], parent: str = "") -> Iterator[tuple[str, Event]]:
    """Direct children with their unique paths, such as `story::act::brake`."""
    taken: set[str] = set()
    for index, event in enumerate(events):
        name = (
            event.name if event.name and event.name not in taken else f"{event.name or ''}[{index}]"
        )
        taken.add(name)
        yield f"{parent}::{name}" if parent else name if event.name else f"events{name}", event


def all_events(events: tuple[Event, ...], parent: str = "") -> Iterator[tuple[str, Event]]:
    for path, event in named_events(events, parent):
        yield path, event
        yield from all_events(event.events, path)


def actions_of(event: Event) -> Iterator[ScenarioAction]:
    """Its own, and those of its parts that a trace does not list as events of their own."""
    yield from event.actions
    for part in event.events:
        if part.level != "event":
            yield from actions_of(part)


def find_events(events: tuple[Event, ...], reference: str, level: str | None) -> list[str]:
    """The paths that end in `reference`."""
    return [
        path
        for path, event in all_events(events)
        if f"::{path}".endswith(f"::{reference}") and level in (None, event.level)
    ]
