"""Starts a job on its host, and keeps the controller's records and the remote's in step.

Each step is recorded before the next, and can be repeated, so a kill anywhere loses nothing.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from ..errors import NerveError
from ..settings.remote_host import RemoteHost
from ..supervision.board import Board
from ..supervision.supervisor import CardSupervisor
from ..text import digest
from ..workspace.gitcopy import Checkout, Copy, Tree, history_of
from . import seed, ssh
from .record import ENDED, RemoteJob, jobs
from .wire import Unreachable

CLAIM_GRACE_SECONDS = 86_400  # How long after its time limit a job's result may be collected.
_COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_USAGE = ("input_tokens", "output_tokens", "model_calls", "supervisor_tokens")


class ClaimingBoard(Board, Protocol):
    """A board on which a controller can hold a card for a worker elsewhere."""

    def create(self, title: str, body: str, workspace: Path) -> str: ...

    def claim(self, task_id: str, lock: str, seconds: int) -> None: ...

    def release(self, task_id: str, reason: str) -> None: ...

    def comments(self, task_id: str) -> list[str]: ...


def is_commit(name: object) -> bool:
    return isinstance(name, str) and _COMMIT.fullmatch(name) is not None


def copy_folder(supervisor: CardSupervisor) -> Path:
    """Where a card's results are verified."""
    if supervisor.store.folder is None:
        raise NerveError("Remote jobs need records on disk.")
    return supervisor.store.folder / "nerve-remote" / supervisor.task_id


