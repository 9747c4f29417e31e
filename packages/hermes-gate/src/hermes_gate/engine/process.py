"""Run one command under a time limit, keeping the head and the tail of what it prints."""

import os
import re
import selectors
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hermes_gate.engine.reaper import REAPER_ARGV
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
    report_fd, reporter = os.pipe()
    try:
        with subprocess.Popen(
            [*REAPER_ARGV, str(reporter), *argv],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[reporter],
            start_new_session=True,
        ) as reaper:
            os.close(reporter)
            assert reaper.stdout is not None
            assert reaper.stderr is not None
            sinks = {reaper.stdout.fileno(): stdout, reaper.stderr.fileno(): stderr}
            reason = _drain(reaper, {**sinks, report_fd: report}, report_fd, timeout)
    finally:
        os.close(report_fd)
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


def _drain(
    reaper: "subprocess.Popen[bytes]", sinks: dict[int, Capture], report_fd: int, timeout: float
) -> str:
    """Read until the reaper is gone. Returns why the command was ended, if it was."""
    deadline, reason = time.monotonic() + timeout, ""
    with selectors.DefaultSelector() as selector:
        for descriptor in sinks:
            selector.register(descriptor, selectors.EVENT_READ)

        def read(wait: float) -> bool:
            ready = selector.select(wait)
            for key, _ in ready:
                if data := os.read(key.fd, 65536):
                    sinks[key.fd].add(data)
                else:
                    selector.unregister(key.fd)
            return bool(ready)

        while report_fd in selector.get_map():
            read(0.02)
            if not reason and (stop_reason() or time.monotonic() > deadline):
                reason = stop_reason() or f"timeout after {timeout:.3g} s"
                assert reaper.stdin is not None
                reaper.stdin.close()
        # A daemon that the command left behind may hold the pipes open: take what is there.
        for _ in range(32):
            if not read(0):
                break
    return reason
