"""Parallel jobs on any `concurrent.futures.Executor`, each guarded by a worker process."""

from hermes_evidence._kit.parallel.isolation import run_apart, sharing_a_worker
from hermes_evidence._kit.parallel.jobs import as_finished, in_order, open_executor
from hermes_evidence._kit.parallel.worker import JobFailure

__all__ = [
    "JobFailure",
    "as_finished",
    "in_order",
    "open_executor",
    "run_apart",
    "sharing_a_worker",
]
