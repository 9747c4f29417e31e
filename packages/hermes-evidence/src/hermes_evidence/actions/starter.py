"""Copy the scenarios, configuration and samples that installed packages ship."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from hermes_evidence._kit.errors import OperationalError
from hermes_evidence._kit.plugins import install_hint, installed
from hermes_evidence._kit.system import write_new_file


@frozen
class StarterFiles:
    """`kept` were there already, and were left as they are."""

    created: tuple[Path, ...]
    kept: tuple[Path, ...]


def init(folder: str | os.PathLike[str]) -> StarterFiles:
    """Copy the content of each folder that is registered in `hermes.starter_files`.

    Args:
        folder: Where to copy it. No file is replaced.

    Returns:
        The files that were `created`, and those that were there already and were `kept`.

    Raises:
        hermes_evidence.OperationalError: No package ships any, or a file cannot be written.
    """
    if not installed("starter_files"):
        why = "no installed package ships any"
        raise OperationalError("cannot copy starter files", why, fix=install_hint("hermes-sim"))
    created, kept = [], []
    for point in installed("starter_files").values():
        source = Path(point.load())
        for file in _files(source):
            target = Path(folder) / file.relative_to(source)
            if os.path.lexists(target):
                kept.append(target)
                continue
            with write_new_file(target) as stream:
                stream.write(file.read_bytes())
            created.append(target)
    return StarterFiles(tuple(created), tuple(kept))


def _files(folder: Path) -> Iterator[Path]:
    # Not rglob: in a checkout these folders are links, which it does not follow.
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.name != "__pycache__":
            yield from _files(path)
