"""Install each host once per machine, away from the checkout."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

HOST_VERSION = "0.19.0"
# aiohttp serves the host's HTTP API, and its base install lacks it.
REQUIREMENTS = [f"hermes-agent[mcp]=={HOST_VERSION}", "aiohttp==3.14.1"]
CLIENT_VERSIONS = {"@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.177.4"}


@contextlib.contextmanager
def _cached(name: str) -> Iterator[Path]:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("AGENT_RIG_CACHE") or user_cache / "hermes-agent-rig")
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield cache / name


def host_environment() -> Path:
    """Return the host's virtual environment, making it on first use. Tests must not change it."""
    if given := os.environ.get("AGENT_RIG_HOST"):
        return Path(given)
    with _cached(f"{HOST_VERSION}-{sys.implementation.cache_tag}") as folder:
        python, ready = folder / "bin" / "python", folder / "ready"
        if not (python.exists() and ready.exists() and ready.read_text() == str(REQUIREMENTS)):
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            pip_install(python, *REQUIREMENTS)
            ready.write_text(str(REQUIREMENTS))
    return folder


def client_packages() -> Path:
    """Return a `node_modules` that holds Claude Code and Codex. No install script is run."""
    with _cached("clients-" + "-".join(CLIENT_VERSIONS.values())) as folder:
        if not (folder / "ready").exists():
            wanted = [f"{name}@{version}" for name, version in CLIENT_VERSIONS.items()]
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--cache", folder / "cache"]
            command = ["npm", "install", "--prefix", folder, *options, *wanted]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"Could not install {wanted}:\n{done.stderr}")
            shutil.rmtree(folder / "cache", ignore_errors=True)
            (folder / "ready").touch()
    return folder / "node_modules"


def pip_install(python: Path, *arguments: str | Path) -> None:
    if shutil.which("uv"):
        command = ["uv", "pip", "install", "--python", python]
    else:
        command = [python, "-m", "pip", "install"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Could not install {arguments}:\n{done.stderr}")
