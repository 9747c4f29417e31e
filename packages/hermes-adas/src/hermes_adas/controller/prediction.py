"""Will the ego meet an object if it keeps its speed, and how hard must it brake not to?"""

from __future__ import annotations

import math
from typing import Final, final

from hermes_adas.controller.tracking import Scene
from hermes_evidence.portable import atan2, hypot, sincos, sqrt
from hermes_sim import DetectedObject
from hermes_sim.world import Body, Outline, make_body, overlap_interval

_STRAIGHT_PER_M: Final = 1e-4
_PARALLEL_SINE: Final = 0.15
_TURN_HORIZON_S: Final = 4.0
_SIDE_HORIZON_S: Final = 4.0
_TURN_SAMPLE_S: Final = 0.1
_MAX_TURN_RAD: Final = 1.6
_EDGE_SAMPLE_M: Final = 0.25


@final
class Conflict:
    """Something in the way, `gap_m` along the ego's path and moving along it at `pace_mps`."""

    def __init__(
        self, ttc_s: float, gap_m: float, pace_mps: float = 0.0, decel_mps2: float = 0.0
    ) -> None:
        self.ttc_s: Final = ttc_s
        self.gap_m: Final = gap_m
        self.pace_mps: Final = pace_mps
        self.decel_mps2: Final = decel_mps2

    def required_decel(self, speed_mps: float, delay_s: float, standoff_m: float) -> float:
        """The steady deceleration that, begun after `delay_s`, keeps the ego `standoff_m` back."""
        pace, decel = self.pace_mps, self.decel_mps2
        if pace < 0:  # It comes this way: stop short of where the two would meet.
            return _to_shed(speed_mps, speed_mps * (self.ttc_s - delay_s) - standoff_m)
        moving_s = min(delay_s, pace / decel) if decel else delay_s
        gap = self.gap_m + (pace - 0.5 * decel * moving_s) * moving_s
        gap -= speed_mps * delay_s + standoff_m
        pace -= decel * moving_s
        closing = speed_mps - pace
        if not decel:
            return _to_shed(closing, gap)
        if closing > 0 and 2 * gap * decel < closing * pace:  # Speeds match before it stops.
            return decel + _to_shed(closing, gap)
        return _to_shed(speed_mps, gap + pace * pace / (2 * decel))


def _to_shed(speed_mps: float, room_m: float) -> float:
    if speed_mps <= 0:
        return 0.0
    return speed_mps * speed_mps / (2 * room_m) if room_m > 0 else math.inf


def _time_to_cover(distance_m: float, speed_mps: float, accel_mps2: float) -> float:
    """Infinite if it is never covered."""
    if distance_m <= 0:
        return 0.0
    square = speed_mps * speed_mps + 2 * accel_mps2 * distance_m
    if square < 0 or speed_mps + sqrt(square) <= 1e-9:
        return math.inf
    return 2 * distance_m / (speed_mps + sqrt(square))


def _time_to_gain(distance_m: float, speed_mps: float, pace_mps: float, decel_mps2: float) -> float:
    """When the ego will have gained this far on something that slows until it stands."""
    time_s = _time_to_cover(distance_m, speed_mps - pace_mps, decel_mps2)
    if decel_mps2 and time_s * decel_mps2 > pace_mps:
        return _time_to_cover(distance_m + pace_mps * pace_mps / (2 * decel_mps2), speed_mps, 0.0)
    return time_s


