"""What the readers collect: sessions before their lineage is settled, and notes on the gaps."""

from dataclasses import dataclass, field
from typing import Any

from ..model.records import Agent, Card, Event, Interaction

MAX_EXAMPLES = 5
NOTES = {
    "unreadable_row": "Rows could not be read and were skipped; calls may be missing.",
    "damaged_database": "Part of a database could not be read; calls may be missing.",
    "unreadable_file": "Files could not be read to their end; calls may be missing.",
    "undecoded_call": "Calls could not be decoded, so it is not known which tools they used.",
    "missing_subagent": "Subagents were started whose history is not in the input.",
    "unknown_line": "Lines of a type that Flow does not know were skipped.",
    "unknown_span": "Spans that show no agent, tool or model were skipped.",
    "unreadable_field": "Fields held values that could not be read, and count as not recorded.",
    "missing_columns": "The database lacks columns, so these facts count as not recorded.",
    "result_without_call": "Results had no recorded call; each counts as one call.",
    "reused_call_id": "Call ids were used again. Across a compression or branch, a repeated id "
    "counts once, so counts may be low.",
    "orphan": "Sessions name a parent that is not in the input.",
    "cycle": "Sessions were their own ancestors; each loop was cut at its earliest session.",
    "unknown_target": "Interactions name a session that is not in the input.",
    "conflict": "Rows disagree on a session's label or parent; the first value was kept.",
    "duplicate_session": "Sessions appear more than once; the most recently active copy was kept.",
    "export": "The host's exports leave out calls that it compacted; its database has them.",
    # Only saved reports hold this one.
    "legacy_encoding": "Lines were not UTF-8, and were read as Windows-1252.",
    "unreadable_board": "A Kanban board could not be read, so its workers have no card.",
    "attempt_without_session": "Kanban attempts have no session in the databases that were read.",
    "unreadable_recording": "Recorder lines could not be read; inferred values stand in.",
}
# After one of these, finding no deviation proves nothing.
LOSSES = frozenset(
    {
        *("unreadable_row", "unreadable_file", "damaged_database", "missing_columns"),
        *("undecoded_call", "missing_subagent"),
    }
)


@dataclass(slots=True)
class Session:
    agent: Agent
    calls: list[Event] = field(default_factory=list)
    from_host: bool = False
    marked_relation: str | None = None  # What the host's own marker says, if it left one.
    claimed_card: str | None = None  # From the prompt, so shown only once a board confirms it.


@dataclass
class Capture:
    sources: list[str] = field(default_factory=list)
    sessions: dict[str, Session] = field(default_factory=dict)
    interactions: list[Interaction] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def note(self, code: str, where: str) -> None:
        blank = {"code": code, "message": NOTES[code], "count": 0, "examples": []}
        note = self.notes.setdefault(code, blank)
        note["count"] += 1
        if len(note["examples"]) < MAX_EXAMPLES and where not in note["examples"]:
            note["examples"].append(where)

    def add(self, session: Session) -> None:
        session_id = session.agent["id"]
        if known := self.sessions.get(session_id):
            self.note("duplicate_session", session_id)
            session = max(known, session, key=lambda s: s.agent["last_active_at"] or 0)
        self.sessions[session_id] = session
