"""Compare two runs that differ along one declared axis."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hermes_evidence import Finding
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.errors import IncompatibleEvidenceError, Problem, UsageError, suggest
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Assessment
from hermes_evidence.kinds import Change, Outcome
from hermes_sim.judging.margins import finding_outcome, summary_of
from hermes_sim.judging.measurements import DIRECTIONS
from hermes_sim.runs.verifying import VERDICT_RANK, confirmed
from hermes_sim.trace.setup import Setup

AXES = ("policy", "shield", "faults", "vehicle", "simulator")
DEFAULT_AXIS = "shield"


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}")
    elif old != new:
        old, new = (
            "none" if v is None else "set" if isinstance(v, dict | list) else v for v in (old, new)
        )
        yield f"{path} differs" if old == new else f"{path}: {old} against {new}"


def require_compatible(
    setups: tuple[Setup, Setup], more: tuple[Mapping[str, Any], Mapping[str, Any]], axis: str | None
) -> None:
    """Everything in the setups and in `more` must be equal, but for the axis."""
    axis = (axis or DEFAULT_AXIS).lower()
    if axis not in AXES:
        raise UsageError("cannot compare", f"{axis} is not an axis", fix=suggest(axis, AXES))
    old, new = (
        {
            name: to_plain(getattr(setup, name))
            for name in (*AXES, "seed", "max_time_s", "behaviour")
        }
        | dict(extra)
        for setup, extra in zip(setups, more, strict=True)
    )
    problems = [
        Problem(
            "undeclared difference in " + "; ".join(found[:3]),
            f"declare it with --variation-axis {name}"
            if name in AXES
            else "run both with the same",
            field=None,
        )
        for name in old
        if name != axis and (found := list(_differences(old[name], new[name], name)))
    ]
    if problems:
        raise IncompatibleEvidenceError("cannot compare", problems)


def outcome_of(old: float | None, new: float | None, direction: int | None) -> Outcome:
    """`direction` is 1 if more is better, -1 if less is, and None if neither."""
    if old == new:
        return Outcome.UNCHANGED
    if old is None or new is None:
        return Outcome.BECAME_UNAVAILABLE if new is None else Outcome.BECAME_AVAILABLE
    if direction is None:
        return Outcome.CHANGED
    return Outcome.IMPROVED if (new - old) * direction > 0 else Outcome.REGRESSED


def _finding_change(name: str, old: Finding | None, new: Finding | None) -> Change:
    outcome = finding_outcome(old, new)
    if outcome is not Outcome.REGRESSED and not (old and new):
        outcome = Outcome.BECAME_AVAILABLE if new else Outcome.BECAME_UNAVAILABLE
    by_value = old and new and old.status is new.status and outcome is not Outcome.UNCHANGED
    before, after = (
        None if f is None else summary_of(f) if by_value else str(f.status) for f in (old, new)
    )
    return Change(f"finding {name}", before, after, outcome)


def changes_between(old: Assessment, new: Assessment) -> Iterator[Change]:
    ranks = VERDICT_RANK[old.verdict], VERDICT_RANK[new.verdict]
    yield Change("verdict", str(old.verdict), str(new.verdict), outcome_of(*ranks, 1))
    before, after = ({finding.id: finding for finding in side.findings} for side in (old, new))
    for name in {**before, **after}:
        yield _finding_change(name, before.get(name), after.get(name))
    for name in {**old.metrics, **new.metrics}:
        values = old.metrics.get(name), new.metrics.get(name)
        if values != (None, None):
            yield Change(name, *values, outcome_of(*values, DIRECTIONS.get(name)))


def compare_runs(baseline: Bundle, candidate: Bundle, axis: str | None) -> list[Change]:
    old, new = confirmed(baseline), confirmed(candidate)
    old_more, new_more = (
        {
            "scenario": to_plain(side.trace.stage.scenario),
            "gate": {"name": side.assessment.gate.name, "sha256": side.assessment.gate.sha256},
        }
        for side in (old, new)
    )
    require_compatible((old.trace.setup, new.trace.setup), (old_more, new_more), axis)
    return list(changes_between(old.assessment, new.assessment))
