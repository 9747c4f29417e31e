"""One Codex thread, from its lines."""

import re
from collections.abc import Mapping
from typing import Any

from ...model.records import Event
from ...model.values import count, mapping, moment, name, part, word
from ...sources.threads import Thread, Tokens, answered, uncached
from .outcome import outcome

Row = Mapping[str, Any]
# Calls that their type names, because the provider defines or runs the tool.
BUILT_IN_CALLS = (
    "web_search_call",
    "local_shell_call",
    "image_generation_call",
    "tool_search_call",
)
# What the client writes when it has run something, in its newer and older spellings.
RUN_TOOLS = {
    **dict.fromkeys(["CommandExecution", "exec_command_end"], "exec_command"),
    **dict.fromkeys(["FileChange", "patch_apply_end"], "apply_patch"),
    **dict.fromkeys(["ImageView", "view_image_tool_call"], "view_image"),
    **dict.fromkeys(["McpToolCall", "mcp_tool_call_end", "CollabAgentToolCall"], None),
    **dict.fromkeys(["DynamicToolCall", "dynamic_tool_call_response"], None),
}
_SCRIPT_TOOLS = ("exec", "js_repl")
_SCRIPTED_CALL = re.compile(r"""\btools\.(\w+)\(|\bcodex\.tool\(\s*["'](\w+)""")


class Rollout(Thread):
    def __init__(self, meta: Row, source: str) -> None:
        super().__init__(name(meta.get("id")) or "unknown", source)
        self.scripted_tools: set[str] = set()  # That its scripts name.
        self._has_usage_records = False
        self._total: Tokens | None = None
        spawn = spawn_of(meta)
        self.agent["parent"] = parent_of(meta)
        if "subagent" in part(meta, "source"):
            kind = part(meta, "source")["subagent"]
            self.relation = "delegation"
            self.agent["role"] = word(spawn.get("agent_role") or meta.get("agent_role") or kind)
        elif self.agent["parent"]:
            self.relation = "fork"

    def asked(self, item: Row, time: float | None) -> bool:
        """False if the call does not name its tool."""
        kind, call_id = str(item.get("type")), name(item.get("call_id") or item.get("id"))
        tool = kind.removesuffix("_call") if kind in BUILT_IN_CALLS else name(item.get("name"))
        if tool and str(namespace := item.get("namespace")).startswith("mcp__"):
            tool = name(f"{str(namespace).rstrip('_')}__{tool}")
        key = (call_id or time, tool)
        known = self.calls.get(key)
        if known and call_id and known["timestamp"] == time:
            return True
        call = self.call((key, len(self.calls)) if known else key, tool or "unknown", call_id, time)
        if kind in ("web_search_call", "image_generation_call"):  # No output follows these.
            call["status"] = _status(item) or "returned"
        if tool in _SCRIPT_TOOLS:
            found = _SCRIPTED_CALL.findall(str(item.get("input")))
            self.scripted_tools.update(first or second for first, second in found)
        return tool is not None

    def returned(self, item: Row, time: float | None) -> bool:
        """False if no such call was made."""
        if not (call := self.latest.get(name(item.get("call_id")))):
            return False
        answered(call, outcome(item.get("output")), time)
        if call["tool"] == "spawn_agent":
            call["child_session_id"] = word(mapping(item.get("output")).get("agent_id"))
        return True

    def ran(self, item: Row, times: Row, time: float | None) -> None:
        """The client's own record of a call. For one that a script made, it is the only record."""
        call_id = name(item.get("call_id") or item.get("id"))
        started, ended = moment(times.get("started_at_ms")), moment(times.get("completed_at_ms"))
        call: Event | None = self.latest.get(call_id)
        if call is None and item.get("source") != "user_shell":
            tool = _tool_run(item)
            call = self.call((call_id, tool), tool, call_id, started or time)
        if call:
            answered(call, _status(item) or "returned", ended or time)
            children = item.get("receiver_thread_ids")
            if call["tool"] == "spawn_agent" and isinstance(children, list) and children:
                call["child_session_id"] = word(children[0])

    def recorded_usage(self, record: Row) -> None:
        self._has_usage_records = True
        if record.get("thread_id") in (None, self.agent["id"]):
            # A provider may give every response the same id; the running total tells them apart.
            key = (name(record.get("response_id")), str(record.get("thread_token_usage")))
            self.usage[key] = _tokens(part(record, "usage"))

    def counted_usage(self, info: Row) -> None:
        """Older versions write only running totals, which repeat, and which a fork inherits."""
        before, now = self._total, _tokens(part(info, "total_token_usage"))
        if self._has_usage_records or not info or now == before:
            return
        grown = {f: n - ((before or {}).get(f) or 0) for f, n in now.items() if n is not None}
        restarted = min(grown.values(), default=0) < 0 or (before is None and self.relation)
        last = part(info, "last_token_usage") or part(info, "total_token_usage")
        self.usage[tuple(now.values())] = _tokens(last) if restarted else grown
        self._total = now


def spawn_of(meta: Row) -> Row:
    return part(part(part(meta, "source"), "subagent"), "thread_spawn")


def parent_of(meta: Row) -> str | None:
    named = spawn_of(meta).get("parent_thread_id") or meta.get("parent_thread_id")
    return name(named or meta.get("forked_from_id"))


def _tool_run(item: Row) -> str:
    named = part(item, "invocation") or item
    server, tool = name(named.get("server")), name(named.get("tool"))
    found = f"mcp__{server}__{tool}" if server and tool else RUN_TOOLS[item["type"]] or tool
    return name({"wait": "wait_agent"}.get(found or "", found)) or "unknown"


def _status(item: Row) -> str | None:
    result = part(item, "result")
    failed = (
        item.get("status") in ("failed", "declined")
        or item.get("exit_code")
        or item.get("success") is False
        or "Err" in result
        or (part(result, "Ok") or result).get("isError")
    )
    finished = item.get("status") == "completed" or item.keys() & {"exit_code", "success", "result"}
    return "error" if failed else "ok" if finished else None


def _tokens(usage: Row) -> Tokens:
    keys = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
    given, read, written, output = (count(usage.get(key)) for key in keys)
    reasoning = count(usage.get("reasoning_output_tokens"))
    return uncached(given, read, written, output, reasoning_tokens=reasoning)
