"""Run one command under a time limit, keeping the head and the tail of what it prints."""

# ruff: noqa: PTH112, PTH208 - pathlib is slow.
import contextlib
import gc
import os
import re
import select
import time
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from hermes_gate.engine.reaper import REAPER_ARGV, supervise
from hermes_gate.engine.stopping import stop_reason

OUTPUT_LIMIT = 32 * 1024
CUT_MARK = b"\n[... output cut ...]\n"


class Capture:
    """At most `limit` bytes of a stream: its start and its end."""

    def __init__(self, limit: int = OUTPUT_LIMIT) -> None:
        self._limit = limit
        self._half = (limit - len(CUT_MARK)) // 2
        self._kept = bytearray()
        self.truncated = False

    def add(self, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > self._limit:
            del self._kept[self._half : -self._half]
            self.truncated = True

    def text(self) -> str:
        kept = bytes(self._kept)
        if self.truncated:
            # A word cut in two could be half a secret, which redaction would not recognise.
            head = re.sub(rb"\A\S{1,512}", b"", kept[: self._half][::-1])[::-1]
            tail = re.sub(rb"\A\S{1,512}", b"", kept[-self._half :])
            kept = head + CUT_MARK + tail
        return kept.decode(errors="replace")


class Execution(NamedTuple):
    returncode: int | None
    reason: str
    stdout: Capture
    stderr: Capture
    elapsed_ms: int

    def as_check(self, name: str, argv: Sequence[str]) -> dict[str, Any]:
        return {
            "name": name,
            "argv": list(argv),
            "status": "FAIL" if self.reason else "PASS",
            "returncode": self.returncode,
            "elapsed_ms": self.elapsed_ms,
            "stdout": self.stdout.text(),
            "stderr": self.stderr.text(),
            "output_truncated": self.stdout.truncated or self.stderr.truncated,
            "timed_out": self.reason.startswith("timeout"),
            "unavailable": self.reason == "executable unavailable",
            "reason": self.reason,
        }


def execute(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    stdout: Capture | None = None,
    stderr: Capture | None = None,
) -> Execution:
    """Run `argv`. The reason is empty only if it exited with 0 in time."""
    started = time.monotonic()
    stdout, stderr, report = stdout or Capture(), stderr or Capture(), Capture()
    (orders, stdin), *streams = (os.pipe() for _ in range(4))
    sinks = dict(zip((ours for ours, _ in streams), (stdout, stderr, report), strict=True))
    with contextlib.ExitStack() as stack:
        for descriptor in sinks:
            stack.callback(os.close, descriptor)
        leash = stack.enter_context(os.fdopen(stdin, "wb"))
        reaper = _start_reaper(list(argv), cwd, dict(env), [orders, *(end for _, end in streams)])
        try:
            reason = _drain(leash, sinks, streams[-1][0], timeout)
        finally:
            leash.close()
            os.waitpid(reaper, 0)
    returncode = None
    if not reason:
        match report.text().split()[:2]:
            case ["exit", code]:
                returncode = int(code)
                reason = f"exit {code}" if returncode else ""
            case ["errno", code]:
                stderr.add(f"{argv[0]}: {os.strerror(int(code))}\n".encode(errors="replace"))
                reason = "executable unavailable"
            case _:
                reason = "ended from outside"
    return Execution(returncode, reason, stdout, stderr, int((time.monotonic() - started) * 1000))


def _start_reaper(argv: list[str], cwd: str, env: dict[str, str], ends: list[int]) -> int:
    """`ends` become its descriptors 0 to 3, and are closed here."""
    try:
        # A fork saves starting Python again, but is safe only in a process with one thread.
        if not os.path.isdir("/proc/self/task") or len(os.listdir("/proc/self/task")) > 1:
            actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
            command = [*REAPER_ARGV, cwd, *argv]
            return os.posix_spawn(command[0], command, env, file_actions=actions, setsid=True)
        if reaper := os.fork():
            return reaper
        try:
            gc.disable()  # Nothing of the caller's may be finalised twice.
            os.setsid()
            for number, end in enumerate(ends):
                os.dup2(end, number)
            os.closerange(len(ends), max(map(int, os.listdir("/proc/self/fd"))) + 1)
            supervise(cwd, argv, env)
        finally:
            os._exit(0)
    finally:
        for end in ends:
            os.close(end)


def _drain(leash: BinaryIO, sinks: dict[int, Capture], report_fd: int, timeout: float) -> str:
    """Read until the reaper is gone. Returns why the command was ended, if it was."""
    deadline, reason = time.monotonic() + timeout, ""
    poller, unfinished = select.poll(), set(sinks)
    for descriptor in sinks:
        poller.register(descriptor, select.POLLIN)

    def read(milliseconds: int) -> bool:
        ready = poller.poll(milliseconds)
        for descriptor, _ in ready:
            if data := os.read(descriptor, 65536):
                sinks[descriptor].add(data)
            else:
                poller.unregister(descriptor)
                unfinished.remove(descriptor)
        return bool(ready)

    while report_fd in unfinished:
        read(20)
        if not reason and (stop_reason() or time.monotonic() > deadline):
            reason = stop_reason() or f"timeout after {timeout:.3g} s"
            leash.close()
    # A daemon that the command left behind may hold the pipes open: take what is there.
    for _ in range(32):
        if not read(0):
            break
    return reason
