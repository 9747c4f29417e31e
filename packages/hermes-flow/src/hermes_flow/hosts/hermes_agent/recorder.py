"""The opt-in recorder: hooks that keep the roles, hand-offs and durations that the host forgets."""

import json
import os
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...model.values import name, number
from ...sources.lineage import DELEGATE_TOOL
from .outcome import outcome

SCHEMA = 1
HOOKS = ("pre_tool_call", "post_tool_call", "subagent_start", "subagent_stop")


def switch_path(home: Path) -> Path:
    """The recorder is on while this file exists."""
    return home / "flow" / "recorder-on"


def recordings_folder(home: Path) -> Path:
    return home / "flow" / "recordings"


def recording_path(home: Path, session_id: str) -> Path:
    return recordings_folder(home) / f"{quote(session_id, safe='')[:240]}.jsonl"


class Recorder:
    """Its hooks return nothing, so they cannot change a run; the host logs what they raise."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._open_delegations: dict[Any, set[Any]] = {}

    def pre_tool_call(self, **hook: Any) -> None:
        if hook.get("tool_name") == DELEGATE_TOOL:
            with self._lock:
                calls = self._open_delegations.setdefault(hook.get("session_id"), set())
                calls.add(hook.get("tool_call_id"))

    def post_tool_call(self, **hook: Any) -> None:
        session, call_id = hook.get("session_id"), hook.get("tool_call_id")
        with self._lock:
            if calls := self._open_delegations.pop(session, set()) - {call_id}:
                self._open_delegations[session] = calls
        duration_ms = number(hook.get("duration_ms"))
        # The host calls a command that exits 3 "ok", so the result is judged as well.
        failed = hook.get("status") in ("error", "blocked")
        self._write(
            session,
            record="call",
            call_id=name(call_id),
            status="error" if failed else outcome(hook.get("result")),
            started_at=time.time() - (duration_ms or 0) / 1000,
            duration_ms=duration_ms,
        )

    def subagent_start(self, **hook: Any) -> None:
        with self._lock:
            calls = list(self._open_delegations.get(hook.get("parent_session_id"), ()))
        self._write(
            hook.get("child_session_id"),
            record="delegated",
            role=name(hook.get("child_role")),
            parent_call_id=name(calls[0]) if len(calls) == 1 else None,
        )

    def subagent_stop(self, **hook: Any) -> None:
        status = name(hook.get("child_status"))
        self._write(hook.get("child_session_id"), record="finished", status=status)

    def _write(self, session: Any, **record: Any) -> None:
        if not (session_id := name(session)) or not switch_path(self._home).exists():
            return
        path = recording_path(self._home, session_id)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # One append per line, so that threads and processes cannot interleave.
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, json.dumps({"schema": SCHEMA, **record}).encode() + b"\n")
        finally:
            os.close(descriptor)
