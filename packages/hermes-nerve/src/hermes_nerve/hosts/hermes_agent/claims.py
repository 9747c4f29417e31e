"""The transitions that only a dispatcher makes, for which the host has no tool. Inside it only."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import BoardError
from . import internals
from .kanban import Dispatch, KanbanBoard

_host = partial(internals.function, "hermes_cli.kanban_db")


class ClaimingKanbanBoard(KanbanBoard):
    def __init__(self, database: Path, dispatch: Dispatch, name: str | None) -> None:
        super().__init__(database, dispatch)
        self._name = name

    @contextlib.contextmanager
    def _connection(self) -> Iterator[Any]:
        named = _host("scoped_current_board")(self._name) if self._name else None
        try:
            with named or contextlib.nullcontext(), _host("connect_closing")() as connection:
                yield connection
        except (ValueError, RuntimeError) as error:
            raise BoardError(f"The board refused: {error}") from None

    def create(self, title: str, body: str, workspace: Path, assignee: str | None = None) -> str:
        card = {"title": title, "body": body, "assignee": assignee, "created_by": "nerve"}
        place = {"workspace_kind": "dir", "workspace_path": str(workspace)}
        with self._connection() as connection:
            return str(_host("create_task")(connection, **card, **place))

    def claim(self, task_id: str, lock: str, seconds: int) -> None:
        with self._connection() as connection:
            task = _host("claim_task")(connection, task_id, ttl_seconds=seconds, claimer=lock)
            if task is None:
                raise BoardError(f"{task_id} is not ready to be claimed any more.")
            workspace = _host("resolve_workspace")(task, board=self._name)
            _host("set_workspace_path")(connection, task_id, str(workspace))

    def release(self, task_id: str, reason: str) -> None:
        """Back to ready, with no failure counted."""
        with self._connection() as connection:
            _host("reclaim_task")(connection, task_id, reason=reason)

    def comments(self, task_id: str) -> list[str]:
        sql = "SELECT author, body FROM task_comments WHERE task_id = ? ORDER BY id"
        return [f"{author}: {body}" for author, body in self._rows(sql, task_id)]
