"""The worst moment of a run by each measure. Metrics and findings both read these."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from hermes_sim.trace.drive import Drive

T = TypeVar("T")

JERK_WINDOW_S = 0.5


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


def lowest(values: Iterable[tuple[float, int]]) -> Extreme | None:
    """From (value, step) pairs. The earliest wins a tie, and infinity is no value."""
    value, step = min(values, default=(math.inf, 0))
    return None if value == math.inf else Extreme(rounded(value), step)


def highest(values: list[float]) -> Extreme:
    """From a value per step; never below zero."""
    value = max(values)
    return Extreme(rounded(max(value, 0.0)), values.index(value))


@_once_per_drive
def edge_margin(drive: Drive) -> Extreme | None:
    places = ((step.place, step.number) for step in drive.steps)
    return lowest((p.edge_margin_m, n) for p, n in places if p and p.edge_margin_m is not None)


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
    return {
        "decel_mps2": highest([-accel for accel in accels]),
        "accel_mps2": highest(accels),
        "lateral_accel_mps2": highest([abs(ego.speed_mps * ego.yaw_rate_radps) for ego in egos]),
        "jerk_mps3": highest(jerks),
    }
