"""Feed a lazy stream of jobs to an executor, holding only a few at a time."""

from __future__ import annotations

import contextlib
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.parallel.cluster import ClusterWatch, open_cluster
from hermes_evidence._kit.parallel.isolation import WorkerThreads, run_isolated
from hermes_evidence._kit.parallel.worker import JobFailure
from hermes_evidence._kit.system import available_cores

Job = TypeVar("Job")
Result = TypeVar("Result")

_IN_FLIGHT = 256
_WATCH_INTERVAL_S = 1.0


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
            threads.interrupt()
            executor.shutdown()
            threads.close()
        return
    if jobs is not None:
        raise UsageError(
            "cannot start", "--jobs and --scheduler exclude each other", fix="drop one"
        )
    with open_cluster(scheduler) as cluster:
        yield cluster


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
    watch = ClusterWatch(executor)

    def next_finished() -> tuple[Job, Result | JobFailure]:
        while True:
            try:
                future = finished.get(timeout=_WATCH_INTERVAL_S)
            except queue.Empty:
                watch.check()
            else:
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
    watch = ClusterWatch(executor)

    def oldest() -> Result | JobFailure:
        while not running[0].done():
            try:  # Not `wait`, which never wakes for a future that a shutdown has cancelled.
                running[0].exception(_WATCH_INTERVAL_S)
            except TimeoutError:
                watch.check()
        return running.popleft().result()

    try:
        for job in jobs:
            running.append(executor.submit(run_isolated, function, job, timeout_s))
            if len(running) >= _IN_FLIGHT:
                yield oldest()
        while running:
            yield oldest()
    finally:
        for future in running:
            future.cancel()
