"""Which points to run: plain ones, a wide survey, rounds that learn, and a final stage."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from hermes_adas.failure_rates.statistics import Outcome, Stage
from hermes_adas.failure_rates.statistics.intervals import (
    COMMON_FAILURES,
    GREATEST_PULL,
    Sample,
    Sampling,
    rate_of,
)
from hermes_adas.failure_rates.statistics.mixtures import (
    Array,
    Mixture,
    Point,
    Role,
    Space,
    weights_of,
)
from hermes_adas.failure_rates.statistics.regions import Region, find_regions, mixture_over
from hermes_evidence import UsageError
from hermes_evidence.draws import Draws

Case = TypeVar("Case")

# The stages' sizes in a budget of _FULL_BUDGET. A smaller budget shrinks them all.
_FULL_BUDGET, _FULL_PRECISION = 10_000, 0.2
_PILOT, _SURVEY, _ROUND, _LEAST_FINAL = 3000, 1000, 500, 1500
_LEAST_ADAPTIVE_BUDGET = 1000
# Any run may meet a failure that nothing leads to, so a tight interval is no reason to stop sooner.
_LEAST_RUNS = 7000
_LEAST_ROUNDS, _MOST_ROUNDS = 3, 7
# The chance of the near misses that the first round goes for. Each round's is a tenth of the last.
_FIRST_LEVEL = 0.03
_CONFIRMED_POINTS = 4
_MOST_REJECTIONS = 10_000


class Trials(Protocol[Case]):
    def admit(self, point: Point) -> Case | None:
        """None for a point that breaks a constraint."""

    def run(self, cases: Sequence[Case]) -> Iterable[tuple[Outcome, float | None]]:
        """Each one's outcome and margin, in order. Each run must have a seed of its own."""


def sample(
    space: Space, trials: Trials[Case], *, seed: int, max_runs: int, precision: float
) -> Sampling:
    """The same arguments and outcomes always give the same points."""
    return _Sampler(space, trials, seed, max_runs, precision).run()


