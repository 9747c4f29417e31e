"""What a workspace holds now, as digests. Verdicts are tied to these."""

from __future__ import annotations

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import NerveError
from ..text import digest
from . import git
from .patterns import fixed_prefix, ignore_matcher, matcher

MAX_FILES = 500_000
# Running a check writes these. They are not content unless Git tracks them.
_BY_PRODUCTS = frozenset(
    {
        *(".git", ".worktrees", ".venv", "node_modules", ".tox", ".nox", ".DS_Store"),
        *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"),
    }
)
# A file written twice within one tick of the file system's clock can keep its timestamps.
SETTLED_NS = 2_000_000_000


@dataclass(frozen=True)
class Snapshot:
    files: Mapping[str, str]
    named: Mapping[str, str]  # Ignored by Git, but named by a criterion.
    head: str | None = None
    uncommitted: tuple[str, ...] | None = None  # None outside Git.

    @cached_property
    def digest(self) -> str:
        return digest(dict(self.files))

    def select(self, patterns: Iterable[str]) -> dict[str, str]:
        covers = matcher(patterns)
        return {path: value for path, value in {**self.named, **self.files}.items() if covers(path)}


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Each path that differs, as "added", "deleted" or "modified"."""
    return {
        path: "added" if path not in old else "deleted" if path not in new else "modified"
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path)
    }


class Workspace:
    """Hashes a folder's files, rereading only those that the file system says have changed."""

    def __init__(self, root: Path, never_read: Path | None = None) -> None:
        """`never_read` holds live databases. Closing one as a plain file would drop its locks."""
        self.root = root.resolve()
        if never_read == self.root:
            raise NerveError(f"The workspace {root} holds the board itself. Choose another.")
        inside = never_read and never_read.is_relative_to(self.root)
        self._skipped = (f"{never_read.relative_to(self.root)}/",) if never_read and inside else ()
        self._known: dict[str, tuple[tuple[int, ...], str]] = {}

    def snapshot(self, named: Iterable[str] = (), kept: Iterable[str] = ()) -> Snapshot:
        """`kept` paths are content even if an ignore rule has come to cover them."""
        if not self.root.is_dir():
            raise NerveError(f"The workspace {self.root} is not a folder.")
        managed = git.manages(self.root)
        files = self._digests({*kept, *(_tracked if managed else _unmanaged)(self.root)})
        patterns = list(named)
        covers = matcher(patterns)
        extra = self._digests(
            path
            for prefix in {fixed_prefix(pattern) for pattern in patterns}
            for path in _walk(self.root, prefix)
            if path not in files and covers(path)
        )
        if not managed:
            return Snapshot(files, extra)
        return Snapshot(files, extra, git.commit_of(self.root), uncommitted(self.root))

    def _digests(self, paths: Iterable[str]) -> dict[str, str]:
        found = {}
        for count, path in enumerate(paths):
            if count >= MAX_FILES:
                raise NerveError(f"{self.root} has over {MAX_FILES:,} files that are not ignored.")
            if not path.startswith(self._skipped) and (value := self._digest(path)):
                found[path] = value
        return found

    def _digest(self, path: str) -> str | None:
        file = self.root / path
        try:
            info = file.lstat()
            if stat.S_ISLNK(info.st_mode):
                return digest([str(file.readlink()), _hash(file) if file.is_file() else None])
            if not stat.S_ISREG(info.st_mode):
                return None
            # ctime cannot be set back, so restoring the mtime after an edit hides nothing.
            stamp = (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
            known = self._known.get(path)
            if known and known[0] == stamp:
                return known[1]
            settled = time.time_ns() - info.st_ctime_ns > SETTLED_NS
            value = _hash(file) + ("x" if info.st_mode & stat.S_IXUSR else "")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise NerveError(f"Cannot read {file}: {error.strerror}.") from None
        if settled:
            self._known[path] = (stamp, value)
        return value


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_by_product(path: str) -> bool:
    return not _BY_PRODUCTS.isdisjoint(path.split("/")) or path.startswith(".claude/worktrees/")


def _tracked(root: Path) -> Iterator[str]:
    """Tracked files and those that could be, through submodules and nested repositories."""
    untracked = git.names(root, "ls-files", "--others", "--exclude-standard")
    entries = [entry.split("\t", 1) for entry in git.names(root, "ls-files", "--stage")]
    nested = [f"{path}/" for mode, path in entries if mode.startswith("160000")]
    yield from (path for _, path in entries)
    for path in nested + [path for path in untracked if not _is_by_product(path)]:
        if not path.endswith("/"):
            yield path
        elif (root / path / ".git").exists():
            yield from (path + inner for inner in _tracked(root / path))


def _unmanaged(root: Path) -> Iterator[str]:
    """Outside Git, a .gitignore at the top still counts, unless it has negations."""
    file = root / ".gitignore"
    lines = file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else []
    ignored = ignore_matcher([] if any(line.startswith("!") for line in lines) else lines)
    blanket = ignored(".gitignore")  # A rule such as "*" would leave nothing to tie verdicts to.
    return (path for path in _walk(root, "") if blanket or not ignored(path))


def _walk(root: Path, prefix: str) -> Iterator[str]:
    if prefix:
        yield prefix
    for folder, folders, files in os.walk(root / prefix):
        folders[:] = [name for name in folders if name not in _BY_PRODUCTS]
        here = Path(folder)
        links = [name for name in folders if (here / name).is_symlink()]
        start = "" if here == root else f"{here.relative_to(root).as_posix()}/"
        yield from (start + name for name in files + links if name not in _BY_PRODUCTS)


def uncommitted(root: Path) -> tuple[str, ...]:
    """Lines of `git status --porcelain`."""
    status = git.names(root, "status", "--porcelain", "--no-renames", "--untracked-files=all", ".")
    entries = [entry for entry in status if entry[:2] != "??" or not _is_by_product(entry[3:])]
    # `git update-index --assume-unchanged` and `--skip-worktree` hide edits from `git status`.
    for entry in git.names(root, "ls-files", "-v"):
        path = entry[2:]
        hidden = (entry[0].islower() or entry[0] == "S") and (root / path).is_file()
        if hidden and (
            git.run(root, "hash-object", "--", path) != git.run(root, "rev-parse", f":./{path}")
        ):
            entries.append(f" M {path}")
    return tuple(entries)
