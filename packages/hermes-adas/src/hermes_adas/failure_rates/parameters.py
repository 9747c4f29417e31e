"""A suite's random draws as a space of normal scores and choices, and a point of it as values."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence

from hermes_adas.failure_rates.statistics.mixtures import Point, Stratum
from hermes_adas.failure_rates.statistics.normal import below, score_of
from hermes_evidence import UsageError
from hermes_evidence._kit.documents import Scalar
from hermes_evidence.portable import exp, log, sqrt
from hermes_sim.suites.sampling import Law, Part

MAX_PARTS = 1000
MAX_PARAMETERS = 100

# A suite's own draws go no farther, and the chance beyond is below 1e-15.
_FARTHEST_SCORE = 8.0
# A longer list is taken in its order, like a number, since no run could try each of its values.
_MAX_UNORDERED = 32
_WHAT = "cannot estimate"

_Reader = Callable[[Point], Mapping[str, Scalar]]
_Quantile = Callable[[float], float]


class Parameters:
    """A part counts by its number of cases, and so the rate is that of a very large suite."""

    def __init__(self, parts: Sequence[Part]) -> None:
        if not any(axis.laws is not None for part in parts for axis in part.axes):
            fix = "add draws, or to vary only the seed, `random: {count: 1, draws: {}}`"
            raise UsageError(_WHAT, "the suite draws nothing at random", fix=fix)
        if len(parts) > MAX_PARTS:
            raise UsageError(_WHAT, f"the suite has over {MAX_PARTS:,} scenarios")
        for part in parts:
            if not part.size:
                raise UsageError(_WHAT, f"{part.source} has no case", fix="give it a count")
        self._layouts = [_Layout(part) for part in parts]
        total = sum(part.size for part in parts)
        self.space = tuple(
            Stratum(part.size / total, layout.scores, tuple(layout.odds))
            for part, layout in zip(parts, self._layouts, strict=True)
        )

    def values_at(self, point: Point) -> dict[str, Scalar]:
        readers = self._layouts[point.stratum].readers
        return {name: value for read in readers for name, value in read(point).items()}


class _Layout:
    """Gives each draw of a part the scores and choices that it reads from a point."""

    def __init__(self, part: Part) -> None:
        self.scores = 0
        self.odds: list[tuple[float, ...]] = []
        self.readers = list(self._readers(part))
        if self.scores + len(self.odds) > MAX_PARAMETERS:
            raise UsageError(_WHAT, f"{part.source} varies over {MAX_PARAMETERS} parameters")

    def _readers(self, part: Part) -> Iterator[_Reader]:
        for place, axis in enumerate(part.axes):
            if axis.laws is None:
                yield self._listed(axis.size, axis.at)
                continue
            later = {name for other in part.axes[place + 1 :] for name in other.names}
            for name, law in axis.laws.items():
                if name not in later:
                    yield self._drawn(name, law)

    def _score(self) -> Callable[[Point], float]:
        place, self.scores = self.scores, self.scores + 1
        return lambda point: min(max(point.scores[place], -_FARTHEST_SCORE), _FARTHEST_SCORE)

    def _choice(self, weights: Sequence[float]) -> Callable[[Point], int]:
        possible = [index for index, weight in enumerate(weights) if weight > 0]
        if len(possible) == 1:
            return lambda point: possible[0]
        place, total = len(self.odds), math.fsum(weights)
        self.odds.append(tuple(weights[index] / total for index in possible))
        return lambda point: possible[point.choices[place]]

    def _listed(self, size: int, at: Callable[[int], Mapping[str, Scalar]]) -> _Reader:
        if size <= _MAX_UNORDERED:
            choice = self._choice([1.0] * size)
            return lambda point: at(choice(point))
        score = self._score()
        return lambda point: at(min(int(size * below(score(point))), size - 1))

    def _drawn(self, name: str, law: Law) -> _Reader:
        if law.kind == "choice":
            choice = self._choice(law.weights or [1.0] * len(law.values))
            return lambda point: {name: law.values[choice(point)]}
        score = self._score()
        if law.kind == "histogram":
            bins = list(map(_uniform, law.numbers[::2], law.numbers[1::2]))
            choice = self._choice(law.weights or ())
            return lambda point: {name: law.spelt(bins[choice(point)](score(point)))}
        if (quantile := _quantile(law)) is None:
            why = f"no draw of {name} falls inside its range"
            raise UsageError(_WHAT, why, fix="widen the range")
        return lambda point: {name: law.spelt(quantile(score(point)))}


def _quantile(law: Law) -> _Quantile | None:
    """The value at each score, or None if the law leaves no value."""
    low, high = law.within or (-math.inf, math.inf)
    if law.kind == "poisson":
        return _poisson(law.numbers[0], low, high)
    first, second = law.numbers
    if law.kind == "uniform":
        low, high = max(low, min(first, second)), min(high, max(first, second))
        return _uniform(low, high) if low <= high else None
    if law.kind == "normal":
        return _normal(first, abs(second), low, high)
    spread = log(1.0 + second / (first * first))
    ends = (-math.inf if end <= 0 else end if end == math.inf else log(end) for end in (low, high))
    exponent = _normal(log(first) - 0.5 * spread, sqrt(spread), *ends)
    return (lambda score: exp(exponent(score))) if exponent else None


def _uniform(low: float, high: float) -> _Quantile:
    return lambda score: low + (high - low) * below(score)


def _normal(mean: float, deviation: float, low: float, high: float) -> _Quantile | None:
    if not deviation or (low, high) == (-math.inf, math.inf):
        return (lambda score: mean + deviation * score) if low <= mean <= high else None
    first, last = (min(max((end - mean) / deviation, -30.0), 30.0) for end in (low, high))
    # Each tail is counted from its own end, where small chances keep their digits.
    under, over = below(first), below(-last)
    inside = below(-first) - over if first > 0 else below(last) - under

    def quantile(score: float) -> float:
        lower = under + inside * below(score)
        found = score_of(lower) if lower < 0.5 else -score_of(over + inside * below(-score))
        return min(max(mean + deviation * found, low), high)

    return quantile if inside > 0 else None


def _poisson(mean: float, low: float, high: float) -> _Quantile | None:
    mode, reach = int(mean), int(12 * sqrt(mean)) + 30
    chances = {mode: 1.0}
    for count in range(mode + 1, mode + reach):
        chances[count] = chances[count - 1] * mean / count
    for count in range(mode, max(mode - reach, 0), -1):
        chances[count - 1] = chances[count] * count / mean
    counts = [count for count in sorted(chances) if low <= count <= high and chances[count]]
    if not counts:
        return None
    *edges, total = itertools.accumulate(chances[count] for count in counts)
    return lambda score: float(counts[bisect_right(edges, total * below(score))])