class _Sampler(Generic[Case]):
    def __init__(
        self, space: Space, trials: Trials[Case], seed: int, max_runs: int, precision: float
    ) -> None:
        self._space, self._trials, self._precision = space, trials, precision
        self._draws, self._max_runs = Draws(seed, "estimate"), max_runs
        self._plain, self._wide = Mixture.plain(space), Mixture.wide(space)
        self._scale = min(max_runs / _FULL_BUDGET, max((_FULL_PRECISION / precision) ** 2, 1.0))
        self._samples: list[Sample] = []
        self._drawn: dict[Mixture, int] = {}
        self._plain_adverse = 0

    def run(self) -> Sampling:
        final = None
        if self._max_runs >= _LEAST_ADAPTIVE_BUDGET:
            self._run_plain(self._sized(_PILOT))
            if self._plain_adverse < COMMON_FAILURES:
                self._run("survey", self._wide, self._sized(_SURVEY))
                final = self._learn()
        if final:
            self._run_final(final)
        else:
            self._run_plain(self._left)
        return Sampling(self._space, self._samples, self._pooled(), final)

    def _pooled(self) -> Mixture:
        return Mixture.blend((count, source) for source, count in self._drawn.items())

    def _sized(self, runs: int) -> int:
        return round(runs * self._scale)

    @property
    def _left(self) -> int:
        return self._max_runs - len(self._samples)

    def _run(self, stage: Stage, source: Mixture, count: int) -> None:
        drawn = [self._admitted(source) for _ in range(count)]
        results = self._trials.run([case for case, *_ in drawn])
        for (_, point, role, rejected), result in zip(drawn, results, strict=True):
            self._samples.append(Sample(point, stage, role, rejected, *result))
            self._drawn[source] = self._drawn.get(source, 0) + 1 + rejected
            self._plain_adverse += role == "plain" and result[0] != "pass"

    def _admitted(self, source: Mixture) -> tuple[Case, Point, Role, int]:
        for rejected in range(_MOST_REJECTIONS):
            component = source.pick(self._draws)
            point = component.draw(self._draws)
            if (case := self._trials.admit(point)) is not None:
                return case, point, component.role, rejected
        why = f"{_MOST_REJECTIONS:,} draws in a row broke the scenario's constraints"
        raise UsageError("cannot estimate", why, fix="draw from ranges that the scenario admits")

    def _run_plain(self, most: int) -> None:
        """It stops at a number of failures and never passes it, which keeps the bounds exact."""
        enough = max(math.ceil((2 / self._precision) ** 2), COMMON_FAILURES)
        while (count := min(most, enough - self._plain_adverse)) > 0:
            self._run("plain", self._plain, count)
            most -= count

    def _run_final(self, final: Mixture) -> None:
        count = max(self._sized(_LEAST_FINAL), _LEAST_RUNS - len(self._samples))
        while self._left:
            self._run("final", final, min(count, self._left))
            rate = rate_of(Sampling(self._space, self._samples, self._pooled(), final))
            tight = rate.ci_high - rate.ci_low <= 2 * self._precision * rate.probability
            if rate.method == "importance" and tight:
                return
            count = max(self._sized(_ROUND), len(self._samples) // 20)

    def _learn(self) -> Mixture | None:
        """The final stage's distribution, or None if plain sampling would do as well."""
        level, rounds = _FIRST_LEVEL, 0
        while True:
            points = [sample.point for sample in self._samples]
            weights = weights_of(points, self._plain, self._pooled())
            weights /= math.fsum(weights)
            adverse = [n for n, sample in enumerate(self._samples) if sample.outcome != "pass"]
            mass, failing = math.fsum(weights[adverse]), [points[n] for n in adverse]
            regions = find_regions(self._space, failing, weights[adverse])
            near = self._near_misses(weights, max(level, 2 * mass))
            if not regions and not near:
                return None
            # Weights near a point that was found once say only that we went back to look.
            confirmed = [region for region in regions if len(region.rows) >= _CONFIRMED_POINTS]
            final, needed = self._proposal(confirmed, near), math.inf
            if confirmed:
                needed = weights_of(failing, self._plain, final).max() / (GREATEST_PULL * mass)
            settled = rounds >= _LEAST_ROUNDS and (level <= 2 * mass or not near)
            usable = self._left if rounds > _LEAST_ROUNDS + 1 else self._sized(_LEAST_FINAL)
            if (settled and needed <= usable / 3) or rounds == _MOST_ROUNDS:
                failed = any(sample.outcome == "fail" for sample in self._samples)
                return final if failed and needed <= self._left else None
            self._run("learning", self._proposal(regions, near), self._sized(_ROUND))
            level, rounds = level / 10, rounds + 1

    def _near_misses(self, weights: Array, chance: float) -> list[Region]:
        """The regions of the passes with the least margins, which together have this chance."""
        ranked = sorted(
            (sample.margin, number)
            for number, sample in enumerate(self._samples)
            if sample.outcome == "pass" and sample.margin is not None
        )
        if not ranked:
            return []
        within = int(np.searchsorted(np.cumsum(weights[[number for _, number in ranked]]), chance))
        # Strictly below, so that a margin which never varies leads nowhere.
        edge = ranked[min(max(within, self._sized(_ROUND) // 20), len(ranked) - 1)][0]
        rows = [number for margin, number in ranked if margin < edge]
        return find_regions(self._space, [self._samples[n].point for n in rows], weights[rows])

    def _proposal(self, failing: Sequence[Region], near: Sequence[Region]) -> Mixture:
        """Some runs stay plain or wide, to bound the weights and to meet what was overlooked."""
        aims: list[tuple[float, Sequence[Region], Role]]
        aims = [(2.0, failing, "failures"), (1.0, near, "near misses")]
        focus = Mixture.blend((n, mixture_over(found, role)) for n, found, role in aims if found)
        return Mixture.blend([(0.15, self._plain), (0.15, self._wide), (0.7, focus)])
