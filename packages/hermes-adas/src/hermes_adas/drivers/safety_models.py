"""The fuzzy safety model and Responsibility-Sensitive Safety, with the JRC's figures."""

from __future__ import annotations

from attrs import field, frozen

from hermes_adas.neighbours import Neighbour
from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.world import Box

# A cut-in is a risk if it arrives no more than this after the ego has passed.
_PASSING_S = 0.1


def _ramp(value: float, safe: float, unsafe: float) -> float:
    """0 from `safe` upwards, and 1 from `unsafe` downwards."""
    if value >= safe:
        return 0.0
    return 1.0 if value <= unsafe else (safe - value) / (safe - unsafe)


@frozen(kw_only=True)
class FuzzySafety:
    """It brakes in proportion to two scores, each from 0 (safe) to 1 (unsafe)."""

    reaction_s: float = field(default=0.75, validator=limits(ge=0, le=10))
    jerk_mps3: float = field(default=12.65, validator=limits(gt=0, le=1e6))
    comfortable_decel_mps2: float = field(default=4.0, validator=limits(gt=0, le=20))
    max_decel_mps2: float = field(default=6.0, validator=limits(gt=0, le=20))
    lead_decel_mps2: float = field(default=7.0, validator=limits(gt=0, le=20))
    standstill_gap_m: float = field(default=2.0, validator=limits(ge=0, le=100))
    margin_m: float = field(default=2.0, validator=limits(ge=0, le=100))

    def __attrs_post_init__(self) -> None:
        if self.comfortable_decel_mps2 > self.max_decel_mps2:
            why, fix = "it is above the maximum", "keep it at or below max_decel_mps2"
            raise FieldError(why, "comfortable_decel_mps2", fix=fix)

    def proactive(self, gap_m: float, speed: float, pace: float) -> float:
        """Could it stop if the lead braked hard now?"""
        base = speed * self.reaction_s - pace * pace / (2 * self.lead_decel_mps2)
        safe = base + speed * speed / (2 * self.comfortable_decel_mps2) + self.margin_m
        unsafe = base + speed * speed / (2 * self.max_decel_mps2)
        return _ramp(gap_m - self.standstill_gap_m, safe, unsafe)

    def critical(self, gap_m: float, speed: float, pace: float, accel_mps2: float) -> float:
        """Can it still shed the speed by which it is closing?"""
        if speed <= pace:
            return 0.0
        change = max(accel_mps2, -self.comfortable_decel_mps2) * self.reaction_s
        closing = speed + change - pace
        if closing < 0:
            return float(gap_m < (speed - pace) * (speed - pace) / (2 * abs(accel_mps2)))
        lost = (speed + 0.5 * change - pace) * self.reaction_s
        safe = lost + closing * closing / (2 * self.comfortable_decel_mps2)
        return _ramp(gap_m, safe, lost + closing * closing / (2 * self.max_decel_mps2))

    def decel(self, other: Neighbour, speed: float, accel_mps2: float, ego: Box) -> float:
        pace, beside = max(other.pace_mps, 0.0), other.beside_m(ego.width_m)
        if beside > 0:
            if other.inward_mps <= 0 or speed <= pace:
                return 0.0
            passes_s = (other.gap_m + other.length_m + ego.length_m) / (speed - pace)
            if beside / other.inward_mps >= passes_s + _PASSING_S:
                return 0.0
        gentle = self.comfortable_decel_mps2
        if critical := self.critical(other.gap_m, speed, pace, accel_mps2):
            return gentle + (self.max_decel_mps2 - gentle) * critical
        return gentle * self.proactive(other.gap_m, speed, pace)


@frozen(kw_only=True)
class Rss:
    """It brakes while an actor is nearer than the safe distance both along and across the lane.

    `lateral_accel_mps2`, with which the actor may begin and end a swerve, is illustrative.
    """

    reaction_s: float = field(default=0.75, validator=limits(ge=0, le=10))
    jerk_mps3: float = field(default=12.65, validator=limits(gt=0, le=1e6))
    accel_mps2: float = field(default=3.0, validator=limits(ge=0, le=20))
    decel_mps2: float = field(default=6.0, validator=limits(gt=0, le=20))
    lead_decel_mps2: float = field(default=6.0, validator=limits(gt=0, le=20))
    lateral_margin_m: float = field(default=0.3, validator=limits(ge=0, le=10))
    lateral_accel_mps2: float = field(default=1.0, validator=limits(gt=0, le=20))

    def safe_gap_m(self, speed: float, pace: float) -> float:
        own = self._run_out_m(speed, self.accel_mps2, self.decel_mps2)
        return max(own - pace * pace / (2 * self.lead_decel_mps2), 0.0)

    def safe_beside_m(self, inward_mps: float) -> float:
        swerve = self.lateral_accel_mps2
        return self.lateral_margin_m + max(self._run_out_m(inward_mps, swerve, swerve), 0.0)

    def decel(self, other: Neighbour, speed: float, accel_mps2: float, ego: Box) -> float:
        near = other.gap_m < self.safe_gap_m(speed, max(other.pace_mps, 0.0))
        unsafe = near and other.beside_m(ego.width_m) < self.safe_beside_m(other.inward_mps)
        return self.decel_mps2 if unsafe else 0.0

    def _run_out_m(self, speed: float, accel: float, decel: float) -> float:
        after = speed + accel * self.reaction_s
        return 0.5 * (speed + after) * self.reaction_s + max(after, 0.0) * after / (2 * decel)
