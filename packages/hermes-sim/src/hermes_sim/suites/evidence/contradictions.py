"""What is wrong with a row on its face, whoever made it and whenever."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import attrs

from hermes_evidence import Verdict
from hermes_evidence.findings import Status, decide
from hermes_evidence.judging import Gate
from hermes_sim.judging.verifiers import Boundary, Collision, Comfort
from hermes_sim.scenario.model import Requirement
from hermes_sim.suites.rows import CaseRow

_SPEED = "collision.relative_speed_mps"
_COMFORT = ("decel_mps2", "accel_mps2", "lateral_accel_mps2", "jerk_mps3")


def contradiction(row: CaseRow, blank: CaseRow, gate: Gate) -> str | None:
    """`blank` is the row that the suite's sources give, before it is judged."""
    if row.verdict == "ERROR":
        fits = row.error and row == attrs.evolve(blank, error=row.error)
        return None if fits else "a case that was an error has a result, or no reason"
    follows = decide(row.failed_findings) if row.failed_findings else Verdict.PASS
    passing = any(finding.status is Status.PASS for finding in row.failed_findings)
    if row.verdict != follows or passing or row.error:
        return "its verdict does not follow from its findings"
    if not (row.trace_sha256 and row.scenario_sha256):
        return "it has a verdict, and names no trace"
    if row.metrics.get("collision.count") != int(row.metrics.get(_SPEED) is not None):
        return "its count of collisions does not fit its impact speed"
    return _unreported(row, _broken_limits(row, gate))


def unmet_requirement(row: CaseRow, requirements: Iterable[Requirement]) -> str | None:
    def is_broken(requirement: Requirement) -> bool:
        value = row.metrics.get(requirement.metric)
        low, high = requirement.at_least, requirement.at_most
        return value is not None and (
            (low is not None and value < low) or (high is not None and value > high)
        )

    return _unreported(row, ((r.id, r.metric) for r in requirements if is_broken(r)))


def _unreported(row: CaseRow, broken: Iterable[tuple[str, str]]) -> str | None:
    reported = {finding.id for finding in row.failed_findings}
    for finding, metric in broken:
        if finding not in reported:
            return f"its {metric} is {row.metrics[metric]:g}, and yet {finding} has not failed"
    return None


def _broken_limits(row: CaseRow, gate: Gate) -> Iterator[tuple[str, str]]:
    """Each finding that must have failed, with the metric that shows it."""
    metrics = row.metrics
    for verifier in gate.verifiers:
        if isinstance(verifier, Collision) and (speed := metrics.get(_SPEED)) is not None:
            if not verifier.allows(speed):
                yield verifier.id, _SPEED
        elif isinstance(verifier, Boundary):
            margin = metrics.get("boundary.min_margin_m")
            if margin is not None and margin < verifier.min_margin_m:
                yield verifier.finding_ids[0], "boundary.min_margin_m"
        elif isinstance(verifier, Comfort):
            for finding, measure in zip(verifier.finding_ids, _COMFORT, strict=True):
                name = f"max_{measure}"
                if (metrics.get(f"comfort.{name}") or 0.0) > getattr(verifier, name):
                    yield finding, f"comfort.{name}"
