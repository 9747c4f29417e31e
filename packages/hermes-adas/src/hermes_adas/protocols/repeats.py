"""A protocol's rule for repeated runs, and which of a cell's runs count under it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from attrs import field, frozen

from hermes_evidence._kit.documents import limits

MAX_REPEATS = 100


@frozen(kw_only=True)
class Repeats:
    """A cell is run `runs` times. If one of them misses, `retries` further runs stand in for it.

    With `most_failed_percent`, the rule holds only for the tests of the categories that it names,
    and no more than this share of a category's runs may miss.
    """

    clause: str
    runs: int = field(validator=limits(ge=1, le=MAX_REPEATS))
    retries: int = field(default=0, validator=limits(ge=0, le=MAX_REPEATS))
    most_failed_percent: dict[str, float] = field(factory=dict)

    @property
    def seeds(self) -> int:
        return self.runs + self.retries

    def covers(self, category: str | None) -> bool:
        return not self.most_failed_percent or category in self.most_failed_percent


class _Run(Protocol):
    @property
    def passed(self) -> bool: ...


Run = TypeVar("Run", bound=_Run)


def decide(
    runs: Sequence[Run], rule: Repeats | None, merit: Callable[[Run], tuple[bool, float]]
) -> tuple[Run, list[Run]]:
    """The run that stands for the cell, and those that a test house would have made.

    Each full set of the rule's seeds is judged by it. The worst set, or leftover run, counts.
    """
    standing: list[Run] = []
    made: list[Run] = []
    while rule and len(runs) >= rule.seeds:
        first, retries = list(runs[: rule.runs]), list(runs[rule.runs : rule.seeds])
        worst, *others = sorted(first, key=merit)
        made += first
        if retries and not worst.passed and all(run.passed for run in others):
            made += retries
            worst = max(worst, min(others + retries, key=merit), key=merit)
        standing.append(worst)
        runs = runs[rule.seeds :]
    return min([*standing, *runs], key=merit), [*made, *runs]
