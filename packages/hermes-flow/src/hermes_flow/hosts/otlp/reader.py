"""Rebuild sessions from spans. They come in any order, so nothing is settled until the end."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...model.records import Event
from ...model.values import name, total
from ...sources.capture import Capture
from ...sources.reader import Reader
from ...sources.threads import Thread
from .spans import Span, spans_in

Key = tuple[str, str | None]


@dataclass(frozen=True)
class _Context:
    """What a span takes over from those above it."""

    conversation: str | None = None
    agent: str | None = None
    thread: Thread | None = None
    call: Event | None = None  # The innermost, of that thread.
    counted: Key | None = None  # The nearest span of that thread that has a token count.


class Otlp(Reader):
    host = "otlp"

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self._spans: dict[Key, Span] = {}
        self._threads: dict[tuple[str, str | None], Thread] = {}
        self._ids: set[str] = set()

    def read_row(self, row: Mapping[str, Any], where: str) -> bool:
        if not row.keys() & {"resourcespans", "resource_spans"}:
            return bool(row.keys() & {"resourcemetrics", "resourcelogs"}) and self._skip(where)
        for span in spans_in(row):
            # An exporter that retries sends a span again.
            self._spans[span.trace, span.id or f"unnamed {len(self._spans)}"] = span
        return True

    def _skip(self, where: str) -> bool:
        self.capture.note("unknown_line", f"{where}: logs or metrics")
        return True

    def finish(self) -> None:
        contexts: dict[Key, _Context] = {}
        calls = {span.call_id for span in self._spans.values() if span.role == "tool"} - {None}
        for key, span in self._parents_first():
            above = contexts.get((span.trace, span.parent), _Context())
            contexts[key] = self._place(key, span, above)
            if span.role is None:
                self.capture.note("unknown_span", span.source or "no service")
                if span.hints_at_tool and not (above.call or span.call_id in calls):
                    self.capture.note("undecoded_call", f"span {span.id}")
        for thread in self._threads.values():
            session = thread.session()
            session.calls.sort(key=lambda call: call["timestamp"] or 0)
            self.capture.add(session)

    def _parents_first(self) -> Iterator[tuple[Key, Span]]:
        seen: set[Key] = set()
        for key in sorted(self._spans, key=lambda key: self._spans[key].start or 0):
            line = []
            while key in self._spans and key not in seen:
                seen.add(key)
                line.append(key)
                key = (key[0], self._spans[key].parent)
            yield from ((each, self._spans[each]) for each in reversed(line))

    def _place(self, key: Key, span: Span, above: _Context) -> _Context:
        here = _identified(span, above)
        if span.role in (None, "other"):
            return here
        thread = self._thread(span, here, above)
        here = here if thread is here.thread else _Context(here.conversation, here.agent, thread)
        thread.active(span.start, span.end)
        thread.agent["model"] = thread.agent["model"] or span.model
        thread.agent["cost_usd"] = total([thread.agent["cost_usd"], span.cost])
        if span.tokens:  # An agent's span may repeat the sum of its model's.
            thread.usage.pop(here.counted, None)
            thread.usage[key] = span.tokens
            here = replace(here, counted=key)
        repeats_call = here.call and span.call_id and span.call_id == here.call["call_id"]
        if span.role == "tool" and not repeats_call:
            return replace(here, call=self._call(key, span, thread))
        if here.call and span.failed and span.role in ("tool", "step"):
            here.call["status"] = "error"
        return here

    def _thread(self, span: Span, here: _Context, above: _Context) -> Thread:
        conversation = here.conversation or span.trace
        if not (thread := self._threads.get((conversation, here.agent))):
            # Agents that take turns in one conversation each get a session.
            takes_turns = conversation in self._ids
            own = name(f"{conversation}/{here.agent}") if takes_turns else None
            thread = Thread(own or conversation, span.source)
            self._threads[conversation, here.agent] = thread
            self._ids.add(conversation)
            thread.agent["label"] = here.agent or ""
            thread.agent["inferred"] = list(span.inferred) if span.role == "agent" else []
            if takes_turns and not above.thread:
                thread.relation, thread.agent["parent"] = "continuation", conversation
                thread.agent["inferred"].append("relation")
        if above.thread and above.thread is not thread and not thread.relation:
            thread.relation = span.relation or "delegation"
            thread.agent["parent"] = above.thread.agent["id"]
            thread.agent["parent_call_id"] = above.call["call_id"] if above.call else None
        return thread

    def _call(self, key: Key, span: Span, thread: Thread) -> Event:
        if not span.tool:
            self.capture.note("undecoded_call", f"span {span.id}")
        call = thread.call(key, span.tool or "unknown", span.call_id, span.start)
        call["status"] = "error" if span.failed else span.status or "ok"
        if span.start and span.end and span.end >= span.start:
            call["duration_ms"] = round((span.end - span.start) * 1000, 3)
            call["duration_inferred"] = "duration" in span.inferred
        return call


def _identified(span: Span, above: _Context) -> _Context:
    """Whose span it is. Below an agent that named no conversation, naming one changes nothing."""
    named_late = above.thread and not above.conversation and span.role != "agent"
    if span.conversation and span.conversation != above.conversation and not named_late:
        return replace(above, conversation=span.conversation, agent=span.agent)
    return replace(above, agent=span.agent) if span.agent else above
