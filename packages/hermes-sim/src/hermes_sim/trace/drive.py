"""What happened in the world, whoever or whatever was driving."""

from __future__ import annotations

from typing import Protocol

from attrs import frozen

from hermes_sim.world.bodies import Body
from hermes_sim.world.boxes import Box
from hermes_sim.world.readings import DetectedObject
from hermes_sim.world.roads import RoadMap, SimpleRoad
from hermes_sim.world.roads.locator import RoadPlace


class Moment(Protocol):
    """The true state at one step of a drive. `Step` explains each attribute."""

    @property
    def number(self) -> int: ...
    @property
    def time_s(self) -> float: ...
    @property
    def bodies(self) -> tuple[Body | None, ...]: ...
    @property
    def ego(self) -> Body: ...
    @property
    def place(self) -> RoadPlace | None: ...
    @property
    def objects(self) -> tuple[DetectedObject, ...]: ...
    @property
    def warning(self) -> int | None:
        """None where it is not known, as for the demand."""

    @property
    def accel_demand_mps2(self) -> float | None: ...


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
class Drive:
    """What happened in the world. It needs no scenario and no controller.

    Attributes:
        step_s: The time between two steps.
        names: The actors, with the ego first, as in `kinds`, `boxes` and each step's `bodies`.
        roads: The road map, or None where it is not known.
        contact: The ego's first touch, or None if there was none.
    """

    step_s: float
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    boxes: tuple[Box, ...]
    roads: RoadMap | SimpleRoad | None
    steps: tuple[Moment, ...]
    contact: Contact | None
