"""The arithmetic of the `baseline` policy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, final

from hermes_evidence.portable import atan, sqrt
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import LaneState, TrafficSignal
from hermes_sim.world.roads.stops import RED, UNKNOWN
from hermes_sim.world.vehicle import Vehicle

_FIRM_MPS2: Final = 4.0
_SAME_LINE_M: Final = 0.5


@final
class IntelligentDriver:
    """`config` is a `Baseline.Config`."""

    def __init__(self, config: Any, vehicle: Vehicle) -> None:
        self._set_speed_mps: float | None = config.set_speed_mps
        self._time_gap_s: float = config.time_gap_s
        self._standstill_gap_m: float = config.standstill_gap_m
        self._accel_mps2: float = config.accel_mps2
        self._max_decel_mps2: float = config.max_decel_mps2
        self._preview_s: float = config.preview_s
        self._braking_mps2 = 2 * sqrt(config.accel_mps2 * config.comfortable_decel_mps2)
        self._clearance_m = vehicle.ground_clearance_m
        self._wheelbase_m = vehicle.wheelbase_m or 0.0

    def act(self, observation: Observation) -> Action:
        lane, speed = observation.lane, observation.ego.speed_mps
        scripted = observation.driver.set_speed_mps
        if scripted < 0:
            return NO_ACTION  # It only drives forwards.
        wanted = scripted if self._set_speed_mps is None else self._set_speed_mps
        ratio = speed / wanted if wanted else 1.2
        following, crowding = False, 0.0
        for seen in observation.objects:
            if seen.in_path and seen.height_m >= self._clearance_m:
                following = True
                crowding = max(crowding, self._crowding(speed, seen.gap_m, seen.closing_mps))
        signals = observation.traffic_signals
        if signals and (line_m := self._line_to_stop_at(speed, signals)) is not None:
            following = True
            gap_m = line_m + 0.5 * self._standstill_gap_m
            crowding = max(crowding, self._crowding(speed, gap_m, speed))
        accel = self._accel_mps2 * (1 - ratio * ratio * ratio * ratio - crowding)
        if following and speed < 0.3 and accel < 0.1:
            accel = min(accel, -0.5)  # The model alone would creep up for ever.
        steer = None if lane is None else self._steer(speed, lane)
        return Action(accel_mps2=max(accel, -self._max_decel_mps2), steer_rad=steer)

    def _line_to_stop_at(self, speed: float, signals: Sequence[TrafficSignal]) -> float | None:
        """Of the first red light that it can stop for at all, or yellow one without alarm."""
        green = [signal.distance_m for signal in signals if signal.state == "green"]
        for signal in signals:
            red, line_m = signal.state in RED or signal.state == UNKNOWN, signal.distance_m
            if red or signal.state == "yellow":
                can_stop = (
                    speed * speed <= 2 * (self._max_decel_mps2 if red else _FIRM_MPS2) * line_m
                )
                if can_stop and all(abs(other_m - line_m) > _SAME_LINE_M for other_m in green):
                    return line_m
        return None

    def _crowding(self, speed: float, gap_m: float, closing_mps: float) -> float:
        braking = speed * closing_mps / self._braking_mps2
        wanted_gap = self._standstill_gap_m + max(speed * self._time_gap_s + braking, 0.0)
        ratio = wanted_gap / max(gap_m, 0.01)
        return ratio * ratio

    def _steer(self, speed: float, lane: LaneState) -> float:
        preview = max(self._preview_s * speed, 5.0)
        approach = min(max(0.5 * lane.offset_m / preview, -0.1), 0.1)
        curvature = lane.curvature_per_m - 2 * (approach + lane.heading_rad) / preview
        return atan(self._wheelbase_m * curvature)
