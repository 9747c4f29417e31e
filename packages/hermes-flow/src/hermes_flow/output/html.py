"""One self-contained page. Its policy lets only its own script run, and forbids every request."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..connections import Connection, Identities, bare, deviations
from ..report import Event, Report, events_by_session, runs, totals
from . import wording

PAGE = Path(__file__).with_name("page")
SCRIPTS = ("model.js", "widgets.js", "layout.js", "graph.js", "timeline.js", "tables.js", "main.js")
# The page lists this many single calls. Its counts and its graph always cover them all.
MAX_LISTED_CALLS = 150_000
MAX_LISTED_CONNECTIONS = 200


def render(report: Mapping[str, Any]) -> str:
    """The report as HTML."""
    import jinja2  # Late: every start of the host imports this package.

    run = Report(report)
    identities = Identities(run)
    style = _read("style.css")
    script = '"use strict";\n' + "".join(map(_read, SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # With no "<" in it, the data cannot close its element.
    data = json.dumps(_page_data(run, identities), separators=(",", ":")).replace("<", "\\u003c")
    return environment.from_string(_read("report.html")).render(
        report=run,
        comparison=run.get("comparison"),
        rules=run.get("order_rules", []),
        totals=totals(run.agents),
        identities=identities,
        wording=wording,
        most=MAX_LISTED_CONNECTIONS,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data,
    )


def _read(asset: str) -> str:
    return (PAGE / asset).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


class _Words(dict[str | None, int]):
    """Each repeated word is stored once, and named by its place."""

    def __missing__(self, word: str | None) -> int:
        self[word] = len(self)
        return self[word]


def _ms(epoch: float | None) -> int | None:
    return None if epoch is None else round(epoch * 1000)


def _page_data(report: Report, identities: Identities) -> dict[str, Any]:
    """Rows as lists, to keep the page small. model.js names their columns."""
    words, new = _Words(), deviations(report)
    events = events_by_session(report.events)
    ordered = [(number, a) for number, run in enumerate(runs(report.agents)) for a in run]
    place = {agent["id"]: index for index, (_, agent) in enumerate(ordered)}
    broken = {
        _call_key(found["call"]): rule["name"]
        for rule in report.get("order_rules", [])
        for found in rule["violations"]
    }
    sessions, flagged = [], []
    for run_number, agent in ordered:
        identity, own = identities[agent["id"]], events[agent["id"]]
        used = Counter(event["tool"] for event in own)
        failed = Counter(event["tool"] for event in own if event["status"] == "error")
        fresh = {tool for tool in used if new and (identity, "uses", f"tool:{tool}") in new}
        if fresh or broken:
            flagged += [e for e in own if e["tool"] in fresh or _call_key(e) in broken]
        tools = [n for t in used for n in (words[t], used[t], failed[t], int(t in fresh))]
        sessions.append(
            [
                *(agent["id"], run_number, place.get(agent["parent"] or "", -1)),
                *(words[bare(identity)], words[agent["relation"]], words[agent["model"]]),
                *(words[agent["card"]], agent["attempt"], words[" ".join(agent["inferred"])]),
                *(_ms(agent["started_at"]), _ms(agent["last_active_at"])),
                *(agent["total_tokens"], agent["output_tokens"], agent["cost_usd"], tools),
            ]
        )
    calls = [
        [
            *(place[e["session"]], words[e["tool"]], words[e["status"]], _ms(e["timestamp"])),
            *(e["duration_ms"], int(e["duration_inferred"]), e["call_id"]),
            words[
                ", ".join(f"{k}: {v}" for k, v in e["security"].items()) if e["security"] else None
            ],
            words[broken.get(_call_key(e))],
        ]
        for e in _listed(report.events, flagged)
    ]
    links = []
    for link in report.interactions:
        source, target = identities[link["source"]], identities[link["target"]]
        links.append(
            [
                *(place.get(link["source"], -1), words[bare(source)]),
                *(place.get(link["target"], -1), words[bare(target)]),
                *(words[link["kind"]], _ms(link["timestamp"]), link["call_id"]),
                int(Connection(source, link["kind"], target).key() in new),
            ]
        )
    return {
        "words": list(words),
        "sessions": sessions,
        "calls": calls,
        "links": links,
        "cards": report.cards,
    }


def _call_key(call: Mapping[str, Any]) -> tuple[Any, ...]:
    return call["session"], call["tool"], call["call_id"], call["timestamp"]


def _listed(events: list[Event], flagged: list[Event]) -> list[Event]:
    """Past the limit, deviations come first, then the newest calls."""
    if len(events) <= MAX_LISTED_CALLS:
        return events
    newest = sorted(events, key=lambda event: event["timestamp"] or 0)[-MAX_LISTED_CALLS:]
    first = flagged[-MAX_LISTED_CALLS // 2 :]
    return list({id(event): event for event in first + newest[len(first) :]}.values())
