"""Whether a setting meets a target: on average, on enough of its days, and day after day."""

from __future__ import annotations

import math
from typing import Literal

from attrs import frozen

from hermes_fleet.experiments.estimates import DaysMet, Estimator
from hermes_fleet.experiments.statistics import Estimate
from hermes_fleet.loading.scenarios import Scenario
from hermes_fleet.metrics.measures import Target

Attainment = Literal["MET", "MISSED", "UNCERTAIN", "NOT_AVAILABLE"]

USUAL_PERCENT = 90  # A target that names no share of days must hold on this many.
_WORST_FIRST: tuple[Attainment, ...] = ("MISSED", "NOT_AVAILABLE", "UNCERTAIN", "MET")


@frozen(kw_only=True)
class TargetResult:
    """One arm's own level. `days_met` is the share of days on which the target held."""

    target: str
    status: Attainment
    mean: float | None
    ci_low: float | None
    ci_high: float | None
    days_met: float | None = None


def attainment_of(level: Estimate | None, target: Target) -> Attainment:
    if level is None:
        return "NOT_AVAILABLE"
    ends = target.holds(level.low), target.holds(level.high)
    return "MET" if all(ends) else "UNCERTAIN" if any(ends) else "MISSED"


def days_to_show(target: Target) -> int:
    """The fewest days on which a share can be seen: 95% allows one miss in 20."""
    percent = target.percent_of_days or 100
    return math.ceil(round(100 / (100 - percent), 6)) if percent < 100 else 1


def attainment_on_days(
    met: DaysMet | None, target: Target, usual_percent: int, confidence: float
) -> Attainment:
    """A share that is too low is MISSED only where chance would seldom give it."""
    from scipy.special import bdtr  # Slow to import, and not needed for one day.

    if met is None:
        return "NOT_AVAILABLE"
    if round(100 * met.share, 6) >= (target.percent_of_days or usual_percent):
        return "MET" if met.days >= days_to_show(target) else "UNCERTAIN"
    wanted = (target.percent_of_days or USUAL_PERCENT) / 100
    chance = round(float(bdtr(round(met.share * met.days), met.days, wanted)), 9)
    return "MISSED" if chance < (1 - confidence) / 2 else "UNCERTAIN"


def judge_target(
    estimator: Estimator,
    arm: str,
    target: Target,
    scenario: Scenario,
    usual_percent: int = USUAL_PERCENT,
) -> TargetResult:
    results, level, met = estimator.results, estimator.level(arm, target.measure), None
    statuses = [attainment_of(level, target)]
    if results.schema_version > 1:
        met = estimator.days_met(arm, target, scenario.settings.clock)
        if (target.percent_of_days or USUAL_PERCENT) < USUAL_PERCENT:
            statuses.clear()  # The days that it lets go may be bad enough to spoil the mean.
        statuses.append(attainment_on_days(met, target, usual_percent, estimator.confidence))
        if (pool := scenario.world.pool) and len(estimator.dates) < pool.turns_to_judge:
            statuses.append("UNCERTAIN")
    if results.runs_down(arm):
        statuses.append("MISSED")
    centre, low, high = level or (None, None, None)
    return TargetResult(
        target=str(target),
        status=min(statuses, key=_WORST_FIRST.index),
        mean=centre,
        ci_low=low,
        ci_high=high,
        days_met=met.share if met else None,
    )
