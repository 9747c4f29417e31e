"""A suite's review, with its rows and its cases."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from hermes_evidence import Review, UsageError, export_bundle
from hermes_evidence._kit.errors import invalid
from hermes_evidence.bundle import Bundle, BundleWriter
from hermes_evidence.judging import Assessment
from hermes_evidence.review import review_of, verified_bundle
from hermes_sim.runs.rerunning import excuse_difference
from hermes_sim.runs.results import Run, open_run
from hermes_sim.suites.evidence.concluding import conclude
from hermes_sim.suites.evidence.rerunning import jobs_again, select_rows
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.execute.jobs import run_case
from hermes_sim.suites.execute.journal import KEEP_MODES
from hermes_sim.suites.plan.planning import Planned, StrPath
from hermes_sim.suites.rows import SUITE_KIND, CaseRows
from hermes_sim.trace.files import RUN_KIND


@frozen(kw_only=True)
class SuiteResult(Review):
    """`to_rows()` gives a row for each case; `findings` are the suite's own."""

    _stored: StoredSuite = field(repr=False, eq=False)

    @property
    def path(self) -> Path:
        return self._stored.bundle.path

    @property
    def cases(self) -> CaseRows:
        return self._stored.rows

    @property
    def kept(self) -> Sequence[str]:
        """The ids of the cases that have a whole bundle."""
        return tuple(self._stored.kept)

    def to_rows(self) -> list[dict[str, Any]]:
        return [row.to_flat() for row in self.cases]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: self.facts[name] for name in ("cases", "rejected")}

    def export(self, to: str, out: StrPath, *, replace: bool = False) -> Path:
        """Write the rows as `csv` or `junit`."""
        return export_bundle(self._stored.bundle, to, out, replace=replace)

    def open_case(self, case: str) -> Run:
        """A kept case, verified."""
        (row,) = select_rows(self._stored, [case])
        if row.case not in self.kept:
            raise UsageError(f"cannot open case {row.case}", "it was not kept", fix="rebuild it")
        return open_run(self.path / "cases" / row.case)

    def rebuild(
        self,
        case: str,
        *,
        policy: str | None = None,
        run_id: str | None = None,
        artifact_root: StrPath = "artifacts",
    ) -> Run:
        """Run one case again from the bundle alone, to a bundle of its own with the same root."""
        (row,) = select_rows(self._stored, [case])
        job = next(jobs_again(self._stored, {row.case}, [policy] if policy else []))
        name = f"{self.path.name[:100]}-case-{row.case}" if run_id is None else run_id
        with BundleWriter(artifact_root, name, kind=RUN_KIND) as writer:
            outcome = run_case(attrs.evolve(job, keep=frozenset(KEEP_MODES["all"])))
            if row.trace_sha256 not in (None, outcome.row.trace_sha256):
                difference = f"case {row.case} gives another trace root than its row"
                excuse_difference(self._stored.context, difference)
                raise invalid(difference)
            writer.write(outcome.files or {})
            writer.publish()
        return open_run(writer.path)


def _with_rows(review: Review, stored: StoredSuite) -> SuiteResult:
    return SuiteResult(**attrs.asdict(review, recurse=False), stored=stored)


def fresh_result(
    bundle: Bundle, planned: Planned, assessment: Assessment, rows: CaseRows
) -> SuiteResult:
    stored = StoredSuite(bundle)
    return _with_rows(
        review_of(bundle, conclude(stored, assessment, rows, planned.gates.values())), stored
    )


def open_suite(path: StrPath) -> SuiteResult:
    """Verify a suite's bundle, and open its rows. No policy is run.

    Args:
        path: The bundle's folder.

    Returns:
        The suite, judged again from its stored bytes.

    Raises:
        InvalidEvidenceError: The bundle is not sound.
        UsageError: It is another kind of evidence.
    """
    review, bundle = verified_bundle(path)
    if review.evidence_kind != SUITE_KIND:
        raise UsageError(f"cannot open {path} as a suite", f"it is a {review.evidence_kind}")
    return _with_rows(review, StoredSuite(bundle))
