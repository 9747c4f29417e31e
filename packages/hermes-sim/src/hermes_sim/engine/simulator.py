"""What the engine asks of a simulator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

from hermes_sim.scenario.stage import Stage
from hermes_sim.world.bodies import Body


class Simulator(Protocol):
    """In `bodies` the ego comes first, and an actor that is not present is None.

    The constructor raises ConfigurationError for what the simulator cannot represent.
    `version` rises with any change of behaviour; it and `settings` are bound into the trace.
    """

    name: ClassVar[str]
    version: ClassVar[int]

    def __init__(self, stage: Stage, seed: int) -> None: ...

    @property
    def settings(self) -> Mapping[str, Any]: ...

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        """Put actors where the scenario says: at the start, and after any teleport."""

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        """The ego one step on. `bodies` has the others where they are after that step.

        `reverse` is the way to pull away from a standstill.
        """

    def close(self) -> None: ...
