"""ACC and lane support, each on its own or together under the mode machine."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_adas.controller.config import AdasConfig
from hermes_adas.controller.cruise import CruiseControl
from hermes_adas.controller.modes import ModeMachine
from hermes_adas.controller.steering import LaneAssist, LaneTracker
from hermes_adas.controller.tracking import Scene
from hermes_adas.controller.traffic import own_arc
from hermes_adas.signals import DRIVING_MODES, LANE_WARNING, MODE, Mode
from hermes_sim import Observation, Vehicle

Signals = dict[str, object]

_NAMES: Final = {mode: mode.value for mode in Mode}


@final
class DrivingAssist:
    """Each step: `update`, then `steer` and `accelerate`. They add to the signals given."""

    def __init__(self, config: AdasConfig, vehicle: Vehicle, step_s: float) -> None:
        acc, lane, combined = config.acc, config.lane, config.combined
        self.mode: Mode | None = None
        self._lanes = LaneTracker(config.perception.stale_s, step_s)
        self._cruise = CruiseControl(acc, vehicle, step_s) if acc and acc.enabled else None
        self._steering = LaneAssist(lane, vehicle, step_s) if lane and lane.enabled else None
        self._combined = combined if combined and combined.enabled else None
        self._modes = ModeMachine(self._combined) if self._combined else None

    def update(self, observation: Observation, scene: Scene | None, signals: Signals) -> None:
        lanes = self._lanes
        lanes.update(observation, holding=bool(self._steering and self._steering.steering))
        if self._modes:
            lane = lanes.lane if lanes.seen else None
            self.mode = self._modes.update(observation, lane, blind=scene is None)
            signals[MODE] = _NAMES[self.mode]

    def steer(self, observation: Observation, signals: Signals) -> float | None:
        steering, lane, driver = self._steering, self._lanes.lane, observation.driver
        if steering is None or lane is None:
            return None
        speed = observation.ego.speed_mps
        intended = driver.steering_override or speed < 0
        if self._lanes.seen and not intended and (side := steering.warning(lane, speed)):
            signals[LANE_WARNING] = side
        if self.mode in DRIVING_MODES:
            return steering.centre(lane, speed)
        if self.mode is None and driver.lateral_engaged and not intended:
            return steering.support(self._lanes, observation)
        steering.stand_by()
        return None

    def accelerate(
        self, observation: Observation, scene: Scene | None, signals: Signals, *, emergency: bool
    ) -> float | None:
        cruise, driver, ego = self._cruise, observation.driver, observation.ego
        if cruise is None:
            return None
        allowed = driver.longitudinal_engaged if self.mode is None else self.mode in DRIVING_MODES
        if emergency or not allowed or driver.pedal_override or driver.set_speed_mps < 0:
            cruise.stand_by(ego.accel_mps2)
            return None
        set_speed, at_most = driver.set_speed_mps, math.inf
        if self._combined:
            set_speed = min(set_speed, self._combined.max_speed_mps)
            if self.mode is Mode.MINIMUM_RISK_STOP:
                at_most = -self._combined.stop_decel_mps2
            elif self.mode is not Mode.ACTIVE:
                at_most = 0.0
        lane = self._lanes.lane
        if lane is None or not self._lanes.seen:
            lane = own_arc(scene.curvature_per_m if scene else 0.0)
        objects = scene.objects if scene else None
        accel = cruise.demand(ego.speed_mps, set_speed, lane, objects, at_most)
        if cruise.target is not None:
            signals["acc_target"] = cruise.target
        return accel
