"""What an export needs and no tree holds: installed dependencies and generated files."""

# ruff: noqa: PTH103, PTH110, PTH111, PTH112, PTH113, PTH114, PTH118, PTH119, PTH120, PTH123, PTH211 - pathlib is slow.
import contextlib
import os
import re
from collections.abc import Iterable

from hermes_gate.engine.content import submodules
from hermes_gate.engine.export import CACHE_TAG
from hermes_gate.engine.git import Repository, split_names
from hermes_gate.engine.listing import IGNORED
from hermes_gate.engine.storage import remove

MOST_COPIED_FILES, MOST_COPIED_BYTES = 2000, 50 * 1024 * 1024
# A folder with one of these is a cache, or is bound to the path of the working tree.
NOT_PORTABLE = (CACHE_TAG, "CMakeCache.txt", "build.ninja", ".git")
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Copies date from 1990, so that a build tool never takes one for newer than its sources.
LONG_AGO = (631_152_000, 631_152_000)


def package_lender(repo: Repository) -> str:
    """The checkout whose `node_modules` serves this one. A new worktree has none of its own."""
    own, mains = (os.path.isdir(f"{root}/node_modules") for root in (repo.root, repo.main_checkout))
    return repo.main_checkout if mains and not own else repo.root


class Lender:
    """Puts paths at the same place below `mirror`, so that `../shared` leads where it did."""

    def __init__(self, mirror: str, dependency_dirs: tuple[str, ...]) -> None:
        self._mirror, self._dependency_dirs = mirror, dependency_dirs
        self._lent: list[str] = []
        self.left_out: list[str] = []

    def lend(self, repo: Repository, nested: list[str], named: Iterable[str]) -> None:
        self._lend_packages(repo)
        for path in named:
            self._link(os.path.normpath(os.path.join(repo.root, path)))
        if os.path.exists(f"{repo.root}/.pnp.cjs"):  # Yarn's map has relative paths to its cache.
            self._link(os.path.expanduser("~/.yarn"))
        self._lend_untracked(repo)
        for _, submodule in submodules(repo, nested):
            self._lend_untracked(submodule)
        root = self._mirror + repo.root
        inside = (path.removeprefix(root) for path in self._lent if path.startswith(f"{root}/"))
        patterns = "".join("\n" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in inside)
        with open(f"{root}/.git/info/exclude", "ab") as stream:  # A link matches no `name/`.
            stream.write(os.fsencode(patterns))

    def _lend_untracked(self, repo: Repository) -> None:
        ignored = split_names(repo.run(*IGNORED))
        untracked = split_names(repo.run("ls-files", "-z", "--others", "--directory"))
        for path in (*untracked, *ignored):
            source = os.path.join(repo.root, path.rstrip("/"))
            installed = os.path.basename(source) in self._dependency_dirs
            if installed or _has_any(source, ENVIRONMENT_MARKS) or path.endswith(".yarn/cache/"):
                self._link(source)
        for path in ignored:
            self._copy(os.path.join(repo.root, path.rstrip("/")), path)

    def _lend_packages(self, repo: Repository) -> None:
        if "node_modules" not in self._dependency_dirs:
            return
        lender, root = package_lender(repo), self._mirror + repo.root
        manifests = split_names(repo.run("ls-files", "-z", "--", "*/package.json"))
        for folder in ("", *map(os.path.dirname, manifests)):
            source, copy = (os.path.join(top, folder, "node_modules") for top in (lender, root))
            if os.path.isdir(source) and self._make_room(copy):
                _link_packages(source, copy, lender, root)

    def _link(self, source: str) -> None:
        link = self._mirror + source
        is_stand_in = _has_any(source, ENVIRONMENT_MARKS) and _has_any(link, (CACHE_TAG,))
        if is_stand_in and self._is_inside(link):  # A check made it before the user had one.
            remove(link)
        if os.path.exists(source) and self._make_room(link):
            os.symlink(source, link)

    def _copy(self, source: str, name: str) -> None:
        """A copy, because what a check writes there must not reach the user's tree."""
        import shutil

        copy = self._mirror + source
        if os.path.lexists(copy) or _has_any(source, NOT_PORTABLE):
            return
        files = _files_to_copy(source)
        if files is None:
            self.left_out.append(name)
        for file in files or ():
            if self._make_room(target := self._mirror + file, note=file == source):
                shutil.copy(file, target, follow_symlinks=False)
                os.utime(target, LONG_AGO, follow_symlinks=False)

    def _make_room(self, path: str, note: bool = True) -> bool:
        if os.path.lexists(path) or not self._is_inside(path):
            return False
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        except OSError:  # The content has a file where the working tree has a folder.
            return False
        self._lent += [path] * note
        return True

    def _is_inside(self, path: str) -> bool:
        """False behind a link that was lent, where a write would reach the user's files."""
        return f"{os.path.realpath(os.path.dirname(path))}/".startswith(f"{self._mirror}/")


def _has_any(folder: str, names: tuple[str, ...]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def _files_to_copy(source: str) -> list[str] | None:
    """None if they are too many or too large."""
    files, size, unread = [], 0, [source]
    while unread:
        path = unread.pop()
        if os.path.islink(path) or os.path.isfile(path):
            files.append(path)
            size += os.lstat(path).st_size
        elif not path.endswith("/__pycache__") and not _has_any(path, NOT_PORTABLE):
            with contextlib.suppress(OSError), os.scandir(path) as entries:
                unread += (entry.path for entry in entries)
        if len(files) > MOST_COPIED_FILES or size > MOST_COPIED_BYTES:
            return None
    return [path for path in files if os.path.islink(path) or os.access(path, os.R_OK)]


def _link_packages(source: str, copy: str, lender: str, root: str) -> None:
    """A link for each package, so that a workspace's own packages can lead into the export."""
    os.makedirs(copy)
    for entry in os.scandir(source):
        target = entry.path
        if entry.is_symlink():
            real = os.path.realpath(target)
            if f"{real}/".startswith(f"{lender}/") and "/node_modules/" not in real[len(lender) :]:
                target = root + real[len(lender) :]
        elif entry.name.startswith("@") and entry.is_dir():
            _link_packages(target, f"{copy}/{entry.name}", lender, root)
            continue
        os.symlink(target, f"{copy}/{entry.name}")
