"""The failures that an estimate kept as whole runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hermes_sim.review import trace_of
from hermes_workbench.review.evidence import Evidence
from hermes_workbench.review.scene import Timeline, timeline_of


def likeliest_replays(evidence: Evidence) -> list[tuple[Mapping[str, Any], Timeline]]:
    assert evidence.bundle is not None
    return [
        (failure, timeline_of(trace_of(evidence.bundle.nested(f"cases/{failure['case']}"))))
        for failure in evidence.review.facts["estimate"]["likeliest"]
        if failure["kept"]
    ]
