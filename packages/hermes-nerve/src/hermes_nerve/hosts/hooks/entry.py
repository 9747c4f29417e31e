"""`hermes-nerve hook CLIENT`: one event on stdin, and one answer on stdout.

This runs at every tool call, so each event imports only what it needs.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import places

Event = Mapping[str, Any]
Answer = dict[str, Any]
_MAY_HOLD_A_DEFINITION = re.compile(
    r"(?i)of\Wdone|done when|(?:acceptance|done)\Wcriteria|\bdod\b|[`~].*nerve"
)


def main(client: str) -> int:
    """Exits 0 whatever happens, since the clients read exit 2 as a refusal."""
    try:
        answer = _answer(client, json.loads(sys.stdin.buffer.read()))
    except Exception as error:
        from ...redaction import describe

        answer = {"systemMessage": f"Nerve failed, so nothing is proved: {describe(error)}"}
    print(json.dumps(answer))
    return 0


def _answer(client: str, event: Event) -> Answer:
    name, folder = event["hook_event_name"], places.task_folder(event["session_id"])
    supervised = (folder / places.TASK_FILE).exists()
    if name == "PreToolUse" and supervised:
        from .guard import before_tool

        return before_tool(event)
    if name in ("PostToolUse", "PostToolUseFailure") and supervised:
        return _after_tool(folder, event)
    if event.get("agent_id"):
        return {}  # A subagent works on its parent's task.
    wanted = {
        "SessionStart": event.get("source") == "fork" or (supervised and "source" in event),
        "UserPromptSubmit": supervised or _may_bring_work(event),
        "Stop": supervised,
    }
    if not wanted.get(name):
        return {}
    from .turns import answer

    return answer(client, event)


def _after_tool(folder: Path, event: Event) -> Answer:
    from .results import result_of

    _, _, failed = result = result_of(event)
    if event.get("is_interrupt") or not (failed or (folder / places.LOOPS_FILE).exists()):
        return {}
    from .loops import after_tool

    return after_tool(folder, event, result)


def _may_bring_work(event: Event) -> bool:
    here = Path(event["cwd"])
    files = (folder / "DEFINITION_OF_DONE.md" for folder in (here, *here.parents))
    return bool(_MAY_HOLD_A_DEFINITION.search(event.get("prompt", ""))) or any(
        map(Path.exists, files)
    )
