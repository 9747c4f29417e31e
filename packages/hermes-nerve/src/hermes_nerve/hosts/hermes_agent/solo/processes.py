"""Finds and ends every process of one run, including those that left its session."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

_GRACE_SECONDS = 3
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, a daemon that a descendant starts then stays a descendant of this process."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _table(mark: bytes) -> Iterator[tuple[int, int, bool]]:
    """Each living process, its parent, and whether its environment has the mark."""
    if sys.platform != "linux":
        columns = ("-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "command=")
        with subprocess.Popen(["ps", "-axEww", *columns], stdout=subprocess.PIPE) as ps:
            for row in (line.split() for line in ps.communicate()[0].splitlines()):
                if row[2:] and row[0].isdigit() and row[2][:1] != b"Z" and int(row[0]) != ps.pid:
                    yield int(row[0]), int(row[1]), mark in row
        return
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            marked = False
            with contextlib.suppress(OSError):
                marked = mark in (folder / "environ").read_bytes().split(b"\0")
            if state != b"Z":
                yield int(folder.name), int(parent), marked


def _members(mark: str, ancestor: int | None) -> set[int]:
    table = list(_table(mark.encode()))
    found = {pid for pid, parent, marked in table if marked or parent == ancestor}
    while more := {pid for pid, parent, _ in table if parent in found} - found:
        found |= more
    return found - {os.getpid()}


def any_left(mark: str) -> bool:
    return bool(_members(mark, None))


def end(mark: str, ancestor: int | None = None) -> None:
    """`mark` is a NAME=VALUE that only this run's processes were given."""
    deadline = time.monotonic() + _GRACE_SECONDS
    asked: set[int] = set()
    while (members := _members(mark, ancestor)) and time.monotonic() < deadline + 30:
        patient = time.monotonic() < deadline
        for pid in members - asked if patient else members:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGTERM if patient else signal.SIGKILL)
        asked |= members
        time.sleep(0.1)
