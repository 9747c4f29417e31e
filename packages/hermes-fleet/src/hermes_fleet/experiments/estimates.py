"""From replications to intervals, and to the share of days on which a target held.

Seeds that met one observed day are one sample of how days differ, however many they are.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from attrs import frozen

from hermes_fleet.experiments.replication import Results
from hermes_fleet.experiments.statistics import METHODS, Estimate, mean
from hermes_fleet.metrics.measures import Measure, Target
from hermes_fleet.scenario.periods import Clock

# A queue's bad days are far worse than its good days are good, and a few days have seldom met one.
# So the long side of an interval over n days is 1 + _SKEW / sqrt(n) times as far from the mean.
_SKEW = 4
_OF_REQUESTS = ("unserved.fraction", "served.fraction")


class DaysMet(NamedTuple):
    """The share of the simulated days on which a target held, and how many there were."""

    share: float
    days: int


@frozen
class Estimator:
    results: Results
    confidence: float = 0.95
    method: str = "paired_t"

    @property
    def dates(self) -> list[str]:
        """The observed days that the seeds met."""
        return sorted({r.observed_day for r in self.results.replications if r.observed_day})

    def samples(self, by_seed: Sequence[float]) -> list[float]:
        """The mean of each observed day or, with one day or none, the seeds' own values."""
        if len(self.dates) < 2:
            return list(by_seed)
        by_date = defaultdict(list)
        for replication, value in zip(self.results.replications, by_seed, strict=True):
            by_date[replication.observed_day].append(value)
        return [mean(values) for values in by_date.values()]

    def mean(self, by_seed: Sequence[float]) -> float:
        return mean(self.samples(by_seed))

    def level(self, arm: str, measure: Measure) -> Estimate | None:
        if not (values := self.results.values(arm, measure.key)):
            return None
        centre, samples = self.mean(values), self.samples(values)
        skew = math.fsum((x - centre) * (x - centre) * (x - centre) for x in samples)
        worse = -1 if measure.metric.direction == "higher" else 1
        found = self._interval(samples, measure, arm, {worse, math.copysign(1, skew or worse)})
        return self._within(found, 0.0, 1.0 if measure.metric.unit == "fraction" else math.inf)

    def change(self, measure: Measure) -> Estimate | None:
        """Candidate minus baseline. Its long side is the one away from zero."""
        if not (deltas := self.results.deltas(measure.key)):
            return None
        sides = {math.copysign(1, centre)} if (centre := self.mean(deltas)) else {-1.0, 1.0}
        found = self._interval(self.samples(deltas), measure, "candidate", sides)
        most = 1.0 if measure.metric.unit == "fraction" else math.inf
        return self._within(found, -most, most)

    def _interval(
        self, samples: list[float], measure: Measure, arm: str, long_sides: set[float]
    ) -> Estimate:
        centre, low, high = found = METHODS[self.method](samples, self.confidence)
        if len(self.dates) < 2:
            return found
        factor, least = 1 + _SKEW / math.sqrt(len(samples)), 0.0
        if measure.name in _OF_REQUESTS and (totals := self.results.values(arm, "requests.total")):
            least = 3 / max(math.fsum(self.samples(totals)), 3)  # None lost in N allows 3 in N.
        return Estimate(
            centre,
            centre - max(factor * (centre - low), least) if -1 in long_sides else low,
            centre + max(factor * (high - centre), least) if 1 in long_sides else high,
        )

    def _within(self, found: Estimate, least: float, most: float) -> Estimate:
        if self.results.schema_version == 1:  # Its decision holds the ends as they came.
            return found
        return Estimate(found.mean, max(found.low, least), min(found.high, most))

    def days_met(self, arm: str, target: Target, clock: Clock) -> DaysMet | None:
        """None if some seed had nothing to measure."""
        keys = [measure.key for measure in target.measure.by_day(clock)]
        shares, count = [], 0
        for replication in self.results.replications:
            values = [replication.arms[arm].metrics.get(key) for key in keys]
            if not (met := [target.holds(value) for value in values if value is not None]):
                return None
            shares.append(mean(met))
            count += len(met)
        return DaysMet(round(self.mean(shares), 12), count)
