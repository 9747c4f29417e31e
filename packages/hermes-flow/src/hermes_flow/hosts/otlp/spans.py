"""What Flow keeps of a span. Only the attributes that are named here are read at all."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...model.records import CONTINUATIONS, STATUSES
from ...model.values import count, items, moment, name, number, part
from ...sources.threads import Tokens, uncached

Row = Mapping[str, Any]
# Claude Code's own attribute comes first, since only that one names an MCP tool's server.
_TOOL_NAME = (
    "tool_name",
    "gen_ai.tool.name",
    "tool.name",
    "ai.toolCall.name",
    "traceloop.entity.name",
)
_CALL_ID = ("gen_ai.tool.call.id", "tool_use_id", "tool_call.id", "ai.toolCall.id", "call_id")
_CONVERSATION = ("agent_id", "gen_ai.conversation.id", "conversation.id", "session.id")
_ROLES = {
    **dict.fromkeys(["execute_tool", "tool", "claude_code.tool", "ai.toolcall"], "tool"),
    **dict.fromkeys(["invoke_agent", "agent", "claude_code.interaction"], "agent"),
    **dict.fromkeys(["chat", "text_completion", "generate_content", "embeddings"], "model"),
    **dict.fromkeys(["llm", "claude_code.llm_request"], "model"),
    **dict.fromkeys(["claude_code.tool.execution", "claude_code.tool.blocked_on_user"], "step"),
    **dict.fromkeys(["claude_code.hook", "create_agent", "invoke_workflow", "chain"], "other"),
}
_NAMES_A_TOOL = re.compile(r"(?i)(?:^|\.)tool[._]?name$")
_CODEX_STEPS = ("handle_responses",)  # These name the tool of a call that an event reports.
_HIDDEN_TOOLS = ("mcp_tool", "mcp_other")  # What Claude Code may write for any MCP tool.


@dataclass(slots=True)
class Span:
    trace: str
    id: str | None
    parent: str | None
    role: str | None  # agent, tool, step (within a tool), model or other. None if it is unknown.
    start: float | None
    end: float | None
    failed: bool
    conversation: str | None
    agent: str | None
    source: str | None
    tool: str | None
    call_id: str | None
    hints_at_tool: bool
    model: str | None
    tokens: Tokens | None
    cost: float | None
    status: str | None  # This and the next two come from Flow's own export.
    relation: str | None
    inferred: list[str]


def spans_in(request: Row) -> Iterator[Span]:
    for resource in items(request, "resourcespans", "resource_spans"):
        source = name(_attributes(part(resource, "resource")).get("service.name"))
        for scope in items(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans"):
            for raw in items(scope, "spans"):
                yield (span := _span(raw, _attributes(raw), source))
                for place, event in enumerate(items(raw, "events")):
                    facts = _attributes(event)
                    if facts.get("event.name") == "codex.tool_result":
                        yield _codex_call(span, place, event, facts)
                    elif child := name(facts.get("child_thread_id")):
                        yield from _codex_spawn(
                            span, place, name(facts.get("conversation.id")), child
                        )


def _attributes(owner: Row) -> dict[str, Any]:
    pairs = ((each.get("key"), part(each, "value")) for each in items(owner, "attributes"))
    return {key: next(iter(value.values()), None) for key, value in pairs if isinstance(key, str)}


def _first(facts: Row, *keys: str) -> Any:
    return next((facts[key] for key in keys if facts.get(key) is not None), None)


def _span(raw: Row, facts: Row, source: str | None) -> Span:
    operation, _, subject = str(raw.get("name")).partition(" ")
    stated = _first(
        facts, "gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind"
    )
    role = _ROLES.get(operation) if operation.startswith("claude_code.") else None
    role = role or _ROLES.get(str(stated or operation).lower())
    tokens = _tokens(facts, is_claude_code=operation.startswith("claude_code."))
    tool = name(_first(facts, *_TOOL_NAME))
    tool = tool or (name(subject.partition(" ")[0]) if operation == "execute_tool" else None)
    status = part(raw, "status").get("code") in (2, "STATUS_CODE_ERROR")
    relation = facts.get("hermes.relation")
    return Span(
        trace=name(_first(raw, "traceId", "trace_id")) or "trace",
        id=name(_first(raw, "spanId", "span_id")),
        parent=name(_first(raw, "parentSpanId", "parent_span_id")),
        role=role or ("model" if tokens else None),
        start=moment(_first(raw, "startTimeUnixNano", "start_time_unix_nano")) or None,
        end=moment(_first(raw, "endTimeUnixNano", "end_time_unix_nano")) or None,
        failed=status or "error.type" in facts or _is_refusal(facts),
        conversation=name(_first(facts, *_CONVERSATION)),
        agent=name(_first(facts, "gen_ai.agent.name", "agent.name")),
        source=source,
        tool=None if operation == "claude_code.tool" and tool in _HIDDEN_TOOLS else tool,
        call_id=name(_first(facts, *_CALL_ID)),
        hints_at_tool=operation not in _CODEX_STEPS and any(map(_NAMES_A_TOOL.search, facts)),
        model=name(_first(facts, "gen_ai.request.model", "llm.model_name", "model")),
        tokens=tokens,
        cost=number(facts.get("hermes.cost_usd")),
        status=facts.get("hermes.status") if facts.get("hermes.status") in STATUSES else None,
        relation=relation if relation in tuple(CONTINUATIONS) else None,
        inferred=re.findall(r"\b[a-z_]{1,20}\b", str(facts.get("hermes.inferred", ""))),
    )


def _is_refusal(facts: Row) -> bool:
    return facts.get("success") in (False, "false") or facts.get("decision") == "reject"


def _codex_call(owner: Span, place: int, event: Row, facts: Row) -> Span:
    """Codex reports a call as an event of whichever span is open."""
    end, namespace = moment(event.get("timeUnixNano")), str(facts.get("tool_namespace"))
    start = end and end - (number(facts.get("duration_ms")) or 0) / 1000
    ids = {"traceId": owner.trace, "spanId": f"{owner.id}/{place}", "parentSpanId": owner.id}
    raw = {**ids, "name": "execute_tool", "startTimeUnixNano": start, "endTimeUnixNano": end}
    if namespace.startswith("mcp__"):
        facts = {**facts, "tool_name": f"{namespace.rstrip('_')}__{facts.get('tool_name')}"}
    # Its "success" means that the tool ran, whatever a command's exit code was.
    return _span(raw, {**facts, "hermes.status": "returned"}, owner.source)


def _codex_spawn(owner: Span, place: int, parent: str | None, child: str) -> Iterator[Span]:
    """The two agents' spans that Codex would write if it followed the convention."""
    above = replace(owner, id=f"{owner.id}/{place}", role="agent", conversation=parent, tokens=None)
    yield above
    yield replace(above, id=f"{above.id}/child", parent=above.id, conversation=child)


def _tokens(facts: Row, *, is_claude_code: bool) -> Tokens | None:
    def usage(*keys: str) -> int | None:
        return count(_first(facts, *(f"gen_ai.usage.{key}" for key in keys), *keys))

    read = usage("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens")
    written = usage(
        *("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_tokens"),
        "cache_creation_input_tokens",
    )
    given = usage("input_tokens", "prompt_tokens", "llm.token_count.prompt")
    output = usage("output_tokens", "completion_tokens", "llm.token_count.completion")
    if given is None and output is None:
        return None
    tokens = uncached(given, read, written, output)
    # Claude Code's own attribute leaves the cache out, unlike the convention's.
    own = count(facts.get("input_tokens")) if is_claude_code else None
    return tokens if own is None else {**tokens, "input_tokens": own}
