"""The hooks of every other process: the dispatcher, and agents that steer the board."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Mapping
from typing import Any

from ...errors import ContractError
from ...supervision.completion import Gate, close
from ...supervision.session import PENDING
from ...supervision.supervisor import CardSupervisor
from . import layout
from .services import Services
from .worker import LAST_WORDS_SECONDS, block, failed_closed


class ControllerHooks:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._waiting: dict[str, Gate] = {}  # Gates whose checks outlasted the deadline.

    def register(self, ctx: Any) -> None:
        ctx.register_hook("pre_tool_call", self.pre_tool_call)
        ctx.register_hook("kanban_task_claimed", self.kanban_task_claimed)
        ctx.register_hook("transform_tool_result", self.transform_tool_result)
        ctx.register_hook("on_session_end", lambda **_: self._services.settle(LAST_WORDS_SECONDS))
        ctx.register_middleware("tool_execution", self.tool_execution)

    def transform_tool_result(
        self, result: Any = None, session_id: str = "", **_: Any
    ) -> str | None:
        advice = isinstance(result, str) and self._services.nervous_system.take_advice(session_id)
        return f"{result}\n\n{advice}" if advice else None

    def kanban_task_claimed(self, task_id: str = "", board: str | None = None, **_: Any) -> None:
        """Locks the card's own text. The workspace does not exist yet; the worker binds that."""
        with contextlib.suppress(ContractError):  # Recorded, and the worker's side reports it.
            self._services.supervisor(task_id, board).bind()

    def _supervised(self, tool_name: str, args: Mapping[str, Any]) -> CardSupervisor | None:
        if tool_name != "kanban_complete":
            return None
        task_id, board = str(args.get("task_id")), args.get("board")
        has_records = layout.records_beside(self._services.database(board)).exists()
        if has_records and self._services.store(board).revision(task_id):
            return self._services.supervisor(task_id, board)
        return None

    def pre_tool_call(
        self, tool_name: str = "", args: Any = None, **_: Any
    ) -> dict[str, str] | None:
        """An orchestrating model's completion is a proposal too."""
        try:
            supervisor = self._supervised(tool_name, args)
            if supervisor is None:
                return None
            task_id = supervisor.task_id
            if supervisor.card().status == "done":
                return block(f"Nerve: {task_id} is already done.")
            gate = self._waiting.pop(task_id, None) or Gate(supervisor)
            report = gate.propose(None, args)
            if report is None:
                self._waiting[task_id] = gate
                return block(PENDING)
            if report.verdict == "NEEDS_REVIEW":
                needs = f"Nerve: a person must settle this with `hermes-nerve accept {task_id}`."
                return block(f"{needs}\n{report.explain(report.missing)}")
            return None if report.passed else block(report.refusal())
        except Exception as error:
            return block(failed_closed(error))

    def tool_execution(
        self, tool_name: str, args: Any, next_call: Callable[[Any], Any], **_: Any
    ) -> Any:
        # Some versions of the host come here before they ask the hook.
        if blocked := self.pre_tool_call(tool_name, args):
            return json.dumps({"error": blocked["message"]})
        try:
            supervisor = self._supervised(tool_name, args)
            if supervisor and close(supervisor, None):
                return json.dumps({"ok": True, "task_id": supervisor.task_id})
        except Exception as error:
            return json.dumps({"error": failed_closed(error)})
        if supervisor:
            return json.dumps({"error": "Nerve: the files changed after they were proved."})
        return next_call(args)
