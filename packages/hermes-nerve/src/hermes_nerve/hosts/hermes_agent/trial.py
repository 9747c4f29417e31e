"""Takes one card through refusal and completion on the installed host, in a throwaway home.

The host's own dispatcher and worker run. A fixed script on loopback stands where a model would.
"""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import shlex
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ...errors import NerveError
from ...redaction import redact
from ...supervision.status import phase
from ...supervision.store import Store
from ...supervision.supervisor import CardSupervisor
from ...text import one_line
from . import layout
from .kanban import KanbanBoard
from .solo import processes
from .solo.folder import MARK_VARIABLE, POLL_SECONDS

_CARD = "## Definition of Done\n- `grep -q mended state.txt` passes"
_TIMEOUT_SECONDS = 180
_OFF = {"enabled": False}
_QUIET = {
    **dict.fromkeys(["model_catalog", "lsp", "curator"], _OFF),
    "updates": {"check": False},
    "auxiliary": {"title_generation": _OFF},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "platform_toolsets": {"cli": ["file"]},
    "plugins": {"enabled": [layout.PLUGIN_ID]},
}
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH", "HOME")


class _Script:
    """Claims to be done, mends the work once it has heard the answer, and claims again."""

    def __init__(self, work: Path) -> None:
        self.answers: list[str] = []
        self._file = work / "state.txt"
        self._file.write_text("broken\n", encoding="ascii")

    def turn(self, request: Mapping[str, Any]) -> dict[str, Any]:
        heard = [str(said["content"]) for said in request["messages"] if said["role"] == "tool"]
        self.answers = max(self.answers, heard, key=len)
        if not request.get("tools") or len(heard) > 1:
            return {"role": "assistant", "content": "Done."}
        if heard:
            self._file.write_text("mended\n", encoding="ascii")
        function = {"name": "kanban_complete", "arguments": '{"summary": "Mended."}'}
        call = {"index": 0, "id": f"trial_{len(heard)}", "type": "function", "function": function}
        return {"role": "assistant", "tool_calls": [call]}


@contextlib.contextmanager
def _serving(script: _Script) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: Any, **__: Any) -> None:
            pass

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path != "/v1/chat/completions":
                self.send_error(404)
                return
            request = json.loads(body)
            said, streams = script.turn(request), bool(request.get("stream"))
            ending = "tool_calls" if "tool_calls" in said else "stop"
            choice = {"index": 0, "delta" if streams else "message": said, "finish_reason": ending}
            text = json.dumps({"id": "trial", "model": "trial", "choices": [choice]})
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            self.wfile.write((f"data: {text}\n\ndata: [DONE]\n\n" if streams else text).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def take_card_through(plugin: Path | None) -> None:
    """`plugin` is a profile's copy of Nerve; None stands for one in the host's own environment.

    Raises `NerveError` with what went wrong.
    """
    with tempfile.TemporaryDirectory(prefix="nerve-trial-") as folder:
        home, work = Path(folder, "home"), Path(folder, "work")
        work.mkdir()
        script = _Script(work)
        with _serving(script) as origin:
            task_id = _work_one_card(_make_home(home, origin, plugin), work)
        database = home / "kanban.db"
        with contextlib.closing(Store(layout.records_beside(database))) as store:
            supervisor = CardSupervisor(task_id, store, KanbanBoard(database))
            reached = phase(supervisor, supervisor.card())
        if reached == "CLOSED_WITHOUT_PROOF":
            raise NerveError("a false claim was answered by closing the card")
        if not script.answers:
            log = b"".join(file.read_bytes() for file in home.glob("kanban/logs/*.log"))
            said = redact(one_line(log[-400:].decode(errors="replace"), 400))
            raise NerveError(f"its worker proposed nothing: {said or 'it left no log'}")
    if "DOD-01 FAIL" not in script.answers[0]:
        raise NerveError(f"a false claim was answered with: {one_line(script.answers[0], 300)}")
    if reached != "COMPLETE":
        raise NerveError(f"correct work ended as {reached}: {one_line(script.answers[-1], 300)}")


def _make_home(home: Path, origin: str, plugin: Path | None) -> dict[str, str]:
    """Returns the environment. It holds no key, and its proxy forwards nothing."""
    (home / "plugins").mkdir(parents=True)
    if plugin:
        (home / "plugins" / layout.PLUGIN_ID).symlink_to(plugin)
    model = {"provider": "custom", "base_url": f"{origin}/v1", "default": "trial"}
    model |= {"api_key": "none"}
    config = {**_QUIET, "model": {**model, "context_length": 128_000}}
    (home / "config.yaml").write_text(json.dumps(config), encoding="ascii")
    (home / "models_dev_cache.json").write_text('{"trial": {"models": {}}}', encoding="ascii")
    # The dispatcher takes one word for its worker's program.
    program = home / "hermes"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(layout.program())} "$@"\n', encoding="utf-8")
    program.chmod(0o700)
    return {
        **{name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
        "HTTP_PROXY": origin,
        "HTTPS_PROXY": origin,
        "NO_PROXY": "127.0.0.1",
        "NO_COLOR": "1",
        "HERMES_HOME": str(home),
        "HERMES_BIN": str(program),
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        MARK_VARIABLE: secrets.token_hex(16),
    }


def _work_one_card(env: dict[str, str], work: Path) -> str:
    def kanban(*arguments: str) -> str:
        command = [env["HERMES_BIN"], "kanban", *arguments]
        return layout.finished(command, f"kanban {arguments[0]}", env=env, cwd=work)

    mark, deadline = f"{MARK_VARIABLE}={env[MARK_VARIABLE]}", time.monotonic() + _TIMEOUT_SECONDS
    board = KanbanBoard(Path(env["HERMES_HOME"], "kanban.db"))
    try:
        kanban(
            "create", "Trial", "--assignee=default", f"--body={_CARD}", f"--workspace=dir:{work}"
        )
        kanban("dispatch")
        (card,) = board.cards()
        while board.cards()[0].status == "running" and processes.any_left(mark):
            if time.monotonic() > deadline:
                raise NerveError(f"its worker did not end within {_TIMEOUT_SECONDS} s")
            time.sleep(POLL_SECONDS)
    finally:
        processes.end(mark)
    return card.id
