"""The worst moment of a run by each measure. Metrics and findings both read these."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable
from typing import Final, NamedTuple, TypeVar

from hermes_sim.trace.drive import Drive
from hermes_sim.trace.model import Trace

T = TypeVar("T")

JERK_WINDOW_S: Final = 0.5


class Extreme(NamedTuple):
    value: float
    step: int


def _once_per_drive(measure: Callable[[Drive], T]) -> Callable[[Drive], T]:
    results: weakref.WeakKeyDictionary[Drive, T] = weakref.WeakKeyDictionary()

    @functools.wraps(measure)
    def cached(drive: Drive) -> T:
        if drive not in results:
            results[drive] = measure(drive)
        return results[drive]

    return cached


def rounded(value: float) -> float:
    """Six decimals, as metrics and findings are stored."""
    return round(value, 6) + 0.0


def lowest(values: list[float]) -> Extreme | None:
    """From a value per step. The earliest wins a tie, and infinity is no value."""
    least, step = math.inf, 0
    for number, value in enumerate(values):
        if value < least:
            least, step = value, number
    return None if least == math.inf else Extreme(rounded(least), step)


def highest(values: list[float]) -> Extreme:
    """From a value per step; never below zero."""
    most, step = -math.inf, 0
    for number, value in enumerate(values):
        if value > most:
            most, step = value, number
    return Extreme(rounded(max(most, 0.0)), step)


@_once_per_drive
def edge_margin(drive: Drive) -> Extreme | None:
    places = [step.place for step in drive.steps]
    margins = [None if place is None else place.edge_margin_m for place in places]
    return lowest([math.inf if margin is None else margin for margin in margins])


def proximity(trace: Trace) -> tuple[Extreme | None, Extreme | None]:
    """The least time to collision with an actor in the ego's path, and the least gap to one."""
    times, gaps = [], []
    for objects in trace.columns.objects:
        ttc_s = gap_m = math.inf
        for seen in objects:
            if seen.in_path:
                ttc_s, gap_m = min(ttc_s, seen.ttc_s), min(gap_m, max(seen.gap_m, 0.0))
        times.append(ttc_s)
        gaps.append(gap_m)
    return lowest(times), lowest(gaps)


def observation_ages(trace: Trace) -> list[float]:
    return [observation.age_s for observation in trace.columns.observation]


def first_warning_s(trace: Trace) -> float | None:
    return next((step.time_s for step in trace.steps if step.warning), None)


def speeds_in_charge(trace: Trace) -> list[float]:
    """At each step for which the controller had an axis. It is not asked at the last."""
    return [
        abs(step.ego.speed_mps)
        for step in trace.steps[:-1]
        if step.raw.driver.longitudinal_engaged or step.raw.driver.lateral_engaged
    ]


@_once_per_drive
def distance_m(drive: Drive) -> float:
    speeds = [abs(step.ego.speed_mps) for step in drive.steps]
    return rounded((math.fsum(speeds) - 0.5 * (speeds[0] + speeds[-1])) * drive.step_s)


@_once_per_drive
def comfort(drive: Drive) -> dict[str, Extreme]:
    egos = [step.ego for step in drive.steps]
    accels = [ego.accel_mps2 for ego in egos]
    step_s = drive.step_s
    span = max(round(JERK_WINDOW_S / step_s), 1)
    # Coming to rest ends any braking at once; that is the model's edge, not the controller's jerk.
    jerks = [
        abs(accels[n] - accels[max(n - span, 0)]) / (span * step_s) if ego.speed_mps else 0.0
        for n, ego in enumerate(egos)
    ]
    sideways = drive.sideways_mps2 or [ego.speed_mps * ego.yaw_rate_radps for ego in egos]
    return {
        "decel_mps2": highest([-accel for accel in accels]),
        "accel_mps2": highest(accels),
        "lateral_accel_mps2": highest([abs(accel) for accel in sideways]),
        "jerk_mps3": highest(jerks),
    }
