"""The deterministic shield: six rules between the policy's proposal and the actuators."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from hermes_evidence.portable import atan
from hermes_sim.shield import ShieldConfig
from hermes_sim.world.action import Action, with_demands
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject
from hermes_sim.world.vehicle import Vehicle

VERSION: Final = 1


class Shield:
    """It has no memory, and reads only the delivered observation."""

    def __init__(self, config: ShieldConfig, vehicle: Vehicle) -> None:
        self.config, self.vehicle = config, vehicle

    def permit(self, observation: Observation, candidate: Action) -> tuple[Action, tuple[str, ...]]:
        """The permitted action, and a reason for each rule that the candidate broke."""
        driver = observation.driver
        accel = driver.accel_mps2 if candidate.accel_mps2 is None else candidate.accel_mps2
        steer = driver.steer_rad if candidate.steer_rad is None else candidate.steer_rad
        broken = {reason: most for reason, most in self._accel_limits(observation) if accel > most}
        permitted, reasons = candidate, tuple(broken)
        if broken:
            permitted = with_demands(permitted, min(broken.values()), permitted.steer_rad)
        if (safe_steer := self._limit_steering(observation, steer)) != steer:
            permitted = with_demands(permitted, permitted.accel_mps2, safe_steer)
            reasons += ("BOUNDARY_RISK",)
        return permitted, reasons

    def _accel_limits(self, observation: Observation) -> Iterator[tuple[str, float]]:
        config, speed = self.config, abs(observation.ego.speed_mps)
        ahead = [
            o
            for o in observation.objects
            if o.in_path and o.height_m >= self.vehicle.ground_clearance_m
        ]
        ttc = min((seen.ttc_s for seen in ahead), default=float("inf"))
        if ttc < config.ttc_s:
            yield "TTC_BELOW_THRESHOLD", -config.ttc_decel_mps2
        elif ttc < config.ttc_s + config.actuation_delay_s:
            yield "ACTUATION_DELAY_COMPENSATION", -config.gentle_decel_mps2
        if any(self._stopping_margin(speed, seen) < 0 for seen in ahead):
            yield "EMERGENCY_STOP", -self.vehicle.full_braking_mps2
        if observation.age_s > config.max_observation_age_s:
            yield "STALE_OBSERVATION", -config.gentle_decel_mps2
        # The limit falls through zero at the cap, so that the car settles there.
        yield "SPEED_CAP", max(config.speed_cap_mps - speed, -config.gentle_decel_mps2)

    def _stopping_margin(self, speed: float, seen: DetectedObject) -> float:
        """The gap left, less the standoff, after full braking that starts one delay from now."""
        closing, decel = max(seen.closing_mps, 0.0), self.vehicle.max_decel_mps2
        delay, lead_speed = self.config.actuation_delay_s, speed - seen.closing_mps
        needed = closing * delay + closing * closing / (2 * decel)
        if seen.accel_mps2 < -0.1 and lead_speed > 0:
            lead_stop = lead_speed * lead_speed / (-2 * seen.accel_mps2)
            needed = max(needed, speed * delay + speed * speed / (2 * decel) - lead_stop)
        return seen.gap_m - self.config.standoff_m - needed

    def _limit_steering(self, observation: Observation, steer: float) -> float:
        """Near an edge, allow only steering that turns the car away from it."""
        lane, speed, config = observation.lane, observation.ego.speed_mps, self.config
        if lane is None or speed <= 0:
            return steer
        drift = 2 * config.actuation_delay_s * speed * lane.heading_rad
        reach = max(0.6 * speed, 3.0)
        for side, room in (1, lane.left_edge_m - drift), (-1, lane.right_edge_m + drift):
            if room < config.boundary_margin_m:
                intrusion = side * (config.boundary_margin_m - room)
                curvature = (
                    lane.curvature_per_m - (2 * lane.heading_rad + intrusion / reach) / reach
                )
                limit = atan((self.vehicle.wheelbase_m or 0.0) * curvature)
                steer = min(steer, limit) if side > 0 else max(steer, limit)
        return steer
