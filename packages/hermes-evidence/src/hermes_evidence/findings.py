"""Findings, and the non-compensatory rule that turns them into a verdict."""

from __future__ import annotations

import enum
from collections.abc import Iterable

from attrs import frozen

__all__ = ["Finding", "Severity", "Status", "Verdict", "decide", "deciding", "explain", "status_of"]


class Severity(enum.StrEnum):
    """An unmet HARD finding gives HOLD, and an unmet SOFT one gives CONDITIONAL."""

    HARD = "hard"
    SOFT = "soft"


class Status(enum.StrEnum):
    """Only PASS meets a criterion. UNAVAILABLE is for what could not be measured."""

    PASS = "pass"
    FAIL = "fail"
    UNAVAILABLE = "unavailable"


class Verdict(enum.StrEnum):
    """What a gate makes of the evidence, or INVALID_EVIDENCE if it cannot be relied on."""

    PASS = "PASS"
    CONDITIONAL = "CONDITIONAL"
    HOLD = "HOLD"
    INVALID_EVIDENCE = "INVALID_EVIDENCE"


@frozen(kw_only=True)
class Finding:
    """One criterion's result.

    Attributes:
        id: One of its verifier's `finding_ids`.
        severity: What it costs if it is unmet. A gate file may change it.
        status: Whether it is met.
        message: What was found, for a reader.
        value: What was measured.
        limit: What `value` was held to.
        unit: The unit of both.
        step: The event that shows it.
    """

    id: str
    severity: Severity
    status: Status
    message: str
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    step: int | None = None


def status_of(passed: bool | None) -> Status:
    """None, for a value that was not measured, is UNAVAILABLE."""
    if passed is None:
        return Status.UNAVAILABLE
    return Status.PASS if passed else Status.FAIL


def decide(findings: Iterable[Finding]) -> Verdict:
    """No pass makes up for a failure, an unavailable finding does not pass, and none is HOLD."""
    findings = list(findings)
    unmet = {finding.severity for finding in findings if finding.status is not Status.PASS}
    if Severity.HARD in unmet or not findings:
        return Verdict.HOLD
    return Verdict.CONDITIONAL if unmet else Verdict.PASS


def deciding(findings: Iterable[Finding]) -> list[Finding]:
    """The findings that set the verdict: the unmet hard ones, or else the unmet soft ones."""
    unmet = [finding for finding in findings if finding.status is not Status.PASS]
    return [finding for finding in unmet if finding.severity is Severity.HARD] or unmet


def explain(findings: Iterable[Finding]) -> str:
    """The reason for the verdict, in one sentence."""
    findings = list(findings)
    if not (causes := deciding(findings)):
        return f"all {len(findings)} findings pass" if findings else "nothing was judged"
    more = f"; and {len(causes) - 3} more" if len(causes) > 3 else ""
    return "; ".join(f"{finding.message} ({finding.id})" for finding in causes[:3]) + more
