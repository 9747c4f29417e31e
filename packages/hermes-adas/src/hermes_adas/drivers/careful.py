"""The careful and competent driver of UN R157. The figures are from secondary sources."""

from __future__ import annotations

import math
from collections.abc import Sequence

from attrs import field, frozen

from hermes_adas.neighbours import Neighbour
from hermes_evidence._kit.documents import limits
from hermes_sim import Vehicle
from hermes_sim.world import GRAVITY_MPS2

_DRIFT_MPS = 0.05
_SLOWING_MPS2 = 0.1


@frozen(kw_only=True)
class CarefulConfig:
    """An actor is noticed `perception_s`, or `perception_m` sideways, after it has left its wander.

    The driver reacts at `ttc_s`, or to a lead that brakes at `lead_decel_mps2`. It also reacts
    when its stop would otherwise end within `margin_m`; null leaves that to the first two rules.
    """

    wander_m: float = field(default=0.375, validator=limits(ge=0, le=5))
    perception_m: float = field(default=0.72, validator=limits(ge=0, le=5))
    perception_s: float = field(default=0.4, validator=limits(ge=0, le=10))
    ttc_s: float = field(default=2.0, validator=limits(ge=0, le=60))
    lead_decel_mps2: float = field(default=5.0, validator=limits(gt=0, le=20))
    margin_m: float | None = field(default=2.0, validator=limits(ge=0, le=100))
    reaction_s: float = field(default=0.75, validator=limits(ge=0, le=10))
    coasting_mps2: float = field(default=0.4, validator=limits(ge=0, le=5))
    jerk_mps3: float = field(default=12.65, validator=limits(gt=0, le=1000))
    max_decel_mps2: float = field(default=0.774 * GRAVITY_MPS2, validator=limits(gt=0, le=20))


class CarefulModel:
    """Its times are those at the wheels, so it presses the pedal early by the brakes' delay."""

    def __init__(self, config: CarefulConfig, vehicle: Vehicle, step_s: float) -> None:
        assert vehicle.box is not None
        self._config, self._width_m, self._step_s = config, vehicle.box.width_m, step_s
        self._delay_s = vehicle.brakes.delay_s
        self._most_mps2 = min(config.max_decel_mps2, vehicle.max_decel_mps2)
        self._in_view_since: dict[int, float] = {}
        self._braking_since: dict[int, float] = {}
        self._reacting: tuple[float, int] | None = None  # since when, and to whom

    def decel(
        self, time_s: float, speed_mps: float, lane_width_m: float, others: Sequence[Neighbour]
    ) -> float | None:
        """None while it drives on."""
        in_view = self._in_view(others, lane_width_m)
        self._in_view_since = {o.id: self._in_view_since.get(o.id, time_s) for o in in_view}
        self._braking_since = {
            o.id: self._braking_since.get(o.id, time_s)
            for o in in_view
            if -o.accel_mps2 >= self._config.lead_decel_mps2
        }
        danger = next(
            (o for o in in_view if self._dangerous(o, time_s, speed_mps, lane_width_m)), None
        )
        if self._reacting is not None:
            cause = next((o for o in others if o.id == self._reacting[1]), None)
            if danger is not None:
                self._reacting = self._reacting[0], danger.id
            elif cause is None or self._is_over(cause, speed_mps, lane_width_m):
                self._reacting = None
        elif danger is not None:
            self._reacting = time_s, danger.id
        if self._reacting is None:
            return None
        config = self._config
        pressed_s = time_s - self._reacting[0] + self._delay_s + self._step_s - config.reaction_s
        return min(config.coasting_mps2 + config.jerk_mps3 * max(pressed_s, 0.0), self._most_mps2)

    def _concerns(self, other: Neighbour, lane_width_m: float) -> bool:
        wandered = lane_width_m - abs(other.offset_m) > self._config.wander_m
        return other.beside_m(self._width_m) < 0 or (wandered and other.inward_mps > _DRIFT_MPS)

    def _in_view(self, others: Sequence[Neighbour], lane_width_m: float) -> list[Neighbour]:
        """A lead hides what is beyond it until it has left its own wander."""
        ahead = [o for o in others if o.gap_m > 0 and self._concerns(o, lane_width_m)]
        hiding = (o.gap_m for o in ahead if abs(o.offset_m) <= self._config.wander_m)
        horizon = min(hiding, default=math.inf)
        return [o for o in ahead if o.gap_m <= horizon]

    def _dangerous(self, other: Neighbour, now: float, speed: float, lane_width_m: float) -> bool:
        config, since = self._config, now - self._config.perception_s + 1e-9
        moved_m = lane_width_m - abs(other.offset_m) - config.wander_m
        swerved = other.inward_mps > _DRIFT_MPS and moved_m >= config.perception_m
        if self._in_view_since[other.id] > since and not swerved:
            return False
        if other.id in self._braking_since:
            return self._braking_since[other.id] <= since
        pace = max(other.pace_mps, 0.0)
        if other.gap_m <= config.ttc_s * (speed - pace):
            return True
        return config.margin_m is not None and self._left_m(other, speed, pace) < config.margin_m

    def _left_m(self, other: Neighbour, speed: float, pace: float) -> float:
        """The least gap if it reacted now. The ramp counts as half its time without braking."""
        config, most = self._config, self._most_mps2
        wait_s = config.reaction_s + 0.5 * most / config.jerk_mps3
        slowing = max(-other.accel_mps2, 0.0) if pace else 0.0
        closing = speed - pace + slowing * wait_s
        if closing <= 0:
            return math.inf
        if slowing < most and slowing * (wait_s + closing / (most - slowing)) <= pace:
            lost = (closing - 0.5 * slowing * wait_s) * wait_s
            return other.gap_m - lost - closing * closing / (2 * (most - slowing))
        stop_m = speed * wait_s + speed * speed / (2 * most)
        return other.gap_m + pace * pace / (2 * slowing) - stop_m

    def _is_over(self, cause: Neighbour, speed: float, lane_width_m: float) -> bool:
        if not self._concerns(cause, lane_width_m):
            return True
        return speed < cause.pace_mps and cause.accel_mps2 > -_SLOWING_MPS2
