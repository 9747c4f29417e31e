"""One clause of a criterion, and the words that several rules know."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ..criteria import is_inside_workspace

Check = dict[str, Any]
SEMANTIC: Check = {"kind": "semantic"}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = words(
    "a an the all any these this is are be been was were has have must should shall will still "
    "and of in to for with at from that its do does remain remains stay stays ensure make sure"
)
PASSES = r"\b(?:pass(?:es|ing|ed)?|succeeds?|green|clean(?:ly)?|successful(?:ly)?|exits?|ok)\b"
FAULTS = r"(?:errors?|failures?|issues|violations|warnings)(?: (?:or|and) (?:errors|warnings))?"
NO_ERRORS = re.compile(
    rf"\b(?:(?:with|reports|shows|has) (?:no|zero|0)|without(?: any)?) {FAULTS}\b"
)
# With one of these, a line may not apply to every task.
HEDGES = (
    r"\b(?:or|if|unless|except|where|when|as|optional\w*|applicable|needed|necessary|not?|n/a)\b"
)
CHANGE = r"(?:chang|modif|edit|touch|alter)\w*"
EDITED = "change changes changed modified edited touched altered"
_UNCHANGED = re.compile(
    rf"\bun{CHANGE}|\b(?:not|never) (?:be |been )?{CHANGE}|\bno {CHANGE}"
    rf"|^no\b(?=.*\b{CHANGE})|\b(?:protected|preserved|intact|the same)\b"
)
_KEPT = f"kept existing original made {EDITED}"


@dataclass
class Clause:
    """Lower-case words, with `§` standing for each piece of code in `spans`."""

    text: str
    spans: list[str]

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def only(self, vocabulary: str, without: re.Pattern[str] | None = None) -> bool:
        rest = without.sub(" ", self.text) if without else self.text
        return set(re.findall(r"[^\s§]+", rest)) <= _FILLER | words(vocabulary)

    def says_unchanged(self, vocabulary: str) -> bool:
        once = len(_UNCHANGED.findall(self.text)) == 1
        return once and self.only(f"{vocabulary} {_KEPT}", without=_UNCHANGED)

    @property
    def all_paths(self) -> bool:
        return all(re.fullmatch(r"[\w./*?@+-]+", s) and is_inside_workspace(s) for s in self.spans)

    @property
    def scope(self) -> Check:
        return {"paths": self.spans} if self.spans else {}

    @property
    def unseen_warnings(self) -> list[Check]:
        """An exit code does not show warnings, so a demand for none is also judged."""
        return [SEMANTIC] if self.has(r"\bwarnings\b") else []
