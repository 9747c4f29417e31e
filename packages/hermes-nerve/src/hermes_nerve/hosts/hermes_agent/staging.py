"""Runs inside the host: puts a run's card on its own board, then becomes that card's worker.

The card goes through the host's Python API, so its text is on no command line.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import NoReturn

from ...errors import NerveError
from ...remote.seed import plant
from . import layout
from .services import Services
from .solo.folder import RunFolder

_LOCK = "nerve-solo:1"


def stage(services: Services) -> NoReturn:
    folder = RunFolder.of_this_process()
    if folder is None or folder.read("claim"):
        raise NerveError("Only Nerve's own runner stages a run.")
    spec = folder.read("spec")
    card, worker = spec["card"], spec["worker"]
    workspace, board = Path(spec["repository"], spec["prefix"]), services.board()
    workspace.mkdir(parents=True, exist_ok=True)
    task_id = board.create(card["title"], card["body"], workspace, worker["profile"])
    supervisor = services.supervisor(task_id)
    if card["seed"]:
        plant(supervisor.store, task_id, card["seed"])
    board.claim(task_id, _LOCK, 2 * worker["timeout_seconds"])
    run_id = supervisor.card().run_id or 0
    if supervisor.binding:
        supervisor.bind_run(run_id)
    supervisor.store.close()
    folder.write("claim", {"task_id": task_id, "run_id": run_id})
    folder.apply_controls()

    env = {
        **os.environ,
        "HERMES_KANBAN_TASK": task_id,
        "HERMES_KANBAN_RUN_ID": str(run_id),
        "HERMES_KANBAN_CLAIM_LOCK": _LOCK,
        "HERMES_KANBAN_BOARD": "default",
        "HERMES_KANBAN_WORKSPACE": str(workspace),
        "HERMES_PROFILE": worker["profile"],
        "TERMINAL_CWD": str(workspace),
    }
    chosen = {**worker, "toolsets": ",".join(worker.get("toolsets", ()))}
    names = ("model", "provider", "toolsets", "max_turns")
    options = [f"--{name.replace('_', '-')}={chosen[name]}" for name in names if chosen.get(name)]
    command = [*layout.program(), "-p", worker["profile"], "--cli", "--accept-hooks", "chat"]
    os.chdir(workspace)
    # Only with -Q does the host exit 75 on a rate limit.
    os.execvpe(command[0], [*command, *options, "-Q", "-q", f"work kanban task {task_id}"], env)
