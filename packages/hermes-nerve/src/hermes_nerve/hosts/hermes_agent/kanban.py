"""Hermes Agent's board: read through a read-only connection, changed only through its own tools."""

from __future__ import annotations

import contextlib
import json
import re
import sqlite3
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...errors import BoardError, HandoffRejected, NerveError
from ...supervision.board import Card, Review
from ...workspace.snapshots import SETTLED_NS
from . import layout

Dispatch = Callable[[str, dict[str, Any]], str]  # A tool's name and arguments, to its JSON result.

_COLUMNS = "id, title, body, status, assignee, workspace_path, current_run_id, claim_lock"
_BLOCKED_FOR_INPUT_BEFORE = "SELECT 1 FROM tasks WHERE id = ? AND block_kind = 'needs_input'"
_WORKERS_TO_FIX = re.compile(r"created_cards|artifacts|rejected by judge")
_HANDED_IN = ("summary", "result", "metadata", "created_cards", "artifacts")


class KanbanBoard:
    def __init__(self, database: Path, dispatch: Dispatch | None = None) -> None:
        """Outside an agent there is no `dispatch`, and only completion works, by the host's CLI."""
        self.database = database.absolute()
        self._dispatch = dispatch or self._through_cli
        self._known: tuple[object, Card | None] = None, None

    def _rows(self, sql: str, *values: str) -> list[Any]:
        # Never keep this connection. The host also opens the database as a plain file, which drops
        # this process's locks; a lasting connection then pins a deleted log, and writes are lost.
        uri = f"{self.database.as_uri()}?mode=ro"
        try:
            with contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
                return connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise NerveError(f"Cannot read the board at {self.database}: {error}") from None

    def _select(self, where: str, *values: str) -> list[Card]:
        sql = f"SELECT {_COLUMNS} FROM tasks WHERE {where} ORDER BY created_at, rowid"
        return [
            Card(name, title, body or "", status, assignee, Path(path) if path else None, *claim)
            for name, title, body, status, assignee, path, *claim in self._rows(sql, *values)
        ]

    def card(self, task_id: str) -> Card | None:
        """Asked before every tool and model call, so a quiet board is not opened each time."""
        stamp = self._stamp()
        known_stamp, card = self._known
        if stamp is None or stamp != known_stamp or card is None or card.id != task_id:
            card = next(iter(self._select("id = ?", task_id)), None)
            self._known = stamp, card
        return card

    def _stamp(self) -> object:
        """Changes with every write. None while a write is too recent for timestamps to tell."""
        written = []
        for file in (self.database, Path(f"{self.database}-wal")):
            with contextlib.suppress(OSError):
                if (info := file.stat()).st_size:
                    written.append((info.st_mtime_ns, info.st_size))
        settled = written and time.time_ns() - max(written)[0] > SETTLED_NS
        return written if settled else None

    def cards(self) -> list[Card]:
        return self._select("status != 'archived'")

    def run_outcome(self, run_id: int) -> tuple[str | None, str | None]:
        """How a run ended, and its summary."""
        rows = self._rows("SELECT outcome, summary FROM task_runs WHERE id = ?", str(run_id))
        return rows[0] if rows else (None, None)

    def complete(self, task_id: str, handoff: Mapping[str, Any]) -> None:
        given = {name: handoff[name] for name in _HANDED_IN if name in handoff}
        try:
            self._call("kanban_complete", task_id=task_id, **given)
        except BoardError as error:
            if _WORKERS_TO_FIX.search(str(error)):
                raise HandoffRejected(str(error)) from None
            raise

    def request_review(self, task_id: str, reason: str, why: Review) -> None:
        if why != Review.PERSON:
            with contextlib.suppress(BoardError):  # Hermes Agent 0.19 has no such tool.
                return self._call("kanban_request_review", task_id=task_id, summary=reason)
        # A second block of one kind is a loop to the host, which parks the card in triage, where it
        # cannot be completed. Newly finished work is no loop, so it is blocked without that kind.
        if why == Review.FINISHED and self._rows(_BLOCKED_FOR_INPUT_BEFORE, task_id):
            with contextlib.suppress(BoardError):  # Goal cards must name a kind.
                return self._call("kanban_block", task_id=task_id, reason=reason)
        return self._call("kanban_block", task_id=task_id, reason=reason, kind="needs_input")

    def heartbeat(self, task_id: str) -> None:
        self._call("kanban_heartbeat", task_id=task_id, note="Nerve is running the checks")

    def _call(self, tool: str, **arguments: Any) -> None:
        try:
            result = json.loads(self._dispatch(tool, arguments))
        except Exception as error:
            raise BoardError(str(error)) from error
        if not result.get("ok"):
            raise BoardError(str(result.get("error", result)))

    def _through_cli(self, tool: str, arguments: dict[str, Any]) -> str:
        if tool != "kanban_complete":
            raise BoardError(f"{tool} works only inside an agent")
        metadata = dict(arguments["metadata"])
        if artifacts := arguments.get("artifacts"):  # Or they would go with a scratch workspace.
            metadata["artifacts"] = [artifacts] if isinstance(artifacts, str) else artifacts
        options = [f"--summary={arguments['summary']}", f"--metadata={json.dumps(metadata)}"]
        options += [f"--result={arguments['result']}"] if arguments.get("result") else []
        task_id = arguments["task_id"]
        said = layout.run("default", "kanban", "complete", task_id, *options, board=self.database)
        # The host's CLI can exit 0 without having closed the card.
        card = self.card(task_id)
        refused = said.strip() or f"the host does not complete a card in {card and card.status}"
        return json.dumps({"ok": card is not None and card.status == "done", "error": refused})
