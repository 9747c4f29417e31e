"""A scorecard as plain data, which the terminal, notebooks and reports all draw from."""

from __future__ import annotations

import itertools
from typing import Any

from hermes_adas.protocols.model import Cell, Procedure, Protocol, load_protocol, shipped_protocols
from hermes_adas.protocols.scoring import CellResult, ProcedureResult, Scorecard
from hermes_evidence.documents import Scalar

Table = dict[str, Any]

DISCLAIMER = "This is a simulation. It is not a rating, a type approval or a certification."
_LISTED_CASES = 20
_GRADES = {
    "primary": "from the primary source",
    "copy": "from a copy of the primary source",
    "secondary": "partly from secondary sources",
    "unconfirmed": "not confirmed",
}


def _word(value: Scalar) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def place_of(protocol: Protocol, test: Procedure, cell: Cell) -> str:
    """The cell in words, such as `speed 50 km/h, impact location 25 %`."""
    if cell.case is not None:
        return f"case {cell.case}"
    parts = []
    for name in (*test.rows, *test.columns):
        quantity, _, unit = protocol.labels.get(name, name).removesuffix(")").partition(" (")
        parts.append(f"{quantity} {_word(cell.parameters[name])} {unit}".strip())
    return ", ".join([*parts, cell.band] if cell.band else parts) or "its only case"


def score_line(card: Scorecard) -> str:
    if card.protocol.scoring is None:
        cells = [cell for test in card.tests for cell in test.cells]
        return f"{sum(cell.passed for cell in cells)} of {len(cells)} cases meet every limit"
    whole = f"the whole protocol has {card.protocol.scoring.total_points:g}"
    zeroed = "; an unmet prerequisite cancels all points" if card.unmet_prerequisites else ""
    return f"{card.points:.3f} of the {card.available_points:.3f} points run ({whole}){zeroed}"


def _summary(card: Scorecard) -> Table:
    protocol, shipped = card.protocol, shipped_protocols()
    as_shipped = protocol.name in shipped and load_protocol(shipped[protocol.name]) == protocol
    external = protocol.external.source if card.external and protocol.external else None
    facts = {
        "Edition": protocol.edition,
        "Source": protocol.source,
        "Figures": f"{_GRADES[protocol.confirmed]}. {protocol.confirmation or ''}".strip(),
        "Grid and limits": "as shipped with Hermes" if as_shipped else "the user's own",
        "Scenarios": external or "those that the protocol file names",
    }
    cells = [cell for test in card.tests for cell in test.cells]
    if card.open_cases:
        facts["Cases"] = f"{len(cells):,} of {card.open_cases:,}"
        if cut_short := sum(cell.cut_short for cell in cells):
            facts["Cases"] += f"; {cut_short:,} ran out of time or road, judged that far"
    return {
        "type": "summary",
        "title": protocol.title,
        "headline": score_line(card),
        "facts": facts,
        "notice": DISCLAIMER,
    }


def limit_rows(card: Scorecard) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for result in card.tests:
        for cell, check, met, count in result.worst():
            miss = "not green" if card.protocol.scoring else "FAIL"
            rows.append(
                {
                    "test": result.test.id,
                    "clause": check.criterion.clause,
                    "measure": check.quantity,
                    "worst value": check.value_text,
                    "limit": check.limit_text,
                    "met": f"{met}/{count}",
                    "result": "pass" if met == count else miss,
                    "worst at": place_of(card.protocol, result.test, cell.cell),
                }
            )
        if problems := [cell for cell in result.cells if cell.problem]:
            rows.append(
                dict.fromkeys(("test", "clause", "measure", "worst value", "limit"))
                | {
                    "test": result.test.id,
                    "met": f"0/{len(problems)}",
                    "result": "not judged",
                    "worst at": place_of(card.protocol, result.test, problems[0].cell),
                }
            )
    return rows


