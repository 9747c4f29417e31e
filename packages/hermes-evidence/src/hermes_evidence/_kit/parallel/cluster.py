"""A Dask cluster: connect to it, and notice when it has nobody to do the work."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Executor

from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence._kit.plugins import install_hint

WAIT_VARIABLE = "HERMES_WORKER_WAIT_S"
_DEFAULT_WAIT_S = 60


@contextlib.contextmanager
def open_cluster(scheduler: str) -> Iterator[Executor]:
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


class ClusterWatch:
    """Jobs are sent before any worker is required, since some clusters grow only on demand."""

    def __init__(self, executor: Executor) -> None:
        is_dask = type(executor).__module__.startswith("distributed.")
        self._client = getattr(executor, "_client", None) if is_dask else None
        self._empty_since_s: float | None = None
        text = os.environ.get(WAIT_VARIABLE) or str(_DEFAULT_WAIT_S)
        if not text.isdecimal():
            why = f"{text!r} is not a whole number of seconds"
            raise ConfigurationError(f"cannot use {WAIT_VARIABLE}", why)
        self._wait_s = int(text)

    def check(self) -> None:
        """Call it now and then while no result comes."""
        if self._client is None or self._client.nthreads():
            self._empty_since_s = None
        elif self._empty_since_s is None:
            self._empty_since_s = time.monotonic()
            notice = f"The Dask cluster has no workers. Waiting up to {self._wait_s} s for one."
            print(notice, file=sys.stderr, flush=True)
        elif time.monotonic() - self._empty_since_s >= self._wait_s:
            raise OperationalError(
                "cannot run on the Dask cluster",
                f"it has had no workers for {self._wait_s} s",
                fix=f"start some with `dask worker`, or set {WAIT_VARIABLE} to wait longer",
            )
