"""Proves a contract against a workspace, and ties each verdict to the content it was proved on."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..contract.criteria import PROJECT_KINDS, Contract, Criterion
from ..contract.reading import read_card
from ..errors import Unprovable
from ..redaction import redact
from ..text import digest, listing, printable
from ..workspace import branch, git
from ..workspace.baseline import Baseline
from ..workspace.snapshots import Snapshot, Workspace, differences
from .checks import CHECKS, COMPARISONS, RUNS_CODE, Finding, Scene, Shell, project
from .report import CONTROLLER, RULE, Report, Standing, State, Verdict

# A check may write files, such as a build's. What it writes must stop changing within this many.
_ROUNDS = 3
_DISPUTE = ". Undo that. If the task calls for it, say you are done again, and a person will judge."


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
    # Where the work may have begun, if that could be before the baseline.
    earliest: Baseline | None = None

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
            standing = self._standing(criterion, now, open_)
            standings[criterion.id] = replace(standing, commands=self._commands(criterion, now))
        ordered = tuple(standings[criterion.id] for criterion in self.contract.criteria)
        content = digest([now.digest, dict(now.named), now.head])
        base = self.baseline.snapshot.head if self.baseline else None
        return Report(self.contract, content, ordered, base)

    def _commands(self, criterion: Criterion, now: Snapshot) -> str:
        if criterion.kind not in PROJECT_KINDS:
            return ""
        scene = Scene(self.workspace.root, now, self.baseline, self.shell)
        try:
            return ", ".join(map(str, project.resolve(criterion.kind, criterion.params, scene)))
        except Unprovable:
            return "none was found, so a person must judge"

    def send_disputes_to_review(self) -> None:
        """A worker that proposes the same content again after a doubtful FAIL gets a person."""
        now = self.scene().now
        for criterion in self.contract.criteria:
            known = self.ledger.find(criterion, now)
            if known and known.state == State.FAIL and known.judge.startswith(("model:", RULE)):
                detail = f"{known.detail.removesuffix(_DISPUTE)}, and the worker disagrees"
                self.ledger.record(criterion, now, State.NEEDS_REVIEW, detail, known.judge)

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
        state, detail, judge = self._judge(criterion, before)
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
        self.ledger.record(criterion, after.now, state, detail, judge)
        return after

    def _judge(self, criterion: Criterion, scene: Scene) -> tuple[State, str, str]:
        try:
            finding = CHECKS[criterion.kind](criterion.params, scene)
            if finding.passed and self.earliest and criterion.kind in COMPARISONS:
                _require_same_answer(criterion, replace(scene, baseline=self.earliest))
        except Unprovable as reason:
            return State.NEEDS_REVIEW, str(reason), CONTROLLER
        if finding.disputable:
            return State.FAIL, finding.detail + _DISPUTE, RULE
        return State.VERIFIED_PASS if finding.passed else State.FAIL, finding.detail, CONTROLLER


def _require_same_answer(criterion: Criterion, since_earliest: Scene) -> None:
    try:
        finding = COMPARISONS[criterion.kind](criterion.params, since_earliest)
    except Unprovable as reason:
        finding = Finding(False, str(reason))
    if not finding.passed:
        raise Unprovable(
            "It holds since HEAD, but no branch shows where the work began: give --base. "
            f"Since the first commit: {finding.detail}"
        )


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
        base: What "unchanged" and "new" refer to: a Git revision or a folder. By default, the
            commit at which the branch began.
        pass_env: Variables that checks may see, although they are named like credentials.

    Returns:
        Where each criterion stands. A check that fails is a result, and not an error.

    Raises:
        NerveError: The card, the workspace or the base cannot be read.
    """
    contract = card if isinstance(card, Contract) else read_card(card)
    return prover_for(contract, Path(workspace), base, pass_env).prove()


def prover_for(
    contract: Contract, workspace: Path, base: Path | str | None, pass_env: Sequence[str]
) -> Prover:
    prover = Prover(contract, Workspace(workspace), None, Ledger(), Shell(tuple(pass_env)))
    root, now = prover.workspace.root, prover.scene().now
    is_revision = isinstance(base, str) and git.commit_of(root, base)
    if base is not None and not is_revision and Path(base).is_dir():
        earlier = Workspace(Path(base))
        # Without a head, every file is copied: the workspace's Git may not have this one's.
        snapshot = replace(earlier.snapshot(contract.named_paths), head=None)
        prover.baseline = Baseline.capture(earlier.root, snapshot)
    elif base is not None or (now.head and (base := branch.beginning(root))):
        prover.baseline = Baseline.at_revision(root, now, str(base))
    elif now.head:
        prover.baseline = Baseline.at_revision(root, now, now.head)
        if (first := branch.first_commit(root)) is None:
            prover.earliest = Baseline(Snapshot({}, {}), {})  # Anything may be the work's.
        elif first != now.head:
            prover.earliest = Baseline.at_revision(root, now, first)
    return prover
