"""A run's history as one list for each channel, and a step as a view across them."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import mypyc_attr

from hermes_sim.world.action import Action
from hermes_sim.world.bodies import Body
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject, Ground, nearest_in_path
from hermes_sim.world.roads.locator import RoadPlace
from hermes_sim.world.scene import Scene

_CHANNELS: Final = (
    "time_s", "bodies", "place", "objects", "raw", "observation", "candidate", "permitted",
    "executed", "shield_reasons", "faults", "started", "placed", "scene", "ground",
)  # fmt: skip


@final
class Columns:
    """Each list has one entry for each step. `Step` explains them.

    `moved` is the ego as the simulator left it, for the steps at which the scenario then put it
    somewhere else. If the vehicle lists its sensors, `origins` gives for each step the true object
    behind each track, or -1.
    """

    def __init__(self) -> None:
        self.time_s: list[float] = []
        self.bodies: list[tuple[Body | None, ...]] = []
        self.place: list[RoadPlace | None] = []
        self.objects: list[tuple[DetectedObject, ...]] = []
        self.raw: list[Observation] = []
        self.observation: list[Observation] = []
        self.candidate: list[Action] = []
        self.permitted: list[Action] = []
        self.executed: list[Action] = []
        self.shield_reasons: list[tuple[str, ...]] = []
        self.faults: list[tuple[str, ...]] = []
        self.started: list[tuple[str, ...]] = []
        self.placed: list[tuple[str, ...]] = []
        self.scene: list[Scene] = []
        self.ground: list[Ground | None] = []
        self.origins: list[dict[int, int]] = []
        self.moved: dict[int, Body] = {}

    def __len__(self) -> int:
        return len(self.time_s)

    def true_ids(self, step: int, observation: Observation) -> set[int]:
        """The objects behind an observation of this step, which a fault may have held back."""
        if not observation.sensors:
            return {seen.id for seen in observation.objects}
        wanted, found = {seen.id for seen in observation.objects}, set()
        since_s = self.time_s[step] - observation.age_s
        while wanted and 0 <= step < len(self.origins) and self.time_s[step] >= since_s - 1e-9:
            origins = self.origins[step]
            found.update([origins[id] for id in wanted if id in origins])
            wanted, step = {id for id in wanted if id not in origins}, step - 1
        return found - {-1}

    def steps(self) -> tuple[Step, ...]:
        return tuple(Step(self, number) for number in range(len(self)))


@final
@mypyc_attr(acyclic=True)
class Step:
    """The true state at `time_s`, what was observed of it, and the action taken from it.

    The next step's `raw` is the result of this step's action.
    """

    __slots__ = ("_columns", "number")

    def __init__(self, columns: Columns, number: int) -> None:
        self._columns = columns
        self.number = number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._values() == other._values()

    def _values(self) -> list[object]:
        return [getattr(self._columns, name)[self.number] for name in _CHANNELS]

    def __reduce__(self) -> tuple[object, ...]:
        return Step, (self._columns, self.number)

    def __repr__(self) -> str:
        return f"Step(number={self.number}, time_s={self.time_s:g}, executed={self.executed})"

    @property
    def time_s(self) -> float:
        return self._columns.time_s[self.number]

    @property
    def bodies(self) -> tuple[Body | None, ...]:
        """Each actor's true state, with the ego first. One that is not present is None."""
        return self._columns.bodies[self.number]

    @property
    def ego(self) -> Body:
        ego = self._columns.bodies[self.number][0]
        assert ego is not None
        return ego

    @property
    def place(self) -> RoadPlace | None:
        return self._columns.place[self.number]

    @property
    def objects(self) -> tuple[DetectedObject, ...]:
        """What the ego could hit, as a perfect sensor would report it. See `Drive.body_of`."""
        return self._columns.objects[self.number]

    @property
    def scene(self) -> Scene:
        """The traffic lights, and which actors are hidden or on another level."""
        return self._columns.scene[self.number]

    @property
    def ground(self) -> Ground | None:
        """None where the road is level, and has the friction of the stage's vehicle."""
        return self._columns.ground[self.number]

    @property
    def lead(self) -> DetectedObject | None:
        """The nearest actor that is truly in the ego's path."""
        return nearest_in_path(self.objects)

    @property
    def raw(self) -> Observation:
        """What the sensor reported."""
        return self._columns.raw[self.number]

    @property
    def observation(self) -> Observation:
        """What the policy was given."""
        return self._columns.observation[self.number]

    @property
    def sensed(self) -> set[int]:
        """The ids of those in `objects`, or beside the road, that `raw` reports."""
        return self._columns.true_ids(self.number, self.raw)

    @property
    def perceived(self) -> set[int]:
        """The same for what the policy was given."""
        return self._columns.true_ids(self.number, self.observation)

    @property
    def candidate(self) -> Action:
        """What the policy answered."""
        return self._columns.candidate[self.number]

    @property
    def permitted(self) -> Action:
        """What the shield let through."""
        return self._columns.permitted[self.number]

    @property
    def executed(self) -> Action:
        """What reached the car."""
        return self._columns.executed[self.number]

    @property
    def shield_reasons(self) -> tuple[str, ...]:
        return self._columns.shield_reasons[self.number]

    @property
    def faults(self) -> tuple[str, ...]:
        """The faults that fired."""
        return self._columns.faults[self.number]

    @property
    def started(self) -> tuple[str, ...]:
        """The scenario's events that started."""
        return self._columns.started[self.number]

    @property
    def placed(self) -> tuple[str, ...]:
        """The actors that the scenario put somewhere, or gave a new speed at once."""
        return self._columns.placed[self.number]

    @property
    def warning(self) -> int:
        """The warning that the driver was given."""
        return self.executed.warning

    @property
    def accel_demand_mps2(self) -> float:
        """What the car was asked for. The controller cannot release the driver's brake."""
        own, driver = self.executed.accel_mps2, self.raw.driver.accel_mps2
        return driver if own is None or (driver < 0 and driver < own) else own
