"""Put Flow into a Hermes Agent profile as a directory plugin, or take it out."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ...model.values import FlowError
from .home import profile_of
from .recorder import recordings_folder, switch_path

PACKAGE = Path(__file__).parents[2]
PLUGIN_ID = "hermes-flow"
OWNERSHIP_FILE = ".installed-by-hermes-flow"
HOST_TIMEOUT_S = 120


def plugin_folder(home: Path) -> Path:
    return home / "plugins" / PLUGIN_ID


def install(home: Path) -> str:
    """Copy this package into the profile, and have the host enable it. Again, to upgrade."""
    _require_home(home)
    target = plugin_folder(home)
    _require_ours(target)
    target.parent.mkdir(exist_ok=True)
    # Staged outside plugins/, where the host would load a half-made copy.
    with tempfile.TemporaryDirectory(dir=home, prefix=".flow-") as staging:
        fresh = Path(staging, "new")
        shutil.copytree(PACKAGE, fresh, ignore=shutil.ignore_patterns("__pycache__"))
        (fresh / OWNERSHIP_FILE).touch()
        if target.exists():
            target.rename(Path(staging, "old"))
        fresh.rename(target)
    if _ask_host(home, "enable", PLUGIN_ID, "--no-allow-tool-override"):
        return f"Installed and enabled {target}. Try `hermes flow sessions`."
    raise FlowError(
        f"copied Flow to {target}, but found no Hermes Agent to enable it; set HERMES_BIN and "
        f"install again, or run `hermes -p {profile_of(home)} plugins enable {PLUGIN_ID}`"
    )


def uninstall(home: Path) -> str:
    target = plugin_folder(home)
    if not os.path.lexists(target):
        return f"Flow is not installed in {home}."
    _require_ours(target)
    _ask_host(
        home, "disable", PLUGIN_ID
    )  # Without a host, a leftover id in its config is harmless.
    shutil.rmtree(target)
    switch_path(home).unlink(missing_ok=True)
    recordings = recordings_folder(home)
    return f"Removed {target}." + (
        f" Recordings stay in {recordings}." if recordings.exists() else ""
    )


def set_recorder(home: Path, state: str) -> str:
    """`state` is on, off or status."""
    _require_home(home)
    switch = switch_path(home)
    if state == "on":
        switch.parent.mkdir(exist_ok=True)
        switch.touch()
    elif state == "off":
        switch.unlink(missing_ok=True)
    if not switch.exists():
        return f"The recorder is off in {home}."
    return (
        f"The recorder is on in {home}, for hosts that start with the {PLUGIN_ID} plugin enabled."
    )


def _require_home(home: Path) -> None:
    if not home.is_dir():
        raise FlowError(f"{home} does not exist; set up Hermes Agent first, or set HERMES_HOME")


def _require_ours(target: Path) -> None:
    if target.is_symlink() or (target.exists() and not (target / OWNERSHIP_FILE).exists()):
        raise FlowError(
            f"{target} was not put there by `hermes-flow install`, so it is left alone; "
            f"`hermes plugins remove {PLUGIN_ID}` removes it"
        )


def find_host() -> str | None:
    """Hermes Agent's program. The lab's app also installs a `hermes`, which is passed over."""
    if given := os.environ.get("HERMES_BIN"):
        return given
    for folder in os.get_exec_path():
        if program := shutil.which("hermes", path=folder):
            with Path(program).open("rb") as script:
                if b"from hermes.cli import" not in script.read(4096):
                    return program
    return None


def _ask_host(home: Path, *arguments: str) -> bool:
    """The host edits its own config.yaml. False if there is no host to ask."""
    if not (host := find_host()):
        return False
    command = [host, "-p", profile_of(home), "plugins", *arguments]
    try:
        done = subprocess.run(
            command,
            env={**os.environ, "HERMES_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=HOST_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FlowError(f"cannot run {host}: {error}; HERMES_BIN names Hermes Agent") from None
    if done.returncode:
        said = " ".join((done.stderr.strip() or done.stdout).split())[-300:]
        raise FlowError(f"`{' '.join(command)}` failed: {said}")
    return True
