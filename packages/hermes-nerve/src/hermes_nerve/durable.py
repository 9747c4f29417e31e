"""Small files that several processes share, and that a kill never leaves half written."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from .errors import NerveError

SCHEMA_VERSION = 1


def document(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"kind": kind, "schema_version": SCHEMA_VERSION, **fields}


def fields_of(kind: str, stored: object, where: object) -> dict[str, Any]:
    if not isinstance(stored, dict) or stored.get("kind") != kind:
        raise NerveError(f"{where} is not a {kind} document.")
    if stored.get("schema_version") != SCHEMA_VERSION:
        raise NerveError(f"{where} was written by a newer Nerve. Upgrade hermes-nerve.")
    return {name: value for name, value in stored.items() if name not in ("kind", "schema_version")}


def write(path: Path, kind: str, fields: Mapping[str, Any]) -> None:
    write_bytes(path, json.dumps(document(kind, fields), indent=1).encode())


def write_bytes(path: Path, data: bytes) -> None:
    import tempfile  # Late: most hooks write nothing.

    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def read(path: Path, kind: str) -> dict[str, Any] | None:
    """None if there is no such file."""
    try:
        return fields_of(kind, json.loads(path.read_bytes()), path)
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise NerveError(f"{path} is damaged: {error}") from None


@contextlib.contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[IO[bytes] | None]:
    """Holds the lock until every process that has the file open has closed it, or has died.

    Without `wait`, gives None if another holds it.
    """
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with path.open("ab") as file:
        held: IO[bytes] | None = file
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            held = None
        yield held
