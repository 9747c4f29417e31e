"""From a protocol and its logs to a verdict. Assessing and verifying share it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, ClassVar

import attrs
from attrs import frozen

from hermes_adas.protocols.cases import TWIN, VALIDITY, VOID_PREFIX
from hermes_adas.protocols.general import with_general_conditions
from hermes_adas.protocols.loading import shipped_edition
from hermes_adas.protocols.measures import metric_of
from hermes_adas.protocols.scoring import Scorecard
from hermes_adas.protocols.tables import Table, place_of, tables_of
from hermes_adas.recorded.grading import graded
from hermes_adas.recorded.index import Listing
from hermes_adas.recorded.matching import match
from hermes_adas.recorded.slots import Slot, slots_of
from hermes_adas.recorded.verifier import ASSESSMENT_KIND, RecordedProtocol
from hermes_adas.shipped import PROTOCOL_SCENARIOS
from hermes_evidence import ConfigurationError, Finding, Severity
from hermes_evidence.findings import status_of
from hermes_evidence.judging import Assessment, Gate
from hermes_evidence.kinds import Conclusion
from hermes_evidence.verifiers import Judgement
from hermes_sim.drives import LogSource
from hermes_sim.suites import CaseRow, CaseRows

NOTICE = "This is an assessment of logs. It is not a rating, a type approval or a certification."
MISSING_TITLE, LOGS_TITLE = "Cells with no log", "Logs"
_UNUSED = ("no cell", "skipped")
_UNCHECKED = (
    "Without a road, the path is the straight line that fits the approach, and the road's edge is "
    "not checked. The wheel angle is never checked."
)

Row = dict[str, Any]


@frozen(kw_only=True, eq=False, repr=False)
class Scored:
    """`sources` are the logs with their complete maps, and None for one that was skipped."""

    assessment: Assessment
    card: Scorecard
    logs: list[Row]
    sources: list[LogSource | None]
    scenarios: Mapping[str, bytes]


class _EveryLogCounts:
    """A failed run must not drop out for matching no cell."""

    id: ClassVar[str] = "logs.matched"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = ASSESSMENT_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    def judge(self, logs: list[Row]) -> Judgement:
        unused = [row for row in logs if row["result"] in _UNUSED]
        message = "every log is a run of a cell"
        if unused:
            message = f"logs that count for no cell: {len(unused):,}, first {unused[0]['log']}"
            message += f": {unused[0]['why']}"
        status = status_of(not unused)
        finding = Finding(id=self.id, severity=Severity.SOFT, status=status, message=message)
        return Judgement([finding], {"logs.count": len({row["case"] for row in logs})})


def _void(row: CaseRow) -> str | None:
    """Braking in a twin breaks its conditions too, and is a failure all the same."""
    failed = {finding.id: finding.message for finding in row.failed_findings}
    return None if TWIN in failed else failed.get(VALIDITY)


def _log_row(case: str, listing: Listing, result: str, why: str | None, **more: Any) -> Row:
    row = {"case": case, "log": listing.file, "cell": None, "result": result, "impact km/h": None}
    return row | more | {"why": why}


def _described(listing: Listing, slot: Slot, row: CaseRow, *, by_index: bool) -> Row:
    why = "; ".join(dict.fromkeys(finding.message for finding in row.failed_findings))
    result = "not green" if slot.protocol.scoring and row.verdict == "CONDITIONAL" else "FAIL"
    if void := _void(row):
        result, why = "void", void.removeprefix(VOID_PREFIX)
    elif any(not finding.id.startswith("protocol.") for finding in row.failed_findings):
        result = "not judged"
    more = {
        "cell": slot.title + " (as listed, not checked)" * by_index,
        "impact km/h": row.metrics.get(metric_of("impact_speed_kph")),
    }
    return _log_row(row.case, listing, result if why else "pass", why or None, **more)


def score_logs(
    gate: Gate,
    scenarios: Mapping[str, bytes],
    logs: Sequence[tuple[Listing, LogSource | None]],
    progress: Callable[[int, int], None] | None = None,
) -> Scored:
    """A void run is driven again, so it counts only where its cell has no other."""
    verifier = protocol_of(gate)
    slots, table, sources = list(slots_of(verifier, scenarios)), [], list[LogSource | None]()
    by_slot: dict[Slot, list[CaseRow]] = defaultdict(list)
    for number, (listing, source) in enumerate(logs):
        case, imported = f"{number:06d}", source.read() if source else None
        sources.append(imported.source if imported else None)
        if imported is None:
            table.append(_log_row(case, listing, "skipped", listing.skip))
        elif isinstance(matches := match(imported.trace, listing, slots), str):
            table.append(_log_row(case, listing, "no cell", matches))
        else:
            for each in matches:
                by_slot[each.slot].append(row := graded(imported.trace, each, case, listing.file))
                table.append(_described(listing, each.slot, row, by_index=each.likeness is None))
        if progress:
            progress(number + 1, len(logs))
    counted = [r for own in by_slot.values() for r in [e for e in own if not _void(e)] or own]
    rows, assessment = CaseRows(lambda: counted), Assessment(gate)
    assessment.apply(_EveryLogCounts(), table)
    assessment.apply_gate(rows)
    card = verifier.scorecard(rows)
    return Scored(
        assessment=assessment, card=card, logs=table, sources=sources, scenarios=scenarios
    )


def protocol_of(gate: Gate) -> RecordedProtocol:
    match gate.verifiers:
        case [RecordedProtocol(external=False) as only]:
            return only
    why = f"logs are assessed by the one verifier {RecordedProtocol.id}"
    raise ConfigurationError(f"cannot use the gate {gate.name}", why)


def _missing(card: Scorecard) -> Iterator[Row]:
    for test, result in card.cells:
        if result.case is None:
            yield {"test": test.id, "cell": place_of(card.protocol, test, result.cell)}


def _void_cells(card: Scorecard) -> Iterator[Row]:
    for test, result in card.cells:
        if result.void:
            place, why = place_of(card.protocol, test, result.cell), result.void
            yield {"test": test.id, "cell": place, "why": why.removeprefix(VOID_PREFIX)}


def _is_shipped(scored: Scored) -> bool:
    protocol = scored.card.protocol
    shipped = shipped_edition(protocol.name)
    paths = {
        t.id: PROTOCOL_SCENARIOS / PurePosixPath(t.scenario or "").name for t in protocol.tests
    }
    return (
        shipped is not None
        and with_general_conditions(shipped) == protocol
        and all(paths[id].read_bytes() == data for id, data in scored.scenarios.items())
    )


def conclusion_of(scored: Scored, history: tuple[str, ...] = ()) -> Conclusion:
    card, shipped = scored.card, _is_shipped(scored)
    summary, *rest = tables_of(card)
    missing = list(_missing(card))
    own: list[Table] = [
        {"type": "table", "title": title, "rows": rows}
        for title, rows in ((MISSING_TITLE, missing), (LOGS_TITLE, scored.logs))
        if rows
    ]
    lacking = f"; cells with no log: {len(missing):,}" * bool(missing)
    summary |= {"notice": NOTICE, "headline": summary["headline"] + lacking}
    statement = (
        "The protocol is as shipped with Hermes." if shipped else "The protocol is the user's own."
    )
    facts = {
        "name": card.protocol.name,
        "exam": {"shipped": shipped, "statement": statement},
        "missing": missing,
        "void": list(_void_cells(card)),
        "logs": scored.logs,
        "tables": [summary, *rest, *own],
    }
    conclusion = scored.assessment.conclusion(facts=facts, notes=(*history, _UNCHECKED))
    assert conclusion.gate is not None
    return attrs.evolve(conclusion, gate=attrs.evolve(conclusion.gate, shipped=shipped))
