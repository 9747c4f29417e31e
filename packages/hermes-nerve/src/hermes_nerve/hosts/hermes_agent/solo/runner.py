"""The detached process that starts a run's worker, holds it to its limits and records its end."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from ....errors import NerveError
from ....redaction import redact
from ....text import one_line
from .. import layout
from . import processes
from .folder import FOLDER_VARIABLE, MARK_VARIABLE, POLL_SECONDS, RunFolder

RATE_LIMITED_EXIT = 75


def main(path: str) -> None:
    folder = RunFolder(Path(path))
    spec = folder.read("spec")
    signal.signal(signal.SIGHUP, lambda *_: None)
    processes.adopt_orphans()
    try:
        process = _start(folder, spec)
    except (NerveError, OSError) as error:
        folder.finish("FAILED", None, str(error))
        return
    stopped = _watch(folder, spec["worker"], process)
    processes.end(f"{MARK_VARIABLE}={spec['mark']}", os.getpid())
    code = process.wait()
    state = stopped or {0: "FINISHED", RATE_LIMITED_EXIT: "RATE_LIMITED"}.get(code, "FAILED")
    folder.finish(state, code, _last_words(folder, spec) if state == "FAILED" else None)


def _start(folder: RunFolder, spec: dict[str, Any]) -> subprocess.Popen[bytes]:
    if program := spec["worker"].get("hermes_binary"):
        os.environ["HERMES_BIN"] = program
    folder.board.parent.mkdir(exist_ok=True)
    env = {name: value for name, value in os.environ.items() if "HERMES_KANBAN_" not in name}
    env |= {
        "HERMES_HOME": str(layout.root()),
        "HERMES_KANBAN_HOME": str(folder.board.parent),
        "HERMES_KANBAN_DB": str(folder.board),
        "NO_COLOR": "1",
        FOLDER_VARIABLE: str(folder.path),
        MARK_VARIABLE: spec["mark"],
    }
    command = [*layout.program(), "-p", spec["worker"]["profile"], layout.PLUGIN_ID, "stage"]
    return subprocess.Popen(command, env=env, start_new_session=True)


def _watch(
    folder: RunFolder, limits: dict[str, Any], process: subprocess.Popen[bytes]
) -> str | None:
    """Why the worker must be stopped, or None once it has ended by itself."""
    deadline = time.monotonic() + limits["timeout_seconds"]
    while process.poll() is None:
        if folder.read("controls").get("cancel"):
            return "CANCELLED"
        if time.monotonic() > deadline:
            return "TIMED_OUT"
        if limit := limits.get("max_tokens"):
            usage = folder.usage()
            if usage["input_tokens"] + usage["output_tokens"] > limit:
                return "TOKEN_LIMIT"
        time.sleep(POLL_SECONDS)
    return None


def _last_words(folder: RunFolder, spec: dict[str, Any]) -> str:
    with folder.log.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - 4000))
        tail = log.read().decode(errors="replace")
    if "invalid choice" in tail and not folder.read("claim"):
        profile = spec["worker"]["profile"]
        return f"its profile does not load Nerve. Run: hermes-nerve install --profile {profile}"
    return redact(one_line(tail[-400:], 400))
