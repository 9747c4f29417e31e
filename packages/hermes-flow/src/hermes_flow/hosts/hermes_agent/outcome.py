"""Tell from a tool's result whether the call worked. The result goes no further."""

import json
import re
from typing import Any

UNTRUSTED_WRAPPER = "<untrusted_tool_result"
FAILURE_TEXT = re.compile(
    r"Error executing |Error: |\[TOOL_ERROR\]|\[Tool execution (cancelled|skipped)"
    r"|Tool '.*' does not exist|Skipped: "
)
_decoder = json.JSONDecoder()


def outcome(result: Any) -> str:
    """`ok` or `error` where the result says so, and `returned` where it does not."""
    if isinstance(result, dict):
        return _judge(result)
    if not isinstance(result, str):
        return "returned"
    text = result.lstrip()
    if text.startswith(UNTRUSTED_WRAPPER):
        text = text.partition("\n\n")[2].lstrip()
    if not text.startswith("{"):
        return "error" if FAILURE_TEXT.match(text) else "returned"
    try:
        return _judge(_decoder.raw_decode(text)[0])  # Plugins append text after the JSON.
    except (ValueError, RecursionError):
        return "returned"


def _judge(result: dict[str, Any]) -> str:
    children = result.get("results")
    failed = (
        result.get("error")
        or result.get("exit_code") not in (None, 0)
        or result.get("success") is False
        or result.get("ok") is False
        or result.get("isError") is True
        or result.get("status") == "error"
        or (isinstance(children, list) and any(map(_is_failed_delegate, children)))
    )
    return "error" if failed else "ok"


def _is_failed_delegate(entry: Any) -> bool:
    return isinstance(entry, dict) and "task_index" in entry and entry.get("status") != "completed"
