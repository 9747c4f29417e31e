"""The inside of a worker process: its loop, and what a job may say to whoever waits for it."""

from __future__ import annotations

import contextlib
import gc
import io
import pickle
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from attrs import define, frozen

from hermes_evidence._kit.errors import HermesError, OperationalError
from hermes_evidence._kit.system import connection_to_parent, flush_output

Job = TypeVar("Job")
Result = TypeVar("Result")

REPORT_INTERVAL_S = 0.5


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


@frozen
class Extension:
    """A new time limit, counted from now."""

    timeout_s: float | None


@frozen
class Finished:
    result: object
    spent: bool


@define
class _State:
    connection: Connection | None = None
    interactive: bool = False
    debugging: bool = False
    spent: bool = False
    next_report_s: float = 0.0


_state = _State()


def in_worker() -> bool:
    """Whether this is a worker process that holds nothing from earlier jobs but libraries."""
    return _state.connection is not None and not _state.spent


def in_pool() -> bool:
    """Whether more jobs like the present one may follow in this process."""
    return in_worker() and not _state.interactive


def retire_worker() -> None:
    """This process holds state that cannot be undone, so the next job gets a new one."""
    _state.spent = True


def report_progress(timeout_s: float | None) -> None:
    """A job of `run_apart` is not hung, and asks for this long. A pool's limit is never moved."""
    if _state.interactive and not _state.debugging and time.monotonic() >= _state.next_report_s:
        assert _state.connection
        _state.connection.send(Extension(timeout_s))
        _state.next_report_s = time.monotonic() + REPORT_INTERVAL_S


def _lift_limit_for_debugger(event: str, _arguments: object) -> None:
    if event in ("builtins.breakpoint", "pdb.Pdb") and _state.connection:
        _state.debugging = True
        _state.connection.send(Extension(None))


def serve(*, interactive: bool) -> None:
    _state.connection = connection = connection_to_parent()
    _state.interactive = interactive
    if interactive:
        sys.addaudithook(_lift_limit_for_debugger)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # The last words before a crash matter most.
    # Jobs build long histories without cycles; at the default, a tenth of their time is collection.
    gc.set_threshold(100_000)
    with contextlib.suppress(EOFError, ConnectionError):
        connection.send(True)
        while True:
            _state.next_report_s = 0.0
            connection.send_bytes(_answer(connection.recv_bytes()))


def _answer(message: bytes) -> bytes:
    result = JobFailure.catch(_run, message)
    flush_output()
    return pickle.dumps(Finished(result, _state.spent))


def _run(message: bytes) -> object:
    function, job = pickle.loads(message)
    return function(job)
