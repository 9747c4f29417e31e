"""Feed a lazy stream of jobs to an executor, holding only a few at a time."""

from __future__ import annotations

import contextlib
import os
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from hermes_evidence.errors import OperationalError, UsageError
from hermes_evidence.parallel.isolation import JobFailure, WorkerThreads, run_isolated
from hermes_evidence.plugins import install_hint

Job = TypeVar("Job")
Result = TypeVar("Result")

_IN_FLIGHT = 256


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextlib.contextmanager
def open_executor(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """`jobs` local processes (one per core by default), or the Dask cluster at `scheduler`."""
    if scheduler is None:
        threads = WorkerThreads()
        executor = ThreadPoolExecutor(jobs or available_cores(), initializer=threads.enrol)
        try:
            yield executor
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            threads.stop_workers()
            executor.shutdown()
        return
    if jobs is not None:
        raise UsageError(
            "cannot start", "--jobs and --scheduler exclude each other", fix="drop one"
        )
    what = f"cannot use the scheduler {scheduler}"
    try:
        from distributed import Client
    except ImportError:
        fix = install_hint("hermes-evidence", "dask")
        raise OperationalError(what, "Dask is not installed", fix=fix) from None
    try:
        client = Client(scheduler, timeout=15, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OperationalError(what, str(error), fix="check the address") from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def as_finished(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    executor: Executor | None = None,
    *,
    timeout_s: float | None = None,
) -> Iterator[tuple[Job, Result | JobFailure]]:
    """Each job with its result, as soon as it is ready.

    On an executor, `function` must be importable, and a job that raises, crashes or outlasts
    `timeout_s` gives a JobFailure while the rest go on. Without one, jobs run in this process,
    where only an exception can be caught.
    """
    if executor is None:
        yield from ((job, JobFailure.catch(function, job)) for job in jobs)
        return
    running: dict[Future[Result | JobFailure], Job] = {}
    finished: queue.SimpleQueue[Future[Result | JobFailure]] = queue.SimpleQueue()

    def next_finished() -> tuple[Job, Result | JobFailure]:
        future = finished.get()
        return running.pop(future), future.result()

    try:
        for job in jobs:
            future = executor.submit(run_isolated, function, job, timeout_s)
            running[future] = job
            future.add_done_callback(finished.put)
            while len(running) >= _IN_FLIGHT or not finished.empty():
                yield next_finished()
        while running:
            yield next_finished()
    finally:
        for future in running:
            future.cancel()


def in_order(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    executor: Executor | None = None,
    *,
    timeout_s: float | None = None,
) -> Iterator[Result | JobFailure]:
    """Like `as_finished`, but the results alone, in the order of `jobs`."""
    if executor is None:
        yield from (JobFailure.catch(function, job) for job in jobs)
        return
    running: deque[Future[Result | JobFailure]] = deque()
    try:
        for job in jobs:
            running.append(executor.submit(run_isolated, function, job, timeout_s))
            if len(running) >= _IN_FLIGHT:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()
