"""One card's contract, runs and evidence. Knows no host, and changes no task state itself."""

from __future__ import annotations

import threading
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from ..contract.criteria import Contract
from ..contract.reading import parse_card, repository_default
from ..errors import ContractError, NerveError
from ..proof.checks import Shell
from ..proof.prover import Ledger, Prover
from ..proof.report import Report
from ..redaction import redact
from ..reflex import Reflex
from ..settings import Settings
from ..text import clip, digest, printable
from ..workspace.baseline import Baseline
from ..workspace.snapshots import Workspace
from .board import Board, Card, Review
from .budget import token_target
from .store import Binding, Run, Store

_MAX_REASON_CHARS = 4000


class CardSupervisor:
    def __init__(
        self,
        task_id: str,
        store: Store,
        board: Board,
        settings: Settings | None = None,
        reflex: Reflex | None = None,
    ) -> None:
        self.task_id = task_id
        self.store = store
        self.board = board
        self.settings = settings or Settings()
        self.reflex = reflex
        self.checking = threading.RLock()  # Two sets of checks in one workspace would collide.
        self._binding: Binding | None = None
        self._workspace: Workspace | None = None
        self._baseline: Baseline | None = None

    def card(self) -> Card:
        card = self.board.card(self.task_id)
        if card is None:
            raise NerveError(f"The board has no card {self.task_id!r}.")
        return card

    def log(self, run_id: int | None, kind: str, /, **data: Any) -> None:
        self.store.add_event(self.task_id, run_id, kind, data)

    # The contract

    @property
    def binding(self) -> Binding | None:
        """The locked contract as last amended, or None for an unsupervised card."""
        if self.store.revision(self.task_id) != (self._binding.revision if self._binding else 0):
            self._binding = self.store.binding(self.task_id)
        return self._binding

    @property
    def contract(self) -> Contract:
        if binding := self.binding:
            return binding.contract
        raise ContractError(f"{self.task_id} has no Definition of Done bound to it.")

    def bind(
        self,
        workspace: Path | None = None,
        given: Contract | None = None,
        *,
        kept: Collection[str] = (),
    ) -> Binding | None:
        """Lock the given contract, the card's or the repository's default, unless one is locked.

        The first call with a workspace also takes the baseline, with `kept` files even if ignored.
        """
        card = self.card()
        if self.binding is None:
            try:
                contract, source = (
                    (given, "controller") if given else (parse_card(card.body), "card")
                )
                if contract is None and workspace:
                    contract, source = repository_default(workspace), "default"
            except ContractError as error:
                self.store.note_card(self.task_id, workspace, printable(str(error)))
                raise
            with self.store.transaction(durable=True):
                if contract and not self.store.revision(self.task_id):
                    self.store.add_contract(self.task_id, Binding(contract, 1, source), "bound")
                    self.log(card.run_id, "BOUND", hash=contract.hash, body=digest(card.body))
        elif given and given.hash != self.contract.hash:
            raise ContractError(
                f"{self.task_id} has a locked Definition of Done. Amend it instead."
            )
        self.store.note_card(self.task_id, workspace)
        if workspace and self.binding and self.store.baseline(self.task_id) is None:
            folder = self._open_workspace()
            snapshot = folder.snapshot(self.contract.named_paths, kept)
            baseline = Baseline.capture(folder.root, snapshot)
            self.store.keep_first_baseline(self.task_id, baseline.to_bytes())
        return self.binding

    def amend(self, contract: Contract, reason: str) -> None:
        """For controllers. Verdicts on criteria that stay the same still count."""
        card, old = self.card(), self.contract
        with self.store.transaction(durable=True):
            amended = Binding(contract, self.store.revision(self.task_id) + 1, "controller")
            self.store.add_contract(self.task_id, amended, printable(reason))
            change = {"hash": contract.hash, "was": old.hash, "reason": reason}
            self.log(card.run_id, "AMENDED", **change, body=digest(card.body))
            if card.run_id is not None:
                self._open_run(card, card.run_id, None)
                text = f"The Definition of Done was amended. It is now:\n{outline(contract)}"
                self.store.add_directive(self.task_id, card.run_id, printable(text))

    # Runs

    def is_current(self, run_id: int, claim_lock: str | None = None) -> bool:
        """Whether the board still gives the card to exactly this run."""
        card = self.board.card(self.task_id)
        if card is None or card.status != "running" or card.run_id != run_id:
            return False
        return claim_lock in (None, card.claim_lock)

    def bind_run(self, run_id: int, owner: str | None = None) -> Run:
        card = self.card()
        if not self.is_current(run_id):
            raise NerveError(f"Run {run_id} is stale: it does not hold {self.task_id} any more.")
        self._open_run(card, run_id, owner)
        return self.run(run_id)

    def _open_run(self, card: Card, run_id: int, owner: str | None) -> None:
        target = token_target(self.contract, card.body, self.settings.budget_scale)
        self.store.open_run(self.task_id, run_id, card.claim_lock, owner, target)

    def run(self, run_id: int) -> Run:
        if run := self.store.run(self.task_id, run_id):
            return run
        raise NerveError(f"Run {run_id} of {self.task_id} is not bound.")

    # Evidence

    def _open_workspace(self) -> Workspace:
        path = self.store.workspace(self.task_id)
        if path is None:
            raise NerveError(f"{self.task_id} has no workspace yet: no run has started.")
        if self._workspace is None or self._workspace.root != path.resolve():
            self._workspace = Workspace(path, never_read=self.store.folder)
        return self._workspace

    def result_ref(self) -> str | None:
        """The Git ref that holds the work, if what is being judged came from a remote run."""
        for event in self.store.events(self.task_id, "REMOTE_RESULT")[-1:]:
            if event.data["workspace"] == str(self.store.workspace(self.task_id)):
                return str(event.data["ref"])
        return None

    def prover(self) -> Prover:
        if self._baseline is None and (stored := self.store.baseline(self.task_id)):
            self._baseline = Baseline.from_bytes(stored)
        save = partial(self.store.add_verdict, self.task_id)
        ledger = Ledger(self.store.verdicts(self.task_id), save)
        shell = Shell(self.settings.pass_env, self.settings.login_shell)
        return Prover(self.contract, self._open_workspace(), self._baseline, ledger, shell)

    def verify(self, only: Collection[str] = ()) -> Report:
        """Run the mechanical checks that do not already hold."""
        with self.checking:
            return self.prover().prove([self.contract[name].id for name in only])

    def checkpoint(self, run_id: int | None, note: str = "") -> Report:
        report = self.verify()
        self.log(run_id, "CHECKPOINT", verified=report.verified, content=report.content, note=note)
        return report

    def hand_off(
        self,
        run_id: int | None,
        reason: str,
        report: Report | None = None,
        *,
        proposed: bool = False,
    ) -> None:
        """Checkpoint, then ask the board for review. The reviewer decides what happens next."""
        report = report or self.checkpoint(run_id)
        if run_id is not None and not self.is_current(run_id):
            raise NerveError(f"Run {run_id} is stale: it does not hold {self.task_id} any more.")
        reason = redact(printable(reason))
        lines = [f"Nerve: {reason}", f"Verified: {', '.join(report.verified) or 'nothing yet'}."]
        if ref := self.result_ref():
            lines.append(f"The work is at {ref}")
        if report.verdict != "FAIL":
            lines.append(f"To close it, a person runs: hermes-nerve accept {self.task_id}")
        lines.append(report.explain(report.missing))
        earlier = self.store.events(self.task_id, "HANDOFF")
        why = Review.UNFINISHED if report.verdict == "FAIL" else Review.FINISHED
        if any(event.data["content"] == report.content for event in earlier):
            why = Review.PERSON
        text = clip("\n".join(lines).strip(), _MAX_REASON_CHARS)
        self.board.request_review(self.task_id, text, why)
        self.log(run_id, "HANDOFF", reason=reason, content=report.content, proposed=proposed)


def outline(contract: Contract) -> str:
    return "\n".join(f"- {c.id}: {c.description}" for c in contract.criteria)
