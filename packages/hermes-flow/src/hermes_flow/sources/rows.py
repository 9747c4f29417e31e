"""Read event rows: Flow's own format, which any program can write."""

from collections.abc import Callable, Mapping
from typing import Any

from ..model.records import (
    BILLED_TOKENS,
    MESSAGE_KINDS,
    STATUSES,
    TOKEN_FIELDS,
    Event,
    new_agent,
    new_event,
    new_interaction,
)
from ..model.values import LATEST_TIME, count, moment, name, number, total
from .capture import Capture, Session

SECURITY_KEYS = ("destination", "resource", "operation")
STATUS_WORDS = {status: status for status in STATUSES} | {
    **dict.fromkeys(("success", "succeeded", "completed"), "ok"),
    **dict.fromkeys(("failed", "failure", "blocked"), "error"),
}


def security(value: Any) -> dict[str, str] | None:
    fields = folded(value)
    return {key: text for key in SECURITY_KEYS if (text := name(fields.get(key)))} or None


def folded(row: Any) -> dict[str, Any]:
    if not isinstance(row, Mapping):
        return {}
    return {str(key).strip().lower(): value for key, value in row.items()}


def _word(value: Any) -> str:
    return (name(value) or "").lower()


class RowReader:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self._calls: dict[tuple[str, str | None, str], Event] = {}
        self._sent: set[tuple[object, ...]] = set()

    def read(self, row: dict[str, Any], where: str) -> None:
        if not row:
            self.capture.note("unreadable_row", f"{where}: not a JSON object")
        elif not (session_id := name(row.get("session_id"))):
            self.capture.note("unreadable_row", f"{where}: no session_id")
        elif name(row.get("tool")) or row.get("interaction"):
            self._event(session_id, row, where)
        else:
            self.capture.note("unreadable_row", f"{where}: no tool")

    def adopt_named_children(self) -> None:
        """A session with no parent of its own takes the one whose call named it."""
        for session in self.capture.sessions.values():
            for call in session.calls:
                child = self.capture.sessions.get(call["child_session_id"] or "")
                if child and not child.agent["parent"]:
                    child.agent["parent"] = call["session"]

    def _event(self, session_id: str, row: dict[str, Any], where: str) -> None:
        def field(key: str, read: Callable[[Any], Any]) -> Any:
            value = read(row.get(key))
            if value is None and row.get(key) not in (None, ""):
                self.capture.note("unreadable_field", f"{where}: {key}")
            return value

        if session_id not in self.capture.sessions:
            self.capture.add(Session(new_agent(session_id)))
        session = self.capture.sessions[session_id]
        agent: Any = session.agent
        for key, value in {
            "label": field("agent_role", name) or field("agent", name),
            "parent": field("parent_session_id", name),
        }.items():
            if value and agent[key] and value != agent[key]:
                self.capture.note("conflict", where)
            elif value:
                agent[key] = value
        for key in ("parent_call_id", "source", "model"):
            agent[key] = agent[key] or field(key, name)

        time, duration = field("timestamp", moment), field("duration_ms", number)
        if time is not None:
            agent["started_at"] = min(agent["started_at"] or time, time)
            end = min(time + (duration or 0) / 1000, LATEST_TIME - 1)
            agent["last_active_at"] = max(agent["last_active_at"] or 0, end)
        call_id = field("call_id", name)
        if row.get("interaction"):
            self._interaction(session_id, folded(row["interaction"]), call_id, time, where)

        if tool := name(row.get("tool")):
            # A later row with the same call id updates the call: it started, then it finished.
            call = self._calls.get((session_id, call_id, tool)) if call_id else None
            if call is None:
                call = self._calls[session_id, call_id, tool] = new_event(
                    agent["id"], tool, call_id, time
                )
                session.calls.append(call)
            status = field("status", lambda value: STATUS_WORDS.get(_word(value)))
            call["status"] = status if status and status != "unknown" else call["status"]
            call["duration_ms"] = call["duration_ms"] if duration is None else duration
            call["child_session_id"] = field("child_session_id", name) or call["child_session_id"]
            call["security"] = security(row.get("security")) or call["security"]

        for key in (*TOKEN_FIELDS, "cost_usd"):
            if key in row:
                agent[key] = total([agent[key], field(key, number if key == "cost_usd" else count)])
                agent["total_tokens"] = total(agent[billed] for billed in BILLED_TOKENS)

    def _interaction(
        self, source: str, sent: dict[str, Any], call_id: str | None, time: float | None, where: str
    ) -> None:
        target, kind = name(sent.get("target_session_id")), _word(sent.get("kind"))
        if not target or kind not in MESSAGE_KINDS:
            needs = f"a target_session_id and a kind ({', '.join(MESSAGE_KINDS)})"
            self.capture.note("unreadable_row", f"{where}: an interaction needs {needs}")
        elif not call_id or (source, target, kind, call_id) not in self._sent:
            self._sent.add((source, target, kind, call_id))
            self.capture.interactions.append(new_interaction(source, kind, target, call_id, time))
