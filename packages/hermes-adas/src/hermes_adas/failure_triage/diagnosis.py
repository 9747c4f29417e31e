"""From a verified run or suite to its diagnoses, each with the citations that support it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import frozen

from hermes_adas.failure_triage.categories import (
    STALE_S,
    Category,
    Facts,
    by_topic,
    classify,
    facts_of_metrics,
    facts_of_trace,
)
from hermes_adas.failure_triage.citations import EVENTS_FILE, ROWS_FILE, Citation, Sources
from hermes_evidence import Finding, Review, Status, UsageError
from hermes_evidence._kit.errors import IncompatibleEvidenceError
from hermes_evidence._kit.layout import FINDINGS_FILE, METRICS_FILE, VERDICT_FILE
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_sim.review import RUN_KIND, SUITE_KIND, case_gates, case_rows, judged, kept_cases
from hermes_sim.suites import CaseRow


@frozen(kw_only=True)
class Diagnosis:
    """`case` and its `title` are set within a suite. `finding` is the one that is explained."""

    case: str | None = None
    title: str | None = None
    category: Category
    finding: str | None = None
    explanation: str
    citations: tuple[Citation, ...]


@frozen(kw_only=True)
class TriageRecord:
    """A run has one diagnosis, and a suite has one for each case that did not pass."""

    kind: Literal["hermes.triage"] = "hermes.triage"
    schema_version: Literal[1] = 1
    rules_version: int = 2
    run: str
    bundle_sha256: str
    verdict: str
    diagnoses: tuple[Diagnosis, ...]


def diagnose(review: Review, bundle: Bundle) -> TriageRecord:
    sources = Sources(bundle)
    if review.evidence_kind == RUN_KIND:
        diagnoses = [_of_run(bundle, sources)]
    elif review.evidence_kind == SUITE_KIND:
        diagnoses = list(_of_suite(bundle, sources))
    else:
        why = f"it is a {review.evidence_kind}, not a driving run or suite"
        raise UsageError(f"cannot triage {bundle.path.name}", why)
    return TriageRecord(
        run=bundle.manifest.name,
        bundle_sha256=bundle.sha256,
        verdict=str(review.verdict),
        diagnoses=tuple(diagnoses),
    )


def _explain(category: Category, finding: Finding | None, facts: Facts) -> str:
    if finding is None:
        return "every finding passes"
    stale = (
        f"its input was over {STALE_S:g} s old" if category is Category.STALE_OBSERVATION else ""
    )
    return "; ".join(filter(None, [stale, facts.account or finding.message]))


def _of_run(bundle: Bundle, sources: Sources, row: CaseRow | None = None) -> Diagnosis:
    prefix = f"cases/{row.case}/" if row else ""
    trace, assessment = judged(bundle, row.case if row else None)
    unmet = (finding for finding in assessment.findings if finding.status is not Status.PASS)
    topics = by_topic(unmet, assessment.gate)
    facts = facts_of_trace(trace, topics)
    category, finding = classify(topics, facts)
    citations = [sources.cite(prefix + VERDICT_FILE, "verdict")]
    for v, verifier in enumerate(sources.resolve(prefix + FINDINGS_FILE, "/verifiers")):
        for f, stored in enumerate(verifier["findings"]):
            if finding and stored["id"] == finding.id:
                place = "verifiers", v, "findings", f, "message"
                citations.append(sources.cite(prefix + FINDINGS_FILE, *place))
    if facts.contact:
        metric = "collision.relative_speed_mps"
        citations.append(sources.cite(prefix + METRICS_FILE, "metrics", metric))
    events = prefix + EVENTS_FILE
    if category is Category.STALE_OBSERVATION and (number := facts.stale_step) is not None:
        admits_it = trace.steps[number].observation.age_s > STALE_S
        path = ("observation", "age_s") if admits_it else ("faults",)
        citations.append(sources.cite(events, number, "event", *path))
    if (number := facts.action_step) is not None and number < len(trace.steps) - 1:
        event = sources.resolve(events, f"/{number}/event")
        action = next(name for name in ("executed", "permitted", "candidate") if name in event)
        citations += [sources.cite(events, number, "event", name) for name in ("time_s", action)]
    return Diagnosis(
        case=row.case if row else None,
        title=row.title if row else None,
        category=category,
        finding=finding.id if finding else None,
        explanation=_explain(category, finding, facts),
        citations=tuple(citations),
    )


def _of_suite(bundle: Bundle, sources: Sources) -> Iterator[Diagnosis]:
    gates, kept = case_gates(bundle), set(kept_cases(bundle))
    for line, row in enumerate(case_rows(bundle)):
        if row.verdict == "PASS":
            continue
        if row.case in kept:
            yield _of_run(bundle, sources, row)
        else:
            yield _of_row(bundle, row, line, gates, sources)


def _of_row(
    bundle: Bundle, row: CaseRow, line: int, gates: Mapping[str, Gate], sources: Sources
) -> Diagnosis:
    """A case that was not kept. Its trace is derived from its actions, where they are stored."""
    topics = by_topic(row.failed_findings, gates[row.gate_sha256])
    facts, caveat = facts_of_metrics(row.metrics), " (from its row: the trace was not kept)"
    if row.error is None:
        with contextlib.suppress(IncompatibleEvidenceError):
            facts, caveat = facts_of_trace(judged(bundle, row.case)[0], topics), ""
    category, finding = classify(topics, facts)
    citations = [sources.cite(ROWS_FILE, line, "verdict")]
    explanation = _explain(category, finding, facts) + caveat
    if row.error is not None:
        category, explanation = Category.RUN_ERROR, row.error
        citations.append(sources.cite(ROWS_FILE, line, "error"))
    elif finding:  # An older verifier may have stored it at another place, or not at all.
        for place, stored in enumerate(sources.resolve(ROWS_FILE, f"/{line}/failed_findings")):
            if stored["id"] == finding.id:
                citations.append(sources.cite(ROWS_FILE, line, "failed_findings", place, "message"))
                break
    return Diagnosis(
        case=row.case,
        title=row.title,
        category=category,
        finding=finding.id if finding else None,
        explanation=explanation,
        citations=tuple(citations),
    )
