"""Intervals for the mean over seeds. Seeds are what is resampled, never riders."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from hermes_evidence.draws import Draws

RESAMPLES = 2000


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def deviation(values: Sequence[float]) -> float:
    centre = mean(values)
    return math.sqrt(math.fsum((x - centre) * (x - centre) for x in values) / (len(values) - 1))


def quantile(values: Sequence[float], fraction: float) -> float:
    ordered, position = sorted(values), fraction * (len(values) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)


def t_quantile(degrees: int, probability: float) -> float:
    from scipy.special import stdtrit  # Slow to import, and not needed for one day.

    return round(float(stdtrit(degrees, probability)), 5)  # SciPy's last digits vary by release.


def t_interval(values: Sequence[float], confidence: float) -> Estimate:
    error = deviation(values) / math.sqrt(len(values))
    centre, half = mean(values), t_quantile(len(values) - 1, (1 + confidence) / 2) * error
    return Estimate(centre, centre - half, centre + half)


def bootstrap_interval(values: Sequence[float], confidence: float) -> Estimate:
    """The percentile bootstrap."""
    means = [mean([values[i] for i in picks]) for picks in _resamples(len(values))]
    tail = (1 - confidence) / 2
    return Estimate(mean(values), quantile(means, tail), quantile(means, 1 - tail))


@functools.lru_cache(maxsize=1)
def _resamples(count: int) -> list[list[int]]:
    uniform = Draws(0, "bootstrap", count).uniform
    return [[int(uniform() * count) for _ in range(count)] for _ in range(RESAMPLES)]


METHODS = {"paired_t": t_interval, "bootstrap": bootstrap_interval}
