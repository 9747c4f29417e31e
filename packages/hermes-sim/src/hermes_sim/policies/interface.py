"""What a policy is given, and what it must provide."""

from __future__ import annotations

from typing import Any, Protocol

from attrs import frozen

from hermes_sim.world.action import Action
from hermes_sim.world.observation import Observation
from hermes_sim.world.vehicle import Vehicle


@frozen(kw_only=True)
class PolicyContext:
    """What a policy is told at the start of a run.

    Attributes:
        step_s: The time between two observations.
        seed: The run's seed, for any random draws.
        vehicle: The car that it drives.
        config: Its configuration: a dict, or an instance of its `Config` class.
        simulator: Is set only for an installed policy that declares `native_simulator`.
    """

    step_s: float
    seed: int
    vehicle: Vehicle
    config: Any
    simulator: Any = None


class Policy(Protocol):
    """A class that takes no arguments; each run gets a new instance of a newly loaded class.

    It may also have `close()`, and a frozen attrs class `Config` to check its configuration.
    An installed one has a `version`, which rises with any change of behaviour.
    """

    def reset(self, context: PolicyContext) -> None:
        """Get ready for a run. It is called once, before the first observation.

        Args:
            context: The step, seed, vehicle and configuration.
        """

    def act(self, observation: Observation) -> Action:
        """Answer one step. Any exception ends the run with an OperationalError, and no verdict.

        Args:
            observation: What the sensor delivered, after any faults.

        Returns:
            A proposal, which the shield and faults may still change.
        """
