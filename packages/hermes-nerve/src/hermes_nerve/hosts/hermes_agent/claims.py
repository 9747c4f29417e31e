"""The transitions that only a dispatcher makes, for which the host has no tool. Inside it only."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import BoardError
from .kanban import Dispatch, KanbanBoard


class ClaimingKanbanBoard(KanbanBoard):
    def __init__(self, database: Path, dispatch: Dispatch, name: str | None) -> None:
        super().__init__(database, dispatch)
        self._name = name

    @contextlib.contextmanager
    def _host(self) -> Iterator[tuple[Any, Any]]:
        kanban_db = importlib.import_module("hermes_cli.kanban_db")
        named = kanban_db.scoped_current_board(self._name) if self._name else None
        try:
            with named or contextlib.nullcontext(), kanban_db.connect_closing() as connection:
                yield kanban_db, connection
        except (ValueError, RuntimeError) as error:
            raise BoardError(f"The board refused: {error}") from None

    def create(self, title: str, body: str, workspace: Path, assignee: str | None = None) -> str:
        card = {"title": title, "body": body, "assignee": assignee, "created_by": "nerve"}
        place = {"workspace_kind": "dir", "workspace_path": str(workspace)}
        with self._host() as (kanban_db, connection):
            return str(kanban_db.create_task(connection, **card, **place))

    def claim(self, task_id: str, lock: str, seconds: int) -> None:
        with self._host() as (kanban_db, connection):
            task = kanban_db.claim_task(connection, task_id, ttl_seconds=seconds, claimer=lock)
            if task is None:
                raise BoardError(f"{task_id} is not ready to be claimed any more.")
            workspace = kanban_db.resolve_workspace(task, board=self._name)
            kanban_db.set_workspace_path(connection, task_id, str(workspace))

    def release(self, task_id: str, reason: str) -> None:
        """Back to ready, with no failure counted."""
        with self._host() as (kanban_db, connection):
            kanban_db.reclaim_task(connection, task_id, reason=reason)

    def comments(self, task_id: str) -> list[str]:
        sql = "SELECT author, body FROM task_comments WHERE task_id = ? ORDER BY id"
        return [f"{author}: {body}" for author, body in self._rows(sql, task_id)]
