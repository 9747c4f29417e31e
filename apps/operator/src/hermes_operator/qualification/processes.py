"""Find, start and stop the campaign's programs."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from hermes_evidence import OperationalError
from hermes_operator.loopback import HOST

START_TIMEOUT_S = 300
_STOP_TIMEOUT_S = 20
_PACKAGES = {"postgres": "postgresql", "nats-server": "nats-server"}
_handed_out: set[int] = set()


def find_program(name: str) -> Path:
    # Debian keeps both off an ordinary user's PATH.
    versions = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    folders = os.pathsep.join([os.environ.get("PATH", os.defpath), *versions, "/usr/sbin"])
    if found := shutil.which(name, path=folders):
        return Path(found).resolve()
    fix = f"apt-get install {_PACKAGES[name]}, or brew install {_PACKAGES[name]}"
    raise OperationalError(f"cannot start {name}", "it is not installed", fix=fix)


def free_port() -> int:
    while True:
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            port: int = probe.getsockname()[1]
        if port not in _handed_out:  # Its program may not be listening yet.
            _handed_out.add(port)
            return port


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Service:
    """A program in a process group of its own, with only the environment that it is given."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        folder: Path,
        *,
        ready: Callable[[], bool],
        env: Mapping[str, str] | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
        **options: Any,
    ) -> None:
        self.name, self.log = name, folder / f"{name}.log"
        self.env = {"PATH": os.defpath, "LANG": "C.UTF-8", **(env or {})}
        self._command, self._ready, self._stop_signal = command, ready, stop_signal
        self._options = {"cwd": folder, "stdin": subprocess.DEVNULL, **options}
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    def start(self) -> Self:
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._options,
            )
        return self

    def wait_until_ready(self) -> Self:
        assert self._process is not None
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self._ready():
            code = self._process.poll()
            if code is not None or time.monotonic() > deadline:
                why = "it was not ready in time" if code is None else f"it exited with {code}"
                tail = self.log.read_text(errors="replace")[-3000:]
                raise OperationalError(f"cannot start {self.name}", why, details=tail)
            time.sleep(0.1)
        return self

    def stop(self) -> None:
        try:
            if self._process:
                self._process.send_signal(self._stop_signal)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(_STOP_TIMEOUT_S)
        finally:
            self.kill()

    def kill(self) -> None:
        if process := self._process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self._process = None
