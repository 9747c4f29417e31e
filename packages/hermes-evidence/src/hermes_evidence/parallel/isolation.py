"""One long-lived worker process per executor thread, so that a crash or hang costs one job.

A process pool cannot do this: one dead worker breaks the whole pool, and neither it nor Dask
can stop a job that is running.
"""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from attrs import frozen

from hermes_evidence.errors import HermesError, OperationalError

Job = TypeVar("Job")
Result = TypeVar("Result")

_START_TIMEOUT_S = 120
_SERVE = "from hermes_evidence.parallel.worker import serve; serve()"
_this_thread = threading.local()


@frozen
class JobFailure:
    """Stands in for the result of a job that raised, crashed or ran out of time."""

    error: HermesError

    @staticmethod
    def catch(function: Callable[[Job], Result], job: Job) -> Result | JobFailure:
        try:
            return function(job)
        except HermesError as error:
            return JobFailure(error)
        except Exception as error:
            why = f"it raised {type(error).__name__}: {error}"
            return JobFailure(
                OperationalError("the job failed", why, details=traceback.format_exc())
            )


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class _Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What a job prints must not mix with the command's results.
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,
            )
        self._connection = Connection(ours.detach())
        self._ready = False
        self.stop = weakref.finalize(self, _end_group, self._process)

    def run(self, function: Callable[[Any], Any], job: Any, timeout_s: float | None) -> Any:
        try:
            if not self._ready and self._connection.poll(_START_TIMEOUT_S):
                self._ready = self._connection.recv()
            self._connection.send((function, job))
            if self._connection.poll(timeout_s):
                return self._connection.recv()
            self.stop()
            why = f"it did not finish within {timeout_s:g} s"
        except (EOFError, OSError):
            self.stop()
            code = self._process.wait()
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            why = f"its process died ({cause})"
        return JobFailure(OperationalError("the job failed", why))


class WorkerThreads:
    """The workers of one thread pool, so that they can all be stopped at once."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._stopped = False
        self._lock = threading.Lock()

    def enrol(self) -> None:
        _this_thread.pool = self

    def start_worker(self) -> _Worker:
        with self._lock:
            if self._stopped:
                raise RuntimeError("the executor is closed")
            worker = _Worker()
            self._workers = [other for other in self._workers if other.stop.alive] + [worker]
        return worker

    def stop_workers(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._workers:
                worker.stop()


def run_isolated(
    function: Callable[[Job], Result], job: Job, timeout_s: float | None
) -> Result | JobFailure:
    worker: _Worker | None = getattr(_this_thread, "worker", None)
    if worker is None or not worker.stop.alive:
        pool: WorkerThreads | None = getattr(_this_thread, "pool", None)
        worker = _this_thread.worker = pool.start_worker() if pool else _Worker()
    result: Result | JobFailure = worker.run(function, job, timeout_s)
    return result
