"""Counts a task's equal failures from one hook process to the next. A loop gets one directive."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import durable
from ...supervision.signals import REPLAN_ADVICE, Failure, Signals, Step
from . import places

REPEATS = 3
_KIND = "nerve-task-loops"


def after_tool(
    folder: Path, event: Mapping[str, Any], result: tuple[str, str, bool]
) -> dict[str, Any]:
    step, path = Step(*result), folder / places.LOOPS_FILE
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
    return list(
        (durable.read(folder / places.LOOPS_FILE, _KIND) or {}).get("directives", {}).values()
    )
