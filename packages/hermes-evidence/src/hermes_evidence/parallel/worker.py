"""The loop inside a worker process."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from hermes_evidence.parallel.isolation import JobFailure


def serve() -> None:
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    # Jobs build long histories without cycles; at the default, a tenth of their time is collection.
    gc.set_threshold(100_000)
    threading.Thread(target=_die_with_parent, args=[os.getppid()], daemon=True).start()
    try:
        connection.send(True)
        while True:
            result = JobFailure.catch(_run, connection.recv_bytes())
            sys.stdout.flush()
            connection.send(result)
    except (EOFError, ConnectionError):
        _end_own_group()


def _run(message: bytes) -> object:
    function, job = pickle.loads(message)
    return function(job)


def _die_with_parent(parent: int) -> None:
    # A job that hangs never reads the closed connection.
    while os.getppid() == parent:
        time.sleep(0.5)
    _end_own_group()


def _end_own_group() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)
