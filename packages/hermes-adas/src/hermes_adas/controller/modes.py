"""The combined assist's mode machine. It makes at most one change a step."""

from __future__ import annotations

from typing import Final, final

from hermes_adas.controller.config import Combined
from hermes_adas.signals import HANDOVER_MODES, Mode
from hermes_sim import Observation
from hermes_sim.world import LaneState

_BRAKE_PEDAL_MPS2: Final = -0.5
_SPEED_SLACK_MPS: Final = 0.1


@final
class ModeMachine:
    def __init__(self, config: Combined) -> None:
        self.mode = Mode.OFF
        self._config, self._since_s = config, 0.0

    def update(self, observation: Observation, lane: LaneState | None, *, blind: bool) -> Mode:
        """`lane` is None unless it is seen now. `blind` says that the input is stale."""
        mode = self._next(observation, self._within_domain(observation, lane), blind)
        if mode is not self.mode:
            self.mode, self._since_s = mode, observation.time_s
        return mode

    def _next(self, observation: Observation, fit: bool, blind: bool) -> Mode:
        mode, config, driver = self.mode, self._config, observation.driver
        if not (driver.longitudinal_engaged and driver.lateral_engaged) or driver.set_speed_mps < 0:
            return Mode.OFF
        overriding = driver.steering_override or driver.pedal_override
        if mode is Mode.OFF:
            return Mode.STANDBY
        if mode is Mode.STANDBY:
            return Mode.ACTIVE if fit and not overriding else mode
        # The accelerator alone borrows the pedals, unless the driver has been asked to take over.
        braking = driver.pedal_override and driver.accel_mps2 < _BRAKE_PEDAL_MPS2
        if driver.steering_override or braking or (overriding and mode in HANDOVER_MODES):
            return Mode.STANDBY
        waited_s = observation.time_s - self._since_s + 1e-9
        if mode is Mode.ACTIVE:
            return mode if fit else Mode.DEGRADED
        if mode is Mode.DEGRADED:
            if fit:
                return Mode.ACTIVE
            return Mode.TAKEOVER_REQUEST if waited_s >= config.degraded_s else mode
        # Blind, it cannot drive on while it waits for the driver.
        return Mode.MINIMUM_RISK_STOP if blind or waited_s >= config.takeover_s else mode

    def _within_domain(self, observation: Observation, lane: LaneState | None) -> bool:
        config = self._config
        return (
            lane is not None
            and observation.ego.speed_mps <= config.max_speed_mps + _SPEED_SLACK_MPS
            and abs(lane.curvature_per_m) * config.min_radius_m <= 1.0
            and lane.width_m >= config.min_lane_width_m
        )
