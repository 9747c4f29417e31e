"""A whole protocol as a suite's verifier. The bundle's gate thus holds the protocol itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from attrs import frozen

from hermes_adas.protocols.cases import FINDING_PREFIX
from hermes_adas.protocols.model import Protocol
from hermes_adas.protocols.scoring import Scorecard, score
from hermes_adas.protocols.tables import Table, contact_rows, place_of, tables_of
from hermes_evidence import Finding, Severity, Status
from hermes_evidence.findings import status_of
from hermes_evidence.gates import Judgement
from hermes_sim.suites import SUITE_KIND, CaseRows


@frozen(kw_only=True)
class ProtocolResult:
    """`only` lists the tests that were selected; a part of a protocol is CONDITIONAL at best."""

    id: ClassVar[str] = "adas.protocol"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = SUITE_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    external: bool = False
    only: tuple[str, ...] = ()
    protocol: Protocol

    def scorecard(self, rows: CaseRows) -> Scorecard:
        return score(self.protocol, rows, external=self.external, only=self.only)

    def tables(self, rows: CaseRows) -> list[Table]:
        return tables_of(self.scorecard(rows))

    def judge(self, rows: CaseRows) -> Judgement:
        card = self.scorecard(rows)
        metrics = {}
        if card.points is not None:
            metrics["protocol.points"] = card.points
            metrics["protocol.points_run"] = card.available_points
            for result in card.tests:
                metrics[f"protocol.{result.test.id}.standard_points"] = result.standard_points
                metrics[f"protocol.{result.test.id}.extended_points"] = result.extended_points
        if contacts := contact_rows(card):
            metrics["protocol.contacts"] = sum(row["contacts"] for row in contacts)
            metrics["protocol.preventable_contacts"] = sum(row["preventable"] for row in contacts)
        return Judgement([*self._overall(card), *self._by_test(card)], metrics)

    def _overall(self, card: Scorecard) -> Iterator[Finding]:
        def finding(name: str, severity: Severity, status: Status, message: str) -> Finding:
            return Finding(
                id=FINDING_PREFIX + name, severity=severity, status=status, message=message
            )

        unjudged = [(r.test, cell) for r in card.tests for cell in r.cells if cell.problem]
        message = "every cell of the grid was judged"
        if unjudged:
            test, cell = unjudged[0]
            where = f"{test.id} at {place_of(self.protocol, test, cell.cell)}"
            message = f"{len(unjudged)} cells were not judged, first {where}: {cell.problem}"
        yield finding("grid", Severity.HARD, status_of(None if unjudged else True), message)
        if any(result.prerequisites for result in card.tests):
            unmet, message = card.unmet_prerequisites, "every prerequisite cell is green"
            if unmet:
                test, cell = unmet[0]
                where = f"{test.id} at {place_of(self.protocol, test, cell.cell)}"
                message = f"{where} is not green, which cancels all points"
            yield finding("prerequisites", Severity.HARD, status_of(not unmet), message)
        parts, run = list(self.only), sum(len(result.cells) for result in card.tests)
        if card.open_cases and run < card.open_cases:
            parts.append(f"{run:,} of {card.open_cases:,} cases")
        if parts:
            message = f"only a part of the protocol was run: {', '.join(parts)}"
            yield finding("selection", Severity.SOFT, Status.FAIL, message)
        if cut_short := sum(cell.cut_short for result in card.tests for cell in result.cells):
            message = f"cases that ran out of time or road before their own end: {cut_short:,}"
            yield finding("complete", Severity.SOFT, Status.FAIL, message)

    def _by_test(self, card: Scorecard) -> Iterator[Finding]:
        severity = Severity.SOFT if self.protocol.scoring else Severity.HARD
        for result in card.tests:
            for cell, check, met, count in result.worst():
                where = place_of(self.protocol, result.test, cell.cell)
                message = f"{result.test.id} at {where}: {check}; met in {met} of {count}"
                yield check.finding(f"{result.test.id}.{check.name}", severity, message)
