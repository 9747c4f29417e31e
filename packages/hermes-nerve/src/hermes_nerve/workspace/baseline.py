"""The workspace as it was before the first run: what "unchanged" and "new" refer to."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import NerveError, Unprovable
from . import git
from .snapshots import Snapshot

MAX_SOURCE_BYTES = 2_000_000
_MAX_COPIED_BYTES = 64_000_000


@dataclass(frozen=True)
class Baseline:
    """Digests of every file, with copies of the text files that Git could not give back."""

    snapshot: Snapshot
    copies: Mapping[str, bytes]

    @classmethod
    def capture(cls, root: Path, snapshot: Snapshot) -> Baseline:
        in_git: set[str] = set()
        if snapshot.head:
            in_git.update(git.names(root, "ls-tree", "-r", "--name-only", snapshot.head))
            in_git.difference_update(git.changed_since(root, snapshot.head))
        copies, room = {}, _MAX_COPIED_BYTES
        for path in sorted(snapshot.files.keys() - in_git):
            file = root / path
            if file.is_file() and file.stat().st_size <= min(room, MAX_SOURCE_BYTES):
                data = file.read_bytes()
                if b"\0" not in data:
                    copies[path] = data
                    room -= len(data)
        return cls(snapshot, copies)

    @classmethod
    def at_revision(cls, root: Path, now: Snapshot, revision: str) -> Baseline:
        """The baseline that a Git revision stands for. Git compares, so its filters apply."""
        commit = git.commit_of(root, revision)
        if commit is None:
            raise NerveError(f"{revision!r} is neither a folder nor a Git revision of {root}.")
        added = {
            *git.names(root, "ls-files", "--others", "--exclude-standard"),
            *git.changed_since(root, commit, "--diff-filter=A"),
        }
        nested = tuple(path for path in added if path.endswith("/"))
        changed = dict.fromkeys(git.changed_since(root, commit), "differs")
        files = {
            path: value
            for path, value in {**now.files, **changed}.items()
            if path not in added and not path.startswith(nested)
        }
        return cls(Snapshot(files, now.named, commit), {})

    def read(self, root: Path, path: str) -> bytes:
        if path in self.copies:
            return self.copies[path]
        try:
            if self.snapshot.head:
                return git.run(root, "cat-file", "blob", f"{self.snapshot.head}:./{path}")
        except git.GitError:
            pass
        raise Unprovable(f"No copy of the original {path} was kept: it is binary or too large.")

    def to_bytes(self) -> bytes:
        document = {
            "kind": "nerve-baseline",
            "schema_version": 1,
            "files": self.snapshot.files,
            "named": self.snapshot.named,
            "head": self.snapshot.head,
            "copies": {path: data.decode("latin-1") for path, data in self.copies.items()},
        }
        return zlib.compress(json.dumps(document).encode(), 1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Baseline:
        document = json.loads(zlib.decompress(stored))
        copies = {path: text.encode("latin-1") for path, text in document["copies"].items()}
        return cls(Snapshot(document["files"], document["named"], document["head"]), copies)
