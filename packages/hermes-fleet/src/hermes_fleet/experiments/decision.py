"""From stored replications to a decision. Pure: running and verifying share it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from attrs import frozen

from hermes_evidence._kit.encoding import digest_of
from hermes_fleet.experiments.design import Design, Guardrail, Judged
from hermes_fleet.experiments.replication import Failure, Results
from hermes_fleet.experiments.spec import ARMS, Experiment
from hermes_fleet.experiments.statistics import METHODS, Estimate, deviation, mean, quantile
from hermes_fleet.metrics.measures import Target
from hermes_fleet.reporting import labels
from hermes_fleet.scenario.calibration import HeldOutError

Outcome = Literal["IMPROVED", "REGRESSED", "UNCHANGED", "INCONCLUSIVE"]
Recommendation = Literal[
    "ADVANCE_TO_NEXT_TEST", "HOLD", "NO_RECOMMENDATION", "RUN_MORE_EXPERIMENTS"
]
Standing = Literal["WITHIN_LIMIT", "REGRESSED", "UNCERTAIN", "NOT_AVAILABLE"]
Attainment = Literal["MET", "MISSED", "UNCERTAIN", "NOT_AVAILABLE"]

_RECOMMENDATIONS: dict[Outcome, Recommendation] = {
    "IMPROVED": "ADVANCE_TO_NEXT_TEST",
    "REGRESSED": "HOLD",
    "UNCHANGED": "NO_RECOMMENDATION",
    "INCONCLUSIVE": "RUN_MORE_EXPERIMENTS",
}


def outcome_of(harm: Estimate, margin: float) -> Outcome:
    if harm.high < -margin:
        return "IMPROVED"
    if harm.low > margin:
        return "REGRESSED"
    return "UNCHANGED" if -margin <= harm.low and harm.high <= margin else "INCONCLUSIVE"


def standing_of(harm: Estimate | None, max_harm: float) -> Standing:
    if harm is None:
        return "NOT_AVAILABLE"
    if harm.mean > max_harm:
        return "REGRESSED"
    return "UNCERTAIN" if harm.high > max_harm else "WITHIN_LIMIT"


def attainment_of(level: Estimate | None, target: Target) -> Attainment:
    if level is None:
        return "NOT_AVAILABLE"
    ends = target.holds(level.low), target.holds(level.high)
    return "MET" if all(ends) else "UNCERTAIN" if any(ends) else "MISSED"


def recommend(outcome: Outcome, checks: Iterable[Standing | Attainment]) -> Recommendation:
    """No gain makes up for a guardrail, and only what is shown to be safe advances."""
    found = set(checks)
    if found & {"REGRESSED", "MISSED"}:
        return "HOLD"
    if outcome == "IMPROVED" and found & {"UNCERTAIN", "NOT_AVAILABLE"}:
        return "RUN_MORE_EXPERIMENTS"
    return _RECOMMENDATIONS[outcome]


def as_harm(delta: Estimate, measure: Judged) -> Estimate:
    """Oriented so that lower is better."""
    return delta if measure.direction == "lower" else Estimate(-delta.mean, -delta.high, -delta.low)


@frozen(kw_only=True)
class PrimaryResult:
    """Deltas are candidate minus baseline. `ci_low` and `ci_high` are by the declared method."""

    metric: str
    better: str
    margin: float
    baseline_mean: float
    candidate_mean: float
    mean_delta: float
    median_delta: float
    delta_sd: float
    ci_low: float
    ci_high: float
    intervals: dict[str, tuple[float, float]]


@frozen(kw_only=True)
class GuardrailResult:
    metric: str
    better: str
    max_harm: float
    status: Standing
    mean_delta: float | None
    ci_low: float | None
    ci_high: float | None


@frozen(kw_only=True)
class TargetResult:
    """The candidate's own level."""

    target: str
    status: Attainment
    mean: float | None
    ci_low: float | None
    ci_high: float | None


@frozen(kw_only=True)
class Decision:
    """decision.json, whose SHA-256 is the record digest. It holds no prose but a failure's."""

    kind: Literal["hermes.fleet-decision"] = "hermes.fleet-decision"
    schema_version: Literal[1] = 1
    name: str
    validity: Literal["VALID", "INVALID_EXPERIMENT"]
    failure: Failure | None
    outcome: Outcome | None
    recommendation: Recommendation | None
    primary: PrimaryResult | None
    guardrails: tuple[GuardrailResult, ...]
    targets: tuple[TargetResult, ...]
    interval_method: str
    confidence: float
    seeds: int
    seeds_changed_by_axis: int | None
    spec_digest: str
    seeds_digest: str
    tape_digest: str | None
    replications_digest: str
    scope: str
    calibration: str
    held_out_error: HeldOutError | None = None
    demand: str
    deployment_permission: str


