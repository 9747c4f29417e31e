"""A suite's cases: the worst first, filtered, and spread over their parameters."""

from __future__ import annotations

import functools
import itertools
import math
import operator
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.tables import show
from hermes_evidence.review import Bundle
from hermes_sim.review import CaseRow, Trace, trace_of

VERDICTS = ("ERROR", "HOLD", "CONDITIONAL", "PASS")
_OWN = ("case", "parameters", "verdict", "error", "failed_findings")


def _badness(row: CaseRow) -> tuple[int, float, float]:
    """By verdict, then by impact speed, then by the least time to collision."""
    impact, ttc = (row.metrics.get(n) for n in ("collision.relative_speed_mps", "ttc.min_s"))
    return VERDICTS.index(row.verdict), -(impact or 0.0), math.inf if ttc is None else ttc


def _abridged(rows: Iterable[CaseRow], whole: int) -> list[CaseRow]:
    """Sorted by badness. The whole rows of a very large suite would not fit memory."""
    places = sorted(enumerate(map(_badness, rows)), key=operator.itemgetter(1))
    ranks = [0] * len(places)
    for rank, (place, _) in enumerate(places):
        ranks[place] = rank
    del places
    found: list[Any] = [None] * len(ranks)
    models: dict[tuple[str, str], CaseRow] = {}
    for rank, row in zip(ranks, rows, strict=True):
        if rank >= whole:
            kind = row.source, repr(row.labels)
            if kind not in models:
                models[kind] = attrs.evolve(row, metrics={}, scenario_sha256="", trace_sha256="")
            row = attrs.evolve(models[kind], **{name: getattr(row, name) for name in _OWN})
        found[rank] = row
    return found


class Cases:
    def __init__(
        self,
        bundle: Bundle,
        rows: Iterable[CaseRow],
        kept: Iterable[str],
        unproved: Iterable[str],
        whole: int | None = None,
    ) -> None:
        """With `whole`, only that many of the worst rows keep their metrics and digests."""
        self._bundle = bundle
        self.rows = sorted(rows, key=_badness) if whole is None else _abridged(rows, whole)
        self.kept, self.unproved = frozenset(kept), frozenset(unproved)
        counted = Counter[str](row.verdict for row in self.rows)
        self.counts = {name: counted[name] for name in reversed(VERDICTS) if counted[name]}

    @staticmethod
    def test_of(row: CaseRow) -> str:
        return str(row.labels.get("test", row.source.rpartition("/")[2]))

    @functools.cached_property
    def tests(self) -> list[str]:
        return sorted(set(map(self.test_of, self.rows)))

    @functools.cached_property
    def metrics(self) -> list[str]:
        return sorted({n for row in self.rows for n, v in row.metrics.items() if v is not None})

    @functools.cached_property
    def varied(self) -> list[str]:
        """Parameters and labels that take several values, those that most cases have first."""
        values: defaultdict[str, Counter[object]] = defaultdict(Counter)
        for row in self.rows:
            for name, value in (row.labels | row.parameters).items():
                values[name][value] += 1

        def rank(name: str) -> tuple[bool, int, int]:
            is_text = any(isinstance(value, str | bool) for value in values[name])
            return is_text, -values[name].total(), -len(values[name])

        return sorted((name for name in values if len(values[name]) > 1), key=rank)

    @functools.cached_property
    def _varied_in_test(self) -> dict[str, set[str]]:
        first: dict[str, CaseRow] = {}
        names: defaultdict[str, set[str]] = defaultdict(set)
        for row in self.rows:
            other = first.setdefault(test := self.test_of(row), row).parameters
            names[test].update(n for n, value in row.parameters.items() if other.get(n) != value)
        return names

    def describe(self, row: CaseRow) -> str:
        """The parameters that tell a case from the others of its test."""
        names = self._varied_in_test[self.test_of(row)] or row.parameters
        return ", ".join(f"{n} = {show(v)}" for n, v in row.parameters.items() if n in names)

    def pairs(self, among: int) -> list[tuple[str, str]]:
        """The pairs of the first few varied parameters that some case has both of."""
        shapes = {frozenset(row.labels | row.parameters) for row in self.rows}
        pairs = itertools.combinations(self.varied[:among], 2)
        return [pair for pair in pairs if any(shape.issuperset(pair) for shape in shapes)]

    def matching(self, query: Mapping[str, str]) -> list[CaseRow]:
        verdict, test, finding = (query.get(name) for name in ("verdict", "test", "finding"))
        words = query.get("q", "").casefold().split()

        def has_words(row: CaseRow) -> bool:
            parts = [row.case, self.test_of(row), self.describe(row), row.error or ""]
            text = " ".join(parts + [f.message for f in row.failed_findings]).casefold()
            return all(word in text for word in words)

        return [
            row
            for row in self.rows
            if (not verdict or row.verdict == verdict)
            and (not test or self.test_of(row) == test)
            and (not finding or any(f.id == finding for f in row.failed_findings))
            and (not words or has_words(row))
        ]

    def worst(self, count: int) -> list[CaseRow]:
        """Within a verdict, each test's worst comes before any test's second worst."""
        seen: Counter[str] = Counter()

        def turn(row: CaseRow) -> tuple[int, int]:
            seen[test := self.test_of(row)] += 1
            return VERDICTS.index(row.verdict), seen[test]

        return sorted(filter(self.has_trace, self.rows), key=turn)[:count]

    def row(self, case: str) -> CaseRow:
        for row in self.rows:
            if row.case == case:
                return row
        raise UsageError(f"cannot open case {case!r}", "the suite has no such case")

    def has_trace(self, row: CaseRow) -> bool:
        return row.verdict != "ERROR" and (row.case in self.kept or row.case not in self.unproved)

    def trace(self, row: CaseRow) -> Trace:
        return trace_of(self._bundle, row.case)


def rebuild_command(suite: str, case: str, policy: Mapping[str, Any] | None = None) -> str:
    """`policy` is for a case that must be run again. A bundle never chooses the code that runs."""
    own = ["--policy", "YOUR_POLICY"] if policy and policy.get("version") is None else []
    path = f"./{suite}" if suite.startswith("-") else suite
    return shlex.join(["hermes", "suite", "rebuild", path, "--case", case, *own])
