"""Every view of a bundle on one page, for a file that needs no server."""

from __future__ import annotations

from typing import Any

from hermes_sim.figures import PRESETS, heat_map_data
from hermes_workbench.review.cases import rebuild_command
from hermes_workbench.review.estimates import likeliest_replays
from hermes_workbench.review.evidence import Evidence
from hermes_workbench.review.scene import timeline_of
from hermes_workbench.web.rendering import PLAYER, Page

MAX_REPLAYS = 6
MAX_ROWS = 2000
MAX_HEAT_PARAMETERS = 8


def review_page(evidence: Evidence) -> Page:
    context: dict[str, Any] = {"evidence": evidence, "presets": PRESETS}
    if evidence.has_trace:
        context["timeline"] = timeline_of(evidence.trace)
    elif evidence.is_suite:
        evidence.cases = cases = evidence.read_cases(whole=MAX_ROWS)
        review = evidence.review
        worst, pairs = cases.worst(MAX_REPLAYS), cases.pairs(among=MAX_HEAT_PARAMETERS)
        context |= {
            "worst": [(row, timeline_of(cases.trace(row))) for row in worst],
            "heat_maps": {pair: heat_map_data(cases.rows, *pair) for pair in pairs},
            "rows": cases.rows[:MAX_ROWS],
            "rebuild": rebuild_command(review.provenance["name"], "ID"),
        }
    elif evidence.is_estimate:
        context["replays"] = likeliest_replays(evidence)
    is_driving = evidence.has_trace or evidence.is_suite or evidence.is_estimate
    uses = (*PLAYER, "driving.js") if is_driving else ()
    verdict, reason = evidence.review.verdict, evidence.review.reason
    return Page("review/report.html", uses, context, evidence.title, verdict, reason)
