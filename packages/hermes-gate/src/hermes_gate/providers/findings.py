"""Read a reviewer's output. Anything short of a whole, completed review is a problem."""

import json
import re
from typing import Any, NamedTuple

from hermes_gate.engine.profile import Review

KNOWN_SEVERITIES = ("critical", "major", "minor", "trivial", "info", "none")
COMPLETED = ("review-completed", "completed", "complete", "success", "ok")
# These say that something is wrong, but not of what kind.
UNCATEGORISED = ("", "potential-issue", "issue", "bug", "unknown", "other", "uncategorized")
REUSED = "the reviewer reused an earlier review, whose findings it does not repeat"
FALLBACK_SEVERITIES = {"ERROR": "major", "WARNING": "major", "INFO": "info", "NOTE": "info"}


class Report(NamedTuple):
    findings: list[dict[str, Any]]  # The material ones.
    suppressed: int
    problem: str


def read_events(text: str, review: Review) -> Report:
    """CodeRabbit's agent-mode JSONL."""
    findings, problems, completions = [], [], []
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if not line.strip():
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if not isinstance(event, dict):
            problems.append(f"line {number} of the review is not a JSON event")
        elif event.get("type") == "finding":
            findings.append(_finding(event))
        elif event.get("type") == "error":
            problems.insert(
                0, str(_first(event, "message", "error") or "the reviewer failed")[:500]
            )
        elif event.get("type") in ("complete", "completed"):
            completions.append(event)
    for event in completions:
        if _slug(event.get("status", "completed")) not in COMPLETED:
            problems.append(f"the review ended with status {event['status']!r}")
        elif type(event.get("findings")) is int and event["findings"] > len(findings):
            problems.append(f"the review counts {event['findings']} findings but sent fewer")
        elif event.get("reused") or "no-fresh" in _slug(event.get("message")):
            problems.append(REUSED)
        elif _slug(event.get("outcome", "completed")) not in (
            *COMPLETED,
            "completed-with-warnings",
        ):
            problems.append(f"the review ended with outcome {event['outcome']!r}")
        elif event.get("unreviewedFileCount"):
            problems.append(f"the review left out {event['unreviewedFileCount']} file(s)")
    if not completions:
        problems.append(
            "the review did not complete" if text.strip() else "no parseable agent events"
        )
    return _sift(findings, review, problems)


def read_fallback(document: dict[str, Any], review: Review) -> Report:
    """hermes-pr-review's `review.json`."""
    verdict, items = document.get("verdict"), document.get("findings")
    usable = isinstance(verdict, str) and verdict.upper() not in ("", "UNEVALUATED")
    if not usable or not isinstance(items, list) or not all(type(item) is dict for item in items):
        return Report([], 0, "fallback provider returned no usable review result")
    findings = []
    for item in items:
        severity = FALLBACK_SEVERITIES.get(str(item.get("severity")).upper(), item.get("severity"))
        message = ": ".join(str(item[key]) for key in ("title", "body") if item.get(key))
        findings.append(_finding({**item, "severity": severity, "message": message}))
    refused = not items and _slug(verdict).startswith(
        ("fail", "block", "reject", "request", "error")
    )
    return _sift(findings, review, [f"the verdict {verdict!r} came with no finding"] * refused)


def _sift(findings: list[dict[str, Any]], review: Review, problems: list[str]) -> Report:
    severities = {_slug(severity) for severity in review.severities}
    categories = {"uncategorised", *map(_slug, review.categories)}
    for finding in findings:
        if finding["severity"] not in (*KNOWN_SEVERITIES, *severities):
            problems.append(f"a finding has the unknown severity {finding['severity']!r}")
    material = [f for f in findings if f["severity"] in severities and f["category"] in categories]
    return Report(material, len(findings) - len(material), problems[0] if problems else "")


def _finding(event: dict[str, Any]) -> dict[str, Any]:
    category = _slug(_first(event, "category", "typeName"))
    line = _first(event, "line", "lineNumber")
    return {
        "severity": _slug(event.get("severity")),
        "category": "uncategorised" if category in UNCATEGORISED else category,
        "path": str(_first(event, "fileName", "path") or ""),
        "line": int(line) if re.fullmatch(r"[0-9]{1,9}", str(line)) else None,
        "message": str(_first(event, "message", "title", "codegenInstructions", "comment") or ""),
    }


def _first(event: dict[str, Any], *keys: str) -> Any:
    return next((event[key] for key in keys if event.get(key)), None)


def _slug(value: object) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", str(value or "").lower()))
