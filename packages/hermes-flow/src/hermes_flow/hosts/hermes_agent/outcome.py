"""Tell from a tool's result whether the call worked. The result goes no further."""

import json
import re
from typing import Any

UNTRUSTED_WRAPPER = "<untrusted_tool_result"
FAILURE_TEXT = re.compile(
    r"Error executing |Error: |\[TOOL_ERROR\]|\[Tool execution (cancelled|skipped)"
    r"|Tool '.*' does not exist|Skipped: "
)
# What the dispatcher writes of a run that failed. Further text there may be the worker's.
CAUSES = {
    r"worker exited cleanly|protocol violation": "the worker ended without completing or blocking",
    r"pid \d+ exited rate-limited": "the provider's rate limit",
    r"pid \d+ exited on a terminal provider error": "the provider refused the request",
    r"pid \d+ exited with code (\d+)": r"exit code \1",
    r"pid \d+ killed by signal (\d+)": r"killed by signal \1",
    r"pid \d+ not alive": "the worker's process was gone",
    r"elapsed (\d+)s > limit (\d+)s": r"ran for \1 s, past its limit of \2 s",
    r"no heartbeat": "no heartbeat",
    r"stale_lock": "its claim ran out",
    r"manual_reclaim": "reclaimed by hand",
    r"Iteration budget exhausted \((\d+/\d+)\)": r"used up its turns (\1)",
    r"workspace: ": "its workspace could not be made",
}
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


def cause(error: Any) -> str | None:
    """Why a Kanban attempt failed."""
    if not isinstance(error, str) or not error.strip():
        return None
    found = ((re.match(pattern, error.strip()), words) for pattern, words in CAUSES.items())
    unknown = "an error that `hermes kanban runs` shows"
    return next((match.expand(words) for match, words in found if match), unknown)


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
