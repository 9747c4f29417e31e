"""Exact copies of a Git checkout, in repositories of Nerve's own. The original is only read."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..errors import NerveError
from ..redaction import is_confidential
from ..text import listing
from . import git
from .snapshots import uncommitted

BRANCH = "nerve-work"
_NAME, _EMAIL = "Hermes worker", "worker@hermes.invalid"
_TRANSFER_SECONDS = 1800


@dataclass(frozen=True)
class Tree:
    """A checkout's state as two commits."""

    head: str
    work: str  # A child of `head` that holds the uncommitted files, or `head` if there are none.


@dataclass(frozen=True)
class Checkout:
    """Somebody else's working copy."""

    top: Path
    prefix: str  # From the top to the workspace.
    changed: tuple[str, ...]  # Uncommitted paths.
    withheld: tuple[str, ...]  # Uncommitted paths that do not leave this machine.

    @classmethod
    def read(cls, workspace: Path) -> Checkout:
        if not (workspace.is_dir() and git.manages(workspace) and git.commit_of(workspace)):
            raise NerveError(f"{workspace} must be in a Git repository that has a commit.")
        top = Path(_line(workspace, "rev-parse", "--show-toplevel"))
        entries = (entry.split("\t", 1) for entry in git.names(top, "ls-files", "--stage"))
        if nested := [path for mode, path in entries if mode.startswith("160000")]:
            raise NerveError(f"{top} has submodules ({listing(nested)}), which Nerve cannot copy.")
        status = uncommitted(top)
        new = {entry[3:] for entry in status if "A" in entry[:2] or entry[:2] == "??"}
        withheld = {path for path in new if is_confidential(path) or path.endswith("/")}
        changed = {entry[3:] for entry in status} - withheld
        prefix = _line(workspace, "rev-parse", "--show-prefix")
        return cls(top, prefix, tuple(sorted(changed)), tuple(sorted(withheld)))


def _line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git.run(folder, *arguments)).removesuffix("\n")


def _git_path(folder: Path, name: str) -> Path:
    return folder / _line(folder, "rev-parse", "--git-path", name)


def _is_plain_path(top: Path, path: str) -> bool:
    """Whether no symbolic link lies on the way to it."""
    parent = (top.resolve() / path).parent
    return Path(os.path.realpath(parent)) == parent