class Link:
    """The caller holds the card's lock."""

    def __init__(
        self, supervisor: CardSupervisor, board: ClaimingBoard, host: RemoteHost, job: RemoteJob
    ) -> None:
        self.supervisor, self.board, self.host, self.job = supervisor, board, host, job
        self.copy = Copy(copy_folder(supervisor))

    def ask(self, operation: str, request: Mapping[str, Any] | None = None, **io: Any) -> Any:
        address = {"operation": operation, "job_id": self.job.job_id, **self.job.places}
        return ssh.exchange(self.host, {**address, **(request or {})}, **io)

    def save(self) -> None:
        with self.supervisor.store.transaction(durable=True):
            self.job.save(self.supervisor.store)

    def holds_card(self) -> bool:
        job = self.job
        return job.run_id is not None and self.supervisor.is_current(job.run_id, job.claim_lock)

    def advance(self) -> None:
        """Do whatever is due. A host that cannot be reached is noted, and tried again next time."""
        job = self.job
        if job.state in (*ENDED, "NOT_STARTED"):
            return
        job.problem = None
        try:
            if job.state == "PREPARING" or not self._follow():
                self._start()
        except Unreachable as error:
            job.problem = str(error)
        self.save()

    # Starting

    def _start(self) -> None:
        job = self.job
        if job.state == "RUNNING":
            job.state, job.ending = "LOST", {"problem": "its folder on the host is gone"}
            return
        try:
            if job.cancel:
                raise NerveError("It was cancelled before it started.")
            if job.state == "PREPARING":
                self.ask("check", {"folder": job.folder})  # Before the board is touched.
                self._claim()
                self._prepare()
            if not self.holds_card():
                raise NerveError(f"Its run no longer holds {job.task_id}.")
            self._send()
        except (NerveError, OSError) as error:
            if isinstance(error, Unreachable) and job.state == "SENDING":
                raise
            job.state, job.problem, job.collected = "NOT_STARTED", str(error), True
            if self.supervisor.card().claim_lock == job.claim_lock:
                self.board.release(job.task_id, f"Nerve: the remote job did not start: {error}")

    def _claim(self) -> None:
        job = self.job
        if self.supervisor.card().claim_lock != job.claim_lock:
            seconds = job.worker["timeout_seconds"] + CLAIM_GRACE_SECONDS
            self.board.claim(job.task_id, job.claim_lock, seconds)
        job.run_id = self.supervisor.card().run_id

    def _prepare(self) -> None:
        """Copy the starting state, and lock the Definition of Done against that copy."""
        supervisor, job = self.supervisor, self.job
        earlier = [other for other in jobs(supervisor.store, job.task_id) if other.tree]
        if earlier and earlier[-1].tree and supervisor.result_ref() and not job.fresh:
            last = earlier[-1]
            job.checkout, job.prefix, job.withheld = last.checkout, last.prefix, last.withheld
            job.start = earlier[-1].tree
        else:
            checkout = Checkout.read(supervisor.card().workspace or Path("(no workspace)"))
            files = (checkout.top / path for path in checkout.changed)
            plain = (file for file in files if file.is_file() and not file.is_symlink())
            seed.refuse_credentials((str(file), file.read_bytes()) for file in plain)
            self.copy.borrow(checkout.top)
            job.start = asdict(self.copy.record(checkout.top, checkout.changed))
            job.checkout, job.prefix = str(checkout.top), checkout.prefix
            job.withheld = list(checkout.withheld)
            supervisor.log(job.run_id, "REMOTE_RESULT", ref=None, workspace=None)
        self.show(Tree(**job.start))
        kept = [p.removeprefix(job.prefix) for p in job.withheld if p.startswith(job.prefix)]
        if supervisor.bind(self.copy.root / job.prefix, kept=kept) and job.run_id is not None:
            supervisor.bind_run(job.run_id, job.claim_lock)
        job.state = "SENDING"
        self.save()

    def show(self, tree: Tree) -> None:
        self.copy.check_out(tree)
        self.copy.add_ignored(Path(self.job.checkout), self.job.withheld)

    def _send(self) -> None:
        job, card = self.job, self.supervisor.card()
        notes = [*self.board.comments(job.task_id), *filter(None, [job.instructions])]
        body = "\n\n## Notes for this run\n".join(filter(None, [card.body, "\n\n".join(notes)]))
        text = f"{card.title}\n{body}".encode(errors="replace")
        seed.refuse_credentials([("the task's text", text)])
        history = history_of(self.copy.root)
        cache = digest([job.checkout, history])[:16]  # The host keeps history, to be sent it once.
        request = {
            "folder": job.folder,
            "cache": cache,
            "history": history,
            "prefix": job.prefix,
            "start": job.start,
            "card": {"title": card.title, "body": body, "seed": seed.export(self.supervisor)},
            "worker": job.worker,
        }
        known = filter(is_commit, self.ask("known", {"cache": cache}).get("commits", ()))
        with tempfile.TemporaryFile() as pack:
            self.copy.pack(Tree(**job.start), known, pack)
            self.ask("start", request, upload=pack)
        job.state = "RUNNING"

    # Following

    def _controls(self) -> dict[str, Any]:
        """Everything that the controller wants of this run. The remote applies what is new."""
        supervisor, job = self.supervisor, self.job
        run = supervisor.store.run(job.task_id, job.run_id or 0)
        stops = supervisor.store.events(job.task_id, "STOP_REQUESTED")
        stale = not self.holds_card()
        return {
            "cancel": job.cancel or stale,
            "directives": supervisor.store.directives(job.task_id, job.run_id or 0),
            "hold": run and run.hold,
            "stop": any(event.run_id == job.run_id for event in stops),
            "contract": supervisor.binding and supervisor.contract.to_dict(),
        }

    def _follow(self) -> bool:
        """False if the host does not know the job."""
        job, store = self.job, self.supervisor.store
        reply = self.ask("follow", {"controls": self._controls(), "events_seen": job.events_seen})
        try:
            state, events = reply["state"], list(seed.reported(reply["events"]))
            usage = {name: min(max(int(reply["usage"][name]), 0), 10**12) for name in _USAGE}
            ending, seen = dict(reply["ending"]), job.events_seen + len(reply["events"])
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise NerveError(f"{job.host} did not answer as Nerve does.") from None
        if state not in ("RUNNING", *ENDED):
            return False
        with store.transaction():
            for kind, data in events:
                self.supervisor.log(job.run_id, kind, **data)
            sent, output = (usage[name] - job.usage.get(name, 0) for name in _USAGE[:2])
            store.add_usage(job.task_id, job.run_id or 0, sent, output, 0)
            job.state, job.usage, job.ending, job.events_seen = state, usage, ending, seen
            job.save(store)
        return True
