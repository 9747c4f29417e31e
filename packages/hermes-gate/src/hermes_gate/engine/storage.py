"""Small files that are written whole or not at all."""

# ruff: noqa: PTH103, PTH105, PTH108, PTH112, PTH114, PTH118, PTH120, PTH123 - pathlib is slow.
import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable
from typing import Any

DAY = 24 * 3600


def digest(value: Any) -> str:
    """SHA-256 of the compact, key-sorted JSON of `value`."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int = 0o600) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    partial = f"{os.fspath(path)}.{os.urandom(6).hex()}.partial"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
        os.replace(partial, path)
    finally:
        if os.path.lexists(partial):
            os.unlink(partial)


def write_json(path: str | os.PathLike[str], value: Any) -> None:
    write_atomically(path, json.dumps(value, sort_keys=True).encode())


def read_json(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The object in a file; empty if the file is missing or damaged."""
    try:
        with open(path, "rb") as stream:
            value = json.load(stream)
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_sealed(path: str, schema: str, key: str, value: Any) -> None:
    """Store `value` so that damage, or a copy under another key, reads as nothing."""
    write_json(path, {"schema": schema, "value": value, "seal": digest([schema, key, value])})


def read_sealed(path: str, schema: str, key: str) -> Any:
    record = read_json(path)
    value = record.get("value")
    return value if record.get("seal") == digest([schema, key, value]) else None


def remember(folder: str, topic: str, key: str, compute: Callable[[], Any]) -> Any:
    """Memoise a pure function of `key` on disk. With 256 slots a topic, it needs no pruning."""
    slot = os.path.join(folder, "memo", f"{topic}-{digest(key)[:2]}.json")
    if (value := read_sealed(slot, "hermes-gate/memo-v1", key)) is None:
        value = compute()
        with contextlib.suppress(OSError):
            write_sealed(slot, "hermes-gate/memo-v1", key, value)
    return value


def remove(path: str) -> None:
    """A file, a link or a whole folder, if it is there. Links are never followed."""
    import shutil

    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def remove_older_than(folder: str, seconds: float) -> None:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if time.time() - entry.stat(follow_symlinks=False).st_mtime > seconds:
                remove(entry.path)
