"""A run in memory, as verifiers and notebooks read it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from attrs import frozen

from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.drive import Drive
from hermes_sim.trace.setup import Setup
from hermes_sim.world.bodies import Body
from hermes_sim.world.observation import Action, DetectedObject, Observation, nearest_in_path
from hermes_sim.world.roads.locator import RoadPlace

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
    def warning(self) -> int:
        """The warning that the driver was given."""
        return self.executed.warning

    @property
    def accel_demand_mps2(self) -> float:
        """What the car was asked for. The controller cannot release the driver's brake."""
        own, driver = self.executed.accel_mps2, self.raw.driver.accel_mps2
        return driver if own is None or (driver < 0 and driver < own) else own

    @property
    def lead(self) -> DetectedObject | None:
        """The nearest actor that is truly in the ego's path."""
        return nearest_in_path(self.objects)


@frozen(kw_only=True, eq=False, repr=False)
class Trace(Drive):
    """A `Drive` with the controller's side: what it was asked to do, saw and answered.

    Attributes:
        stage: The scenario, joined with the car under test.
        setup: Everything else that decided the run.
        end: Why the run ended.
        never_fired: The scenario's events that never started.
        unresolved: An actor that the ego was still closing on at the end.
        sha256: The root of the hash chain over the inputs and every step.
    """

    steps: tuple[Step, ...]
    stage: Stage
    setup: Setup
    end: EndReason
    never_fired: tuple[str, ...]
    unresolved: str | None
    sha256: str
