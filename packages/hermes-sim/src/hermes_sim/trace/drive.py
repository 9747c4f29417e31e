"""What happened in the world, whoever or whatever was driving."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from attrs import field, frozen

from hermes_sim.world.bodies import Body
from hermes_sim.world.boxes import Box
from hermes_sim.world.outlines import Outline
from hermes_sim.world.readings import DetectedObject, Ground
from hermes_sim.world.roads import RoadMap, SimpleRoad, network_of
from hermes_sim.world.roads.fixtures import FIRST_FIXTURE_ID, Fixture, fixtures_of
from hermes_sim.world.roads.locator import RoadPlace
from hermes_sim.world.scene import Scene

RECORDED_KIND = "hermes.recorded-drive"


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
    def scene(self) -> Scene: ...

    @property
    def ground(self) -> Ground | None: ...

    @property
    def warning(self) -> int | None:
        """None where it is not known, as for the demand."""

    @property
    def accel_demand_mps2(self) -> float | None: ...


@frozen(kw_only=True)
class Contact:
    """The ego's first touch, found inside the step that ends at `step`.

    `relative_speed_mps` is the size of the difference of velocities; `closing_speed_mps` is its
    part along the ego's direction of travel. `actor` may be a road's object, and `id` is as in a
    step's `objects`.
    """

    step: int
    time_s: float
    actor: str
    ego_speed_mps: float
    actor_speed_mps: float
    relative_speed_mps: float
    closing_speed_mps: float
    id: int = 1


@frozen(kw_only=True)
class Gap:
    """The steps from `first` to `last`, in which a log says nothing of a channel.

    `subject` is the actor or signal that is missing. In a `harmless` gap, that actor was too far
    away to touch the ego.
    """

    channel: str
    subject: str
    first: int
    last: int
    harmless: bool = False


@frozen(kw_only=True, eq=False, repr=False)
class Drive:
    """What happened in the world. It needs no scenario and no controller.

    Attributes:
        step_s: The time between two steps.
        names: The actors, with the ego first, as in `kinds`, `boxes` and each step's `bodies`.
        roads: The road map, or None where it is not known.
        contact: The ego's first touch, or None if there was none.
        recorded: Whether it was read from a log, and not run by Hermes.
        lacks: Each channel that the log does not have, with the reason.
        gaps: Where the log says nothing of a channel that it has.
        sideways_mps2: The ego's lateral acceleration, if its path was laid on a straight line.
    """

    step_s: float
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    boxes: tuple[Box, ...]
    roads: RoadMap | SimpleRoad | None
    steps: tuple[Moment, ...]
    contact: Contact | None
    recorded: bool = False
    lacks: Mapping[str, str] = field(factory=dict)
    gaps: tuple[Gap, ...] = ()
    sideways_mps2: tuple[float, ...] | None = None

    def name_of(self, id: int) -> str:
        """An `id` is an actor's place in `names`, or that of a road's object in `objects`."""
        return self.names[id] if id < FIRST_FIXTURE_ID else self._fixture(id).name

    def outline_of(self, id: int) -> Outline:
        return self.boxes[id].outline if id < FIRST_FIXTURE_ID else self._fixture(id).box

    def body_of(self, id: int, step: Moment) -> Body | None:
        """None while the ego cannot reach it: it is absent, or on another level."""
        if id >= FIRST_FIXTURE_ID:
            return self._fixture(id).body
        return None if id in step.scene.apart else step.bodies[id]

    def _fixture(self, id: int) -> Fixture:
        assert self.roads is not None
        return fixtures_of(network_of(self.roads)).by_id(id)
