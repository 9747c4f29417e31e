"""Triage and citation checks, for terminals, scripts and notebooks."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from attrs import frozen

from hermes_adas.failure_triage.categories import Category
from hermes_adas.failure_triage.citations import Citation, CitationStatus
from hermes_adas.failure_triage.diagnosis import Diagnosis, TriageRecord
from hermes_evidence._kit.cli import ExitCode
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.tables import html_table, printable, text_table

_SHOWN_PER_GROUP = 5


@frozen
class CheckedCitation:
    """`source` is the file that makes the citation."""

    source: str
    citation: Citation
    status: CitationStatus
    detail: str


@frozen(kw_only=True)
class JudgedProposal:
    """`agrees` compares it with the rules' category, which it never replaces."""

    file: str
    author: str
    case: str | None
    category: Category
    rationale: str
    agrees: bool
    citations: tuple[CheckedCitation, ...]

    @property
    def supported(self) -> bool:
        return all(checked.status == "ok" for checked in self.citations)

    def to_text(self) -> str:
        about = f" for case {self.case}" if self.case else ""
        broken = sum(checked.status != "ok" for checked in self.citations)
        support = f"{broken} of its citations FAIL" if broken else "its citations hold"
        verb = "agrees" if self.agrees else "differs"
        head = f"Proposed by {self.author}{about}: {self.category} ({verb}; {support})"
        return f"{printable(head)}\n  {printable(self.rationale)}"


def _citation_row(citation: Citation) -> dict[str, str]:
    value = json.dumps(citation.value, ensure_ascii=False)
    return {"file": citation.file, "locator": citation.locator, "value": value[:200]}


@frozen(kw_only=True)
class Triage:
    """`record` is what the rules give. `folder` is where it was written, if it was."""

    record: TriageRecord
    proposals: tuple[JudgedProposal, ...] = ()
    notes: tuple[str, ...] = ()
    folder: Path | None = None

    @property
    def groups(self) -> dict[Category, list[Diagnosis]]:
        """The diagnoses by cause, the commonest first."""
        groups: dict[Category, list[Diagnosis]] = {}
        for diagnosis in self.record.diagnoses:
            groups.setdefault(diagnosis.category, []).append(diagnosis)
        return dict(sorted(groups.items(), key=lambda item: -len(item[1])))

    @property
    def category(self) -> Category:
        """A run's category. For a suite, that of the cases which comes first in the rules."""
        present = self.groups
        return next((each for each in Category if each in present), Category.NO_FAILURE)

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {"case": d.title, "category": d.category.value, "explanation": d.explanation}
            for group in self.groups.values()
            for d in group
        ]

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = to_plain(self.record)
        return record | {
            "kind": "hermes.triage-result",
            "category": self.category.value,
            "groups": {c.value: [d.case for d in ds if d.case] for c, ds in self.groups.items()},
            "proposals": [to_plain(p) | {"supported": p.supported} for p in self.proposals],
            "notes": list(self.notes),
        }

    def to_text(self) -> str:
        blocks = [_group_text(*group) for group in self.groups.items()]
        blocks = blocks or [f"{Category.NO_FAILURE}: every case passes"]
        blocks += [proposal.to_text() for proposal in self.proposals]
        ending = [f"Note: {note}" for note in self.notes]
        ending += [f"Run: {self.record.run} ({self.record.verdict})"]
        ending += [f"Bundle digest: {self.record.bundle_sha256}"]
        if self.folder:
            ending.append(f"Recorded in: {self.folder}")
        return "\n\n".join([*blocks, "\n".join(map(printable, ending))])

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), f"{self.record.run}: {self.category}")


def _group_text(category: Category, group: list[Diagnosis]) -> str:
    if group[0].case is None:
        rows = [_citation_row(citation) for citation in group[0].citations]
        return f"{category}: {printable(group[0].explanation)}\n{text_table(rows)}"
    lines = [f"{category}: {len(group)} case{'s' * (len(group) > 1)}"]
    lines += [f"  {d.title}: {d.explanation}" for d in group[:_SHOWN_PER_GROUP]]
    if len(group) > _SHOWN_PER_GROUP:
        lines.append("  ... --format json lists them all, with their citations")
    return "\n".join(map(printable, lines))


@frozen(kw_only=True)
class CitationReport:
    """`problems` are records that cannot be read, or that the evidence contradicts."""

    run: str
    citations: tuple[CheckedCitation, ...]
    problems: tuple[str, ...] = ()

    @property
    def broken(self) -> list[CheckedCitation]:
        return [checked for checked in self.citations if checked.status != "ok"]

    @property
    def valid(self) -> bool:
        return not self.broken and not self.problems

    @property
    def exit_code(self) -> int:
        return ExitCode.PASS if self.valid else ExitCode.INVALID_EVIDENCE

    def to_rows(self) -> list[dict[str, Any]]:
        """The citations that do not hold."""
        return [
            {"in": c.source, "status": c.status, **_citation_row(c.citation), "why": c.detail}
            for c in self.broken
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "hermes.citation-check",
            "schema_version": 1,
            "run": self.run,
            "valid": self.valid,
            "checked": len(self.citations),
            "broken": to_plain(self.broken),
            "problems": list(self.problems),
        }

    def to_text(self) -> str:
        table = [text_table(self.to_rows())] if self.broken else []
        return "\n".join([self._headline(), *table, *map(printable, self.problems)])

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), " ".join([self._headline(), *self.problems]))

    def _headline(self) -> str:
        held, total = len(self.citations) - len(self.broken), len(self.citations)
        return f"{'VALID' if self.valid else 'INVALID'}: {held} of {total} citations hold."
