"""What a controller remembers of a job. Any later controller can go on from it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from ..supervision.store import Store

KIND = "nerve-remote-job"
REMOTE_LOCK = "nerve-remote:"
ENDED = ("FINISHED", "FAILED", "RATE_LIMITED", "TIMED_OUT", "CANCELLED", "LOST")


@dataclass
class RemoteJob:
    job_id: str
    task_id: str
    host: str  # The alias.
    places: dict[str, str]  # As they were at the start, since the admin may move them.
    folder: str
    worker: dict[str, Any]
    instructions: str
    fresh: bool
    state: str = "PREPARING"  # Then SENDING, and NOT_STARTED or RUNNING and one of ENDED.
    run_id: int | None = None
    checkout: str = ""
    prefix: str = ""
    start: dict[str, str] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    cancel: bool = False
    events_seen: int = 0
    usage: dict[str, int] = field(default_factory=dict)
    problem: str | None = None
    ending: dict[str, Any] = field(default_factory=dict)  # The remote's own account.
    tree: dict[str, str] | None = None  # The work that came back and was not fenced out.
    result: dict[str, Any] | None = None
    collected: bool = False

    @property
    def claim_lock(self) -> str:
        return REMOTE_LOCK + self.job_id

    def save(self, store: Store) -> None:
        store.keep(KIND, self.job_id, asdict(self), self.task_id)

    def status(self) -> dict[str, Any]:
        shown = ("job_id", "task_id", "run_id", "host", "state", "collected", "usage", "problem")
        return {
            **{name: getattr(self, name) for name in shown},
            "cancel_requested": self.cancel,
            "withheld": self.withheld,
        }


def jobs(store: Store, task_id: str | None = None) -> list[RemoteJob]:
    """Oldest first."""
    return [RemoteJob(**fields) for fields in store.documents(KIND, task_id=task_id)]
