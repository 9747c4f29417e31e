"""A controller's files, pinned by digest and carried to workers that share no disk."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Self

from attrs import field, frozen

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence._kit.user_code.places import file_digest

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
            path.open("rb").close()  # It says why, if the file cannot be read.
            return cls(path, file_digest(path) or "", None)
        except OSError as error:
            why = error.strerror or str(error)
            raise ConfigurationError(f"cannot read {path}", why, fix="check the path") from None

    def is_at(self, path: Path) -> bool:
        return file_digest(path) == self.sha256

    def place(self, scratch: Path) -> Path:
        """The file itself if this machine has it unchanged, or else a copy under `scratch`."""
        if self.is_at(self.path):
            return self.path
        if self.content is None:
            raise OperationalError(
                f"cannot start {self.path.name}",
                f"{self.path} is missing here, or has changed since it was loaded",
                fix="give every worker the same file: programs on the PATH and files over "
                f"{MAX_CARRIED_BYTES // 2**20} MiB are not sent to them",
            )
        # Files that were neighbours stay neighbours.
        copy = scratch / sha256(os.fsencode(self.path.parent))[:12] / self.path.name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(self.content)
        copy.chmod(0o700)
        return copy
