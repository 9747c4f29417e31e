"""Why a valid record that is not a HOLD is still no pass. Nothing here is stored."""

from __future__ import annotations

from hermes_fleet.experiments.decision import Decision
from hermes_fleet.experiments.replication import Results
from hermes_fleet.experiments.spec import FEW_SEEDS, Experiment


def doubts(experiment: Experiment, results: Results, decision: Decision) -> list[str]:
    if decision.recommendation in (None, "HOLD"):
        return []
    checks = {g.status for g in decision.guardrails} | {t.status for t in decision.targets}
    # A null control tests its targets. Any other experiment is there to test its axis.
    is_control = experiment.baseline.settings == experiment.candidate.settings
    requests = (r.arms["candidate"].metrics.get("requests.total") for r in results.replications)
    conditions = {
        "the primary metric is inconclusive": decision.outcome == "INCONCLUSIVE",
        "a guardrail or target was not shown to hold": checks & {"UNCERTAIN", "NOT_AVAILABLE"},
        "the axis changed no event, so it was not put to the test": (
            decision.seeds_changed_by_axis == 0 and not (is_control and decision.targets)
        ),
        "the candidate met no request in the measured time": not any(requests),
        f"a bootstrap interval of fewer than {FEW_SEEDS} seeds is too narrow": (
            decision.interval_method == "bootstrap" and decision.seeds < FEW_SEEDS
        ),
    }
    return [doubt for doubt, applies in conditions.items() if applies]
