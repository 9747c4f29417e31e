"""Verdicts, and where they leave a contract for the content as it is now."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from ..contract.criteria import Contract, Criterion
from ..text import clip, one_line

CONTROLLER = "controller"  # The judge of mechanical criteria. Others: "model:..", "person:..".
RULE = "rule:weakening"  # A mechanical FAIL that the worker may take to a person.
_MAX_REFUSAL_CHARS = 6000


class State(StrEnum):
    """Where a criterion stands. Only VERIFIED_PASS counts towards a PASS."""

    VERIFIED_PASS = "VERIFIED_PASS"
    FAIL = "FAIL"
    NEEDS_REVIEW = "NEEDS_REVIEW"
    WAITING = "WAITING"  # For a criterion that it depends on.
    STALE = "STALE"  # Passed once, on other content.
    UNPROVED = "UNPROVED"


@dataclass(frozen=True)
class Verdict:
    """One judgement of one criterion. It says nothing about any content but `subject`."""

    criterion: str  # Its digest.
    subject: str
    state: State
    detail: str
    judge: str = CONTROLLER


@dataclass(frozen=True)
class Standing:
    """A criterion's `state`, the `detail` that explains it, and the `judge` who decided it."""

    criterion: Criterion
    state: State
    detail: str = ""
    judge: str | None = None
    commands: str = ""  # The project's own, for a criterion that names none.

    @property
    def understood_as(self) -> str:
        return self.criterion.understood_as + (f": {self.commands}" if self.commands else "")


@dataclass(frozen=True)
class Report:
    """Where each criterion stands. `passed` is true only if every required one is verified."""

    contract: Contract
    content: str
    standings: tuple[Standing, ...]
    base: str | None = None  # The commit that HEAD was at in the baseline.

    @classmethod
    def unproved(cls, contract: Contract, why: str) -> Report:
        return cls(contract, "", tuple(Standing(c, State.UNPROVED, why) for c in contract.criteria))

    @cached_property
    def states(self) -> Mapping[str, State]:
        return {standing.criterion.id: standing.state for standing in self.standings}

    @property
    def missing(self) -> list[Standing]:
        required = (standing for standing in self.standings if standing.criterion.required)
        return [standing for standing in required if standing.state != State.VERIFIED_PASS]

    @property
    def passed(self) -> bool:
        return not self.missing

    @property
    def verdict(self) -> str:
        """PASS; NEEDS_REVIEW if only judgement is left; else FAIL."""
        left = {standing.state for standing in self.missing} - {State.WAITING}
        return "PASS" if self.passed else "NEEDS_REVIEW" if left == {State.NEEDS_REVIEW} else "FAIL"

    @property
    def verified(self) -> list[str]:
        return [name for name, state in self.states.items() if state == State.VERIFIED_PASS]

    @property
    def frontier(self) -> list[str]:
        """The required criteria to work on next: unverified, with every prerequisite verified."""
        done, needs = set(self.verified), self.contract.prerequisites
        return [s.criterion.id for s in self.missing if done.issuperset(needs(s.criterion))]

    @property
    def progress(self) -> float:
        """The verified share of the required weight."""
        total = sum(c.weight for c in self.contract.criteria if c.required)
        return 1 - sum(standing.criterion.weight for standing in self.missing) / total

    def explain(self, standings: list[Standing] | None = None) -> str:
        """One entry for each criterion, with its evidence or counterexample."""
        return "\n".join(
            f"{s.criterion.id} {s.state}: {one_line(s.criterion.description)}"
            + "".join(f"\n    {line}" for line in s.detail.splitlines())
            + (f"\n    judged by {s.judge}" if s.judge not in (None, CONTROLLER, RULE) else "")
            for s in (self.standings if standings is None else standings)
        )

    def refusal(self) -> str:
        """What a proposer is told about a report that is not a PASS."""
        text = (
            "Nerve refused completion: the Definition of Done is not proved. Put this right, then "
            f"propose completion again.\n{self.explain(self.missing)}"
        )
        if len(text) <= _MAX_REFUSAL_CHARS:
            return text
        every = ", ".join(standing.criterion.id for standing in self.missing)
        return f"{clip(text, _MAX_REFUSAL_CHARS)}\nAll that is missing: {every}"

    def outline(self) -> str:
        """The criteria, each with the project's command that it was resolved to."""
        return "\n".join(
            f"- {s.criterion.id}: {s.criterion.description}"
            + (f" -> {s.commands}" if s.commands else "")
            + (" -> needs judgement" if s.criterion.kind == "semantic" else "")
            for s in self.standings
        )

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "id": s.criterion.id,
                "state": s.state.value,
                "description": s.criterion.description,
                "kind": s.criterion.kind,
                "understood_as": s.understood_as,
                "required": s.criterion.required,
                "detail": s.detail,
                "judge": s.judge,
            }
            for s in self.standings
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "nerve-report",
            "schema_version": 1,
            "verdict": self.verdict,
            "contract_hash": self.contract.hash,
            "content": self.content,
            "base": self.base,
            "progress": round(self.progress, 4),
            "frontier": self.frontier,
            "criteria": self.to_rows(),
        }

    def _repr_html_(self) -> str:
        from xml.etree import ElementTree  # Late: only a notebook needs it.

        columns = ("id", "state", "description", "understood_as", "detail")
        table = ElementTree.Element("table")
        ElementTree.SubElement(table, "caption").text = self.verdict
        rows = [("td", [row[name] for name in columns]) for row in self.to_rows()]
        for tag, cells in [("th", [name.replace("_", " ") for name in columns]), *rows]:
            line = ElementTree.SubElement(table, "tr")
            for cell in cells:
                style = "text-align: left; white-space: pre-wrap"
                ElementTree.SubElement(line, tag, style=style).text = cell
        return ElementTree.tostring(table, "unicode", method="html")
