"""Counts a task's equal failures from one hook process to the next. A loop gets one directive."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import durable
from ...supervision.signals import REPLAN_ADVICE, Failure, Signals, Step, hides_failure

REPEATS = 3
LOOPS_FILE = "loops.json"
_KIND = "nerve-task-loops"
_TRANSCRIPT_TAIL_BYTES = 1_000_000


def after_tool(folder: Path, event: Mapping[str, Any]) -> dict[str, Any]:
    step, path = _step(event), folder / LOOPS_FILE
    if event.get("is_interrupt") or not (step.failed or path.exists()):
        return {}
    with durable.locked(folder / "loops.lock"):
        record = durable.read(path, _KIND) or {"failures": {}, "directives": {}}
        agent, signals = event.get("agent_id") or "", Signals()
        known = record["failures"].get(agent, [])
        signals.failures = {each["key"]: Failure(**each) for each in known}
        failure = signals.observe(step)
        directive = None
        if failure and failure.count >= REPEATS and failure.key not in record["directives"]:
            directive = record["directives"][failure.key] = f"REPLAN: {failure}. {REPLAN_ADVICE}"
        record["failures"][agent] = [vars(each) for each in signals.failures.values()]
        if record["failures"][agent] != known:
            durable.write(path, _KIND, record)
    if not directive:
        return {}
    added = {"hookEventName": event["hook_event_name"], "additionalContext": f"[Nerve] {directive}"}
    return {"hookSpecificOutput": added}


def directives(folder: Path) -> list[str]:
    return list((durable.read(folder / LOOPS_FILE, _KIND) or {}).get("directives", {}).values())


def _step(event: Mapping[str, Any]) -> Step:
    given, response = event["tool_input"], event.get("tool_response")
    action = given.get("command") or f"{event['tool_name']} {given.get('file_path', '')}".strip()
    if "error" in event:
        # Without its "Exit code 1", a silent failure goes by its command.
        error = str(event["error"])
        return Step(action, error.partition("\n")[2] if error[:9] == "Exit code" else error, True)
    if isinstance(response, str):
        return Step(action, response, _codex_failed(event) or hides_failure(action, response))
    output = str(response.get("stdout", "")) if isinstance(response, dict) else ""
    return Step(action, output, hides_failure(action, output))


def _codex_failed(event: Mapping[str, Any]) -> bool:
    """Codex tells its hooks no exit code, but has just written it to the transcript."""
    call_id = str(event.get("tool_use_id"))
    with contextlib.suppress(OSError, TypeError), Path(event["transcript_path"]).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES))
        for line in reversed(file.read().split(b"\n")):
            if call_id.encode() in line and b'"exit_code"' in line:
                with contextlib.suppress(ValueError, KeyError):
                    payload = json.loads(line)["payload"]
                    return bool(payload.get("item", payload)["exit_code"])
    return False
