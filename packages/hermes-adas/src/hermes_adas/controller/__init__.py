"""The reference controller, `--policy adas`. It sees only the delivered observation."""

from __future__ import annotations

from hermes_adas.controller.assist import DrivingAssist
from hermes_adas.controller.config import AdasConfig
from hermes_adas.controller.emergency import EmergencyAssist
from hermes_adas.controller.tracking import Tracker
from hermes_adas.signals import HANDOVER_MODES, TAKEOVER_WARNING
from hermes_sim import Action, Observation, PolicyContext

__all__ = ["Adas", "AdasConfig"]


class Adas:
    """Warns, then brakes in two stages. If so configured, it also follows traffic and steers."""

    version = 2
    Config = AdasConfig

    def reset(self, context: PolicyContext) -> None:
        config: AdasConfig = context.config
        self._tracker = Tracker(config.perception, context.vehicle, context.step_s)
        self._emergency = EmergencyAssist(config, context.vehicle, context.step_s)
        assists = config.acc or config.lane
        self._assist = DrivingAssist(config, context.vehicle, context.step_s) if assists else None

    def act(self, observation: Observation) -> Action:
        scene = self._tracker.update(observation)
        stage, warning, decel = self._emergency.respond(observation, scene)
        signals: dict[str, float | str] = {"stage": stage.name.lower()} if stage else {}
        if scene is None:
            signals["stale"] = True
        accel = steer = None
        if assist := self._assist:
            assist.update(observation, scene, signals)
            steer = assist.steer(observation, signals)
            accel = assist.accelerate(observation, scene, signals, emergency=decel is not None)
            if assist.mode in HANDOVER_MODES:
                warning = TAKEOVER_WARNING
        if decel is not None:  # Emergency braking comes before ACC, and before the driver's pedals.
            accel = -decel
        return Action(accel_mps2=accel, steer_rad=steer, warning=warning, signals=signals)
