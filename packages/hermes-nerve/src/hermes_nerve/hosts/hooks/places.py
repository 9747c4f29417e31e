"""Where the clients keep their hooks, and where Nerve keeps their tasks. Quick to import."""

from __future__ import annotations

import os
import re
from pathlib import Path

CLIENTS = {"claude-code": "Claude Code", "codex": "Codex"}
TASK_FILE, LOOPS_FILE = "task.json", "loops.json"


def state_folder() -> Path:
    """Outside every workspace, where a client's sandbox lets no agent write."""
    given = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (given if given.is_absolute() else Path.home() / ".local" / "state") / "hermes-nerve"


def task_folder(session: str) -> Path:
    return state_folder() / "tasks" / re.sub(r"[^\w-]", "_", session)[:200]


def repository_top(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def hooks_file(client: str, project: Path | None) -> Path:
    """The project's own, or with None the user's."""
    if client == "codex":
        home = os.environ.get("CODEX_HOME") or Path.home() / ".codex"
        return (project / ".codex" if project else Path(home)) / "hooks.json"
    if project:
        return project / ".claude" / "settings.local.json"
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
