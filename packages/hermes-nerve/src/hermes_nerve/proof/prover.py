"""Proves a contract against a workspace, and ties each verdict to the content it was proved on."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..contract.criteria import Contract, Criterion
from ..contract.reading import read_card
from ..errors import Unprovable
from ..redaction import redact
from ..text import digest, listing, printable
from ..workspace import git
from ..workspace.baseline import Baseline
from ..workspace.snapshots import Snapshot, Workspace, differences
from .checks import CHECKS, RUNS_CODE, Scene, Shell
from .report import CONTROLLER, Report, Standing, State, Verdict

# A check may write files, such as a build's. What it writes must stop changing within this many.
_ROUNDS = 3


def subject_of(criterion: Criterion, snapshot: Snapshot) -> str:
    """A digest of everything that this criterion's verdict depends on."""
    params = criterion.params
    if criterion.kind == "files":
        return digest(sorted(snapshot.select(params["paths"])))
    if criterion.kind == "protected":
        return digest(snapshot.select(params["paths"]))
    content = digest(snapshot.select(params["inputs"])) if "inputs" in params else snapshot.digest
    if criterion.kind == "commit" or re.search(r"\bgit\b", params.get("run", "")):
        return digest([content, snapshot.head, snapshot.uncommitted])
    return content


class Ledger:
    """The latest verdict on each criterion for each content."""

    def __init__(
        self, verdicts: Iterable[Verdict] = (), save: Callable[[Verdict], None] | None = None
    ) -> None:
        self._latest = {(v.criterion, v.subject): v for v in verdicts}
        self._save = save

    def record(
        self,
        criterion: Criterion,
        snapshot: Snapshot,
        state: State,
        detail: str,
        judge: str = CONTROLLER,
    ) -> None:
        subject = subject_of(criterion, snapshot)
        verdict = Verdict(criterion.digest, subject, state, redact(printable(detail)), judge)
        if self._save:
            self._save(verdict)
        self._latest[criterion.digest, subject] = verdict

    def find(self, criterion: Criterion, snapshot: Snapshot) -> Verdict | None:
        return self._latest.get((criterion.digest, subject_of(criterion, snapshot)))

    def ever_passed(self, criterion: Criterion) -> bool:
        own = (v for v in self._latest.values() if v.criterion == criterion.digest)
        return any(verdict.state == State.VERIFIED_PASS for verdict in own)


