"""One host session, from its row and its messages, whether in the database or in an export."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...model.records import BILLED_TOKENS, TOKEN_FIELDS, Event, new_agent, new_event
from ...model.renames import BRIDGE
from ...model.values import count, decoded, mapping, moment, name, number, shared, total
from ...sources.capture import Capture, Session
from .outcome import outcome

USAGE_COLUMNS = (*TOKEN_FIELDS, "estimated_cost_usd", "actual_cost_usd", "cost_status")
SESSION_COLUMNS = (
    *("id", "parent_session_id", "source", "model", "model_config", "profile_name"),
    *("started_at", "ended_at", "end_reason", *USAGE_COLUMNS),
)
MESSAGE_COLUMNS = (
    *("role", "content", "tool_calls", "tool_call_id"),
    *("tool_name", "timestamp", "compacted"),
)
MARKERS = {"_delegate_from": "delegation", "_branched_from": "branch", "_reset_from": "reset"}
WORKER_PROMPT = re.compile(r"work kanban task (t_[0-9a-f]+)\b")


def host_session(
    session_id: str,
    row: Mapping[str, Any],
    profile: str,
    side_usage: Sequence[Mapping[str, Any]] = (),
) -> Session:
    """`side_usage` is what the host spent on the session's behalf, such as on summaries."""
    usage = [row, *side_usage]
    tokens = {key: total(count(part.get(key)) for part in usage) for key in TOKEN_FIELDS}
    costs = [_cost(part) for part in usage]
    started, ended = moment(row.get("started_at")), moment(row.get("ended_at"))
    agent = new_agent(
        session_id,
        parent=name(row.get("parent_session_id")),
        profile=name(row.get("profile_name")) or profile,
        source=shared(name(row.get("source"))),
        model=shared(name(row.get("model"))),
        started_at=started,
        ended_at=ended,
        last_active_at=ended or started,
        end_reason=shared(name(row.get("end_reason"))),
        **tokens,
        total_tokens=total(tokens[key] for key in BILLED_TOKENS),
        cost_usd=total(cost for cost, _ in costs),
        inferred=["cost_usd"] if any(is_estimate for _, is_estimate in costs) else [],
    )
    config = mapping(row.get("model_config"))
    # Continuations inherit markers, so one counts only if it names this session's own parent.
    marks = (
        relation
        for marker, relation in MARKERS.items()
        if config.get(marker) and agent["parent"] in (None, name(config[marker]))
    )
    return Session(agent, from_host=True, marked_relation=next(marks, None))


def _cost(usage: Mapping[str, Any]) -> tuple[float | None, bool]:
    """(Dollars, whether they are an estimate.) The host stores an unknown price as zero."""
    if actual := number(usage.get("actual_cost_usd")):
        return actual, False
    if estimate := number(usage.get("estimated_cost_usd")):
        return estimate, True
    return (0.0 if usage.get("cost_status") in ("included", "actual", "estimated") else None), False


def read_messages(session: Session, messages: Iterable[Sequence[Any]], capture: Capture) -> None:
    """Add the session's calls. Each message holds MESSAGE_COLUMNS, and they come in order."""
    agent, session_id = session.agent, session.agent["id"]
    waiting: dict[str | None, list[list[Event]]] = {}  # One result answers all of a batch.
    compacted_calls: set[tuple[str | None, str]] = set()
    live_calls: set[tuple[str | None, str]] = set()
    prompted = False
    for role, content, tool_calls, result_id, result_tool, stamp, compacted in messages:
        time = moment(stamp)
        if time and time > (agent["last_active_at"] or 0):
            agent["last_active_at"] = time
        if role == "user" and not prompted:
            prompted = True
            if isinstance(content, str) and (claim := WORKER_PROMPT.match(content)):
                session.claimed_card = claim[1]
        elif role == "tool":
            call_id = name(result_id)
            if queue := waiting.get(call_id):
                for call in queue.pop(0):
                    _finish(call, content, time)
            elif call_id not in waiting:
                capture.note("result_without_call", session_id)
                if name(result_tool) in (None, BRIDGE):
                    capture.note("undecoded_call", f"a call in session {session_id}")
                call = new_event(session_id, name(result_tool) or "unknown", call_id, time)
                call["status"] = outcome(content)
                session.calls.append(call)
                waiting[call_id] = []
        elif tool_calls:
            batches = _calls_in(tool_calls, session_id, capture)
            for call_id, _ in batches:
                waiting[call_id] = []  # An unanswered call must not take a later one's result.
            for call_id, tools in batches:
                key = (call_id, tools[0])
                if call_id and key in compacted_calls and key not in live_calls:
                    agent["copied_calls"] += len(tools)
                    waiting[call_id].append([])
                else:
                    if call_id and key in live_calls:
                        capture.note("reused_call_id", session_id)
                    made = [new_event(session_id, tool, call_id, time) for tool in tools]
                    session.calls += made
                    waiting[call_id].append(made)
                (compacted_calls if compacted else live_calls).add(key)


def _finish(call: Event, result: Any, time: float | None) -> None:
    call["status"] = outcome(result)
    if time and call["timestamp"] and time >= call["timestamp"]:
        call["duration_ms"] = shared(round((time - call["timestamp"]) * 1000))
        call["duration_inferred"] = True


def _calls_in(
    tool_calls: Any, session_id: str, capture: Capture
) -> list[tuple[str | None, list[str]]]:
    """The id and the tools of each call in an assistant message. The bridge takes several."""
    entries = decoded(tool_calls)
    found = []
    for entry in entries if isinstance(entries, list) else [entries]:
        function = entry.get("function", entry) if isinstance(entry, dict) else None
        tool = function.get("name") if isinstance(function, dict) else None
        if function and isinstance(tool, str):
            tools = _bridged(function.get("arguments")) if tool == BRIDGE else [shared(name(tool))]
            if None in tools or BRIDGE in tools:
                capture.note("undecoded_call", f"a call in session {session_id}")
                tools = [each or "unknown" for each in tools]
            found.append((name(entry.get("id") or entry.get("call_id")), tools))
        else:
            capture.note("unreadable_row", f"a call in session {session_id}")
    return found


def _bridged(arguments: Any) -> list[Any]:
    """`{"name": ...}` or `{"calls": [{"name": ...}]}`, as loosely as the host takes them."""
    given = mapping(arguments)
    calls = given if given.get("calls") is None else decoded(given["calls"])
    entries = calls if isinstance(calls, list) and calls else [calls]
    return [shared(name(mapping(entry).get("name"))) or BRIDGE for entry in entries]
