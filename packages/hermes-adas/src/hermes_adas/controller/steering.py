"""Lane departure warning, lane keeping and centring."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_adas.controller.config import LaneSupport
from hermes_evidence.portable import atan, tan
from hermes_sim import Observation, Vehicle
from hermes_sim.world import LaneState

# Slower than this, the spring is tuned by distance instead of by time.
_SLOWEST_MPS: Final = 5.0
_MAX_RETURN_MPS: Final = 0.6
_TRIM_SHARE: Final = 0.2
_TRIM_WITHIN_MPS: Final = 0.15
_MAX_TRIM_MPS2: Final = 1.5
_OUTWARD_MPS: Final = 0.02
_SETTLED_M: Final = 0.3
_SETTLED_MPS2: Final = 0.2


@final
class LaneTracker:
    """`lane` is the last one seen, carried on by the ego's own motion for `unseen_s`."""

    def __init__(self, stale_s: float, step_s: float) -> None:
        self.lane: LaneState | None = None
        self.unseen_s = 0.0
        self._stale_s, self._step_s = stale_s, step_s

    @property
    def seen(self) -> bool:
        return self.lane is not None and not self.unseen_s

    def update(self, observation: Observation, *, holding: bool) -> None:
        """While `holding`, it stays with its lane even if the car has slipped into the next."""
        lane, before, age = observation.lane, self.lane, observation.age_s
        if lane is None or age > self._stale_s or lane.left_marking == lane.right_marking == "none":
            self.unseen_s += self._step_s
            self.lane = None if before is None else _carried(before, observation, self._step_s)
            return
        if age:
            lane = _carried(lane, observation, age)
        if holding and before:
            jump, apart = before.offset_m - lane.offset_m, 0.5 * (before.width_m + lane.width_m)
            if abs(jump) > 0.5 * apart:
                offset = lane.offset_m + math.copysign(apart, jump)
                lane = lane._replace(offset_m=offset, width_m=before.width_m)
        self.lane, self.unseen_s = lane, 0.0


def _carried(lane: LaneState, observation: Observation, time_s: float) -> LaneState:
    speed = observation.ego.speed_mps
    turn = (observation.ego.yaw_rate_radps - speed * lane.curvature_per_m) * time_s
    offset = lane.offset_m + speed * (lane.heading_rad + 0.5 * turn) * time_s
    return lane._replace(offset_m=offset, heading_rad=lane.heading_rad + turn)


@final
class LaneAssist:
    def __init__(self, config: LaneSupport, vehicle: Vehicle, step_s: float) -> None:
        assert vehicle.box is not None
        assert vehicle.wheelbase_m is not None
        self.steering = False
        self._config, self._step_s = config, step_s
        self._width_m, self._wheelbase_m = vehicle.box.width_m, vehicle.wheelbase_m
        self._trim_mps2 = 0.0

    def warning(self, lane: LaneState, speed_mps: float) -> str | None:
        config = self._config
        return self._departing(lane, speed_mps, config.warning_preview_s, config.warning_margin_m)

    def stand_by(self) -> None:
        self.steering, self._trim_mps2 = False, 0.0

    def support(self, tracker: LaneTracker, observation: Observation) -> float | None:
        """The wheel angle of the configured function on its own, or None to leave the wheel."""
        config, lane, speed = self._config, tracker.lane, observation.ego.speed_mps
        if lane is None or config.function == "warning":
            return None
        if not tracker.seen:
            wanted = self.steering and tracker.unseen_s <= config.bridge_s
        elif config.function == "centring":
            wanted = True
        elif self.steering:
            wanted = not self._settled(lane, observation)
        else:
            preview, margin = config.keeping_preview_s, config.keeping_margin_m
            wanted = self._departing(lane, speed, preview, margin) is not None
        if wanted:
            return self.centre(lane, speed)
        self.stand_by()
        return None

    def centre(self, lane: LaneState, speed_mps: float) -> float:
        config, speed = self._config, max(speed_mps, _SLOWEST_MPS)
        stiffness = config.frequency_radps * config.frequency_radps
        damper, sideways = 2 * config.damping * config.frequency_radps, speed * lane.heading_rad
        pull = _within(stiffness * lane.offset_m, max(damper, 2.0) * _MAX_RETURN_MPS)
        if abs(sideways) < _TRIM_WITHIN_MPS or abs(lane.curvature_per_m) * speed * speed > 0.5:
            # A car that understeers needs more wheel than its geometry says.
            rate = _TRIM_SHARE * config.damping * config.frequency_radps * speed_mps / speed
            self._trim_mps2 = _within(self._trim_mps2 + rate * pull * self._step_s, _MAX_TRIM_MPS2)
        accel = speed * speed * lane.curvature_per_m - pull - damper * sideways
        accel = _within(accel, config.max_lateral_accel_mps2) - self._trim_mps2
        self.steering = True
        return atan(self._wheelbase_m * accel / (speed * speed))

    def _departing(
        self, lane: LaneState, speed: float, preview_s: float, margin_m: float
    ) -> str | None:
        room = 0.5 * (lane.width_m - self._width_m)
        sideways = speed * lane.heading_rad
        front = lane.offset_m + self._wheelbase_m * lane.heading_rad + sideways * preview_s
        if abs(sideways) < _OUTWARD_MPS and abs(lane.offset_m) < room:
            return None
        if front > room - margin_m and sideways >= 0:
            return "left"
        return "right" if front < margin_m - room and sideways <= 0 else None

    def _settled(self, lane: LaneState, observation: Observation) -> bool:
        """Back in the middle, and the driver's own steering would keep it there."""
        speed = observation.ego.speed_mps
        lacking = lane.curvature_per_m - tan(observation.driver.steer_rad) / self._wheelbase_m
        return (
            abs(lane.offset_m) < _SETTLED_M
            and abs(speed * lane.heading_rad) < _OUTWARD_MPS
            and abs(lacking) * speed * speed < _SETTLED_MPS2
        )


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
