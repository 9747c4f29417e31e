"""The files that are written from a log."""

from __future__ import annotations

from pathlib import Path

from hermes_evidence import UsageError
from hermes_evidence._kit.layout import SEAL
from hermes_evidence._kit.system import write_new_file
from hermes_sim.drives.sources import LogSource, StrPath


def write_output(out: StrPath, data: bytes, *, replace: bool) -> Path:
    path = Path(out)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"cannot write {path}", "it is to be YAML", fix="end its name in .yaml")
    if any((folder / SEAL).is_file() for folder in path.resolve().parents):
        why = "a new file inside a bundle would make it invalid"
        raise UsageError(f"cannot write {path}", why, fix="choose a path outside it")
    with write_new_file(path, replace=replace) as stream:
        stream.write(data)
    return path


def draft_map(
    log: StrPath, out: StrPath | None = None, *, ego: str | int | None = None, replace: bool = False
) -> str:
    """The map of a format that Hermes knows, or else a draft from the file's columns.

    Args:
        log: The file.
        out: Where to save the map, if anywhere.
        ego: The car under test. OpenACC's map depends on it.
        replace: Whether a file at `out` may be replaced.

    Returns:
        The map's text.
    """
    text = LogSource.at(log, ego=ego).drafted_map()
    if out is not None:
        write_output(out, text.encode(), replace=replace)
    return text
