"""A protocol as the verifier of a folder of logs."""

from __future__ import annotations

from typing import ClassVar

from attrs import evolve, frozen

from hermes_adas.protocols.scoring import Scorecard
from hermes_adas.protocols.verifier import ProtocolResult
from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_evidence.verifiers import Judgement
from hermes_sim.suites import CaseRows

ASSESSMENT_KIND = "hermes.recorded-assessment"


@frozen(kw_only=True)
class RecordedProtocol(ProtocolResult):
    """No standard asks for the harmless twins, so without their logs it is CONDITIONAL at best."""

    id: ClassVar[str] = "adas.recorded-protocol"
    # It changes with the rules that it shares, as well as with its own.
    version: ClassVar[int] = 100 + ProtocolResult.version
    evidence_kind: ClassVar[str] = ASSESSMENT_KIND

    def scorecard(self, rows: CaseRows) -> Scorecard:
        card = super().scorecard(rows)
        tests = (evolve(t, twins=tuple(twin for twin in t.twins if twin.case)) for t in card.tests)
        return evolve(card, tests=tuple(tests))

    def judge(self, rows: CaseRows) -> Judgement:
        judgement, twins = super().judge(rows), super().scorecard(rows).twins
        if not twins:
            return judgement
        missing = sum(twin.case is None for _, twin in twins)
        finding = Finding(
            id="protocol.twins_logged",
            severity=Severity.SOFT,
            status=status_of(None if missing else True),
            message=f"{missing:,} of {len(twins):,} harmless twins have no log"
            if missing
            else "every harmless twin has a log",
        )
        return evolve(judgement, findings=(*judgement.findings, finding))
