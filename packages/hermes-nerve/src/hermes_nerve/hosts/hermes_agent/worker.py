"""The hooks of a dispatcher-spawned worker.

The host drops a hook's exception and lets the tool run, so each hook here catches its own.
Its versions differ in whether `pre_tool_call` or the `tool_execution` middleware comes first, so
each of them judges a transition by itself.
"""

from __future__ import annotations

import contextlib
import json
import logging
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...errors import BoardError, NerveError
from ...redaction import describe
from ...supervision.board import Review
from ...supervision.session import Act, WorkerSession
from . import layout, translate
from .guard import Guard
from .services import Services

log = logging.getLogger(__name__)
LAST_WORDS_SECONDS = 5


def block(message: str | None) -> dict[str, str] | None:
    return {"action": "block", "message": message} if message else None


def failed_closed(error: Exception) -> str:
    log.error("Nerve failed", exc_info=error)
    return f"Nerve hit an error, so this call is refused: {describe(error)}"


@contextlib.contextmanager
def _only_watching() -> Iterator[None]:
    """For hooks that decide nothing: an error in them is logged, and the work goes on."""
    try:
        yield
    except Exception:
        log.exception("Nerve could not follow an event")


class WorkerHooks:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._task_id = os.environ["HERMES_KANBAN_TASK"]
        self._workspace = Path(os.environ.get("HERMES_KANBAN_WORKSPACE") or Path.cwd())
        database, home = services.database(), Path(os.environ.get("HERMES_HOME") or layout.root())
        own_files = (home / "config.yaml", home / "plugins" / layout.PLUGIN_ID)
        self._guard = Guard(database, layout.records_beside(database), *own_files)
        self._lock = threading.Lock()
        self._session: WorkerSession | None = None
        self._briefing: str | None = None
        self._fault: str | None = None
        # Tool hooks do not say who calls, and a child shares the worker's process and tools.
        self._own_sessions: set[str] = set()
        self._children: set[str] = set()
        # Two hooks report each result, in either order. The first one counts it.
        self._seen_once: set[tuple[str, str]] = set()

    def register(self, ctx: Any) -> None:
        ctx.register_hook("pre_tool_call", self.pre_tool_call)
        ctx.register_hook("post_tool_call", self.post_tool_call)
        ctx.register_hook("transform_tool_result", self.transform_tool_result)
        ctx.register_hook("pre_llm_call", self.pre_llm_call)
        ctx.register_hook("post_api_request", self.post_api_request)
        ctx.register_hook("pre_verify", self.pre_verify)
        ctx.register_hook("subagent_start", self.subagent_start)
        ctx.register_hook("on_session_end", self.on_session_end)
        ctx.register_middleware("tool_execution", self.tool_execution)
        ctx.register_middleware("llm_execution", self.llm_execution)

    def _started(self) -> WorkerSession:
        """Binds on the first event, not on loading: any `hermes` command loads plugins."""
        with self._lock:
            if self._session is None and self._fault is None:
                try:
                    session = WorkerSession(
                        self._services.supervisor(self._task_id),
                        int(os.environ["HERMES_KANBAN_RUN_ID"]),
                        os.environ.get("HERMES_KANBAN_CLAIM_LOCK"),
                        owner=f"pid:{os.getpid()}",
                    )
                    self._briefing = session.start(self._workspace)
                    self._session = session
                except Exception as error:
                    self._give_up(error)
            if self._session is None:
                raise NerveError(self._fault)
            return self._session

    def _give_up(self, error: Exception) -> None:
        """No work may start without a baseline, or a later run would take the edits as its own."""
        log.error("Nerve cannot supervise %s", self._task_id, exc_info=error)
        self._fault = f"Nerve cannot supervise this card: {describe(error)}"
        with _only_watching():
            self._services.board().request_review(self._task_id, self._fault, Review.PERSON)

    def _note_caller(self, session_id: str, platform: str) -> bool:
        (self._children if platform == "subagent" else self._own_sessions).add(session_id)
        return self._is_worker(session_id)

    def _is_worker(self, session_id: str) -> bool:
        return session_id in self._own_sessions and session_id not in self._children

    def subagent_start(self, child_session_id: str = "", **_: Any) -> None:
        self._children.add(child_session_id)

    def pre_llm_call(self, session_id: str = "", platform: str = "", **_: Any) -> str | None:
        if not self._note_caller(session_id, platform):
            return None
        with contextlib.suppress(NerveError):
            self._started()
        briefing, self._briefing = self._briefing, None
        return briefing

    def pre_tool_call(
        self, tool_name: str = "", args: Any = None, session_id: str = "", **_: Any
    ) -> dict[str, str] | None:
        try:
            call = translate.to_call(tool_name, args, delegated=not self._is_worker(session_id))
            if call.act == Act.COMPLETE and (args.get("task_id") or self._task_id) != self._task_id:
                return block(f"Nerve: this worker may complete only {self._task_id}.")
            refusal = translate.guarded(self._guard, tool_name, args, self._workspace)
            return block(refusal or self._started().before_tool(call))
        except Exception as error:
            message = failed_closed(error)
            asks_for_help = tool_name == "kanban_block" and self._is_worker(session_id)
            return None if asks_for_help else block(message)

    def tool_execution(
        self,
        tool_name: str,
        args: Any,
        next_call: Callable[[Any], Any],
        session_id: str = "",
        **_: Any,
    ) -> Any:
        if not translate.is_transition(tool_name):
            return next_call(args)
        if blocked := self.pre_tool_call(tool_name, args, session_id):
            return json.dumps({"error": blocked["message"]})
        try:
            done = self._started().perform(translate.to_call(tool_name, args, delegated=False))
        except BoardError as error:
            return json.dumps({"error": f"Nerve: the card is still open: {error}"})
        except Exception as error:
            message = failed_closed(error)
            return (
                json.dumps({"error": message})
                if tool_name == "kanban_complete"
                else next_call(args)
            )
        if done is None:
            return next_call(args)
        return json.dumps({"task_id": self._task_id, "nerve": done})

    def post_tool_call(
        self,
        tool_name: str = "",
        args: Any = None,
        result: Any = None,
        status: str = "",
        session_id: str = "",
        tool_call_id: str = "",
        **_: Any,
    ) -> None:
        if status == "blocked" or translate.is_transition(tool_name):
            return  # A refusal was counted when it was made.
        if (tool_call_id, tool_name) in self._seen_once:
            self._seen_once.discard((tool_call_id, tool_name))
        elif self._session and self._is_worker(session_id):
            self._seen_once.add((tool_call_id, tool_name))
            with _only_watching():
                step, exit_code = translate.to_step(tool_name, args, result, status)
                if exit_code is not None:
                    self._session.after_command(step.action, exit_code)
                self._session.after_tool(step)

    def transform_tool_result(
        self, result: Any = None, session_id: str = "", **call: Any
    ) -> str | None:
        self.post_tool_call(result=result, session_id=session_id, **call)
        if self._session and isinstance(result, str) and self._is_worker(session_id):
            with _only_watching():
                if directives := self._session.take_directives():
                    return f"{result}\n\n{directives}"
        return None

    def llm_execution(
        self,
        request: Any,
        next_call: Callable[[Any], Any],
        session_id: str = "",
        platform: str = "",
        api_mode: str = "",
        model: str = "",
        **_: Any,
    ) -> Any:
        is_worker = self._note_caller(session_id, platform)
        ended = None
        with _only_watching():
            session = self._started()
            ended = session.before_model() if is_worker else session.ended
        if not (ended := ended or self._fault):
            return next_call(request)
        os.environ["HERMES_KANBAN_STOP_NUDGE"] = "0"  # The host has not seen Nerve's transition.
        return translate.local_reply(ended, api_mode, model)

    def post_api_request(self, usage: Any = None, **_: Any) -> None:
        if self._session and usage:
            with _only_watching():
                keys = ("prompt_tokens", "output_tokens", "reasoning_tokens")
                self._session.after_model(*(int(usage.get(key) or 0) for key in keys))

    def pre_verify(self, session_id: str = "", **_: Any) -> dict[str, str] | None:
        """The host takes even a refused `kanban_complete` as leave to stop."""
        if self._session and self._is_worker(session_id):
            with _only_watching():
                if reminder := self._session.reminder():
                    return {"action": "continue", "message": reminder}
        return None

    def on_session_end(self, session_id: str = "", **_: Any) -> None:
        if self._session and self._is_worker(session_id):
            self._session.finish(LAST_WORDS_SECONDS)
