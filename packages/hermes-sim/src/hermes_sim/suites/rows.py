"""One row a case: a line of `cases.jsonl`."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import attrs
from attrs import field, frozen

from hermes_evidence import Finding, Status
from hermes_evidence._kit.documents import Scalar, structure, to_plain
from hermes_evidence._kit.encoding import decode, encode
from hermes_evidence._kit.errors import ConfigurationError, invalid
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Assessment

SUITE_KIND = "hermes.driving-suite"
ROWS_FILE = "cases.jsonl"
PLAN_FILE = "suite.resolved.json"
_HELD_BYTES = 12 * 2**20

CaseVerdict = Literal["PASS", "CONDITIONAL", "HOLD", "ERROR"]


@frozen(kw_only=True)
class CaseRow:
    """A case that could not be judged has the verdict ERROR, and says why in `error`."""

    case: str
    source: str
    scenario: str
    parameters: dict[str, Scalar]
    labels: dict[str, Scalar] = field(factory=dict)
    gate_sha256: str
    verdict: CaseVerdict = "ERROR"
    error: str | None = None
    failed_findings: tuple[Finding, ...] = ()
    metrics: dict[str, int | float | None] = field(factory=dict)
    scenario_sha256: str | None = None
    trace_sha256: str | None = None

    def judged(self, assessment: Assessment, scenario_sha256: str, trace_sha256: str) -> CaseRow:
        verdict: Any = assessment.verdict.value
        return attrs.evolve(
            self,
            verdict=verdict,
            error=None,
            failed_findings=tuple(f for f in assessment.findings if f.status is not Status.PASS),
            metrics=assessment.metrics,
            scenario_sha256=scenario_sha256,
            trace_sha256=trace_sha256,
        )

    def to_line(self) -> bytes:
        return encode(to_plain(self)) + b"\n"

    def to_flat(self) -> dict[str, Any]:
        return {
            "case": self.case,
            "source": self.source,
            "verdict": self.verdict,
            "failed_findings": " ".join(finding.id for finding in self.failed_findings),
            "error": self.error,
            **{f"label.{name}": value for name, value in self.labels.items()},
            **{f"parameter.{name}": value for name, value in self.parameters.items()},
            **self.metrics,
            "trace_sha256": self.trace_sha256,
        }

    @property
    def title(self) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        return f"{self.case} {self.source.rpartition('/')[2]}" + (f" [{values}]" if values else "")


def parse_row(data: bytes, line: int | None = None) -> CaseRow:
    try:
        return structure(decode(data, file=ROWS_FILE, line=line), CaseRow)
    except ConfigurationError as error:
        raise invalid(str(error.problems[0]), file=ROWS_FILE, line=line) from None


class CaseRows:
    """What a suite-level verifier judges. It streams, and can be read any number of times."""

    def __init__(self, rows: Callable[[], Iterable[CaseRow]]) -> None:
        self._rows = rows
        self._counts: Counter[str] | None = None

    def __iter__(self) -> Iterator[CaseRow]:
        counts = Counter[str]()
        for row in self._rows():
            counts[row.verdict] += 1
            yield row
        self._counts = counts

    @property
    def counts(self) -> Counter[str]:
        """The number of cases with each verdict."""
        return Counter(row.verdict for row in self) if self._counts is None else self._counts


class LineRows(CaseRows):
    """Rows that are parsed from lines. A few thousand are held; more would fill memory."""

    def __init__(self, lines: Callable[[], Iterable[bytes]], size_bytes: int) -> None:
        self._lines = lines
        held = functools.cache(lambda: list(self._parsed()))
        super().__init__(held if size_bytes <= _HELD_BYTES else self._parsed)

    def _parsed(self) -> Iterator[CaseRow]:
        return map(parse_row, self._lines(), itertools.count(1))

    def read_from(self, bundle: Bundle) -> None:
        """The same lines have been sealed in this bundle."""
        self._lines = functools.partial(bundle.lines, ROWS_FILE)


def stored_rows(bundle: Bundle) -> CaseRows:
    size_bytes = bundle.manifest.files[ROWS_FILE].size_bytes
    return LineRows(functools.partial(bundle.lines, ROWS_FILE), size_bytes)


def row_at(bundle: Bundle, index: int) -> CaseRow:
    """The row with this index, without parsing the others."""
    return parse_row(next(itertools.islice(bundle.lines(ROWS_FILE), index, None), b""), index + 1)
