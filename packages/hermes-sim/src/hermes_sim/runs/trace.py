"""A run in memory, as verifiers and notebooks read it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from attrs import frozen

from hermes_sim.bodies import Body
from hermes_sim.observation import Action, DetectedObject, Observation, nearest_in_path
from hermes_sim.roads.locator import RoadPlace
from hermes_sim.runs.context import Setup
from hermes_sim.stage import Stage

EndReason = Literal["contact", "stop_trigger", "road_end", "max_time"]


class Step(NamedTuple):
    """The true state at `time_s`, what was observed of it, and the action taken from it.

    `bodies` has the ego first. `objects` is every other actor as a perfect sensor would report
    it, less those low enough to drive over. `raw` is what the sensor did report, and `observation`
    what the policy was given. The next step's `raw` is the result of this step's action.
    """

    number: int
    time_s: float
    bodies: tuple[Body | None, ...]
    place: RoadPlace | None
    objects: tuple[DetectedObject, ...]
    raw: Observation
    observation: Observation
    candidate: Action
    permitted: Action
    executed: Action
    shield_reasons: tuple[str, ...]
    faults: tuple[str, ...]
    started: tuple[str, ...]
    placed: tuple[str, ...]

    @property
    def ego(self) -> Body:
        return self.bodies[0]  # type: ignore[return-value]

    @property
    def accel_demand_mps2(self) -> float:
        """What the car was asked for. The controller cannot release the driver's brake."""
        own, driver = self.executed.accel_mps2, self.raw.driver.accel_mps2
        return driver if own is None or (driver < 0 and driver < own) else own

    @property
    def lead(self) -> DetectedObject | None:
        """The nearest actor that is truly in the ego's path."""
        return nearest_in_path(self.objects)


@frozen(kw_only=True)
class Contact:
    """The ego's first touch, found inside the step that ends at `step`.

    `relative_speed_mps` is the size of the difference of velocities; `closing_speed_mps` is its
    part along the ego's direction of travel.
    """

    step: int
    time_s: float
    actor: str
    ego_speed_mps: float
    actor_speed_mps: float
    relative_speed_mps: float
    closing_speed_mps: float


@frozen(kw_only=True, eq=False, repr=False)
class Trace:
    """`unresolved` names an actor that the ego was still closing on when the run ended."""

    stage: Stage
    setup: Setup
    steps: tuple[Step, ...]
    contact: Contact | None
    end: EndReason
    never_fired: tuple[str, ...]
    unresolved: str | None
    sha256: str
