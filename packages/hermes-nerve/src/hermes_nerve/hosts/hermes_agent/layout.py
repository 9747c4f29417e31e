"""Where Hermes Agent keeps things, and how to run it."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ...errors import NerveError
from ...text import one_line, suggestion

PLUGIN_ID = "nerve"
_TIMEOUT_SECONDS = 180


def root() -> Path:
    """The default profile's home, which also holds the other profiles."""
    home = Path(os.environ.get("HERMES_HOME") or Path.home() / ".hermes").expanduser().absolute()
    return home.parent.parent if home.parent.name == "profiles" else home


def profiles() -> dict[str, Path]:
    if not root().is_dir():
        raise NerveError(f"Hermes Agent has no home at {root()}. Run it once, or set HERMES_HOME.")
    named = sorted(path for path in root().glob("profiles/[!.]*") if path.is_dir())
    return {"default": root(), **{path.name: path for path in named}}


def current_profile() -> str:
    home = Path(os.environ.get("HERMES_HOME") or root())
    return home.name if home.parent.name == "profiles" else "default"


def profile_home(name: str) -> Path:
    known = profiles()
    if name not in known:
        raise NerveError(f"There is no profile {name!r}. {suggestion(name, known)}")
    return known[name]


def _kanban_home() -> Path:
    return Path(os.environ.get("HERMES_KANBAN_HOME") or root()).expanduser()


def current_board() -> str:
    chosen = _kanban_home() / "kanban" / "current"
    stored = chosen.read_text(encoding="utf-8").strip() if chosen.is_file() else ""
    name = os.environ.get("HERMES_KANBAN_BOARD") or stored
    return name if name in boards() else "default"


def boards() -> dict[str, Path]:
    """Each board's database, by name."""
    home = _kanban_home()
    named = {path.parent.name: path for path in sorted(home.glob("kanban/boards/*/kanban.db"))}
    pinned = os.environ.get("HERMES_KANBAN_DB")
    return {**named, "default": Path(pinned).expanduser() if pinned else home / "kanban.db"}


def records_beside(board_database: Path) -> Path:
    return board_database.with_name("nerve.db")


def in_worker() -> bool:
    return bool(os.environ.get("HERMES_KANBAN_TASK"))


def refuse_workers(command: str) -> None:
    if in_worker():
        raise NerveError(f"{command} is for people. This process belongs to a Kanban worker.")


def is_lab_script(script: str) -> bool:
    """The Hermes lab has a `hermes` script too."""
    with Path(script).open("rb") as stream:
        return re.search(rb"from hermes\.cli import", stream.read(4096)) is not None


def program() -> list[str]:
    if chosen := os.environ.get("HERMES_BIN"):
        return [os.path.expanduser(chosen)]  # noqa: PTH111 - Path would drop a leading "./".
    if importlib.util.find_spec("hermes_cli"):
        return [sys.executable, "-m", "hermes_cli.main"]
    for folder in os.get_exec_path():
        if (script := shutil.which("hermes", path=folder)) and not is_lab_script(script):
            return [script]
    raise NerveError("Hermes Agent was not found. Put its `hermes` on PATH, or set HERMES_BIN.")


def run(profile: str, *arguments: str, board: Path | None = None, feed: str = "") -> str:
    """Run `hermes -p PROFILE ARGUMENTS` and return what it printed. Fed work may be long."""
    env = {**os.environ, "HERMES_HOME": str(root()), "NO_COLOR": "1"}
    env |= {"HERMES_KANBAN_DB": str(board)} if board else {}
    command = [*program(), "-p", profile, *arguments]
    return finished(command, " ".join(arguments[:2]), env=env, cwd=root(), feed=feed)


def finished(
    command: list[str], called: str, *, env: dict[str, str], cwd: Path, feed: str = ""
) -> str:
    """What a command of the host's printed. An error names it as `hermes CALLED`."""
    try:
        done = subprocess.run(
            command,
            env=env,
            cwd=cwd,
            input=feed,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=None if feed else _TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NerveError(f"Hermes Agent did not run: {one_line(str(error), 300)}") from None
    if done.returncode:
        last = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
        raise NerveError(f"`hermes {called}` failed: {one_line(last, 300)}")
    return done.stdout
