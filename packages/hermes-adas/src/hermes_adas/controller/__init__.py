"""The reference controller, `--policy adas`. It sees only the delivered observation."""

from __future__ import annotations

from hermes_adas.controller.config import AdasConfig
from hermes_adas.controller.deciding import Decider
from hermes_sim import Action, Observation, PolicyContext

__all__ = ["Adas", "AdasConfig"]


class Adas:
    """Warns, then brakes in two stages. If so configured, it also follows traffic and steers."""

    version = 2
    Config = AdasConfig

    def reset(self, context: PolicyContext) -> None:
        self._decider = Decider(context.config, context.vehicle, context.step_s)

    def act(self, observation: Observation) -> Action:
        return self._decider.act(observation)
