"""A report as OpenTelemetry GenAI spans, in OTLP's JSON encoding."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..model.records import Agent, Contents, Event, events_by_session, runs
from ..model.values import total
from .files import publish

SPAN_KIND_INTERNAL = 1
STATUS_CODE_ERROR = 2
CLIENTS = ("claude-code", "codex")
Span = dict[str, Any]


def write_otlp(report: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write `report` to `path` as an OTLP export request, replacing any file there.

    Each run is a trace, with a span for each session and each call.

    Raises:
        FlowError: The file cannot be written.
    """
    publish(Path(path), _pieces(Contents(report)))


def _pieces(report: Contents) -> Iterator[str]:
    # On one line, so that the Collector's file receiver reads it as well.
    hosts = {a["source"] if a["source"] in CLIENTS else "hermes-agent" for a in report.agents}
    service = hosts.pop() if len(hosts) == 1 else "hermes-flow"
    resource = json.dumps({"attributes": _attributes({"service.name": service})})
    yield f'{{"resourceSpans": [{{"resource": {resource}, "scopeSpans": '
    yield '[{"scope": {"name": "hermes-flow"}, "spans": ['
    for place, span in enumerate(_spans(report)):
        yield ("," if place else "") + json.dumps(span, separators=(",", ":"))
    yield "]}]}]}\n"


def _id(digits: int, *parts: object) -> str:
    """The same history always gets the same ids."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:digits]


def _spans(report: Contents) -> Iterator[Span]:
    events = events_by_session(report.events)
    for run in runs(report.agents):
        trace = _id(32, run[0]["card"], None if run[0]["card"] else run[0]["id"])
        span_of: dict[tuple[str | None, str | None], str] = {}  # By session and call id.
        for agent in run:
            session, parent = agent["id"], agent["parent"]
            own = span_of[session, None] = _id(16, session, agent["started_at"])
            above = span_of.get((parent, agent["parent_call_id"])) or span_of.get((parent, None))
            yield {"traceId": trace, "spanId": own, "parentSpanId": above or "", **_agent(agent)}
            for place, event in enumerate(events[session]):
                span = _id(16, own, event["timestamp"], place)
                if event["call_id"]:
                    span_of[session, event["call_id"]] = span
                yield {"traceId": trace, "spanId": span, "parentSpanId": own, **_call(event, agent)}


def _agent(agent: Agent) -> Span:
    # The convention counts cached tokens as input; the host does not.
    read = (agent["input_tokens"], agent["cache_read_tokens"], agent["cache_write_tokens"])
    attributes = {
        "gen_ai.agent.name": agent["label"],
        "gen_ai.conversation.id": agent["id"],
        "gen_ai.request.model": agent["model"],
        "gen_ai.usage.input_tokens": total(read),
        "gen_ai.usage.output_tokens": agent["output_tokens"],
        "gen_ai.usage.cache_read.input_tokens": agent["cache_read_tokens"],
        "gen_ai.usage.cache_creation.input_tokens": agent["cache_write_tokens"],
        "hermes.relation": agent["relation"],
        "hermes.card": agent["card"],
        "hermes.cost_usd": agent["cost_usd"],
        "hermes.inferred": ",".join(agent["inferred"]) or None,
    }
    times = agent["started_at"], agent["last_active_at"]
    return _span("invoke_agent", agent["label"], *times, attributes)


def _call(event: Event, agent: Agent) -> Span:
    failed = event["status"] == "error"
    attributes = {
        "gen_ai.tool.name": event["tool"],
        "gen_ai.tool.call.id": event["call_id"],
        "gen_ai.agent.name": agent["label"],
        "gen_ai.conversation.id": agent["id"],
        "error.type": "tool_error" if failed else None,
        "hermes.status": event["status"],
        "hermes.inferred": "duration" if event["duration_inferred"] else None,
    }
    start = event["timestamp"] or agent["started_at"]
    end = (start or 0) + (event["duration_ms"] or 0) / 1000
    span = _span("execute_tool", event["tool"], start, end, attributes)
    return {**span, "status": {"code": STATUS_CODE_ERROR}} if failed else span


def _span(
    operation: str, subject: str, start: float | None, end: float | None, attributes: dict[str, Any]
) -> Span:
    return {
        "name": f"{operation} {subject}",
        "kind": SPAN_KIND_INTERNAL,
        "startTimeUnixNano": str(round((start or 0) * 1e6) * 1000),
        "endTimeUnixNano": str(round(max(start or 0, end or 0) * 1e6) * 1000),
        "attributes": _attributes({"gen_ai.operation.name": operation, **attributes}),
    }


def _attributes(values: dict[str, Any]) -> list[dict[str, Any]]:
    def typed(value: Any) -> dict[str, Any]:
        if isinstance(value, str):
            return {"stringValue": value}
        return {"intValue": str(value)} if isinstance(value, int) else {"doubleValue": value}

    return [{"key": key, "value": typed(v)} for key, v in values.items() if v is not None]
