"""The two policies that need no controller of your own."""

from __future__ import annotations

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence.portable import atan, sqrt
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.world.observation import NO_ACTION, Action, DetectedObject, LaneState, Observation


class Cruise:
    """Keeps the scripted speed and path, and never reacts."""

    version = 1

    @frozen
    class Config:
        pass

    def reset(self, context: PolicyContext) -> None:
        pass

    def act(self, observation: Observation) -> Action:
        return NO_ACTION


class Baseline:
    """The Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000) with lane keeping."""

    version = 1

    @frozen(kw_only=True)
    class Config:
        """`set_speed_mps` defaults to the scripted speed."""

        set_speed_mps: float | None = field(default=None, validator=limits(ge=0, le=1000))
        time_gap_s: float = field(default=1.5, validator=limits(ge=0, le=60))
        standstill_gap_m: float = field(default=2.0, validator=limits(ge=0, le=100))
        accel_mps2: float = field(default=1.5, validator=limits(gt=0, le=20))
        comfortable_decel_mps2: float = field(default=2.0, validator=limits(gt=0, le=20))
        max_decel_mps2: float = field(default=9.0, validator=limits(gt=0, le=20))
        preview_s: float = field(default=0.8, validator=limits(gt=0, le=10))

    def reset(self, context: PolicyContext) -> None:
        self._config: Baseline.Config = context.config
        self._vehicle = context.vehicle

    def act(self, observation: Observation) -> Action:
        config, lane, speed = self._config, observation.lane, observation.ego.speed_mps
        if observation.driver.set_speed_mps < 0:
            return NO_ACTION  # It only drives forwards.
        wanted = (
            observation.driver.set_speed_mps
            if config.set_speed_mps is None
            else config.set_speed_mps
        )
        ratio = speed / wanted if wanted else 1.2
        crowding = [
            self._crowding(speed, seen)
            for seen in observation.objects
            if seen.in_path and seen.height_m >= self._vehicle.ground_clearance_m
        ]
        accel = config.accel_mps2 * (1 - ratio * ratio * ratio * ratio - max(crowding, default=0.0))
        if crowding and speed < 0.3 and accel < 0.1:
            accel = min(accel, -0.5)  # The model alone would creep up for ever.
        steer = None if lane is None else self._steer(speed, lane)
        return Action(accel_mps2=max(accel, -config.max_decel_mps2), steer_rad=steer)

    def _crowding(self, speed: float, lead: DetectedObject) -> float:
        config = self._config
        braking = (
            speed * lead.closing_mps / (2 * sqrt(config.accel_mps2 * config.comfortable_decel_mps2))
        )
        wanted_gap = config.standstill_gap_m + max(speed * config.time_gap_s + braking, 0.0)
        ratio = wanted_gap / max(lead.gap_m, 0.01)
        return ratio * ratio

    def _steer(self, speed: float, lane: LaneState) -> float:
        preview = max(self._config.preview_s * speed, 5.0)
        approach = min(max(0.5 * lane.offset_m / preview, -0.1), 0.1)
        curvature = lane.curvature_per_m - 2 * (approach + lane.heading_rad) / preview
        return atan((self._vehicle.wheelbase_m or 0.0) * curvature)
