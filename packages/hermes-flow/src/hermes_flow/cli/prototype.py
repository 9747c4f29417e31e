"""Five scripted agents review customer feedback, with real files and threads but no model.

It shows all that a program of your own must do to feed Flow: append one row per tool call.
"""

import json
import re
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..model.values import FlowError

FEEDBACK = """\
2 The parcel came late. Write to me at ada@example.com.
5 Set up in ten minutes.
1 Charged twice; my address is grace@example.org.
4 Good, though the manual is thin.
"""
_log_lock = threading.Lock()


class ScriptedAgent:
    def __init__(self, role: str, folder: Path, **lineage: str) -> None:
        self.folder = folder
        self.id = f"{role}-{uuid.uuid4().hex[:6]}"
        self._identity = {"session_id": self.id, "agent_role": role, **lineage}

    def call(self, tool: str, work: Callable[[], Any], **more: str) -> Any:
        """Do the work and log its metadata, never its result. A failed call gives None."""
        started = time.time()
        try:
            result, status = work(), "ok"
        except OSError:
            result, status = None, "error"
        row = {**self._identity, "tool": tool, "call_id": uuid.uuid4().hex[:8], "status": status}
        timing = {"timestamp": started, "duration_ms": round((time.time() - started) * 1000, 3)}
        with _log_lock, (self.folder / "events.jsonl").open("a", encoding="utf-8") as log:
            print(json.dumps(row | timing | more), file=log)
        return result

    def delegate(self, role: str, task: Callable[["ScriptedAgent"], Any]) -> Any:
        """The call names the child and the child names the call, which makes it a hand-off."""
        call_id = uuid.uuid4().hex[:8]
        child = ScriptedAgent(role, self.folder, parent_session_id=self.id, parent_call_id=call_id)
        ends = {"call_id": call_id, "child_session_id": child.id}
        return self.call("delegate_task", lambda: task(child), **ends)

    def read(self, file: str) -> Any:
        return self.call("read_file", (self.folder / file).read_text)

    def write(self, file: str, text: str) -> None:
        self.call("write_file", lambda: (self.folder / file).write_text(text))


def run(folder: Path) -> Path:
    """Work in `folder`, and return the event log."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FlowError(f"{folder} is not empty; choose a new folder")
    (folder / "feedback.txt").write_text(FEEDBACK)
    coordinator = ScriptedAgent("coordinator", folder)
    with ThreadPoolExecutor() as pool:
        rating = pool.submit(coordinator.delegate, "analyst", _average_rating)
        quotes = pool.submit(coordinator.delegate, "privacy-reviewer", _redacted_feedback)
    summary = f"Average rating: {rating.result()}\n\n{quotes.result()}"
    coordinator.delegate("writer", lambda writer: _draft(writer, summary))
    return folder / "events.jsonl"


def _average_rating(analyst: ScriptedAgent) -> Any:
    analyst.read("last-month.txt")  # There is none, so the report has an error to show.
    ratings = [int(line[0]) for line in analyst.read("feedback.txt").splitlines()]
    return analyst.call("average", lambda: sum(ratings) / len(ratings))


def _redacted_feedback(reviewer: ScriptedAgent) -> Any:
    text = reviewer.read("feedback.txt")
    return reviewer.call("redact", lambda: re.sub(r"\w+@\w+\.\w+", "[address]", text))


def _draft(writer: ScriptedAgent, summary: str) -> None:
    writer.write("draft.txt", summary)
    writer.delegate("publisher", lambda last: last.write("review.txt", last.read("draft.txt")))
