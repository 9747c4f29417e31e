"""What changed between two runs."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .model.connections import Identities, observed
from .model.records import Agent, totals
from .report import Report

SCHEMA = 1


def diff(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Compare two reports by agent label.

    Returns:
        Plain data: the connections that `after` has `added`, `removed` or `changed`, and each
        side's figures under `agents` and `totals`.
    """
    reports = Report(before), Report(after)
    old, new = (observed(report, Identities(report, {})) for report in reports)
    changes: dict[str, list[dict[str, Any]]] = {"added": [], "removed": [], "changed": []}
    for key in sorted(old.keys() | new.keys()):
        was, now = (
            {"count": side[key].count, "errors": side[key].errors} if key in side else None
            for side in (old, new)
        )
        if was != now:
            change = "added" if not was else "changed" if now else "removed"
            connection = (new.get(key) or old[key]).connection
            changes[change].append({**connection._asdict(), "before": was, "after": now})
    by_label: defaultdict[str, tuple[list[Agent], list[Agent]]] = defaultdict(lambda: ([], []))
    for side, report in enumerate(reports):
        for agent in report.agents:
            by_label[agent["label"]][side].append(agent)
    return {
        "kind": "hermes-flow.diff",
        "schema": SCHEMA,
        **changes,
        "agents": [{"label": label, **_sides(*by_label[label])} for label in sorted(by_label)],
        "totals": _sides(reports[0].agents, reports[1].agents),
    }


def _sides(before: list[Agent], after: list[Agent]) -> dict[str, Any]:
    return {"before": totals(before), "after": totals(after)}
