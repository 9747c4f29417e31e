"""Notice which of the user's files are read or loaded, through Python's audit events."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hermes_evidence._kit.user_code.places import file_digest, is_installed

_WRITING = os.O_WRONLY | os.O_RDWR
_watches: list[Watch] = []


class Watch:
    """`data` are digests by path, as at the first reading. `code` was run by its path."""

    def __init__(self, folders: Sequence[str]) -> None:
        self.code: set[str] = set()
        self._read: dict[str, str | None] = {}
        self._written: set[str] = set()
        self._folders = [Path(folder).resolve() for folder in folders]
        self._busy = False

    @property
    def data(self) -> dict[str, str]:
        """What the code writes itself is its output, not its input."""
        read = self._read.items()
        return {path: digest for path, digest in read if digest and path not in self._written}

    def notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        name = getattr(arguments[0], "co_filename", None) if event == "exec" else arguments[0]
        if self._busy or not isinstance(name, str | bytes | os.PathLike):
            return
        self._busy = True
        try:
            path = Path(os.path.realpath(os.fsdecode(name)))
            if event == "open" and arguments[2] & _WRITING:
                self._written.add(str(path))
            elif not path.is_file() or is_installed(path):
                pass
            elif event != "open":
                self.code.add(str(path))
            elif str(path) not in self._read and self._is_input(path):
                self._read[str(path)] = file_digest(path)
        except (OSError, ValueError):
            pass  # The call itself is about to fail, and will say why.
        finally:
            self._busy = False

    def _is_input(self, path: Path) -> bool:
        """Libraries read settings and caches of their own, elsewhere or in hidden folders."""
        return any(
            not any(
                part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
            )
            for folder in self._folders
            if path.is_relative_to(folder) and folder != folder.parent
        )


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if _watches and event in ("open", "exec", "ctypes.dlopen"):
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if not str(caller).startswith(("hermes_evidence.", "linecache", "tokenize", "importlib.m")):
            _watches[-1].notice(event, arguments)


@functools.cache
def _install_hook() -> None:
    sys.addaudithook(_hook)


@contextlib.contextmanager
def watching(folders: Sequence[str]) -> Iterator[Watch]:
    """Data files count only under `folders`. A hook cannot be removed, so this is for workers."""
    _install_hook()
    _watches.append(watch := Watch(folders))
    try:
        yield watch
    finally:
        _watches.pop()
