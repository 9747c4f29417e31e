"""The environment that checks run in: the worker's tools, but not its identity or credentials."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...workspace.git import REDIRECTING_VARIABLES

_WITHHELD = re.compile(r"^HERMES_KANBAN_|(?:^|_)(?:API)?KEYS?(?:_|$)|TOKEN|SECRET|PASSW|CREDENTIAL")
# Inside an agent these name the agent's own environment, which `uv run` would then rewrite.
_ACTIVE_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX")
_PRINT_PATH = (
    'for f in ~/.profile ~/.bash_profile ~/.bashrc; do . "$f"; done >/dev/null 2>&1; '
    'printf "\\0%s\\0" "$PATH"'
)


@dataclass(frozen=True)
class Shell:
    pass_env: tuple[str, ...] = ()
    login: bool = False  # Find programs as a login shell does, as an agent's terminal does.

    def environment(self, root: Path) -> dict[str, str]:
        dropped = REDIRECTING_VARIABLES + (_ACTIVE_ENVIRONMENT if self.login else ())
        env = {
            name: value
            for name, value in os.environ.items()
            if name in self.pass_env or not (name in dropped or _WITHHELD.search(name.upper()))
        }
        own = root / ".venv" / "bin"
        folders = (own.is_dir() and str(own), self.login and _login_path(), env.get("PATH"))
        path = os.pathsep.join(folder for folder in folders if folder) or os.defpath
        return env | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1"}


@cache
def _login_path() -> str:
    try:
        printed = subprocess.check_output(
            ["bash", "-lc", _PRINT_PATH],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=15,
        )
        return os.fsdecode(printed.split(b"\0")[-2])
    except (OSError, subprocess.SubprocessError, IndexError):
        return ""
