"""Adaptive cruise control: a constant time gap, with bounded acceleration and jerk."""

from __future__ import annotations

from typing import Final, final

from hermes_adas.controller.config import Acc
from hermes_adas.controller.prediction import Conflict
from hermes_adas.controller.traffic import in_lane_axes
from hermes_adas.neighbours import Neighbour
from hermes_evidence.portable import sqrt
from hermes_sim import DetectedObject, Vehicle
from hermes_sim.world import LaneState

_CRUISE_GAIN_PER_S: Final = 0.6
_SIDE_MARGIN_M: Final = 0.3
_DRIFT_MPS: Final = 0.15
# Traffic turned less than this from the lane may be following a bend that the ego has not reached.
_ALONG_RAD: Final = 0.5
_BEND_SEEN_M: Final = 15.0
# A gap that is short but safe is opened this gently.
_GENTLE_MPS2: Final = 1.5
# Braking for a slower actor begins when it needs this much; for a doubtful one, the second.
_APPROACH_MPS2: Final = 1.0
_DOUBTFUL_MPS2: Final = 2.0
_CLOSEST_M: Final = 2.0
_CREEP_MPS: Final = 0.4
_HOLD_MPS2: Final = 0.5


@final
class CruiseControl:
    """`target` is the id of the actor that sets the pace, if one does."""

    def __init__(self, config: Acc, vehicle: Vehicle, step_s: float) -> None:
        assert vehicle.box is not None
        self.target: int | None = None
        self._config, self._box, self._step_s = config, vehicle.box.outline, step_s
        self._lag_s = vehicle.brakes.delay_s + step_s
        self._followed: list[int] = []
        self._demand = 0.0

    def stand_by(self, accel_mps2: float) -> None:
        """Somebody else has the pedals. The next demand starts from what the car is doing."""
        self.target = None
        self._demand = min(max(accel_mps2, -self._config.max_decel_mps2), 0.0)

    def demand(
        self,
        speed_mps: float,
        set_speed_mps: float,
        lane: LaneState,
        objects: list[DetectedObject] | None,
        at_most_mps2: float,
    ) -> float:
        """`objects` is None while the input is stale. Braking for a target then goes on."""
        config = self._config
        if objects is None:
            at_most_mps2 = min(at_most_mps2, 0.0 if self.target is None else self._demand)
        if lane.curvature_per_m:
            in_bend = sqrt(config.curve_accel_mps2 / abs(lane.curvature_per_m))
            set_speed_mps = min(set_speed_mps, in_bend)
        wanted = _CRUISE_GAIN_PER_S * (set_speed_mps - speed_mps)
        if not set_speed_mps:
            wanted = min(wanted, -_HOLD_MPS2)
        wanted = min(min(wanted, config.max_accel_mps2), at_most_mps2)
        if objects is not None:
            wanted = self._for_traffic(wanted, speed_mps, lane, objects)
        change = config.max_jerk_mps3 * self._step_s
        wanted = max(wanted, -config.max_decel_mps2)
        self._demand = min(max(wanted, self._demand - change), self._demand + change)
        return self._demand

    def _for_traffic(
        self, wanted: float, speed: float, lane: LaneState, objects: list[DetectedObject]
    ) -> float:
        self.target, followed = None, []
        for other in in_lane_axes(objects, lane, speed, self._box):
            certain = self._in_the_way(other, speed, lane)
            if certain is None:
                continue
            needed = self._needed(other, speed)
            if certain or needed > _DOUBTFUL_MPS2:
                followed.append(other.id)
                if (accel := self._follow(other, speed, needed)) < wanted:
                    wanted, self.target = accel, other.id
        self._followed = followed
        return wanted

    def _in_the_way(self, other: Neighbour, speed: float, lane: LaneState) -> bool | None:
        """None if it is not, and False if it may be: the bend ahead is only guessed."""
        if other.gap_m < -0.5 * other.length_m:
            return None
        corridor = self._box.width_m + 2 * _SIDE_MARGIN_M
        beside = other.beside_m(corridor)
        # If its heading is the road's, the road has bent by about this much on the way to it.
        bent = other.skew_rad * other.gap_m / 3 if abs(other.skew_rad) < _ALONG_RAD else 0.0
        on_bend = abs(other.offset_m - bent) < 0.5 * lane.width_m
        known = other.id in self._followed
        if beside < 0:
            either_way = on_bend or abs(other.offset_m - bent) < 0.5 * (other.width_m + corridor)
            return known or either_way or other.gap_m < _BEND_SEEN_M
        if other.inward_mps > _DRIFT_MPS:
            enters_s, closing = beside / other.inward_mps, speed - other.pace_mps
            passed = closing * enters_s > other.gap_m + other.length_m + self._box.length_m
            if enters_s < self._config.anticipation_s and not passed:
                return known or other.gap_m < _BEND_SEEN_M + speed
        if on_bend or (known and abs(other.offset_m - 1.5 * bent) < 0.5 * lane.width_m):
            return known
        return None

    def _needed(self, other: Neighbour, speed: float) -> float:
        """The steady deceleration that keeps clear of it."""
        pace = max(other.pace_mps, 0.0)
        conflict = Conflict(0.0, other.gap_m, pace, max(-other.accel_mps2, 0.0) if pace else 0.0)
        standoff = min(self._config.standstill_gap_m, max(_CLOSEST_M, 0.5 * other.gap_m))
        return conflict.required_decel(speed, self._lag_s, standoff)

    def _follow(self, other: Neighbour, speed: float, needed: float) -> float:
        config, pace = self._config, max(other.pace_mps, 0.0)
        spare = other.gap_m - config.standstill_gap_m - config.time_gap_s * speed
        accel = config.gap_gain * spare + config.speed_gain * (pace - speed)
        if max(speed, pace) < _CREEP_MPS and spare < 1.0:
            return min(accel, -_HOLD_MPS2)  # The law alone would creep up for ever.
        if needed > _APPROACH_MPS2:
            # Phased in, so that the demand does not jump at the threshold.
            accel = min(accel, -min(needed, 4 * (needed - _APPROACH_MPS2)))
        return max(accel, -_GENTLE_MPS2 - needed)
