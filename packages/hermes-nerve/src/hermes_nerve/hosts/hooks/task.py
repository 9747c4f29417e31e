"""One session's locked contract, baseline and verdicts, in a folder of its own."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ... import durable
from ...contract.criteria import Contract
from ...errors import NerveError
from ...proof.checks import Shell
from ...proof.prover import Ledger, Prover
from ...proof.report import Report, State, Verdict
from ...workspace.baseline import Baseline
from ...workspace.snapshots import Workspace
from . import loops, places

_KIND = "nerve-task"
# While a task is in one of these, its baseline and its criteria stay.
UNFINISHED = ("OPEN", "UNPROVED", "NEEDS_REVIEW")


@dataclass
class Task:
    id: str  # The client's session id.
    client: str
    workspace: str
    title: str
    contract: Contract | None = None
    from_prompt: bool = False
    phase: str = "OPEN"
    note: str = ""  # Why it is in that phase.
    refusals: int = 0  # Since the last prompt.
    left_at: str | None = None  # The files' digest when the agent last tried to stop.
    verdicts: list[Verdict] = field(default_factory=list)
    updated_at: float = 0
    moved_from: str | None = None  # Where it began, if the work went to another Git worktree.

    @property
    def folder(self) -> Path:
        return places.task_folder(self.id)

    @classmethod
    def load(cls, folder: Path) -> Task | None:
        path = folder / places.TASK_FILE
        if (stored := durable.read(path, _KIND)) is None:
            return None
        contract = stored["contract"] and Contract.from_dict(stored["contract"])
        if stored.pop("hash") != (contract and contract.hash):
            raise NerveError(f"The contract in {path} does not match its locked hash.")
        verdicts = [Verdict(**{**v, "state": State(v["state"])}) for v in stored["verdicts"]]
        return cls(**{**stored, "contract": contract, "verdicts": verdicts})

    def save(self) -> None:
        self.updated_at = time.time()
        contract = self.contract
        locked = {"contract": contract and contract.to_dict(), "hash": contract and contract.hash}
        latest = {(v.criterion, v.subject): asdict(v) for v in self.verdicts}
        fields = {**vars(self), **locked, "verdicts": list(latest.values())}
        durable.write(self.folder / places.TASK_FILE, _KIND, fields)

    def enter(self, phase: str, note: str = "") -> None:
        self.phase, self.note = phase, note
        self.save()

    def keep_baseline(self, baseline: Baseline) -> None:
        durable.write_bytes(self.folder / "baseline", baseline.to_bytes())
        (self.folder / places.LOOPS_FILE).unlink(missing_ok=True)

    def baseline(self) -> Baseline:
        return Baseline.from_bytes((self.folder / "baseline").read_bytes())

    def prover(self, pass_env: tuple[str, ...] = ()) -> Prover:
        if self.contract is None:
            raise NerveError(f"Task {self.id} has no Definition of Done: {self.note}")
        ledger = Ledger(self.verdicts, self.verdicts.append)
        return Prover(self.contract, self.files(), self.baseline(), ledger, Shell(pass_env))

    def files(self) -> Workspace:
        return Workspace(Path(self.workspace), never_read=places.state_folder().resolve())

    def status(self) -> dict[str, Any]:
        """The verdicts as they stand for the files that are there now. Runs no check."""
        fields = {name: getattr(self, name) for name in ("client", "workspace", "title", "note")}
        status = {"task_id": self.id, "phase": self.phase, "refusals": self.refusals, **fields}
        if self.contract:
            try:
                report = self.prover().report()
            except NerveError as error:
                report = Report.unproved(self.contract, str(error))
            if self.phase == "PROVED" and not report.passed:
                status |= {"phase": "STALE", "note": "the files have changed since it was proved"}
            status = {**report.to_dict(), **status, "directives": loops.directives(self.folder)}
        return {**status, **durable.document("nerve-task-status", {})}


@contextlib.contextmanager
def held(session: str) -> Iterator[Task | None]:
    """The session's task, if it has one, which no other process changes meanwhile."""
    folder = places.task_folder(session)
    with durable.locked(folder / "lock"):
        yield Task.load(folder)


def tasks_around(folder: Path) -> Iterator[Task]:
    """The tasks whose workspace is this folder, is above it or is below it. Newest first."""
    files = places.state_folder().glob(f"tasks/*/{places.TASK_FILE}")
    top = places.repository_top(folder)
    for file in sorted(files, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        try:
            stored = durable.read(file, _KIND) or {}
            roots = [Path(root) for root in (stored["workspace"], stored.get("moved_from")) if root]
        except (NerveError, KeyError):
            continue  # One damaged record must not stop the work in every folder.
        related = (r for r in roots if r.is_relative_to(folder) or folder.is_relative_to(r))
        if top in map(places.repository_top, related) and (task := Task.load(file.parent)):
            yield task


def named(start: str) -> str | None:
    """The id of the one task that starts so."""
    files = places.state_folder().glob(f"tasks/*/{places.TASK_FILE}")
    found = [file.parent.name for file in files if file.parent.name.startswith(start)]
    if len(found) > 1 and start not in found:
        raise NerveError(f"{len(found)} tasks start with {start!r}. Give more of the id.")
    return min(found, key=len, default=None)
