"""A Hermes Agent plugin that times each of Nerve's callbacks inside a real worker."""

import atexit
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

samples: list[dict[str, Any]] = []


def timed(name: str, callback: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(**arguments: Any) -> Any:
        spent = [0.0, 0.0]

        def count(sign: int, work: Callable[[], Any]) -> Any:
            wall, cpu = time.perf_counter(), time.thread_time()
            try:
                return work()
            finally:
                spent[0] += sign * (time.perf_counter() - wall)
                spent[1] += sign * (time.thread_time() - cpu)

        if inner := arguments.get("next_call"):  # The tool's or the model's time is not Nerve's.
            arguments["next_call"] = lambda payload: count(-1, lambda: inner(payload))
        result = count(1, lambda: callback(**arguments))
        tool = arguments.get("tool_name")
        samples.append({"hook": name, "tool": tool, "wall": spent[0], "cpu": spent[1]})
        return result

    return wrapper


def register(ctx: Any) -> None:
    if not os.environ.get("HERMES_KANBAN_TASK"):
        return
    for table in (ctx._manager._hooks, ctx._manager._middleware):
        for name, callbacks in table.items():
            callbacks[:] = [timed(name, c) if "nerve" in c.__module__ else c for c in callbacks]
    ctx.register_hook("on_session_finalize", lambda **_: save())
    atexit.register(save)


def save() -> None:
    (Path(os.environ["HERMES_HOME"]) / "hook-times.json").write_text(json.dumps(samples))
