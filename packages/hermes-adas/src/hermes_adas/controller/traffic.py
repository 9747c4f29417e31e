"""From sensed objects to their places in the ego's lane, which is taken to keep its curvature."""

from __future__ import annotations

from typing import Final

from hermes_adas.neighbours import Neighbour
from hermes_evidence.portable import atan2, hypot, sincos
from hermes_sim import DetectedObject
from hermes_sim.world import LaneState, Outline

_STRAIGHT_PER_M: Final = 1e-6
_USUAL_WIDTH_M: Final = 3.5


def own_arc(curvature_per_m: float) -> LaneState:
    """Stands in for a lane that is not seen."""
    return LaneState(0.0, 0.0, curvature_per_m, _USUAL_WIDTH_M, 0.0, 0.0, "none", "none")


def in_lane_axes(
    objects: list[DetectedObject], lane: LaneState, speed_mps: float, ego: Outline
) -> list[Neighbour]:
    """Those that are wholly behind the ego are left out."""
    sin, cos = sincos(lane.heading_rad) if lane.heading_rad else (0.0, 1.0)
    curvature, front, found = lane.curvature_per_m, ego.front_m, []
    for seen in objects:
        ahead, left, own = seen.x_m + front, seen.y_m + ego.center_y_m, seen.vx_mps + speed_mps
        x, y = ahead * cos - left * sin, ahead * sin + left * cos + lane.offset_m
        pace, drift = own * cos - seen.vy_mps * sin, own * sin + seen.vy_mps * cos
        skew = seen.heading_rad + lane.heading_rad
        if abs(curvature) > _STRAIGHT_PER_M:
            u, v = curvature * x, 1.0 - curvature * y
            radius, turn = hypot(u, v) or 1e-9, atan2(u, v)
            x, y, skew = turn / curvature, (1.0 - radius) / curvature, skew - turn
            pace, drift = (pace * v + drift * u) / radius, (drift * v - pace * u) / radius
        across, along = sincos(skew) if skew else (0.0, 1.0)
        length = seen.length_m * abs(along) + seen.width_m * abs(across)
        width = seen.length_m * abs(across) + seen.width_m * abs(along)
        if x + 0.5 * length > ego.rear_m:
            gap = x - 0.5 * length - front
            found.append(
                Neighbour(seen.id, gap, y, pace, drift, seen.accel_mps2, length, width, skew)
            )
    return found
