"""One step of the reference controller. `Adas` stays outside it, so that it can be subclassed."""

from __future__ import annotations

from typing import Final, final

from hermes_adas.controller.assist import DrivingAssist, Signals
from hermes_adas.controller.config import AdasConfig
from hermes_adas.controller.emergency import EmergencyAssist, Stage
from hermes_adas.controller.tracking import Tracker
from hermes_adas.signals import HANDOVER_MODES, TAKEOVER_WARNING
from hermes_sim import Action, Observation, Vehicle

_NAMES: Final = {stage: stage.name.lower() for stage in Stage}


@final
class Decider:
    def __init__(self, config: AdasConfig, vehicle: Vehicle, step_s: float) -> None:
        self._tracker = Tracker(config.perception, vehicle, step_s)
        self._emergency = EmergencyAssist(config, vehicle, step_s)
        assists = config.acc or config.lane
        self._assist = DrivingAssist(config, vehicle, step_s) if assists else None

    def act(self, observation: Observation) -> Action:
        scene = self._tracker.update(observation)
        stage, warning, decel = self._emergency.respond(observation, scene)
        signals: Signals = {} if stage is Stage.CLEAR else {"stage": _NAMES[stage]}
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
