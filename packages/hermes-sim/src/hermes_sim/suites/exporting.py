"""A suite's rows for a spreadsheet (CSV) or a CI server (JUnit)."""

from __future__ import annotations

from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr

from hermes_evidence.errors import UsageError, suggest
from hermes_evidence.findings import explain
from hermes_evidence.tables import printable, write_csv
from hermes_sim.suites.rows import CaseRow
from hermes_sim.suites.stored import StoredSuite

_FORMATS = ("csv", "junit")


def export_suite(suite: StoredSuite, to: str, stream: BinaryIO) -> None:
    if to not in _FORMATS:
        raise UsageError(
            f"cannot export a suite to {to}", "it is not a format", fix=suggest(to, _FORMATS)
        )
    if to == "csv":
        columns = list({name: None for row in suite.rows for name in row.to_flat()})
        groups = {"label": 1, "parameter": 2, "trace_sha256": 4}
        columns.sort(key=lambda name: groups.get(name.partition(".")[0], 3 if "." in name else 0))
        write_csv(stream, columns, (row.to_flat() for row in suite.rows))
        return
    counts, name = suite.rows.counts, _attribute(suite.record.suite.name or "suite")
    failures = counts["HOLD"] + counts["CONDITIONAL"]
    totals = f'tests="{counts.total()}" failures="{failures}" errors="{counts["ERROR"]}"'
    stream.write(f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {totals}>\n'.encode())
    stream.write(f"<testsuite name={name} {totals}>\n".encode())
    stream.writelines(_test_case(row).encode() for row in suite.rows)
    stream.write(b"</testsuite>\n</testsuites>\n")


def _attribute(text: str) -> str:
    return quoteattr(printable(text))


def _test_case(row: CaseRow) -> str:
    inner = ""
    if row.verdict == "ERROR":
        inner = f"<error message={_attribute(row.error or '')}/>"
    elif row.verdict != "PASS":
        details = "\n".join(
            escape(printable(f"{f.severity} {f.id}: {f.message}")) for f in row.failed_findings
        )
        message = _attribute(explain(row.failed_findings))
        inner = f'<failure type="{row.verdict}" message={message}>{details}</failure>'
    names = f"classname={_attribute(row.source)} name={_attribute(row.title)}"
    return f"<testcase {names}>{inner}</testcase>\n"
