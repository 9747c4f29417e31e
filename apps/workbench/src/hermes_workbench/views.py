"""What a page shows of a review. It reads evidence, and never runs or writes anything."""

from __future__ import annotations

import math
import os
from collections import Counter
from typing import Any

from attrs import frozen

from hermes_evidence import Finding, Review, Severity, Status
from hermes_evidence.bundle import open_bundle
from hermes_evidence.review import verified_bundle
from hermes_sim import Run, open_run
from hermes_sim.figures import timeline
from hermes_sim.runs.context import RUN_KIND
from hermes_sim.suites import SUITE_KIND, CaseRow, SuiteResult, open_suite

MAX_PLOTS = 6
MAX_LISTED = 200

_VERDICT_ORDER = ("ERROR", "HOLD", "CONDITIONAL", "PASS")


@frozen(kw_only=True)
class Plot:
    """`case` is None for a run by itself."""

    case: CaseRow | None
    run: Run
    figure: dict[str, Any]


@frozen(kw_only=True)
class View:
    """`failing` are the worst of the `failing_count` cases that did not pass."""

    review: Review
    findings: tuple[Finding, ...]
    plots: tuple[Plot, ...] = ()
    failing: tuple[CaseRow, ...] = ()
    failing_count: int = 0


def open_review(path: str | os.PathLike[str]) -> Review:
    """A verified bundle, with its trace or rows if it has any."""
    kind = open_bundle(path).manifest.evidence_kind
    if kind == SUITE_KIND:
        return open_suite(path)
    return open_run(path) if kind == RUN_KIND else verified_bundle(path)[0]


def view_of(review: Review) -> View:
    findings = tuple(
        sorted(
            review.findings,
            key=lambda f: (f.status is Status.PASS, f.severity is not Severity.HARD),
        )
    )
    if not isinstance(review, SuiteResult):
        plots = (_plot(None, review),) if isinstance(review, Run) else ()
        return View(review=review, findings=findings, plots=plots)
    kept = set(review.kept)
    rows = sorted((r for r in review.cases if r.verdict != "PASS" or r.case in kept), key=_badness)
    failing = [row for row in rows if row.verdict != "PASS"]
    worst = _spread([row for row in rows if row.case in kept])[:MAX_PLOTS]
    return View(
        review=review,
        findings=findings,
        plots=tuple(_plot(row, review.open_case(row.case)) for row in worst),
        failing=tuple(failing[:MAX_LISTED]),
        failing_count=len(failing),
    )


def _badness(row: CaseRow) -> tuple[int, float, float]:
    """Worst first: by verdict, then by impact speed, then by the least time to collision."""
    impact, ttc = (row.metrics.get(n) for n in ("collision.relative_speed_mps", "ttc.min_s"))
    return _VERDICT_ORDER.index(row.verdict), -(impact or 0.0), math.inf if ttc is None else ttc


def _spread(rows: list[CaseRow]) -> list[CaseRow]:
    """Within a verdict, each test's worst comes before any test's second worst."""
    seen: Counter[object] = Counter()

    def turn(row: CaseRow) -> tuple[int, int]:
        seen[group := row.labels.get("test", row.source)] += 1
        return _VERDICT_ORDER.index(row.verdict), seen[group]

    return sorted(rows, key=turn)


def _plot(case: CaseRow | None, run: Run) -> Plot:
    figure = timeline(run.trace)
    figure.update_layout(template="none")  # The page's own theme styles it.
    figure.update_annotations(xanchor="right", selector={"text": "warning"})
    figure.update_annotations(xanchor="left", selector={"text": "contact"})
    return Plot(case=case, run=run, figure=figure.to_plotly_json())
