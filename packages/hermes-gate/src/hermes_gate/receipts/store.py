"""Stored passes, shared by every worktree. Only these are ever trusted."""

# ruff: noqa: PTH103, PTH108, PTH110, PTH116, PTH118, PTH123 - pathlib is slow.
import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.storage import (
    DAY,
    read_sealed,
    remove_older_than,
    write_atomically,
    write_sealed,
)

PASS_SCHEMA = "hermes-gate/pass-v1"
NO_RECEIPT = "no receipt: "  # Starts the warning of a run whose PASS could not be stored.
LIFETIMES = {"passes": 30 * DAY, "tmp": DAY}


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """The kernel releases this lock if its holder dies, so none is ever left behind."""
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "lock"), "ab") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


class Store:
    def __init__(self, repo: Repository) -> None:
        self._state = repo.shared_state

    def _path(self, key: str) -> str:
        return os.path.join(self._state, "passes", f"{key}.json")

    def read(self, key: str) -> dict[str, Any]:
        return read_sealed(self._path(key), PASS_SCHEMA, key) or {}

    @contextlib.contextmanager
    def editing(self, key: str) -> Iterator[dict[str, Any]]:
        with locked(self._state):
            record = self.read(key)
            yield record
            write_sealed(self._path(key), PASS_SCHEMA, key, record)
            self._prune()

    def revoke(self, key: str) -> None:
        with locked(self._state), contextlib.suppress(FileNotFoundError):
            os.unlink(self._path(key))

    def passed(self, key: str, job: Job, within: float | None = None) -> Outcome | None:
        """The stored PASS, if it covers every file of the job and is not older than `within`."""
        record = self.read(key)
        if within is not None and time.time() - record.get("earned_at", 0) > within:
            return None
        if record and set(record["files"]).issuperset(job.files):
            return Outcome(*record["outcome"])
        return None

    def add_pass(self, key: str, job: Job, outcome: Outcome) -> None:
        """A narrower run adds to what is covered and never takes from it."""
        with self.editing(key) as record:
            record.update(files=sorted({*record.get("files", ()), *job.files}), outcome=outcome)
            record["earned_at"] = time.time()

    def _prune(self) -> None:
        marker = os.path.join(self._state, "pruned")
        if not os.path.exists(marker) or time.time() - os.stat(marker).st_mtime > DAY:
            write_atomically(marker, b"")
            for name, lifetime in LIFETIMES.items():
                remove_older_than(os.path.join(self._state, name), lifetime)
