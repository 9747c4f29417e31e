"""Why a valid record that is not a HOLD is still no pass. Nothing here is stored."""

from __future__ import annotations

from hermes_fleet.experiments.attainment import USUAL_PERCENT
from hermes_fleet.experiments.decision import Decision
from hermes_fleet.experiments.guards import UNSERVED_HARM, guards_unserved
from hermes_fleet.experiments.replication import Results
from hermes_fleet.experiments.spec import FEW_SEEDS, Experiment
from hermes_fleet.experiments.statistics import mean
from hermes_fleet.metrics.measures import Target


def doubts(experiment: Experiment, results: Results, decision: Decision) -> list[str]:
    if decision.recommendation in (None, "HOLD"):
        return []
    checks = {g.status for g in decision.guardrails} | {t.status for t in decision.targets}
    # A null control tests its targets. Any other experiment is there to test its axis.
    is_control = experiment.baseline.settings == experiment.candidate.settings
    by_targets = experiment.design.decided_by == "targets"
    samples = decision.observed_days if (decision.observed_days or 0) > 1 else None
    requests = (r.arms["candidate"].metrics.get("requests.total") for r in results.replications)
    conditions = {
        "the primary metric is inconclusive": decision.outcome == "INCONCLUSIVE" and not by_targets,
        "a guardrail or target was not shown to hold": checks & {"UNCERTAIN", "NOT_AVAILABLE"},
        "the axis changed no event, so it was not put to the test": (
            decision.seeds_changed_by_axis == 0
            and not (by_targets or (is_control and decision.targets))
        ),
        "the candidate met no request in the measured time": not any(requests),
        f"a bootstrap interval of fewer than {FEW_SEEDS} days is too narrow": (
            decision.interval_method == "bootstrap" and (samples or decision.seeds) < FEW_SEEDS
        ),
    }
    if decision.schema_version == 1:
        conditions |= _unjudged(experiment, results, decision)
    return [doubt for doubt, applies in conditions.items() if applies]


def _unjudged(experiment: Experiment, results: Results, decision: Decision) -> dict[str, object]:
    """What the replications of a version 1 record show, and its decision did not weigh."""

    def level(key: str) -> float:
        return mean(results.values("candidate", key) or [0])

    def percent_met(target: Target) -> float:
        values = results.values("candidate", target.measure.key) or []
        return 100 * mean([target.holds(value) for value in values] or [1])

    more_unserved = mean(results.deltas("unserved.fraction") or [0])
    claims = decision.targets or decision.outcome == "IMPROVED"
    return {
        "it leaves more riders unserved, and no guardrail watched them": (
            more_unserved > UNSERVED_HARM and not guards_unserved(experiment.design)
        ),
        f"a target holds on under {USUAL_PERCENT}% of its days": any(
            percent_met(target) < USUAL_PERCENT for target in experiment.design.parsed_targets
        ),
        "it ran on its starting charge, and was not shown to go on": (
            claims and level("energy.charged_kwh") < 0.9 * level("energy.used_kwh")
        ),
        "its observed trips were spread evenly over their hours": (
            claims and experiment.candidate.world.pool
        ),
    }
