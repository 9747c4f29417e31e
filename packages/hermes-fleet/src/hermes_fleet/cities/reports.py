"""What a command that prepares a city says about the file that it wrote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_fleet.reporting import labelled


@frozen(kw_only=True, repr=False)
class Report:
    """`facts` are the fields of its JSON. `lines`, `rows` and `chart` show the main ones."""

    kind: str
    headline: str
    facts: dict[str, Any]
    lines: dict[str, Any] = field(factory=dict)
    rows: Sequence[dict[str, Any]] = ()
    chart: Sequence[dict[str, Any]] = ()
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"<Report: {self.headline}>"

    def to_rows(self) -> list[dict[str, Any]]:
        return list(self.rows)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "schema_version": 1, **self.facts, "notes": list(self.notes)}

    def to_text(self) -> str:
        notes = "\n".join(f"Note: {printable(note)}" for note in self.notes)
        tables = (text_table(rows) for rows in (self.rows, self.chart) if rows)
        blocks = printable(self.headline), labelled(self.lines), *tables, notes
        return "\n\n".join(filter(None, blocks))

    def _repr_html_(self) -> str:
        lines = [*self.lines.items(), *(("Note", note) for note in self.notes)]
        summary = [{"": label, " ": value} for label, value in lines if value is not None]
        tables = (html_table(rows) for rows in (self.rows, self.chart) if rows)
        return html_table(summary, self.headline) + "".join(tables)
