"""Fingerprints of files and folders that no tree holds."""

# ruff: noqa: PTH116, PTH118, PTH123, PTH208 - pathlib is slow.
import operator
import os
import stat
import time
from typing import Any

from hermes_gate.engine.git import Repository
from hermes_gate.engine.listing import SETTLED_NS
from hermes_gate.engine.storage import digest, file_digest, remember

LARGE_FILE = 256 * 1024
MOST_FILES_IN_FOLDER = 10_000
TOO_LARGE = "too many files"
BY_PRODUCTS = frozenset((".git", "__pycache__"))

Stamp = tuple[int, int, int, int]
# Changes whenever the file is written, even if its bytes and its mtime are put back.
stamp = operator.attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


class Fingerprints:
    """One look at each file. Make another to look again."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._known: dict[str, Any] = {}
        self._stamps: dict[str, Stamp] = {}

    def outside_stamps(self) -> dict[str, Stamp]:
        """Of the files seen so far. Inside the repository, a stage may rebuild its own tools."""
        inside = f"{self._repo.root}/"
        return {path: seen for path, seen in self._stamps.items() if not path.startswith(inside)}

    def of(self, name: str) -> Any:
        path = os.path.join(self._repo.root, name)
        if path not in self._known:
            self._known[path] = self._read(path)
        return self._known[path]

    def _read(self, path: str) -> Any:
        try:
            status = os.stat(path)
            if stat.S_ISDIR(status.st_mode):
                return _of_folder(path)
            if not stat.S_ISREG(status.st_mode):
                return "special"
            self._stamps[path] = stamp(status)
            executable = bool(status.st_mode & stat.S_IXUSR)
            if status.st_size < LARGE_FILE or time.time_ns() - status.st_ctime_ns < SETTLED_NS:
                return [executable, file_digest(path)]
            key = digest([path, self._stamps[path]])
            state = self._repo.shared_state
            return [executable, remember(state, "file", key, lambda: file_digest(path))]
        except (OSError, ValueError):  # Absent; or a program that may be run and not read.
            return self._stamps.get(path)


def _of_folder(top: str) -> str:
    stamps = []
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(set(folders) - BY_PRODUCTS)
        if "CACHEDIR.TAG" in files and folder != top:
            folders.clear()
            continue
        for path in (os.path.join(folder, name) for name in sorted(files)):
            stamps.append((path[len(top) :], stamp(os.lstat(path))))
        if len(stamps) > MOST_FILES_IN_FOLDER:
            return TOO_LARGE
    return digest(stamps)


def stamp_of(path: str) -> Stamp | None:
    try:
        found: Stamp = stamp(os.stat(path))
    except OSError:
        return None
    return found


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def start_of(path: str, size: int = LARGE_FILE) -> str:
    """Empty if the file cannot be read."""
    try:
        with open(path, "rb") as stream:
            return os.fsdecode(stream.read(size))
    except (OSError, ValueError):
        return ""


def folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) or "/" for depth in range(len(parts) - 1, 0, -1)]
