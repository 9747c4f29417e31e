"""Edit a user's text file without changing its other bytes, its mode or a link to it."""

from pathlib import Path

from hermes_gate.engine.storage import write_atomically


def read_text(path: Path) -> str:
    """Empty if there is no such file."""
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""


def write_text(path: Path, text: str, mode_if_new: int = 0o666) -> None:
    mode = path.stat().st_mode & 0o777 if path.exists() else mode_if_new
    write_atomically(path.resolve(), text.encode(errors="surrogateescape"), mode)