@dataclass
class Prover:
    contract: Contract
    workspace: Workspace
    baseline: Baseline | None
    ledger: Ledger
    shell: Shell

    def scene(self) -> Scene:
        at_start = self.baseline.snapshot.files if self.baseline else ()
        now = self.workspace.snapshot(self.contract.named_paths, at_start)
        return Scene(self.workspace.root, now, self.baseline, self.shell)

    def report(self, snapshot: Snapshot | None = None) -> Report:
        """Where stored verdicts leave the contract. Runs no check."""
        now = snapshot or self.scene().now
        standings: dict[str, Standing] = {}
        for criterion in self.contract.in_order():
            prerequisites = self.contract.prerequisites(criterion)
            open_ = [n for n in prerequisites if standings[n].state != State.VERIFIED_PASS]
            standings[criterion.id] = self._standing(criterion, now, open_)
        ordered = tuple(standings[criterion.id] for criterion in self.contract.criteria)
        return Report(self.contract, digest([now.digest, dict(now.named), now.head]), ordered)

    def _standing(self, criterion: Criterion, now: Snapshot, open_: list[str]) -> Standing:
        verdict = self.ledger.find(criterion, now)
        if verdict:
            waits = verdict.state == State.VERIFIED_PASS
        else:  # Semantic criteria are judged together, so they wait only for a failure.
            waits = criterion.kind != "semantic" or self._fails(open_, now)
        if open_ and waits:
            return Standing(criterion, State.WAITING, f"waits for {listing(open_)}")
        if verdict:
            return Standing(criterion, verdict.state, verdict.detail, verdict.judge)
        if criterion.kind == "semantic":
            return Standing(criterion, State.NEEDS_REVIEW, "no mechanical check can prove this")
        if self.ledger.ever_passed(criterion):
            return Standing(criterion, State.STALE, "passed before, but the files have changed")
        return Standing(criterion, State.UNPROVED)

    def _fails(self, names: Iterable[str], now: Snapshot) -> bool:
        """Whether any of these, or anything they depend on, has failed on this content."""
        seen, waiting = set(), set(names)
        while waiting:
            seen.add(name := waiting.pop())
            verdict = self.ledger.find(self.contract[name], now)
            if verdict and verdict.state == State.FAIL:
                return True
            waiting.update(set(self.contract[name].depends_on) - seen)
        return False

    def prove(self, only: Collection[str] = ()) -> Report:
        """Run every mechanical check that has not already passed on this content."""
        tried: set[tuple[str, str]] = set()
        scene = self.scene()
        for rounds_left in reversed(range(_ROUNDS)):
            began = scene.now
            for criterion in self.contract.in_order():
                attempt = (criterion.id, subject_of(criterion, scene.now))
                wanted = not only or criterion.id in only
                if wanted and attempt not in tried and self._is_due(criterion, scene.now):
                    tried.add(attempt)
                    scene = self._check(criterion, scene, last_chance=not rounds_left)
            scene = self.scene()
            if scene.now == began:
                break
        return self.report(scene.now)

    def _is_due(self, criterion: Criterion, now: Snapshot) -> bool:
        if criterion.kind not in CHECKS or self._fails(criterion.depends_on, now):
            return False
        known = self.ledger.find(criterion, now)
        # A failure is tried again, since its cause may lie outside the files.
        return not known or (known.judge == CONTROLLER and known.state != State.VERIFIED_PASS)

    def _check(self, criterion: Criterion, before: Scene, *, last_chance: bool) -> Scene:
        try:
            finding = CHECKS[criterion.kind](criterion.params, before)
            state, detail = State.VERIFIED_PASS if finding.passed else State.FAIL, finding.detail
        except Unprovable as reason:
            state, detail = State.NEEDS_REVIEW, str(reason)
        after = self.scene() if criterion.kind in RUNS_CODE else before
        moved = subject_of(criterion, after.now) != subject_of(criterion, before.now)
        if moved and state == State.VERIFIED_PASS:
            if not last_chance:
                return after
            changed = listing(differences(before.now.files, after.now.files)) or "its inputs"
            state = State.FAIL
            detail = (
                f"it passes, but {changed} changed while it ran, {_ROUNDS} times in a row. "
                "List new generated files in .gitignore, and stop background jobs."
            )
        self.ledger.record(criterion, after.now, state, detail)
        return after


def verify(
    card: Contract | Path | str,
    workspace: Path | str = ".",
    *,
    base: Path | str | None = None,
    pass_env: Sequence[str] = (),
) -> Report:
    """Try a Definition of Done on a folder, with no host and no model. It runs the card's commands.

    Args:
        card: A contract, or the path of a card that holds one.
        workspace: The folder to check.
        base: What "unchanged" and "new" refer to: a Git revision (HEAD by default) or a folder.
        pass_env: Variables that checks may see, although they are named like credentials.

    Returns:
        Where each criterion stands. A check that fails is a result, and not an error.

    Raises:
        NerveError: The card, the workspace or the base cannot be read.
    """
    contract = card if isinstance(card, Contract) else read_card(card)
    prover = Prover(contract, Workspace(Path(workspace)), None, Ledger(), Shell(tuple(pass_env)))
    scene = prover.scene()
    is_revision = isinstance(base, str) and git.commit_of(scene.root, base)
    if base is not None and not is_revision and Path(base).is_dir():
        earlier = Workspace(Path(base))
        # Without a head, every file is copied: the workspace's Git may not have this one's.
        snapshot = replace(earlier.snapshot(contract.named_paths), head=None)
        prover.baseline = Baseline.capture(earlier.root, snapshot)
    elif base is not None or scene.now.head:
        prover.baseline = Baseline.at_revision(scene.root, scene.now, str(base or "HEAD"))
    return prover.prove()
