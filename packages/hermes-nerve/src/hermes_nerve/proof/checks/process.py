"""Runs a check's program with a time limit, and leaves none of its processes behind."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_KEPT_BYTES = 4_000_000
_MAX_OUTPUT_BYTES = 256_000_000
_running: set[int] = set()


@dataclass(frozen=True)
class Ran:
    exit_code: int
    stdout: str
    stderr: str
    stopped: str | None  # Why Nerve ended it, if it did.


def run(
    argv: Sequence[str], root: Path, *, stdin: str, timeout: float, env: Mapping[str, str]
) -> Ran:
    # Files, not pipes: a background process that a check leaves behind would hold a pipe open.
    with (
        tempfile.TemporaryFile() as source,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        process = subprocess.Popen(
            argv, cwd=root, env=env, stdin=source, stdout=out, stderr=err, start_new_session=True
        )
        _running.add(process.pid)
        try:
            stopped = _wait(process, timeout, (out, err))
        finally:
            _end(process.pid)
            process.wait()
        return Ran(process.returncode, _text(out), _text(err), stopped)


def _wait(
    process: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]
) -> str | None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(min(left, 0.1))
            return None
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > _MAX_OUTPUT_BYTES:
            return f"printed more than {_MAX_OUTPUT_BYTES // 1_000_000} MB"
    return f"did not finish within {timeout:g} s"


def _text(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _KEPT_BYTES))
    return file.read().decode(errors="replace").replace("\r\n", "\n")


def _end(group: int) -> None:
    _running.discard(group)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


@atexit.register
def _end_all() -> None:
    for group in list(_running):
        _end(group)
