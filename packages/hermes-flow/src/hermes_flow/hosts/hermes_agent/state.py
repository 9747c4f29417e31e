"""Read sessions from one profile's state.db."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...model.values import FlowError, name
from ...sources.capture import Capture
from ...sources.selection import Selection
from ...sources.sqlite import columns, read_only, records, view
from .home import profile_of
from .recordings import Recordings
from .transcript import MESSAGE_COLUMNS, SESSION_COLUMNS, USAGE_COLUMNS, host_session, read_messages

Row = dict[str, Any]
REQUIRED = {"sessions": {"id"}, "messages": {"session_id", "role"}}
EXPECTED = {
    "sessions": {"parent_session_id", "started_at"},
    "messages": {"content", "tool_calls", "tool_call_id", "timestamp"},
}
# Of a prompt, only enough to see whether the dispatcher wrote it; of a reply, nothing.
CONTENT = "CASE role WHEN 'tool' THEN content WHEN 'user' THEN substr(content, 1, 64) END"


def read_state(
    path: Path, selection: Selection, windows: list[tuple[float, float]], capture: Capture
) -> None:
    """Add the trees that the selection touches. `windows` are when its cards' workers ran."""
    profile, recordings = name(profile_of(path.parent)) or "default", Recordings(path.parent)
    try:
        with read_only(path) as connection:
            _check_schema(connection, path, capture)
            state = _State(connection)
            for row in _until_damaged(state.rows(selection, windows), capture, capture.sources[-1]):
                if not (session_id := name(row["id"])):
                    capture.note("unreadable_row", "a session with no id")
                    continue
                usage = list(_until_damaged(state.side_usage(row["id"]), capture, session_id))
                session = host_session(session_id, row, profile, usage)
                messages = _until_damaged(state.messages(row["id"]), capture, session_id)
                read_messages(session, messages, capture)
                recordings.apply(session, capture)
                capture.add(session)
    except sqlite3.Error as error:
        hint = "; for JSON or JSONL use `show FILE`" if "not a database" in str(error) else ""
        raise FlowError(f"cannot read {path}: {error}{hint}") from None


def _check_schema(connection: sqlite3.Connection, path: Path, capture: Capture) -> None:
    for table, required in REQUIRED.items():
        present = columns(connection, table)
        if absent := sorted(required - present):
            raise FlowError(f"{path} is not a Hermes Agent state.db: it has no {table}.{absent[0]}")
        for column in sorted(EXPECTED[table] - present):
            capture.note("missing_columns", f"{table}.{column}")


def _until_damaged(rows: Iterator[Any], capture: Capture, where: str) -> Iterator[Any]:
    try:
        yield from rows
    except sqlite3.DatabaseError as error:
        if not error.sqlite_errorname.startswith("SQLITE_CORRUPT"):
            raise
        capture.note("damaged_database", where)


class _State:
    """The queries. Each uses an index of the host's, so a small selection costs little."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.sessions = view(connection, "sessions", SESSION_COLUMNS)
        self.messages_view = view(connection, "messages", ("rowid", "session_id", *MESSAGE_COLUMNS))
        self.usage = None
        if {"session_id", "task"} <= columns(connection, "session_model_usage"):
            wanted = ("session_id", "task", *USAGE_COLUMNS)
            self.usage = view(connection, "session_model_usage", wanted)

    def rows(self, selection: Selection, windows: list[tuple[float, float]]) -> Iterator[Row]:
        """Whole trees, because labels and copied calls depend on a session's relatives."""
        if selection.session_ids or selection.cards:
            seeds = [row for each in selection.session_ids for row in self._where("id = ?", each)]
            for window in windows:
                seeds += self._where("started_at BETWEEN ? AND ?", *window)
            yield from self._trees(seeds)
        elif selection.since is not None:
            yield from self._trees(self._active_since(selection.since))
        elif selection.last:
            yield from self._trees(self._where("1 ORDER BY started_at DESC"), selection.last)
        else:
            yield from self._where("1")

    def messages(self, session_id: Any) -> Iterator[Any]:
        picks = ", ".join(CONTENT if column == "content" else column for column in MESSAGE_COLUMNS)
        # Ordering the row ids alone keeps result bodies out of SQLite's sorter.
        yield from self.connection.execute(
            f"SELECT {picks} FROM {self.messages_view} WHERE rowid IN "
            "(SELECT rowid FROM messages WHERE session_id = ?) ORDER BY rowid",
            [session_id],
        )

    def side_usage(self, session_id: Any) -> Iterator[Row]:
        if self.usage:
            query = f"SELECT * FROM {self.usage} WHERE session_id = ? AND task != ''"
            yield from records(self.connection, query, session_id)

    def _where(self, condition: str, *parameters: object) -> Iterator[Row]:
        query = f"SELECT * FROM {self.sessions} AS session WHERE {condition}"
        return records(self.connection, query, *parameters)

    def _active_since(self, since: float) -> Iterator[Row]:
        recent = f"SELECT 1 FROM {self.messages_view} WHERE session_id = session.id"
        return self._where(
            "started_at IS NULL OR coalesce(ended_at, started_at) >= ? "
            f"OR EXISTS ({recent} AND timestamp >= ?)",
            *(since, since),
        )

    def _trees(self, seeds: Iterable[Row], limit: int | None = None) -> Iterator[Row]:
        seen, found = set(), 0
        for seed in seeds:
            if found == limit:
                return
            found += seed["id"] not in seen
            stack = [seed]
            while stack:
                row = stack.pop()
                if row["id"] not in seen:
                    seen.add(row["id"])
                    yield row
                    stack += self._where("parent_session_id = ?", row["id"])
                    if row["parent_session_id"] not in seen:
                        stack += self._where("id = ?", row["parent_session_id"])
