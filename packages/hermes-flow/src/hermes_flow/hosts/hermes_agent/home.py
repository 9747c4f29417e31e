"""Where Hermes Agent keeps its files."""

import os
from pathlib import Path

STATE_FILE = "state.db"


def current_home() -> Path:
    """HERMES_HOME, or else the profile that the host would start in."""
    if given := os.environ.get("HERMES_HOME", "").strip():
        return Path(given).expanduser().absolute()
    root = Path.home() / ".hermes"
    try:
        active = (root / "active_profile").read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return root
    return root / "profiles" / active if active and (root / "profiles" / active).is_dir() else root


def root_of(home: Path) -> Path:
    return home.parent.parent if home.parent.name == "profiles" else home


def profile_of(home: Path) -> str:
    return home.name if home.parent.name == "profiles" else "default"


def all_homes(home: Path) -> list[Path]:
    root = root_of(home)
    return [root, *sorted(path for path in root.glob("profiles/*") if path.is_dir())]


def boards(home: Path, *, use_environment: bool) -> dict[Path, str]:
    """Each Kanban database, with its board's name."""
    settings = os.environ if use_environment else {}
    root = Path(settings.get("HERMES_KANBAN_HOME") or root_of(home)).expanduser()
    found = {root / "kanban.db": "default"}
    found |= {path: path.parent.name for path in sorted(root.glob("kanban/boards/*/kanban.db"))}
    if pinned := settings.get("HERMES_KANBAN_DB"):
        found.setdefault(Path(pinned).expanduser(), "default")
    return {path.resolve(): board for path, board in found.items() if path.is_file()}
