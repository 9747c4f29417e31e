"""How many seeds an experiment needs, from pilot seeds that it will not use."""

from __future__ import annotations

import bisect
import itertools
import math
from concurrent.futures import Executor
from typing import Any

from attrs import asdict, frozen

from hermes_evidence import UsageError
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_fleet.experiments.design import MAX_SEEDS, Judged
from hermes_fleet.experiments.estimates import Estimator
from hermes_fleet.experiments.replication import Progress, explored, replicate
from hermes_fleet.experiments.spec import Experiment, load_experiment
from hermes_fleet.experiments.statistics import deviation, mean, t_quantile
from hermes_fleet.loading.scenarios import Source

FIRST_PILOT_SEED = 9_000_001
_CAUTION = 0.8  # The confidence of the upper bound on the pilot's standard deviation.


@frozen(kw_only=True)
class Need:
    """The seeds that it takes to show something. None is more than an experiment may have."""

    metric: str
    to_show: str
    assumed_delta: float | None
    pilot_sd: float | None
    seeds: int | None
    cautious_seeds: int | None


@frozen(kw_only=True)
class PowerEstimate:
    """`needs` are the primary metric's, then each guardrail's.

    With `observed_days`, each seed that is needed must meet a day of its own.
    """

    name: str
    power: float
    pilot_seeds: tuple[int, ...]
    planned_seeds: int
    observed_days: int | None = None
    needs: tuple[Need, ...]

    @property
    def seeds_needed(self) -> int | None:
        """For the primary metric and, if it may advance, for each guardrail too."""
        needs = self.needs if self.needs[0].to_show == "IMPROVED" else self.needs[:1]
        counts = [need.seeds for need in needs if need.seeds is not None]
        return max(counts) if len(counts) == len(needs) else None

    def to_rows(self) -> list[dict[str, Any]]:
        return [asdict(need) for need in self.needs]

    def to_dict(self) -> dict[str, Any]:
        header = {"kind": "hermes.fleet-power", "schema_version": 1, "label": "EXPLORATION"}
        return header | asdict(self) | {"seeds_needed": self.seeds_needed}

    def to_text(self) -> str:
        advice = (
            f"Each line is for a chance of {self.power:.0%} alone; all at once are less likely.\n"
            "cautious_seeds allows for a pilot that understates the spread.\n"
            f"A dash is more than {MAX_SEEDS:,} seeds, or a metric that was absent."
        )
        return f"{printable(self._headline())}\n\n{text_table(self.to_rows())}\n\n{advice}"

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self._headline())

    def _headline(self) -> str:
        needed = f"about {self.seeds_needed}" if self.seeds_needed else "more than it can have"
        days = f" on {self.observed_days} observed days" if self.observed_days else ""
        return (
            f"EXPLORATION: {self.name} plans {self.planned_seeds} seeds{days} and needs {needed}"
            f"{', each on a day of its own' * bool(days)}, "
            f"judging by {len(self.pilot_seeds)} pilot seeds"
        )


def estimate_power(
    experiment: Source | Experiment,
    *,
    pilot_seeds: int = 10,
    power: float = 0.8,
    effect: float | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> PowerEstimate:
    """Estimate how many seeds an experiment needs, from pilot seeds that it does not use.

    Args:
        experiment: An Experiment, or anything that `load_experiment` reads.
        pilot_seeds: How many to run.
        power: The wanted chance of a clear answer.
        effect: The true delta of the primary metric to plan for; by default, the pilot's.
        executor: Runs the seeds. With none, they run one after another.
        progress: Called with the seeds done and their total. It may raise to cancel the work.

    Returns:
        The seeds that the primary metric and each guardrail need.

    Raises:
        hermes_evidence.ConfigurationError: The experiment is not valid.
        hermes_evidence.UsageError: An argument is out of range.
        hermes_evidence.OperationalError: One of your policies failed.
        InvariantError: A day broke an invariant.
    """
    experiment = load_experiment(experiment)
    if not (3 <= pilot_seeds <= MAX_SEEDS and 0.5 <= power < 1 and math.isfinite(effect or 0)):
        fix = f"use 3 to {MAX_SEEDS} pilot seeds, a power from 0.5 to below 1 and a finite effect"
        raise UsageError("cannot estimate power", "an argument is out of range", fix=fix)
    design = experiment.design
    unused = (seed for seed in itertools.count(FIRST_PILOT_SEED) if seed not in experiment.seeds)
    seeds = tuple(itertools.islice(unused, pilot_seeds))
    results = explored(replicate(experiment.arms, seeds, design.measures, executor, progress))
    estimator, pool = Estimator(results), experiment.baseline.world.pool

    def need(measure: Judged, limit: float, assumed: float | None = None) -> Need:
        deltas, to_show, spread = results.deltas(measure.key), "NOT_AVAILABLE", None
        counts: list[int | None] = [None, None]
        if deltas is not None:
            deltas = estimator.samples(deltas)
            assumed, spread = mean(deltas) if assumed is None else assumed, deviation(deltas)
            harm = assumed if measure.direction == "lower" else -assumed
            to_show, gaps = _goal(harm, limit, is_primary=measure is design.primary_metric)
            spreads = spread, spread * _inflation(len(deltas))
            # A guardrail's mean alone gives HOLD, and a mean is an interval of no confidence.
            by_mean = to_show == "REGRESSED" and measure is not design.primary_metric
            confidence = 0 if by_mean else design.interval.confidence
            counts = [seeds_for(gaps, sd, power, confidence) for sd in spreads]
        return Need(
            metric=measure.key,
            to_show=to_show,
            assumed_delta=assumed,
            pilot_sd=spread,
            seeds=counts[0],
            cautious_seeds=counts[1],
        )

    needs = [need(design.primary_metric, design.primary_metric.margin, effect)]
    needs += [need(guardrail, guardrail.max_harm) for guardrail in design.guardrails]
    return PowerEstimate(
        name=design.name,
        power=power,
        pilot_seeds=seeds,
        planned_seeds=len(experiment.seeds),
        observed_days=pool.turns if pool and pool.turns > 1 else None,
        needs=tuple(needs),
    )


def _goal(harm: float, limit: float, *, is_primary: bool) -> tuple[str, list[float]]:
    """What is true if `harm` is, and its distance from each line that the interval must clear."""
    if harm > limit:
        return "REGRESSED", [harm - limit]
    if not is_primary:
        return "WITHIN_LIMIT", [limit - harm]
    if harm < -limit:
        return "IMPROVED", [-limit - harm]
    return "UNCHANGED", [limit - harm, limit + harm]


def seeds_for(gaps: list[float], spread: float, power: float, confidence: float) -> int | None:
    """The fewest seeds whose t interval clears every gap with this probability."""
    from scipy.special import nctdtr

    def is_enough(count: int) -> bool:
        critical = t_quantile(count - 1, (1 + confidence) / 2)
        shifts = (gap * math.sqrt(count) / spread for gap in gaps)
        # SciPy gives NaN far out in the tail, where the chance of a miss is nil.
        misses = (float(nctdtr(count - 1, shift, critical)) for shift in shifts)
        return 1 - sum(miss for miss in misses if not math.isnan(miss)) >= power

    counts = range(2, MAX_SEEDS + 1)
    index = bisect.bisect_left(counts, True, key=is_enough) if spread else 0
    return counts[index] if index < len(counts) else None


def _inflation(pilot_seeds: int) -> float:
    from scipy.special import chdtri

    return math.sqrt((pilot_seeds - 1) / float(chdtri(pilot_seeds - 1, _CAUTION)))
