"""What a running agent lends Nerve: its settings, secrets, model and board."""

from __future__ import annotations

import importlib
import os
import threading
from pathlib import Path
from typing import Any

from ..reflex import Reflex
from ..reflex.chat import ChatReply
from ..settings import Settings
from ..store import Store
from ..supervisor import CardSupervisor
from . import layout
from .kanban import KanbanBoard


class Services:
    """Opens nothing until it is needed, so a session that never touches a card pays nothing."""

    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._lock = threading.Lock()
        self._stores: dict[Path, Store] = {}

    def settings(self) -> Settings:
        config = importlib.import_module("hermes_cli.config").load_config()
        entries = (config.get("plugins") or {}).get("entries") or {}
        return Settings.from_mapping((entries.get(layout.PLUGIN_ID) or {}).get("settings"))

    def secret(self, name: str) -> str | None:
        value: str | None = importlib.import_module("agent.secret_scope").get_secret(name)
        return value

    def database(self, board: str | None = None) -> Path:
        if pinned := os.environ.get("HERMES_KANBAN_DB"):
            return Path(pinned).expanduser()
        return Path(importlib.import_module("hermes_cli.kanban_db").kanban_db_path(board=board))

    def board(self, name: str | None = None) -> KanbanBoard:
        def dispatch(tool: str, arguments: dict[str, Any]) -> str:
            return str(self._ctx.dispatch_tool(tool, arguments | ({"board": name} if name else {})))

        return KanbanBoard(self.database(name), dispatch)

    def store(self, board: str | None = None) -> Store:
        path = layout.records_beside(self.database(board))
        with self._lock:
            if path not in self._stores:
                self._stores[path] = Store(path)
            return self._stores[path]

    def supervisor(self, task_id: str, board: str | None = None) -> CardSupervisor:
        kanban = self.board(board)
        kanban.card(task_id)  # Fails on a board that does not exist, before records are made.
        settings, store = self.settings(), self.store(board)
        reflex = Reflex.from_settings(
            settings, store.add_receipt, secret=self.secret, chat=self._chat
        )
        return CardSupervisor(task_id, store, kanban, settings, reflex)

    def _chat(self, messages: list[dict[str, str]], timeout: float) -> ChatReply:
        reply = self._ctx.llm.complete(messages, timeout=timeout, purpose="nerve")
        return ChatReply(reply.text or "", reply.model, reply.usage.total_tokens)
