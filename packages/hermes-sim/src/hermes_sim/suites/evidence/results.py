"""A suite's review, with its rows and its cases."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from hermes_evidence import InvalidEvidenceError, Review, UsageError, export_bundle
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Assessment
from hermes_evidence.review import examine, review_of
from hermes_sim.runs.results import Run
from hermes_sim.suites.evidence.concluding import conclude
from hermes_sim.suites.evidence.opening import case_as_run, rebuild_case
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.evidence.verifying import rows_today
from hermes_sim.suites.plan.planning import Planned, StrPath
from hermes_sim.suites.rows import SUITE_KIND, CaseRows, LineRows


@frozen(kw_only=True)
class SuiteResult(Review):
    """`to_rows()` gives a row for each case; `findings` are the suite's own."""

    _stored: StoredSuite = field(repr=False, eq=False)

    @property
    def path(self) -> Path:
        return self._stored.bundle.path

    @functools.cached_property
    def cases(self) -> CaseRows:
        """Each case's row, as today's verifiers judge it."""
        return rows_today(self._stored)

    @property
    def kept(self) -> Sequence[str]:
        """The ids of the cases that have a whole bundle."""
        return tuple(self._stored.kept)

    def to_rows(self) -> list[dict[str, Any]]:
        return [row.to_flat() for row in self.cases]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: self.facts[name] for name in ("cases", "rejected")}

    def export(
        self, to: str, out: StrPath, *, replace: bool = False, case: str | int | None = None
    ) -> Path:
        """Write the rows as `csv` or `junit`, or the steps of one `case` as `csv` or `mcap`."""
        return export_bundle(self._stored.bundle, to, out, replace=replace, case=case)

    def open_case(self, case: str | int) -> Run:
        """Any case with its trace, derived from its stored actions. No policy is run.

        Its `path` is the kept bundle's, or else the suite's.

        Raises:
            UsageError: There is no such case, or it was an error.
            IncompatibleEvidenceError: It was not kept, and today's engine cannot derive it.
        """
        return case_as_run(self._stored, str(case))

    def rebuild(
        self,
        case: str | int,
        *,
        policy: str | None = None,
        run_id: str | None = None,
        artifact_root: StrPath = "artifacts",
    ) -> Run:
        """Write one case as a bundle of its own. With `policy`, that policy is run again."""
        return rebuild_case(self._stored, str(case), policy, run_id, artifact_root)


def _with_rows(review: Review, stored: StoredSuite) -> SuiteResult:
    return SuiteResult(**attrs.asdict(review, recurse=False), stored=stored)


def fresh_result(
    bundle: Bundle, planned: Planned, assessment: Assessment, rows: LineRows
) -> SuiteResult:
    """What was sealed a moment ago need not be worked out again."""
    stored = StoredSuite(bundle)
    rows.read_from(bundle)
    stored.plan, stored.rows = planned.plan, rows
    return _with_rows(
        review_of(bundle, conclude(stored, assessment, rows, planned.gates.values())), stored
    )


def open_suite(
    path: StrPath, *, jobs: int | None = None, progress: Callable[[int, int], None] | None = None
) -> SuiteResult:
    """Verify a suite's bundle, and open its rows. No policy is run.

    Args:
        path: The bundle's folder.
        jobs: The most worker processes. By default there is one for each core.
        progress: Is called with the number of derived cases and the total.

    Returns:
        The suite, judged again from its stored bytes.

    Raises:
        InvalidEvidenceError: The bundle is not sound.
        UsageError: It is another kind of evidence.
    """
    review, bundle = examine(path, jobs=jobs, progress=progress)
    if bundle is None:
        raise InvalidEvidenceError(f"{path} is not valid evidence", review.problems)
    if review.evidence_kind != SUITE_KIND:
        raise UsageError(f"cannot open {path} as a suite", f"it is a {review.evidence_kind}")
    return _with_rows(review, StoredSuite(bundle))
