"""The report that the library returns."""

import html
from collections import Counter
from collections.abc import Mapping
from typing import Any

from .model.records import KIND, SCHEMA, Agent, Card, Contents, Event, Interaction
from .output.html import render


class Report(Contents):
    """Who called whom. It is a dict that `json.dumps` accepts, and shows as a page in a notebook.

    `agents`, `events`, `interactions` and `cards` give its lists of records.
    """

    def to_rows(self) -> list[dict[str, Any]]:
        """One row per tool call, with its agent's label."""
        labels = {agent["id"]: agent["label"] for agent in self.agents}
        return [{"agent": labels.get(event["session"]), **event} for event in self.events]

    def __repr__(self) -> str:
        return f"<Report of {len(self.agents):,} sessions and {len(self.events):,} calls>"

    def _repr_html_(self) -> str:
        page = html.escape(render(self))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def new_report(
    agents: list[Agent],
    events: list[Event],
    interactions: list[Interaction],
    cards: list[Card],
    coverage: Mapping[str, Any],
) -> Report:
    """Count everything from the events. `coverage` gives the sources and the notes."""
    calls = Counter(event["session"] for event in events)
    errors = Counter(event["session"] for event in events if event["status"] == "error")
    for agent in agents:
        agent["calls"], agent["errors"] = calls[agent["id"]], errors[agent["id"]]
    counts = {
        "sessions": len(agents),
        "calls": len(events),
        "copied_calls": sum(agent["copied_calls"] for agent in agents),
        "calls_without_result": sum(event["status"] == "unknown" for event in events),
    }
    return Report(
        kind=KIND,
        schema=SCHEMA,
        agents=agents,
        events=events,
        interactions=interactions,
        cards=cards,
        coverage={"sources": coverage["sources"], **counts, "notes": coverage["notes"]},
    )
