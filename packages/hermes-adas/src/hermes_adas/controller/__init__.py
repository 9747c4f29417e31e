"""The reference controller, `--policy adas`. It sees only the delivered observation."""

from __future__ import annotations

from hermes_adas.controller.config import AdasConfig
from hermes_adas.controller.emergency import EmergencyAssist
from hermes_adas.controller.tracking import Tracker
from hermes_sim import Action, Observation, PolicyContext

__all__ = ["Adas", "AdasConfig"]


class Adas:
    """Warns, then brakes in two stages. At all other times the driver has the car."""

    version = 1
    Config = AdasConfig

    def reset(self, context: PolicyContext) -> None:
        config: AdasConfig = context.config
        self._tracker = Tracker(config.perception, context.vehicle, context.step_s)
        self._emergency = EmergencyAssist(config, context.vehicle, context.step_s)

    def act(self, observation: Observation) -> Action:
        scene = self._tracker.update(observation)
        stage, warning, decel = self._emergency.respond(observation, scene)
        signals: dict[str, float | str] = {"stage": stage.name.lower()} if stage else {}
        if scene is None:
            signals["stale"] = True
        return Action(
            accel_mps2=None if decel is None else -decel, warning=warning, signals=signals
        )