def incomparability(design: Design, results: Results) -> Failure | None:
    """The first pair of runs that cannot be set against each other."""
    key = design.primary_metric.key
    for replication in results.replications:
        leaked = len({run.requests_digest for run in replication.arms.values()}) > 1
        faults = [(arm, f"{key} had nothing to measure") for arm in ARMS]
        faults = [(arm, why) for arm, why in faults if replication.arms[arm].metrics[key] is None]
        if leaked and not design.axis.demand:
            faults.append(("candidate", "the axis changed the requests"))
        for arm, why in faults:
            return Failure(
                reason="NOT_COMPARABLE", seed=replication.seed, arm=arm, invariant=None, message=why
            )
    return None


def decide(
    experiment: Experiment, results: Results, spec_digest: str, replications_digest: str
) -> Decision:
    design, replications = experiment.design, results.replications
    fitted = experiment.least_calibrated.world.calibration
    primary = outcome = recommendation = changed = None
    guardrails: tuple[GuardrailResult, ...] = ()
    targets: tuple[TargetResult, ...] = ()
    if results.failure is None:
        primary = _primary(design, results)
        delta = Estimate(primary.mean_delta, primary.ci_low, primary.ci_high)
        outcome = outcome_of(as_harm(delta, design.primary_metric), primary.margin)
        guardrails = tuple(_guardrail(design, results, each) for each in design.guardrails)
        targets = tuple(_target(design, results, each) for each in design.parsed_targets)
        checks = [g.status for g in guardrails], [t.status for t in targets]
        recommendation = recommend(outcome, [*checks[0], *checks[1]])
        changed = sum(len({run.events_digest for run in r.arms.values()}) > 1 for r in replications)
    return Decision(
        name=design.name,
        validity="INVALID_EXPERIMENT" if results.failure else "VALID",
        failure=results.failure,
        outcome=outcome,
        recommendation=recommendation,
        primary=primary,
        guardrails=guardrails,
        targets=targets,
        interval_method=design.interval.method,
        confidence=design.interval.confidence,
        seeds=len(experiment.seeds),
        seeds_changed_by_axis=changed,
        spec_digest=spec_digest,
        seeds_digest=experiment.seeds_digest,
        tape_digest=digest_of([r.tape_digest for r in replications]) if replications else None,
        replications_digest=replications_digest,
        held_out_error=fitted.held_out_error if fitted else None,
        **labels(experiment.least_calibrated),
    )


def _estimate(design: Design, values: list[float] | None) -> Estimate | None:
    return METHODS[design.interval.method](values, design.interval.confidence) if values else None


def _primary(design: Design, results: Results) -> PrimaryResult:
    measure, interval = design.primary_metric, design.interval
    before, after = (results.values(arm, measure.key) for arm in ARMS)
    deltas = results.deltas(measure.key)
    if not (before and after and deltas):
        raise ValueError("incomparable results have no decision")
    intervals = {name: method(deltas, interval.confidence)[1:] for name, method in METHODS.items()}
    return PrimaryResult(
        metric=measure.key,
        better=measure.direction,
        margin=measure.margin,
        baseline_mean=mean(before),
        candidate_mean=mean(after),
        mean_delta=mean(deltas),
        median_delta=quantile(deltas, 0.5),
        delta_sd=deviation(deltas),
        ci_low=intervals[interval.method][0],
        ci_high=intervals[interval.method][1],
        intervals=intervals,
    )


def _guardrail(design: Design, results: Results, guardrail: Guardrail) -> GuardrailResult:
    delta = _estimate(design, results.deltas(guardrail.key))
    mean_delta, low, high = delta or (None, None, None)
    return GuardrailResult(
        metric=guardrail.key,
        better=guardrail.direction,
        max_harm=guardrail.max_harm,
        status=standing_of(as_harm(delta, guardrail) if delta else None, guardrail.max_harm),
        mean_delta=mean_delta,
        ci_low=low,
        ci_high=high,
    )


def _target(design: Design, results: Results, target: Target) -> TargetResult:
    level = _estimate(design, results.values("candidate", target.measure.key))
    centre, low, high = level or (None, None, None)
    status = attainment_of(level, target)
    return TargetResult(target=str(target), status=status, mean=centre, ci_low=low, ci_high=high)