def predict(scene: Scene, seen: DetectedObject, ego: Outline, margin_m: float) -> Conflict | None:
    """The ego keeps its arc. Traffic that lies along that arc follows it; the rest go straight."""
    x, y, curvature = seen.x_m + ego.front_m, seen.y_m, scene.curvature_per_m
    sin, cos = sincos(seen.heading_rad) if seen.heading_rad else (0.0, 1.0)
    pace, drift = seen.vx_mps + scene.speed_mps, seen.vy_mps
    if abs(curvature) > _STRAIGHT_PER_M:
        u, v = curvature * x, 1.0 - curvature * y
        radius = hypot(u, v) or 1e-9
        u, v = u / radius, v / radius
        sin, cos = sin * v - cos * u, cos * v + sin * u
        if abs(sin) > _PARALLEL_SINE:
            return _while_turning(scene, seen, ego, margin_m)
        x, y = atan2(u, v) / curvature, (1.0 - radius) / curvature
        pace, drift = pace * v + drift * u, drift * v - pace * u
    half_along = 0.5 * (seen.length_m * abs(cos) + seen.width_m * abs(sin))
    half_across = 0.5 * (seen.length_m * abs(sin) + seen.width_m * abs(cos))
    if x < ego.front_m:
        return None  # Beside or behind the bumper, where braking does not help.
    slowing = max(-seen.accel_mps2, 0.0) / max(abs(seen.speed_mps), 1e-3)
    corridor = 0.5 * ego.width_m + half_across + margin_m
    aside = -y if drift > 0 else y  # Positive while it is on its way to the middle of the path.
    if aside < -corridor:
        return None
    enters = _time_to_cover(aside - corridor, abs(drift), -slowing * abs(drift))
    leaves = _time_to_cover(aside + corridor, abs(drift), -slowing * abs(drift))
    gap, decel = x - half_along - ego.front_m, slowing * max(pace, 0.0)
    beyond = gap + (2 * half_along + ego.length_m + margin_m)
    arrives = _time_to_gain(gap, scene.speed_mps, pace, decel)
    passes = _time_to_gain(beyond, scene.speed_mps, pace, decel)
    meets = max(enters, arrives)
    if meets == math.inf or meets > min(leaves, passes):
        return None
    if enters > min(arrives, _SIDE_HORIZON_S) + _SIDE_HORIZON_S:
        return None  # Alongside, where the least drift would meet the ego some day.
    return Conflict(arrives, gap, pace, decel)


def _on_arc(curvature: float, distance_m: float) -> Body:
    sin, cos = sincos(curvature * distance_m)
    return make_body(sin / curvature, (1.0 - cos) / curvature, curvature * distance_m, 0.0)


def _while_turning(
    scene: Scene, seen: DetectedObject, ego: Outline, margin_m: float
) -> Conflict | None:
    """Sweep both boxes. If they meet, the obstacle is the edge of the strip that it will cover."""
    speed, curvature = scene.speed_mps, scene.curvature_per_m
    wide = Outline(ego.length_m, ego.width_m + 2 * margin_m, ego.height_m, ego.center_x_m)
    box = Outline(seen.length_m, seen.width_m, seen.height_m)
    other = make_body(seen.x_m + ego.front_m, seen.y_m, seen.heading_rad, 0.0)
    velocity = seen.vx_mps + speed, seen.vy_mps
    pace = hypot(velocity[0], velocity[1])
    reach = wide.reach_m + box.reach_m + pace * _TURN_SAMPLE_S

    def covered(distance_m: float) -> tuple[float, float] | None:
        times = overlap_interval(_on_arc(curvature, distance_m), wide, other, box, velocity)
        return times if times and times[1] >= 0 else None

    time_s = 0.0
    while time_s < _TURN_HORIZON_S and abs(curvature) * speed * time_s < _MAX_TURN_RAD:
        here = _on_arc(curvature, speed * time_s)
        apart = hypot(
            other.x_m + velocity[0] * time_s - here.x_m, other.y_m + velocity[1] * time_s - here.y_m
        )
        times = covered(speed * time_s) if apart < reach else None
        if times and times[0] <= time_s + _TURN_SAMPLE_S and times[1] >= time_s:
            free_m = speed * time_s
            while free_m > 0 and covered(free_m):
                free_m -= _EDGE_SAMPLE_M
            # Once inside the strip, only what lies ahead of the bumper is worth braking for.
            return Conflict(time_s, max(free_m, 0.0)) if free_m > 0 or seen.x_m > 0 else None
        time_s += max(_TURN_SAMPLE_S, (apart - reach) / (speed + pace + 1e-9))
    return None
