"""What a running agent lends Nerve: its settings, secrets, model and board."""

from __future__ import annotations

import contextlib
import importlib
import os
import threading
import time
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

from ...control.decisions.events import NervousSystem
from ...control.decisions.questions import Desk
from ...reflex import Reflex
from ...reflex.chat import ChatReply
from ...remote.actions import Remotes
from ...settings import Settings
from ...supervision.store import Store
from ...supervision.supervisor import CardSupervisor
from . import internals, layout
from .claims import ClaimingKanbanBoard
from .solo.folder import RunFolder


class Services:
    """Opens nothing until it is needed, so a session that never touches a card pays nothing."""

    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._lock = threading.Lock()
        self._stores: dict[Path, Store] = {}
        self._reflexes: deque[Reflex] = deque(maxlen=64)
        self.nervous_system = NervousSystem()

    def settings(self) -> Settings:
        config = internals.function("hermes_cli.config", "load_config")()
        entries = (config.get("plugins") or {}).get("entries") or {}
        given = (entries.get(layout.PLUGIN_ID) or {}).get("settings") or {}
        folder = RunFolder.of_this_process()
        if folder and isinstance(given, dict) and (backend := folder.read("spec").get("backend")):
            given = {**given, "backend": backend}  # An arm of a matrix.
        return Settings.from_mapping(given)

    def secret(self, name: str) -> str | None:
        value: str | None = internals.function("agent.secret_scope", "get_secret")(name)
        return value

    def database(self, board: str | None = None) -> Path:
        if pinned := os.environ.get("HERMES_KANBAN_DB"):
            return Path(pinned).expanduser()
        return Path(internals.function("hermes_cli.kanban_db", "kanban_db_path")(board=board))

    def board(self, name: str | None = None) -> ClaimingKanbanBoard:
        def dispatch(tool: str, arguments: dict[str, Any]) -> str:
            with contextlib.suppress(ImportError):  # An agent has loaded them, wherever they live.
                importlib.import_module("tools.kanban_tools")
            return str(self._ctx.dispatch_tool(tool, arguments | ({"board": name} if name else {})))

        return ClaimingKanbanBoard(self.database(name), dispatch, name)

    def store(self, board: str | None = None) -> Store:
        path = layout.records_beside(self.database(board))
        with self._lock:
            if path not in self._stores:
                self._stores[path] = Store(path)
            return self._stores[path]

    def supervisor(self, task_id: str, board: str | None = None) -> CardSupervisor:
        kanban = self.board(board)
        kanban.card(task_id)  # Fails on a board that does not exist, before records are made.
        desk = self.desk(board)
        return CardSupervisor(task_id, desk.store, kanban, desk.settings, desk.reflex)

    def desk(self, board: str | None = None) -> Desk:
        settings, store = self.settings(), self.store(board)
        reflex = Reflex.from_settings(
            settings, store.add_receipt, secret=self.secret, chat=self._chat
        )
        self._reflexes.extend(filter(None, [reflex]))
        return Desk(settings, store, reflex)

    def remotes(self, board: str | None = None) -> Remotes:
        supervisor = partial(self.supervisor, board=board)
        return Remotes(self.settings(), self.store(board), self.board(board), supervisor)

    def settle(self, seconds: float) -> None:
        """Let backend calls that are under way leave their receipts."""
        deadline = time.monotonic() + seconds
        self.nervous_system.settle(seconds)
        for reflex in list(self._reflexes):
            reflex.settle(deadline - time.monotonic())

    def _chat(self, messages: list[dict[str, str]], timeout: float) -> ChatReply:
        reply = self._ctx.llm.complete(messages, timeout=timeout, purpose="nerve")
        return ChatReply(reply.text or "", reply.model, reply.usage.total_tokens)
