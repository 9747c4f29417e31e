"""The semantic remainder: put to a model in one batch, and only once the mechanical part holds."""

from __future__ import annotations

import difflib
import itertools

from ..errors import BackendError, Unprovable
from ..proof.checks import Scene
from ..proof.report import CONTROLLER, Report, State
from ..redaction import is_confidential, redact
from ..reflex.protocol import Answer, yes_or_no
from .board import Card
from .supervisor import CardSupervisor


def judge_remainder(supervisor: CardSupervisor, run_id: int | None, claim: str) -> Report:
    """Record a model's verdicts. Doubt, a failed call and no backend all mean review."""
    prover, reflex = supervisor.prover(), supervisor.reflex
    scene = prover.scene()
    report = prover.report(scene.now)
    semantic = (s.criterion for s in report.missing if s.criterion.kind == "semantic")
    known = {criterion.id: prover.ledger.find(criterion, scene.now) for criterion in semantic}
    # A model answers once for one content: asking again would be rolling dice.
    unasked = [prover.contract[n] for n, v in known.items() if v is None or v.judge == CONTROLLER]
    if reflex is None or not unasked or report.verdict != "NEEDS_REVIEW":
        return report
    questions = {
        c.id: yes_or_no(f"Do the changes show that this is met? {redact(c.description)}")
        for c in unasked
    }
    try:
        state = _evidence(supervisor.card(), claim, scene, reflex.authority.max_state_chars)
        reply = reflex.ask("completion", state, questions, supervisor.task_id, run_id)
    except (BackendError, Unprovable) as reason:
        for criterion in unasked:
            detail = f"no model judged this ({reason})"
            prover.ledger.record(criterion, scene.now, State.NEEDS_REVIEW, detail)
    else:
        for criterion in unasked:
            verdict = _verdict(reply.answers[criterion.id], supervisor.settings.pass_probability)
            prover.ledger.record(criterion, scene.now, *verdict, f"model:{reflex.authority.name}")
    return prover.report()


def _verdict(answer: Answer, needed: float) -> tuple[State, str]:
    odds = f"(probability of yes {answer.yes:.2f})"
    if answer.confidence < needed:
        return State.NEEDS_REVIEW, f"the model is unsure {odds}"
    if answer.choice == "true":
        return State.VERIFIED_PASS, f"judged met {odds}"
    return State.FAIL, f"judged not met {odds}"


def _evidence(card: Card, claim: str, scene: Scene, room: int) -> str:
    """The whole card and diff. A model that would see only a part of them is not asked."""
    account = f"The worker's own account, unverified: {claim}\n\n" * (len(claim) <= room // 10)
    diffs = (f"=== {p} ({how})\n{_diff(scene, p)}\n" for p, how in scene.changes().items())
    text = ""
    for part in itertools.chain([f"Task: {card.title}\n{card.body}\n\n{account}Changes:\n"], diffs):
        text += redact(part)
        if len(text) > room:
            raise Unprovable(
                "the card and the change are larger than the backend's max_state_chars"
            )
    return text


def _diff(scene: Scene, path: str) -> str:
    if is_confidential(path) or (scene.root / path).is_symlink():
        return "(content withheld)"
    old, new = scene.read_original(path), scene.read(path)
    if b"\0" in old or b"\0" in new:
        return "(binary)"
    before, after = (data.decode(errors="replace").splitlines() for data in (old, new))
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])