class Copy:
    """A repository that Nerve made, and may reset at will."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.packs = root / ".git" / "objects" / "pack"

    def _git(
        self,
        *arguments: str,
        tree: Path | None = None,
        env: dict[str, str] | None = None,
        **io: Any,
    ) -> str:
        # Explicit folders, so that a missing .git never means the repository around this one.
        tree = tree or self.root
        places = {"GIT_DIR": str(self.root / ".git"), "GIT_WORK_TREE": str(tree)}
        env = {**places, "GIT_LFS_SKIP_SMUDGE": "1", **(env or {})}
        printed = git.run(tree, *arguments, env=env, timeout=_TRANSFER_SECONDS, **io)
        return printed.decode(errors="replace").strip()

    def create(self, object_format: str, shallow: str) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        git.run(self.root, "init", "-q", "--template=", f"--object-format={object_format}")
        self._git("config", "core.autocrlf", "false")
        self._git("config", "gc.auto", "0")
        for name, value in (("user.name", _NAME), ("user.email", _EMAIL)):
            self._git("config", name, self._git("config", "--default", value, name))
        if shallow:  # The commits at which a shallow clone's history ends.
            (self.root / ".git" / "shallow").write_text(shallow, encoding="ascii")

    def borrow(self, source: Path) -> None:
        """Become a repository that reads another's history in place."""
        self.create(**history_of(source))
        alternates = self.root / ".git" / "objects" / "info" / "alternates"
        alternates.write_bytes(os.fsencode(_git_path(source, "objects").resolve()) + b"\n")

    def record(self, top: Path, changed: Collection[str]) -> Tree:
        """Store a checkout's state here, through an index of our own."""
        head = git.commit_of(top)
        if head is None or not (top / ".git").exists():
            raise NerveError(f"{top} is no longer a Git repository with a commit.")
        present = [
            path
            for path in changed
            if _is_plain_path(top, path) and ((top / path).is_file() or (top / path).is_symlink())
        ]
        with tempfile.TemporaryDirectory() as folder:
            own: dict[str, Any] = {"tree": top, "env": {"GIT_INDEX_FILE": f"{folder}/index"}}
            self._git("read-tree", head, **own)
            for how, paths in (("--force-remove", changed), ("--add", present)):
                feed = b"".join(os.fsencode(path) + b"\0" for path in paths)
                self._git("update-index", how, "--replace", "-z", "--stdin", feed=feed, **own)
            files = self._git("write-tree", **own)
        if files == self._git("rev-parse", f"{head}^{{tree}}"):
            return Tree(head, head)
        message = ("-m", "Uncommitted files")
        return Tree(head, self._git("commit-tree", "--no-gpg-sign", "-p", head, *message, files))

    def record_itself(self) -> Tree:
        return self.record(self.root, [entry[3:] for entry in uncommitted(self.root)])

    def check_out(self, tree: Tree) -> None:
        """Hold exactly this state, and nothing left from an earlier one."""
        for lock in (self.root / ".git").glob("*.lock"):  # Left by a kill; the caller is alone.
            lock.unlink()
        self._git("checkout", "-q", "--force", "-B", BRANCH, tree.work, "--")
        self._git("clean", "-qffdx")
        self._git("reset", "-q", tree.head, "--")

    def add_ignored(self, top: Path, paths: Iterable[str]) -> None:
        """Copy files from a checkout, as files that Git does not see."""
        rules = []
        for path in paths:
            source, target = top / path, self.root / path
            if source.is_file() and _is_plain_path(self.root, path) and not os.path.lexists(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target)
                rules.append("/" + "".join(c if c == "/" else f"\\{c}" for c in path) + "\n")
        exclude = self.root / ".git" / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        exclude.write_bytes(os.fsencode("".join(rules)))

    def pack(self, tree: Tree, known: Iterable[str], into: IO[bytes]) -> None:
        """Write all that a repository needs for `tree`, if it has the `known` commits."""
        asked = "".join(f"{commit}\n" for commit in known).encode()
        found = self._git("cat-file", "--batch-check=%(objectname) %(objecttype)", feed=asked)
        has = [f"^{line.split()[0]}" for line in found.splitlines() if line.endswith(" commit")]
        wanted = "\n".join([tree.work, *has, ""]).encode()
        self._git("pack-objects", "-q", "--revs", "--stdout", feed=wanted, into=into)

    def unpack(self, pack: IO[bytes], *, trusted: bool) -> None:
        """Git checks an untrusted pack for broken links and for paths such as `.git`."""
        self._git("index-pack", "--stdin", *["--strict"] * (not trusted), feed=pack)

    def check(self, tree: Tree, start: Tree) -> None:
        """Refuse commits that were merely named, or that do not fit together."""
        self._git("rev-list", "--quiet", "--objects", tree.work, f"^{start.work}", "--")
        head = f"{tree.work}^{{commit}}" if tree.work == tree.head else f"{tree.work}^"
        if git.commit_of(self.root, head) != tree.head:
            raise NerveError("The result's uncommitted files do not belong to its HEAD.")

    def changes(self, old: Tree, new: Tree) -> list[str]:
        return git.names(self.root, "diff-tree", "-r", "--name-only", old.work, new.work, "--")

    def publish(self, commit: str, top: Path, ref: str) -> None:
        """Give a checkout's repository one new ref, and change nothing else in it."""
        self._git("update-ref", ref, commit)
        quiet = ("-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-prune")
        source = (str(self.root), f"+{ref}:{ref}")
        git.run(top, "fetch", *quiet, "--no-recurse-submodules", *source, timeout=_TRANSFER_SECONDS)


def history_of(repository: Path) -> dict[str, str]:
    """What `Copy.create` needs to take this repository's commits."""
    shallow = _git_path(repository, "shallow")
    return {
        "object_format": _line(repository, "rev-parse", "--show-object-format"),
        "shallow": shallow.read_text(encoding="ascii") if shallow.exists() else "",
    }
