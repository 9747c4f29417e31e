"""The audit log: hash-chained lines that are only ever appended. Budgets are counted from it."""

from __future__ import annotations

import contextlib
import io
import os
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hermes_evidence import OperationalError
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import invalid
from hermes_evidence._kit.system import lock
from hermes_evidence.chain import ChainWriter, read_chain

KIND = "hermes.agent-audit"

_GENESIS = sha256(KIND.encode())
_DIGEST = slice(len(b'{"sha256":"'), len(b'{"sha256":"') + 64)
_MAX_BYTES = 2**30

Entry = dict[str, Any]


def _entries(data: bytes, after: str, file: str) -> tuple[list[Entry], str]:
    """The entries that follow the digest `after`, and the last one's digest."""
    lines = io.BytesIO(data).readlines()
    head = lines[-1][_DIGEST].decode(errors="replace") if lines else after
    return list(read_chain(lines, genesis=after, root=head, file=file)), head


def read_log(path: str | os.PathLike[str]) -> tuple[list[Entry], str]:
    """Every entry and the chain's head. Raises InvalidEvidenceError if a line was changed."""
    return _entries(documents.read_file(path, _MAX_BYTES), _GENESIS, str(path))


class AuditLog:
    """Any number of processes may share one. `calls` and `runs` are by session."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.calls: Counter[str] = Counter()
        self.runs: Counter[str] = Counter()
        self._head, self._size = _GENESIS, 0

    @contextlib.contextmanager
    def locked(self) -> Iterator[Callable[..., None]]:
        """Catch up with other writers, and give a function that appends one entry."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            stream = self.path.open("a+b", buffering=0)
        except OSError as error:
            what, fix = f"cannot write {self.path}", "no tool runs without its audit log"
            raise OperationalError(what, error.strerror or str(error), fix=fix) from None

        def append(**fields: object) -> None:
            time = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            entry = {"kind": KIND, "schema_version": 1, "time": time, **fields}
            ChainWriter(self._head, stream.write).append(entry)
            os.fsync(stream.fileno())
            self._catch_up(stream)

        with stream:
            lock(stream, wait=True)
            self._catch_up(stream)
            yield append

    def _catch_up(self, stream: io.FileIO) -> None:
        if stream.seek(0, os.SEEK_END) < self._size:
            raise invalid("entries were removed from the audit log", file=str(self.path))
        stream.seek(self._size)
        data = stream.readall()
        entries, self._head = _entries(data, self._head, str(self.path))
        self._size += len(data)
        for entry in entries:
            self.calls[entry["session"]] += entry["event"] == "call"
            self.runs[entry["session"]] += entry["event"] == "run"
