"""What the page draws from. Rows are lists, to keep it small; model.js names the columns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..model.connections import Connection, Identities, bare, deviations
from ..model.records import Contents, Event, events_by_session, runs
from .wording import bad_ending

# The page lists this many single calls. Its counts and its graph always cover them all.
MAX_LISTED_CALLS = 150_000
Row = list[Any]


def page_data(report: Contents, identities: Identities) -> dict[str, Any]:
    """Rows are made as they are written, so read the values in order."""
    rows = _Rows(report, identities)
    return {
        "sessions": rows.sessions(),
        "calls": rows.calls(),
        "links": rows.links(),
        "cards": report.cards,
        "words": rows.all_words(),
    }


def _ms(epoch: float | None) -> int | None:
    return None if epoch is None else round(epoch * 1000)


def _key(call: Mapping[str, Any]) -> tuple[Any, ...]:
    return call["session"], call["tool"], call["call_id"], call["timestamp"]


class _Rows:
    def __init__(self, report: Contents, identities: Identities) -> None:
        self.report, self.identities, self.new = report, identities, deviations(report)
        self.runs = runs(report.agents)
        in_order = (agent["id"] for run in self.runs for agent in run)
        self.places: dict[str | None, int] = {session: n for n, session in enumerate(in_order)}
        self.words: dict[str | None, int] = {}
        self.broken_rule = {
            _key(found["call"]): rule["name"]
            for rule in report.get("order_rules", [])
            for found in rule["violations"]
        }

    def word(self, text: str | None) -> int:
        """Each repeated text is stored once, and named by its place."""
        return self.words.setdefault(text, len(self.words))

    def all_words(self) -> Iterator[str | None]:
        yield from self.words

    def is_new(self, session: str, tool: str) -> bool:
        return (self.identities[session], "uses", f"tool:{tool}") in self.new

    def sessions(self) -> Iterator[Row]:
        events, word = events_by_session(self.report.events), self.word
        for number, run in enumerate(self.runs):
            for agent in run:
                session = agent["id"]
                used = Counter(event["tool"] for event in events[session])
                failed = Counter(e["tool"] for e in events[session] if e["status"] == "error")
                tools: list[int] = []
                for tool, times in used.items():
                    tools += word(tool), times, failed[tool], int(self.is_new(session, tool))
                yield [
                    *(session, number, self.places.get(agent["parent"], -1)),
                    *(word(bare(self.identities[session])), word(agent["relation"])),
                    *(word(agent["model"]), word(agent["card"]), agent["attempt"]),
                    word(" ".join(agent["inferred"])),
                    *(_ms(agent["started_at"]), _ms(agent["last_active_at"])),
                    *(agent["total_tokens"], agent["output_tokens"], agent["cost_usd"], tools),
                    word(bad_ending(agent)),
                ]

    def calls(self) -> Iterator[Row]:
        word = self.word
        for call in self._listed_calls():
            detail = ", ".join(f"{key}: {text}" for key, text in (call["security"] or {}).items())
            yield [
                *(self.places[call["session"]], word(call["tool"]), word(call["status"])),
                *(_ms(call["timestamp"]), call["duration_ms"], int(call["duration_inferred"])),
                *(call["call_id"], word(detail), word(self.broken_rule.get(_key(call)))),
            ]

    def _listed_calls(self) -> list[Event]:
        """Past the limit, deviations are kept first, then the newest calls."""
        if len(self.report.events) <= MAX_LISTED_CALLS:
            return self.report.events
        ranked = sorted(self.report.events, key=lambda call: call["timestamp"] or 0)
        ranked.sort(
            key=lambda c: self.is_new(c["session"], c["tool"]) or _key(c) in self.broken_rule
        )
        return ranked[-MAX_LISTED_CALLS:]

    def links(self) -> Iterator[Row]:
        for link in self.report.interactions:
            source, target = self.identities[link["source"]], self.identities[link["target"]]
            yield [
                *(self.places.get(link["source"], -1), self.word(bare(source))),
                *(self.places.get(link["target"], -1), self.word(bare(target))),
                *(self.word(link["kind"]), _ms(link["timestamp"]), link["call_id"]),
                int(Connection(source, link["kind"], target).key() in self.new),
            ]
