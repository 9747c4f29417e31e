"""Checks that the hooks which are installed can refuse a false claim and accept mended work."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...contract.reading import default_file, read_card
from ...errors import NerveError
from ...text import one_line
from . import install, places

Check = tuple[str, str, str]
_PROMPT = "Definition of Done:\n- `grep -q mended state.txt` passes"
_TIMEOUT_SECONDS = 60


def checks(here: Path) -> Iterator[Check]:
    """Nothing for a client in which Nerve is not installed."""
    top = places.repository_top(here) or here
    projects = dict.fromkeys([here, top, None])
    for client, name in places.CLIENTS.items():
        for path in dict.fromkeys(places.hooks_file(client, project) for project in projects):
            try:
                commands = install.installed(path)
                if commands and client == "claude-code" and (off := install.switched_off_by(top)):
                    yield name, "FAIL", f"no hook runs, since {off} sets disableAllHooks"
                elif commands:
                    take_task_through(commands)
                    yield (
                        name,
                        "PASS",
                        f"the hooks in {path} refuse a false claim, and accept a true one",
                    )
            except NerveError as error:
                yield name, "FAIL", f"{error} Run: hermes-nerve install --{client}"
    if file := default_file(here):
        try:
            read_card(file, whole=True)
        except NerveError as error:
            yield file.name, "FAIL", str(error)


def take_task_through(commands: dict[str, str]) -> None:
    """Raises `NerveError` with what went wrong."""
    with tempfile.TemporaryDirectory(prefix="nerve-trial-") as folder:
        work = Path(folder, "work")
        work.mkdir()

        def send(event: str, state: str) -> Any:
            (work / "state.txt").write_text(state, encoding="ascii")
            payload = {"hook_event_name": event, "session_id": "trial", "cwd": str(work)}
            try:
                done = subprocess.run(
                    ["sh", "-c", commands.get(event, f"echo there is no {event} hook >&2")],
                    input=json.dumps({**payload, "prompt": _PROMPT}),
                    env={**os.environ, "XDG_STATE_HOME": str(Path(folder, "state"))},
                    cwd=work,
                    capture_output=True,
                    text=True,
                    timeout=_TIMEOUT_SECONDS,
                )
                return json.loads(done.stdout)
            except subprocess.TimeoutExpired:
                raise NerveError(f"Nerve's {event} hook did not answer.") from None
            except ValueError:
                raise NerveError(f"Nerve's hook does not run: {one_line(done.stderr)}.") from None

        send("UserPromptSubmit", "broken")
        refused, accepted = send("Stop", "broken"), send("Stop", "mended")
    if refused.get("decision") != "block" or "proved" not in accepted.get("systemMessage", ""):
        raise NerveError(f"Nerve's hooks answered {one_line(f'{refused} and {accepted}', 400)}.")
