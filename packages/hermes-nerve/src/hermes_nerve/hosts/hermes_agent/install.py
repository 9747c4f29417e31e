"""Puts a copy of Nerve into a profile, so that it loads whichever Python the host runs on."""

from __future__ import annotations

import shutil
import tempfile
import time
from pathlib import Path

from ... import __version__
from ...errors import NerveError
from . import layout
from .doctor import probe

_MANIFEST = f"""\
name: {layout.PLUGIN_ID}
version: "{__version__}"
description: A Kanban worker's card closes only when its Definition of Done is proved
"""
_LOADER = "from .hermes_nerve.plugin import register\n\n__all__ = ['register']\n"


def install(profile: str) -> Path:
    """Back up, copy, enable, and check that it loads. Returns the backup folder.

    If any step fails, the profile is put back as it was.
    """
    home, plugin = _places(profile)
    backup = _new_backup(home)
    # Staged first: inside the host, the code that is running may be the copy being replaced.
    staged = backup / "new"
    package = Path(__file__).resolve().parents[2]
    shutil.copytree(package, staged / "hermes_nerve", ignore=shutil.ignore_patterns("__pycache__"))
    (staged / "plugin.yaml").write_text(_MANIFEST, encoding="utf-8")
    (staged / "__init__.py").write_text(_LOADER, encoding="utf-8")
    plugin.parent.mkdir(exist_ok=True)
    _move(plugin, backup / "plugin")
    try:
        _move(staged, plugin)
        layout.run(profile, "plugins", "enable", layout.PLUGIN_ID, "--no-allow-tool-override")
        status, detail = probe(profile)
        if status == "FAIL":
            raise NerveError(f"Profile {profile}: {detail}")
    except BaseException:
        shutil.rmtree(plugin, ignore_errors=True)
        _move(backup / "plugin", plugin)
        if (backup / "config.yaml").exists():
            shutil.copyfile(backup / "config.yaml", home / "config.yaml")
        raise
    return backup


def uninstall(profile: str) -> Path | None:
    """Disable Nerve and move its copy to a backup folder. Its records stay. None if absent."""
    home, plugin = _places(profile)
    if not plugin.exists() and probe(profile)[0] == "FAIL":
        return None
    backup = _new_backup(home)
    layout.run(profile, "plugins", "disable", layout.PLUGIN_ID)
    _move(plugin, backup / "plugin")
    return backup


def _places(profile: str) -> tuple[Path, Path]:
    layout.program()  # Fails before anything is touched.
    home = layout.profile_home(profile)
    return home, home / "plugins" / layout.PLUGIN_ID


def _new_backup(home: Path) -> Path:
    """Outside plugins/, where the host would load it. Private, since a config can hold keys."""
    backups = home / "backups"
    backups.mkdir(exist_ok=True)
    stamp = time.strftime("nerve-%Y%m%dT%H%M%SZ-", time.gmtime())
    backup = Path(tempfile.mkdtemp(prefix=stamp, dir=backups))
    if (home / "config.yaml").exists():
        shutil.copy2(home / "config.yaml", backup)
    return backup


def _move(source: Path, target: Path) -> None:
    if source.exists() or source.is_symlink():
        shutil.move(source, target)
