"""Watches one run's failures and tokens. It advises and asks for review; it stops nothing."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..errors import BackendError
from ..job import Job
from ..reflex.protocol import Answer, Question, choice, yes_or_no
from ..text import clip
from .budget import CHECKPOINTS
from .signals import REPLAN_ADVICE, Failure, Signals, Step
from .supervisor import CardSupervisor, outline

MAX_DIRECTIVE_CHARS = 320
_WATCH_CONFIDENCE = 0.75
_FORECAST_CONFIDENCE = 0.6
_CALL_TOKENS = 800  # About what one decision costs.
_NEXT_STEPS = {
    "diagnose": "Read the failing code and its error in full before you edit again.",
    "change_approach": REPLAN_ADVICE,
    "narrow": "Make one criterion pass before you touch the others.",
    "ask": "Say what you lack and block the card for input.",
}
_QUESTIONS = {
    "trajectory": choice(
        "How should this worker's run go on?",
        {
            "CONTINUE": "It is making progress.",
            "WATCH": "It shows early signs of drift, but may recover.",
            "REPLAN": "Its approach is not working, and it needs another.",
            "BLOCK": "It cannot succeed without something from outside.",
        },
    ),
    "next_step": choice("Which step would help it most?", _NEXT_STEPS),
}
_FORECAST = {"finishes": yes_or_no("Will this worker finish if it is given a few more tokens?")}


@dataclass(frozen=True)
class Assessment:
    decision: str  # CONTINUE, WATCH, REPLAN or BLOCK
    concern: str
    source: str  # "rule", or a backend's name
    confidence: float | None = None  # A rule has none.
    next_step: str = "change_approach"


class Watch:
    def __init__(self, supervisor: CardSupervisor, run_id: int) -> None:
        self._supervisor = supervisor
        self._settings = supervisor.settings
        self._run_id = run_id
        self._signals = Signals()
        self._lock = threading.RLock()
        self._job: Job[None] | None = None
        self._assessed: dict[str, int] = {}  # A failure's count when it was last assessed.
        self._checkpoints = list(CHECKPOINTS)
        self._limits_met: set[int] = set()
        self._asked_at: int | None = None
        self._replanned = False
        self._held = False

    def observe(self, step: Step) -> None:
        with self._lock:
            failure = self._signals.observe(step)
            if failure is None:
                return
            data = {"fingerprint": failure.key, "count": failure.count, "action": failure.action}
            self._supervisor.log(self._run_id, "FAILURE", **data, excerpt=failure.excerpt)
            self._on_failure(failure)

    def _on_failure(self, failure: Failure) -> None:
        if failure.count == 1:
            self._assessed.pop(failure.key, None)
        since = failure.count - self._assessed.get(failure.key, 0)
        if since < self._settings.repeated_failures or not self.wait(0):
            return
        if self._replanned and failure.key in self._assessed:
            self._hold(f"after a REPLAN, {failure}", "loop")
        elif self._replanned or self._consult(str(failure), looping=True):
            self._assessed[failure.key] = failure.count

    def record_usage(self, sent: int, output: int, reasoning: int = 0) -> None:
        supervisor = self._supervisor
        with self._lock:
            supervisor.store.add_usage(supervisor.task_id, self._run_id, sent, output, reasoning)
            run = supervisor.run(self._run_id)
            if run.hold or not self.wait(0):
                return
            limit = run.target + run.extension
            passed = [f for f in self._checkpoints if run.tokens >= f * run.target]
            self._checkpoints = self._checkpoints[len(passed) :]
            if run.tokens >= limit and limit not in self._limits_met:
                self._limits_met.add(limit)
                self._at_limit()
            elif passed:
                concern = self._signals.concern()
                supervisor.log(self._run_id, "BUDGET_CHECK", fraction=passed[-1], concern=concern)
                if concern and not self._replanned:
                    self._consult(f"{passed[-1]:.0%} of the token target is spent; {concern}")

    def wait(self, seconds: float | None) -> bool:
        """Whether no backend call is under way."""
        return self._job is None or self._job.wait(seconds)

    def _consult(self, concern: str, *, looping: bool = False) -> bool:
        """Assess the run, unless the backend has been asked too recently."""
        tokens = self._supervisor.run(self._run_id).tokens
        if self._asked_at is not None and tokens - self._asked_at < self._settings.cooldown_tokens:
            return False
        if self._can_ask():
            self._asked_at = tokens
        self._decide(lambda: self.apply(self.assess(concern, looping=looping)))
        return True

    def _decide(self, work: Callable[[], None]) -> None:
        """A backend call runs beside the worker, which never waits for it."""

        def logged() -> None:
            try:
                work()
            except Exception as error:
                self._supervisor.log(self._run_id, "ERROR", error=repr(error))

        if self._can_ask():
            self._job = Job(logged)
        else:
            work()

    def _can_ask(self) -> bool:
        supervisor = self._supervisor
        if supervisor.reflex is None:
            return False
        receipts = supervisor.store.receipts(supervisor.task_id)
        own = (r for r in receipts if r["run_id"] == self._run_id and r["role"] == "authority")
        allowance = supervisor.run(self._run_id).target * self._settings.supervisor_fraction
        return sum(receipt["tokens"] for receipt in own) + _CALL_TOKENS <= allowance

    def _ask(
        self, purpose: str, concern: str, questions: Mapping[str, Question]
    ) -> Mapping[str, Answer] | None:
        supervisor, reflex = self._supervisor, self._supervisor.reflex
        if reflex is None or not self._can_ask():
            return None
        run = supervisor.run(self._run_id)
        with self._lock:
            history = self._signals.history()
        state = (
            f"Concern: {concern}\nTokens: {run.tokens} of {run.target}\n"
            f"Latest tool calls, oldest first:\n{history}\n"
            f"Task: {supervisor.card().title}\nDefinition of Done:\n{outline(supervisor.contract)}"
        )
        state = clip(state, min(2500, reflex.authority.max_state_chars))
        try:
            return reflex.ask(purpose, state, questions, supervisor.task_id, self._run_id).answers
        except BackendError:
            return None  # The receipt has the reason, and the rules take over.

    def assess(self, concern: str, *, looping: bool = False) -> Assessment:
        answers = self._ask("trajectory", concern, _QUESTIONS)
        if answers is None or self._supervisor.reflex is None:
            return Assessment("REPLAN" if looping else "WATCH", concern, "rule")
        answer, source = answers["trajectory"], self._supervisor.reflex.authority.name
        next_step = answers["next_step"].choice
        return Assessment(answer.choice, concern, source, answer.confidence, next_step)

    def apply(self, assessment: Assessment) -> None:
        supervisor, mode, decision = (
            self._supervisor,
            self._settings.trajectory_mode,
            assessment.decision,
        )
        needed = _WATCH_CONFIDENCE if decision == "WATCH" else self._settings.directive_confidence
        if assessment.confidence is None:
            confident = (
                decision == "REPLAN"
            )  # A rule's mere worry is not worth the worker's tokens.
        else:
            confident = decision != "CONTINUE" and assessment.confidence >= needed
        with self._lock:
            directive = confident and mode != "shadow"
            supervisor.log(self._run_id, "ASSESSMENT", **vars(assessment), directive=directive)
            self._replanned |= confident and decision == "REPLAN"
            if confident and (decision == "BLOCK" or (decision, mode) == ("REPLAN", "enforced")):
                self._hold(f"{decision}: {assessment.concern}", "loop")
            elif directive:
                advice = _NEXT_STEPS[assessment.next_step]
                concern = clip(assessment.concern, MAX_DIRECTIVE_CHARS - len(advice) - 12)
                text = f"{decision}: {concern}. {advice}"
                supervisor.store.add_directive(supervisor.task_id, self._run_id, text)

    def _at_limit(self) -> None:
        supervisor, run = self._supervisor, self._supervisor.run(self._run_id)
        concern = self._signals.concern()
        spent = f"{run.tokens:,} tokens are spent, and the target was {run.target:,}"
        extension = round(run.target * self._settings.extension_fraction)

        def forecast() -> None:
            answers = self._ask(
                "forecast", f"{spent}; {concern or 'no failure repeats'}", _FORECAST
            )
            if answers["finishes"].yes >= _FORECAST_CONFIDENCE if answers else concern is None:
                supervisor.store.extend(supervisor.task_id, self._run_id, extension)
                supervisor.log(self._run_id, "EXTENSION", tokens=extension)
            else:
                self._hold(f"{spent}; {concern}" if concern else spent, "budget")

        if run.extension or not extension:
            self._hold(spent + " plus one extension" * bool(run.extension), "budget")
        else:
            self._decide(forecast)

    def _hold(self, reason: str, cause: str) -> None:
        """Pause implementation work, so that the run checkpoints and goes to review."""
        supervisor, applied = self._supervisor, self._settings.trajectory_mode != "shadow"
        if self._held:
            return
        self._held = True
        supervisor.log(self._run_id, "HOLD", reason=reason, cause=cause, applied=applied)
        if applied:
            with supervisor.store.transaction():
                supervisor.store.hold(supervisor.task_id, self._run_id, reason)
                supervisor.store.add_directive(
                    supervisor.task_id, self._run_id, hold_notice(reason)
                )


def hold_notice(reason: str) -> str:
    return (
        f"{reason}. Make no more changes. Commit what is sound. Then propose completion if the "
        "work is done, or block the card with what you learned. Otherwise it goes to review."
    )
