"""Where this installation keeps its script, for hooks with another PATH, and its templates."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from hermes_gate.engine.errors import GateError


def own_executable() -> str:
    candidates = (
        sys.argv[0] if Path(sys.argv[0]).name == "hermes-gate" else None,
        Path(sysconfig.get_path("scripts"), "hermes-gate"),
        shutil.which("hermes-gate"),
    )
    for candidate in candidates:
        if candidate and os.access(candidate, os.X_OK):
            return str(Path(candidate).absolute())
    raise GateError("the hermes-gate script was not found; install the package with pip")


def template(name: str) -> str:
    return (Path(__file__).parents[1] / "templates" / name).read_text(encoding="utf-8")
