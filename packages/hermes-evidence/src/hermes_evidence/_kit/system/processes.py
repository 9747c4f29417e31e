"""This process, and child processes that end with it, however it ends."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

# A child has its own process group, so that its descendants can be killed with it. That hides it
# from whoever kills us, and a child that hangs in native code cannot notice our end by itself. So
# this script waits for our end of a pipe to close, and then cleans up.
_WATCHDOG = 'read group; read _; kill -s KILL -- "-$group"; [ -z "$1" ] || rm -rf -- "$1"'
_c_library = ctypes.CDLL(None)


@contextlib.contextmanager
def tethered(
    command: Sequence[str], *, scratch: Path | None = None, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that is killed, with its descendants, when the block or this process ends.

    `scratch` is a folder to remove if this process is killed. `options` are those of `Popen`.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "hermes-watchdog", str(scratch or "")],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        assert watchdog.stdin
        try:
            with subprocess.Popen(command, start_new_session=True, **options) as process:
                try:
                    watchdog.stdin.write(b"%d\n" % process.pid)
                    yield process
                finally:
                    kill_tree(process)
        finally:
            watchdog.kill()


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def connected_python(
    program: str, *, interactive: bool
) -> Iterator[tuple[subprocess.Popen[bytes], Connection]]:
    """A tethered Python that runs `program`, which calls `connection_to_parent`."""
    ours, theirs = socket.socketpair()
    with (
        theirs,
        Connection(ours.detach()) as connection,
        tethered(
            [sys.executable, "-P", "-c", program, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=2,  # What a job prints must not mix with the command's results.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        ) as process,
    ):
        theirs.close()
        yield process, connection


def connection_to_parent() -> Connection:
    connection = Connection(int(sys.argv.pop(1)))
    os.set_inheritable(connection.fileno(), False)
    return connection


def flush_output() -> None:
    """Python's buffers and the C library's, since a worker is killed and does not exit."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    _c_library.fflush(None)


@contextlib.contextmanager
def tidy_on_sigterm() -> Iterator[None]:
    """Unwind as for Ctrl-C, so that nothing half-written stays, and then die of the signal."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    terminated = False

    def unwind(_number: int, _frame: object) -> None:
        nonlocal terminated
        if not terminated:  # `timeout` sends it twice, and the second must not stop the tidying.
            terminated = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if terminated:
            signal.raise_signal(signal.SIGTERM)


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
