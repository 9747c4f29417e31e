"""A driving suite as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO, ClassVar

from attrs import frozen

from hermes_evidence import Finding, Severity, Status
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate, bundle_gate
from hermes_evidence.kinds import Change, Conclusion, EvidenceKind, Rerun, RerunOptions
from hermes_evidence.verifiers import Judgement
from hermes_sim.runs.kind import LIMITATIONS
from hermes_sim.suites.evidence.comparing import compare_suites
from hermes_sim.suites.evidence.concluding import conclude
from hermes_sim.suites.evidence.exporting import export_suite
from hermes_sim.suites.evidence.rerunning import rerun
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.evidence.verifying import RowCheck, check_rows
from hermes_sim.suites.judging import judge_suite
from hermes_sim.suites.plan.gates import judges_suites
from hermes_sim.suites.rows import SUITE_KIND, CaseRows


@frozen
class _StaleRows:
    """An older verifier's or another gate's PASS is not today's."""

    id: ClassVar[str] = "suite.rows_current"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = SUITE_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    def judge(self, check: RowCheck) -> Judgement:
        severity, count, judge = Severity.SOFT, check.outdated, "another version of a verifier"
        if check.other_gate:
            severity, count, judge = Severity.HARD, check.other_gate, "another gate"
        message = (
            f"{count:,} cases were judged by {judge}, "
            "and their traces were not kept; run the suite again"
        )
        return Judgement(
            [Finding(id=self.id, severity=severity, status=Status.UNAVAILABLE, message=message)]
        )


class DrivingSuite(EvidenceKind):
    limitations = (
        *LIMITATIONS,
        "Rows of cases that were not kept are only found intact; `hermes reproduce` proves them.",
    )

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        suite = StoredSuite(bundle)
        for_suite = gate is not None and judges_suites(gate)
        check = check_rows(suite, None if for_suite else gate)
        own_gate, rows, stale = bundle_gate(bundle), suite.rows, check.other_gate or check.outdated
        assessment = judge_suite(rows, own_gate, suite.plan)
        notes = list(assessment.confirm(bundle))
        if gate is not None or check.rejudged or stale:
            notes.append(
                f"As it was stored, under its own gates, the verdict is {assessment.verdict}."
            )
            rows = CaseRows(lambda: (check.rejudged.get(row.case, row) for row in suite.rows))
            assessment = judge_suite(rows, gate if gate and for_suite else own_gate, suite.plan)
            if stale:
                assessment.apply(_StaleRows(), check)
        intact = suite.record.case_count - len(suite.kept)
        notes.append(
            f"{len(suite.kept):,} rows were derived again from kept traces; "
            f"{intact:,} were only found intact"
            + (", which `hermes reproduce` can prove." if intact else ".")
        )
        case_gates = [gate] if gate and not for_suite else list(check.gates.values())
        return conclude(
            suite, assessment, rows, case_gates, notes, rederived=suite.kept, intact_only=intact
        )

    def reproduce(self, bundle: Bundle, options: RerunOptions) -> Rerun:
        return rerun(StoredSuite(bundle), options)

    def compare(self, baseline: Bundle, candidate: Bundle, axis: str | None) -> Sequence[Change]:
        return compare_suites(StoredSuite(baseline), StoredSuite(candidate), axis)

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        export_suite(StoredSuite(bundle), to, stream, lambda: self.verify(bundle, None).findings)
