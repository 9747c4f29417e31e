"""Feed a lazy stream of jobs to an executor, holding only a few at a time."""

from __future__ import annotations

import contextlib
import itertools
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.parallel.cluster import ClusterWatch, open_cluster
from hermes_evidence._kit.parallel.isolation import WorkerThreads, run_batch, run_isolated
from hermes_evidence._kit.parallel.worker import JobFailure
from hermes_evidence._kit.system import available_cores

Job = TypeVar("Job")
Result = TypeVar("Result")
_Batch = tuple[list[Result | JobFailure], float]

_IN_FLIGHT = 256
_BATCH_S = 0.2
_MAX_BATCH = 64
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

    Quick jobs are sent in batches. What those of a batch share is pickled once, so `function` must
    not change its job.
    """
    if executor is None:
        yield from ((job, JobFailure.catch(function, job)) for job in jobs)
        return
    running: dict[Future[_Batch[Result]], list[Job]] = {}
    finished: queue.SimpleQueue[Future[_Batch[Result]] | tuple[Job, Result | JobFailure]]
    finished = queue.SimpleQueue()
    # Threads hand over each result at once. From other machines, a batch's come together.
    deliver = finished.put if isinstance(executor, ThreadPoolExecutor) else None
    watch, window, size = ClusterWatch(executor), _window(executor), 1
    fresh, sent_back = iter(jobs), deque[Job]()

    def next_batch() -> list[Job]:
        again = [sent_back.popleft() for _ in range(min(size, len(sent_back)))]
        return again or list(itertools.islice(fresh, size))

    try:
        while True:
            while len(running) < window and (batch := next_batch()):
                future = executor.submit(run_batch, function, batch, timeout_s, deliver)
                running[future] = batch
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                news = finished.get(timeout=_WATCH_INTERVAL_S)
            except queue.Empty:
                watch.check()
                continue
            if isinstance(news, tuple):
                yield news
                continue
            batch, (results, took_s) = running.pop(news), news.result()
            sent_back.extend(batch[len(results) :])
            fitting = int(_BATCH_S * len(results) / max(took_s, 1e-6))
            size = max(1, min(fitting, 2 * len(results), _MAX_BATCH))
            if deliver is None:
                yield from zip(batch, results, strict=False)
    finally:
        for future in running:
            future.cancel()


def _window(executor: Executor) -> int:
    """How many batches to have out. A cluster's size is not known, and may grow with the queue."""
    workers: int | None = getattr(executor, "_max_workers", None)
    return 2 * workers if workers else _IN_FLIGHT


def in_order(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    executor: Executor | None = None,
    *,
    timeout_s: float | None = None,
) -> Iterator[Result | JobFailure]:
    """Like `as_finished`, but one job at a time, and the results alone in the order of `jobs`."""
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
