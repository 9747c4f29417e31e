"""What the engine asks of a simulator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

from hermes_sim.scenario.stage import Stage
from hermes_sim.world.bodies import Body


class Simulator(Protocol):
    """In `bodies` the ego comes first, and an actor that is not present is None.

    `version` rises with any change of behaviour; it and `settings` are bound into the trace.
    One that can drive on slopes and changing friction also has `feel(ground)`, which is called
    before a step whenever the ground changes. It may just pass that on to its `Actuators`.
    """

    name: ClassVar[str]
    version: ClassVar[int]

    def __init__(self, stage: Stage, seed: int) -> None:
        """Start a simulator for one run.

        Args:
            stage: The scenario and the car under test.
            seed: The run's seed.

        Raises:
            ConfigurationError: The simulator cannot represent this scenario.
        """

    @property
    def settings(self) -> Mapping[str, Any]: ...

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        """Put actors where the scenario says: at the start, and after any teleport."""

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        """Move the ego one step on.

        Args:
            accel_mps2: The demand, before the vehicle's delays and limits. Braking is negative.
            steer_rad: The demanded wheel angle, positive to the left.
            reverse: Whether to pull away backwards from a standstill.
            bodies: Has the other actors where they are after this step.

        Returns:
            The ego's new state.
        """

    def close(self) -> None: ...
