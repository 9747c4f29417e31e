"""A suite's rows for a spreadsheet (CSV) or a CI server (JUnit)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr

from hermes_evidence._kit.errors import UsageError, suggest
from hermes_evidence._kit.tables import printable, write_csv
from hermes_evidence.findings import Finding, Status, decide, explain
from hermes_evidence.judging import bundle_gate
from hermes_evidence.kinds import Effort
from hermes_evidence.review import review_of
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.evidence.verifying import rows_today, verify_suite
from hermes_sim.suites.judging import judge_suite
from hermes_sim.suites.rows import CaseRow, CaseRows

_FORMATS = ("csv", "junit")


def export_suite(suite: StoredSuite, to: str, stream: BinaryIO) -> None:
    """JUnit also has the suite's own findings, which can fail while every case passes."""
    if to not in _FORMATS:
        raise UsageError(
            f"cannot export a suite to {to}", "it is not a format", fix=suggest(to, _FORMATS)
        )
    rows = rows_today(suite)
    if to == "csv":
        columns = list({name: None for row in rows for name in row.to_flat()})
        groups = {"label": 1, "parameter": 2, "trace_sha256": 4}
        columns.sort(key=lambda name: groups.get(name.partition(".")[0], 3 if "." in name else 0))
        write_csv(stream, columns, (row.to_flat() for row in rows))
        return
    counts, name = rows.counts, suite.record.suite.name or "suite"
    findings, errors = _own_findings(suite, rows), counts["ERROR"]
    cases, failed = counts.total(), counts["HOLD"] + counts["CONDITIONAL"]
    unmet = sum(finding.status is not Status.PASS for finding in findings)
    whole = _totals(cases + len(findings), failed + unmet, errors)
    stream.write(f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {whole}>\n'.encode())
    stream.write(f"<testsuite name={_attribute(name)} {_totals(cases, failed, errors)}>\n".encode())
    stream.writelines(_test_case(row).encode() for row in rows)
    own_name, own = _attribute(f"{name}, as a whole"), _totals(len(findings), unmet, 0)
    stream.write(f"</testsuite>\n<testsuite name={own_name} {own}>\n".encode())
    stream.writelines(_finding_case(name, finding).encode() for finding in findings)
    stream.write(b"</testsuite>\n</testsuites>\n")


def _own_findings(suite: StoredSuite, rows: CaseRows) -> Sequence[Finding]:
    if suite.origin or not suite.context.simulator.is_built_in:  # Something may be unproved.
        return review_of(suite.bundle, verify_suite(suite, None, Effort())).findings
    return judge_suite(rows, bundle_gate(suite.bundle), suite.plan).findings


def _totals(tests: int, failures: int, errors: int) -> str:
    return f'tests="{tests}" failures="{failures}" errors="{errors}"'


def _finding_case(suite: str, finding: Finding) -> str:
    failure = f'<failure type="{decide([finding])}" message={_attribute(finding.message)}/>'
    inner = "" if finding.status is Status.PASS else failure
    names = f"classname={_attribute(suite)} name={_attribute(finding.id)}"
    return f"<testcase {names}>{inner}</testcase>\n"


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
