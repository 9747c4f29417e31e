"""Install Hermes Agent once per machine and Python, away from the checkout."""

import fcntl
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HOST_VERSION = "0.19.0"
# aiohttp serves the host's HTTP API, and its base install lacks it.
REQUIREMENTS = [f"hermes-agent[mcp]=={HOST_VERSION}", "aiohttp==3.14.1"]


def host_environment() -> Path:
    """Return the host's virtual environment, making it on first use. Tests must not change it."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("AGENT_RIG_CACHE") or user_cache / "hermes-agent-rig")
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"{HOST_VERSION}-{sys.implementation.cache_tag}"
    python, ready = folder / "bin" / "python", folder / "ready"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and ready.exists() and ready.read_text() == str(REQUIREMENTS)):
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            pip_install(python, *REQUIREMENTS)
            ready.write_text(str(REQUIREMENTS))
    return folder


def pip_install(python: Path, *arguments: str | Path) -> None:
    if shutil.which("uv"):
        command = ["uv", "pip", "install", "--python", python]
    else:
        command = [python, "-m", "pip", "install"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Could not install {arguments}:\n{done.stderr}")
