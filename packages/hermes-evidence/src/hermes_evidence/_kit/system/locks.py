"""One process at a time in a file."""

from __future__ import annotations

from typing import IO

_RETRY_S = 0.005


def lock(stream: IO[bytes], *, wait: bool) -> bool:
    """Hold an open file until it is closed or this process ends. False if another holds it.

    The lock is on the file itself, so nothing is left behind, and every release takes the same one.
    """
    import filelock  # Slow to import, and most commands lock nothing.

    return filelock.lock_descriptor(stream.fileno(), blocking=wait, poll_interval=_RETRY_S)
