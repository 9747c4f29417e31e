"""Which cases got worse, and which better, between two suites."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from hermes_evidence.encoding import digest_of
from hermes_evidence.errors import IncompatibleEvidenceError
from hermes_evidence.kinds import Change, Outcome
from hermes_sim.runs.comparing import outcome_of, require_compatible
from hermes_sim.suites.rows import CaseRow
from hermes_sim.suites.stored import StoredSuite

_RANKS = {"PASS": 3, "CONDITIONAL": 2, "HOLD": 1, "ERROR": 0}
# A known failure whose impact speed moves by more than this has got worse, or better.
_IMPACT_TOLERANCE_MPS = 0.25


class _Summary(NamedTuple):
    title: str
    verdict: str
    failed: frozenset[str]
    impact_mps: float | None
    scenario_sha256: str | None
    gate_sha256: str

    def __str__(self) -> str:
        failed = f" ({', '.join(sorted(self.failed))})" if self.failed else ""
        impact = "" if self.impact_mps is None else f" at {self.impact_mps * 3.6:.1f} km/h"
        return f"{self.verdict}{failed}{impact}"


def _summaries(suite: StoredSuite) -> Iterator[tuple[tuple[str, int], _Summary]]:
    """Keyed by what a case is, so that adding cases to a suite does not shift the others."""
    seen: Counter[str] = Counter()
    for row in suite.rows:
        key = digest_of(
            [PurePath(row.source).name, PurePath(row.scenario).name, row.parameters, row.labels]
        )
        seen[key] += 1
        yield (key, seen[key]), _summarise(row)


def _summarise(row: CaseRow) -> _Summary:
    failed = frozenset(finding.id for finding in row.failed_findings)
    impact = row.metrics.get("collision.relative_speed_mps")
    hard = frozenset(f.id for f in row.failed_findings if f.severity == "hard")
    return _Summary(
        row.title, row.verdict, hard or failed, impact, row.scenario_sha256, row.gate_sha256
    )


def _outcome(old: _Summary, new: _Summary) -> Outcome:
    if old.verdict != new.verdict:
        return outcome_of(_RANKS[old.verdict], _RANKS[new.verdict], 1)
    harder = (new.impact_mps or 0.0) - (old.impact_mps or 0.0)
    if new.failed - old.failed or harder > _IMPACT_TOLERANCE_MPS:
        return Outcome.REGRESSED
    if old.failed - new.failed or harder < -_IMPACT_TOLERANCE_MPS:
        return Outcome.IMPROVED
    return Outcome.UNCHANGED


def compare_suites(baseline: StoredSuite, candidate: StoredSuite, axis: str | None) -> list[Change]:
    shared = sorted(baseline.record.verifiers.keys() & candidate.record.verifiers.keys())
    old_more, new_more = (
        {"verifiers": {name: side.record.verifiers[name] for name in shared}}
        for side in (baseline, candidate)
    )
    require_compatible((baseline.context, candidate.context), (old_more, new_more), axis)
    before, changes = dict(_summaries(baseline)), []
    for key, new in _summaries(candidate):
        if (old := before.pop(key, None)) is None:
            changes.append(Change(new.title, None, str(new), Outcome.BECAME_AVAILABLE))
            continue
        if old.gate_sha256 != new.gate_sha256:
            raise _undeclared(f"the gate of case {new.title}")
        if len({old.scenario_sha256, new.scenario_sha256} - {None}) > 1:
            raise _undeclared(f"the scenario of case {new.title}")
        changes.append(Change(new.title, str(old), str(new), _outcome(old, new)))
    if before:
        example = next(iter(before.values())).title
        raise _undeclared(f"cases: the candidate lacks {len(before):,}, such as {example}")
    return changes


def _undeclared(what: str) -> IncompatibleEvidenceError:
    return IncompatibleEvidenceError(
        "cannot compare", f"undeclared difference in {what}", fix="run both with the same"
    )
