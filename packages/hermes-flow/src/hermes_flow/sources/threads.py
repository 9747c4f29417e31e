"""A session while its lines are read, for hosts that copy earlier lines into later sessions."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from ..model.records import BILLED_TOKENS, TOKEN_FIELDS, Event, new_agent, new_event
from ..model.values import shared, total
from .capture import Session

Tokens = Mapping[str, int | None]


class Thread:
    """Calls and token counts are kept by a key that their copies have too."""

    def __init__(self, session_id: str, source: str | None) -> None:
        self.agent = new_agent(session_id, source=source)
        self.relation: str | None = None
        self.calls: dict[Hashable, Event] = {}
        self.latest: dict[str | None, Event] = {}  # By call id, for the result to find.
        self.usage: dict[Hashable, Tokens] = {}

    def active(self, *times: float | None) -> None:
        agent = self.agent
        for time in filter(None, times):
            agent["started_at"] = min(agent["started_at"] or time, time)
            agent["last_active_at"] = max(agent["last_active_at"] or time, time)

    def call(self, key: Hashable, tool: str, call_id: str | None, time: float | None) -> Event:
        call = new_event(self.agent["id"], shared(tool), call_id, time)
        self.calls[key] = self.latest[call_id] = call
        return call

    def drop_copies(self, calls: Iterable[Hashable], usage: Iterable[Hashable]) -> None:
        """Each call and each reply stays in the session that made it."""
        for key in self.calls.keys() & calls:
            self.agent["copied_calls"] += 1
            del self.calls[key]
        for key in self.usage.keys() & usage:
            del self.usage[key]

    def session(self) -> Session:
        agent: Any = self.agent
        for field in TOKEN_FIELDS:
            agent[field] = total(tokens.get(field) for tokens in self.usage.values())
        agent["total_tokens"] = total(agent[field] for field in BILLED_TOKENS)
        if self.relation == "delegation":
            agent["role"] = agent["role"] or "subagent"
        calls = list(self.calls.values())
        return Session(agent, calls, from_host=True, marked_relation=self.relation)


def answered(call: Event, status: str, time: float | None) -> None:
    """A failure stays one, and a measured duration is not replaced by an inferred one."""
    if call["status"] != "error" and (status != "returned" or call["status"] == "unknown"):
        call["status"] = status
    started = call["timestamp"]
    if call["duration_ms"] is None and time and started and time >= started:
        call["duration_ms"] = shared(round((time - started) * 1000))
        call["duration_inferred"] = True


def uncached(
    given: int | None, read: int | None, written: int | None, output: int | None, **more: int | None
) -> Tokens:
    """For hosts whose count of the input includes what came from a cache or went into one."""
    fresh = None if given is None else max(0, given - (read or 0) - (written or 0))
    cache = {"cache_read_tokens": read, "cache_write_tokens": written}
    return {"input_tokens": fresh, "output_tokens": output, **cache, **more}