def contact_rows(card: Scorecard) -> list[dict[str, Any]]:
    """For the tests that ask whether a careful driver would have prevented a contact."""
    rows = []
    for result in card.tests:
        judged = [
            (cell.contact, bool(check.value))
            for cell in result.cells
            for check in cell.checks
            if check.criterion.measure == "preventable_contacts"
        ]
        contacts, preventable = (sum(pair[part] for pair in judged) for part in (0, 1))
        if judged:
            rows.append(
                {
                    "test": result.test.id,
                    "cases": len(judged),
                    "contacts": contacts,
                    "preventable": preventable,
                    "not preventable": contacts - preventable,
                }
            )
    return rows


def _unmet_cases(card: Scorecard) -> list[dict[str, Any]]:
    """An open set has no grid to find its failures in."""
    unmet = (
        {
            "test": result.test.id,
            "case": cell.case,
            "why": cell.problem or "; ".join(str(c) for c in cell.checks if not c.passed),
        }
        for result in card.tests
        for cell in result.cells
        if not cell.passed
    )
    return list(itertools.islice(unmet, _LISTED_CASES)) if card.open_cases else []


def _points(result: ProcedureResult) -> dict[str, str]:
    if (worth := result.test.points) is None:
        return {}
    return {
        "standard": f"{round(result.standard_points, 4):g} of {worth.standard:g}",
        "extended": f"{round(result.extended_points, 4):g} of {worth.extended:g}",
    }


def _cell(result: CellResult, scored: bool) -> dict[str, Any]:
    shown = next((c for c in result.checks if not c.passed), next(iter(result.checks), None))
    details = [result.problem] if result.problem else [str(check) for check in result.checks]
    if result.unavoidable:
        details.append("no braking could have avoided this contact")
    elif result.contact and result.passed:
        details.append("there was a contact, which these limits allow")
    outcome = result.colour if scored else "pass" if result.passed else "fail"
    return {
        "case": result.case,
        "outcome": outcome if shown else "not judged",
        "value": shown.value if shown else None,
        "measure": f"{shown.quantity} ({shown.unit})".removesuffix(" ()") if shown else None,
        "extended": result.extended,
        "unavoidable": result.unavoidable,
        "details": details,
    }


def _grid(protocol: Protocol, result: ProcedureResult) -> Table:
    test, scored = result.test, protocol.scoring is not None
    columns = list(dict.fromkeys(cell.cell.column for cell in result.cells))
    rows: dict[str, list[Table | None]] = {}
    for judged in result.cells:
        label = f"{', '.join(map(_word, judged.cell.row))} {judged.cell.band}".strip()
        line = rows.setdefault(label, [None] * len(columns))
        line[columns.index(judged.cell.column)] = _cell(judged, scored)
    passed = f"{sum(cell.passed for cell in result.cells)} of {len(result.cells)} pass"
    return {
        "type": "grid",
        "id": test.id,
        "title": test.title,
        "clause": test.clause,
        "caption": ", ".join(f"{k} {v}" for k, v in _points(result).items()) or passed,
        "row_axis": ", ".join(protocol.labels.get(name, name) for name in test.rows),
        "column_axis": ", ".join(protocol.labels.get(name, name) for name in test.columns),
        "columns": [", ".join(map(_word, column)) for column in columns],
        "rows": [{"label": label, "cells": cells} for label, cells in rows.items()],
    }


def tables_of(card: Scorecard) -> list[Table]:
    listed: dict[str, list[dict[str, Any]]] = {
        "Points": [
            {"test": result.test.id, "title": result.test.title, **_points(result)}
            for result in card.tests
            if result.test.points
        ],
        "Clauses and limits": limit_rows(card),
        "Contacts, and whether a careful and competent driver prevents them": contact_rows(card),
        "The first cases that miss a limit": _unmet_cases(card),
        "Not run": [
            {"what": item.what, "why": item.why}
            | ({"points": item.points} if card.protocol.scoring else {})
            for item in card.not_run
        ],
    }
    return [
        _summary(card),
        *(_grid(card.protocol, result) for result in card.tests if not card.open_cases),
        *(
            {"type": "table", "title": title, "rows": rows}
            for title, rows in listed.items()
            if rows
        ),
    ]
