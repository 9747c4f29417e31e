"""A controller's files, pinned by digest and carried to workers that share no disk."""

from __future__ import annotations

import functools
import hashlib
import os
from pathlib import Path
from typing import Self

from attrs import field, frozen

from hermes_evidence.encoding import sha256
from hermes_evidence.errors import ConfigurationError, OperationalError

MAX_CARRIED_BYTES = 32 * 2**20


@frozen
class PinnedFile:
    path: Path
    sha256: str
    content: bytes | None = field(repr=False)

    @classmethod
    def read(cls, path: Path, *, carry: bool = True) -> Self:
        path = path.absolute()  # Not resolved: a program may go by the name of its link.
        try:
            if carry and path.stat().st_size <= MAX_CARRIED_BYTES:
                content = path.read_bytes()
                return cls(path, sha256(content), content)
            return cls(path, _digest(path), None)
        except OSError as error:
            why = error.strerror or str(error)
            raise ConfigurationError(f"cannot read {path}", why, fix="check the path") from None

    def is_at(self, path: Path) -> bool:
        try:
            return _digest(path) == self.sha256
        except OSError:
            return False

    def place(self, scratch: Path) -> Path:
        """The file itself if this machine has it unchanged, or else a copy under `scratch`."""
        if self.is_at(self.path):
            return self.path
        if self.content is None:
            raise OperationalError(
                "the controller failed to start",
                f"{self.path} is missing here, or has changed since the policy was loaded",
                fix="give every worker the same file: programs on the PATH and files over "
                f"{MAX_CARRIED_BYTES // 2**20} MiB are not sent to them",
            )
        # Files that were neighbours stay neighbours.
        copy = scratch / sha256(os.fsencode(self.path.parent))[:12] / self.path.name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(self.content)
        copy.chmod(0o700)
        return copy


def _digest(path: Path) -> str:
    status = path.stat()
    return _digest_once(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@functools.lru_cache(maxsize=64)
def _digest_once(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
