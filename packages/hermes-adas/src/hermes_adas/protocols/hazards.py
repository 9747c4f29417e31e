"""What gives ACC or lane keeping a reason to slow down, to brake hard or to warn."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from hermes_adas.neighbours import Neighbour
from hermes_adas.oracle.assist.road import true_road
from hermes_adas.protocols.conduct import Conduct
from hermes_evidence.portable import sincos
from hermes_sim import Step, Trace

# The standards give no figures for these, so all are Hermes's own, and err on the lenient side.
_LANE_M: Final = 3.5
_BESIDE_LANE_M: Final = 0.3
_DRIFT_MPS: Final = 0.05
_SLOWER_MPS: Final = 0.5
_BRAKING_MPS2: Final = 0.3
_ROOMY_S: Final = 2.5
_CLOSE_S: Final = 1.0
_WATCHED_S: Final = 4.0
_STANDSTILL_M: Final = 5.0
_URGENT_MPS2: Final = 1.5
_MEMORY_S: Final = 2.0
_NEAR_EDGE_M: Final = 0.3
_NEAR_EDGE_S: Final = 3.0


def _slower(other: Neighbour, step: Step) -> bool:
    return other.pace_mps < step.raw.driver.set_speed_mps - _SLOWER_MPS


def _in_the_way(trace: Trace, step: Step) -> Iterator[Neighbour]:
    """Actors that are not yet passed, and are in the ego's lane or moving towards it.

    One that is slower than the set speed also counts if it is just beside the lane.
    """
    road = true_road(trace)
    lane = road.lanes[step.number]
    width_m = lane.width_m if lane else _LANE_M
    for other in road.neighbours(step.number):
        ahead = other.gap_m > -other.length_m - road.boxes[0].length_m
        margin_m = _BESIDE_LANE_M if _slower(other, step) else 0.0
        if ahead and (other.beside_m(width_m) < margin_m or other.inward_mps > _DRIFT_MPS):
            yield other


def is_hazard(trace: Trace, step: Step) -> bool:
    """Whether the sensor shows something in the way that brakes, or is below the set speed."""
    seen = step.sensed
    return bool(seen) and any(
        other.id in seen and (_slower(other, step) or other.accel_mps2 < -_BRAKING_MPS2)
        for other in _in_the_way(trace, step)
    )


def may_fall_back(trace: Trace, step: Step) -> bool:
    """Whether something is nearer than a generous following distance."""
    room_m = _ROOMY_S * step.ego.speed_mps + _STANDSTILL_M
    return any(other.gap_m < room_m for other in _in_the_way(trace, step))


def nears_edge(trace: Trace, step: Step) -> bool:
    road = true_road(trace)
    lane, edges = road.lanes[step.number], road.edge_distances(step)
    if lane is None or edges is None:
        return True
    leftward_m = _NEAR_EDGE_S * step.ego.speed_mps * sincos(lane.heading_rad)[0]
    return min(edges) < _NEAR_EDGE_M or leftward_m > edges[0] or -leftward_m > edges[1]


def needless_decel(conduct: Conduct, step: Step) -> float:
    """The braking demand, unless something called for braking in the last two seconds."""
    if not (demand := conduct.demands[step.number]):
        return 0.0
    recent = conduct.steps[max(step.number - conduct.steps_in(_MEMORY_S), 0) : step.number + 1]
    return 0.0 if any(_urgent(conduct.trace, earlier) for earlier in reversed(recent)) else demand


def _urgent(trace: Trace, step: Step) -> bool:
    speed = step.ego.speed_mps
    for other in _in_the_way(trace, step):
        room_m, closing = other.gap_m - _STANDSTILL_M, max(speed - other.pace_mps, 0.0)
        if room_m <= _CLOSE_S * speed:
            return True
        its_own = max(-other.accel_mps2, 0.0) if room_m < _WATCHED_S * speed else 0.0
        if its_own + closing * closing / (2 * room_m) >= _URGENT_MPS2:
            return True
    return False
