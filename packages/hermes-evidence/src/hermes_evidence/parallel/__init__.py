"""Parallel jobs on any `concurrent.futures.Executor`, each guarded by a worker process."""

from hermes_evidence.parallel.isolation import JobFailure
from hermes_evidence.parallel.jobs import as_finished, in_order, open_executor

__all__ = ["JobFailure", "as_finished", "in_order", "open_executor"]
