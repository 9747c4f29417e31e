"""Hash-chained event logs: each line's digest covers its event and every line before it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hermes_evidence._kit.encoding import decode, encode
from hermes_evidence._kit.errors import invalid

__all__ = ["ChainWriter", "last_link", "read_chain"]

_LINE = b'{"sha256":"%b","event":%b}\n'
_EVENT_OFFSET = len(b'{"sha256":"","event":') + 64


def _link(previous: bytes, event: bytes) -> bytes:
    return hashlib.sha256(previous + event).hexdigest().encode()


class ChainWriter:
    """Appends events to a hash-chained log.

    Args:
        genesis: The hex digest that the first link follows.
        write: Called with each line. Without it, only the root is computed.
    """

    def __init__(self, genesis: str, write: Callable[[bytes], object] | None = None) -> None:
        self._head = genesis.encode()
        self._write = write

    def append(self, event: object) -> None:
        """Add one event, which is anything that JSON can hold."""
        data = encode(event)
        self._head = _link(self._head, data)
        if self._write:
            self._write(_LINE % (self._head, data))

    @property
    def root(self) -> str:
        """The last link, which covers every event so far."""
        return self._head.decode()


def last_link(log: bytes) -> str:
    """The link on a log's last line, unchecked, for a log whose end is recorded nowhere else."""
    start = log.rfind(b"\n", 0, -1) + 1 + len(b'{"sha256":"')
    return log[start : start + 64].decode("ascii", "replace")


def read_chain(lines: Iterable[bytes], *, genesis: str, root: str, file: str) -> Iterator[Any]:
    """Read a hash-chained log. Only a reader that reaches the end has checked `root`.

    Args:
        lines: Its lines, with their newlines.
        genesis: The hex digest that the first link follows.
        root: The last link.
        file: Its name, for errors.

    Yields:
        Each event, once its link holds.

    Raises:
        hermes_evidence.InvalidEvidenceError: A link does not hold, or the log ends elsewhere.
    """
    head = genesis.encode()
    for number, line in enumerate(lines, 1):
        event = line[_EVENT_OFFSET:-2]
        head = _link(head, event)
        if line != _LINE % (head, event):
            why = "the hash chain breaks here: an event was changed, moved or removed"
            raise invalid(why, file=file, line=number)
        yield decode(event, file=file, line=number)
    if head.decode() != root:
        raise invalid("the log does not end at the recorded root", file=file)
