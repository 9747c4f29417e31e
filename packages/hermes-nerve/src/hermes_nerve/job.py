"""Work that may take longer than its caller can wait."""

from __future__ import annotations

import contextvars
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")


class Job(Generic[_Result]):
    """Starts at once. Unlike an executor's thread, it never keeps the process from exiting."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._error: BaseException | None = None
        # A host may keep the active profile and its secrets in context variables.
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=(self._run, work), daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            self._result = work()
        except BaseException as error:
            self._error = error

    def wait(self, seconds: float | None) -> bool:
        """Whether it has finished."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def result(self) -> _Result:
        self._thread.join()
        if isinstance(self._error, Exception):
            raise self._error
        if self._error:
            raise RuntimeError(f"the work was cut short by {self._error!r}")
        return self._result


def wait_for_all(jobs: Iterable[Job[Any]], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for job in jobs:
        job.wait(max(0, deadline - time.monotonic()))
