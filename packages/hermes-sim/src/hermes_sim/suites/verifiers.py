"""Verifiers that judge a suite's rows together.

One that is registered for suites may also have `tables(rows)`, which returns plain data for
reports. A review shows it under `facts["tables"]`; it is worked out afresh, never stored.
"""

from __future__ import annotations

from typing import ClassVar

from attrs import field, frozen

from hermes_evidence import Finding, Severity
from hermes_evidence.assessment import Assessment
from hermes_evidence.documents import limits
from hermes_evidence.findings import status_of
from hermes_evidence.gates import Gate, Judgement
from hermes_sim.suites.rows import SUITE_KIND, CaseRows


def _at_most(name: str, severity: Severity, count: int, limit: int, message: str) -> Finding:
    status = status_of(count <= limit)
    return Finding(
        id=name,
        severity=severity,
        status=status,
        message=message,
        value=count,
        limit=limit,
        unit="cases",
    )


@frozen
class Completeness:
    """Mandatory: a suite with an error, or with no case, cannot pass."""

    id: ClassVar[str] = "suite.complete"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = SUITE_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    waived: bool

    def judge(self, rows: CaseRows) -> Judgement:
        counts = rows.counts
        total, errors = counts.total(), counts["ERROR"]
        message = (
            f"{errors:,} of {total:,} cases could not be judged"
            if errors
            else f"all {total:,} cases were judged"
        )
        findings = [_at_most(self.id, Severity.HARD, errors, 0, message)]
        if not total:
            findings = [
                Finding(
                    id=self.id,
                    severity=Severity.HARD,
                    status=status_of(None),
                    message="there is no case",
                )
            ]
        if self.waived:
            count = sum(any(f.id == "scenario.waived" for f in row.failed_findings) for row in rows)
            findings.append(
                _at_most(
                    "scenario.waived",
                    Severity.SOFT,
                    count,
                    0,
                    f"{count:,} cases have waived elements",
                )
            )
        names = "PASS", "CONDITIONAL", "HOLD", "ERROR"
        return Judgement(
            findings,
            {"cases.total": total, **{f"cases.{name.lower()}": counts[name] for name in names}},
        )


@frozen
class AllCases:
    """The suite is as good as its worst case, unless the gate allows for some."""

    id: ClassVar[str] = "suite.cases"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = SUITE_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ("suite.held_cases", "suite.conditional_cases")

    max_held: int = field(default=0, validator=limits(ge=0))
    max_conditional: int = field(default=0, validator=limits(ge=0))

    def judge(self, rows: CaseRows) -> Judgement:
        counts = rows.counts
        rules = (
            (Severity.HARD, "HOLD", self.max_held),
            (Severity.SOFT, "CONDITIONAL", self.max_conditional),
        )
        return Judgement(
            [
                _at_most(
                    name,
                    severity,
                    counts[verdict],
                    limit,
                    f"{counts[verdict]:,} of {counts.total():,} cases are {verdict}",
                )
                for name, (severity, verdict, limit) in zip(self.finding_ids, rules, strict=True)
            ]
        )


def judge_suite(rows: CaseRows, gate: Gate, *, waived: bool) -> Assessment:
    gate.require_kind(SUITE_KIND)
    assessment = Assessment(gate)
    assessment.apply(Completeness(waived), rows)
    assessment.apply_gate(rows)
    return assessment
