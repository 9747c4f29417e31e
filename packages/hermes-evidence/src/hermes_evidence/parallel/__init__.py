"""Parallel jobs on any `concurrent.futures.Executor`, each guarded by a worker process."""

from hermes_evidence.parallel.isolation import run_apart, sharing_a_worker
from hermes_evidence.parallel.jobs import as_finished, in_order, open_executor
from hermes_evidence.parallel.worker import JobFailure

__all__ = [
    "JobFailure",
    "as_finished",
    "in_order",
    "open_executor",
    "run_apart",
    "sharing_a_worker",
]
