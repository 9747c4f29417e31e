"""One worker's run, from its first model call to its last. A host adapter feeds it events."""

from __future__ import annotations

import contextlib
import re
import threading
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from ..contract.criteria import PROJECT_KINDS
from ..errors import BoardError, HandoffRejected
from ..job import Job
from ..proof.report import Report
from ..redaction import redact
from ..text import clip, printable
from .completion import Gate, Proposal, close
from .signals import Step
from .supervisor import CardSupervisor, outline
from .trajectory import Watch, hold_notice

GRACE_TURNS = 3  # Model calls that a held run gets for its own checkpoint.
_HEARTBEAT_SECONDS = 60
PENDING = (
    "Nerve is still running this card's checks. Change nothing, and propose completion again "
    "to hear the result."
)
_STALE = "This run no longer holds its card."
_NEEDS_A_PERSON = "what is left needs a person's judgement."
_GIT_CHECKPOINT = re.compile(r"\s*(?:git (?:add|commit|status|diff|log)\b|cd |$)")
_QUOTED = re.compile(r"""'[^']*'|"[^"`]*\"""")


class Act(Enum):
    COMPLETE = auto()
    BLOCK = auto()
    LOOK = auto()  # Reads files or the board, or leaves a note.
    COMMAND = auto()
    CHANGE = auto()


@dataclass(frozen=True)
class Call:
    act: Act
    text: str = ""  # The command, the reason for a block, or a label.
    arguments: Proposal = field(default_factory=dict)
    delegated: bool = False


class WorkerSession:
    def __init__(
        self, supervisor: CardSupervisor, run_id: int, claim_lock: str | None, owner: str
    ) -> None:
        self.supervisor = supervisor
        self._run_id, self._claim_lock, self._owner = run_id, claim_lock, owner
        self._gate = Gate(supervisor)
        self._watch = Watch(supervisor, run_id)
        self._lock = threading.RLock()
        self._catch_up: Job[Report] | None = None
        self._is_owner: bool | None = None
        self._grace = GRACE_TURNS
        self._refused = False
        self.ended: str | None = None  # Why the worker has nothing more to do.

    def start(self, workspace: Path) -> str | None:
        """Bind the card and this run. Returns what the worker should know, if it is supervised."""
        supervisor = self.supervisor
        if not supervisor.is_current(self._run_id, self._claim_lock):
            self.ended = _STALE
            return None
        binding = supervisor.bind(workspace)
        if binding is None or not self._owns_run():
            return None
        lines = ["Nerve checks the Definition of Done when you complete the card."]
        if any(criterion.kind in PROJECT_KINDS for criterion in binding.contract.criteria):
            lines.append(f"For this card it is:\n{supervisor.prover().report().outline()}")
        elif binding.source != "card":
            lines.append(f"For this card it is:\n{outline(binding.contract)}")
        store, task_id = supervisor.store, supervisor.task_id
        # A remote run's records begin with what it inherits, but with no earlier run.
        if len(store.runs(task_id)) > 1 or store.verdicts(task_id):
            lines.append(self._inheritance())
        return printable("\n".join(lines))

    def _inheritance(self) -> str:
        supervisor = self.supervisor
        job = self._catch_up = Job(supervisor.verify)
        in_time = job.wait(supervisor.settings.hook_deadline_seconds / 2)
        report = job.result() if in_time else supervisor.prover().report()
        supervisor.log(
            self._run_id, "INHERITED", verified=report.verified, frontier=report.frontier
        )
        lines = [f"Already verified, do not redo: {', '.join(report.verified) or 'nothing'}."]
        if frontier := [s for s in report.missing if s.criterion.id in report.frontier]:
            lines.append(f"Start here:\n{clip(report.explain(frontier), 3000)}")
        for event in supervisor.store.events(supervisor.task_id, "HANDOFF")[-1:]:
            lines.append(f"An earlier run went to review: {event.data['reason']}")
        for event in supervisor.store.events(supervisor.task_id, "REJECTED")[-1:]:
            lines.append(f"A reviewer rejected {', '.join(event.data['criteria'])}.")
            lines.append(event.data["note"])
        return "\n".join(lines).strip()

    def _owns_run(self) -> bool:
        """False in an agent that the worker started, which inherits its environment."""
        if self._is_owner is None:
            self._is_owner = (
                self.supervisor.bind_run(self._run_id, self._owner).owner == self._owner
            )
        return self._is_owner

    def _is_active(self) -> bool:
        return not self.ended and self.supervisor.binding is not None

    def _is_live(self) -> bool:
        """Whether this is a supervised run that, by the board, still holds its card."""
        if self._is_active() and not self.supervisor.is_current(self._run_id, self._claim_lock):
            self.ended = _STALE
        return self._is_active()

    # Tools

    def before_tool(self, call: Call) -> str | None:
        """Why the call must not run, or None."""
        if not self._is_live():
            return self.ended and f"Nerve: {self.ended} Do nothing more."
        if call.act in (Act.COMPLETE, Act.BLOCK) and (call.delegated or not self._owns_run()):
            self.supervisor.log(self._run_id, "FENCED", act=call.act.name)
            return "Nerve: only the card's own worker may complete or block it. Report back to it."
        if call.act == Act.COMPLETE:
            return self._propose(call.arguments)
        self._owns_run()
        hold = self.supervisor.run(self._run_id).hold
        if hold is None or _is_checkpoint(call):
            return None
        undelivered = None if call.delegated else self.take_directives()
        return undelivered or f"Nerve: {hold_notice(hold)}"

    def _propose(self, proposal: Proposal) -> str | None:
        with self._lock:
            report = self._gate.propose(self._run_id, proposal)
            self._refused = report is None or not report.passed
            if report is None:
                return PENDING
            if report.verdict == "NEEDS_REVIEW":
                self._hand_off(_NEEDS_A_PERSON, report)
                return f"Nerve: {self.ended}\n{report.explain(report.missing)}"
            if report.passed:
                return None
            self.supervisor.log(self._run_id, "REFUSED", missing=report.frontier)
            self._watch.observe(Step("complete the card", report.explain(report.missing), True))
            # A refused call has no result to which a directive could be added later.
            return "\n\n".join(filter(None, [report.refusal(), self.take_directives()]))

    def perform(self, call: Call) -> str | None:
        """Make the transition that an allowed call asks for. None leaves the call to the host.

        Raises `BoardError` with the reason if the card stays open.
        """
        if call.act not in (Act.COMPLETE, Act.BLOCK):
            return None
        with self._lock:
            if not self._is_live():
                return self.ended  # None only for an unsupervised card.
            if call.act == Act.COMPLETE and not self._close():
                self._refused = True
                raise BoardError("the files changed after they were proved. Propose it again.")
            if call.act == Act.BLOCK and (hold := self.supervisor.run(self._run_id).hold):
                self._hand_off(f"{hold}. The worker says: {clip(call.text, 1000)}")
            return self.ended

    def after_command(self, command: str, exit_code: int) -> None:
        """The worker's own run of a criterion's command is an observation, never a verdict."""
        if not self._is_active():
            return
        ran = re.sub(r"^cd \S+ && ", "", " ".join(command.split())).removesuffix(" 2>&1")
        for criterion in self.supervisor.contract.criteria:
            if ran == " ".join(criterion.params.get("run", "\0").split()):
                passed = exit_code == criterion.params.get("exit_code", 0)
                kind = "TEST_PASSED" if passed else "TEST_FAILED"
                self.supervisor.log(self._run_id, kind, criterion=criterion.id)

    def after_tool(self, step: Step) -> None:
        if self._is_active() and self._owns_run():
            self._watch.observe(step)

    def take_directives(self) -> str | None:
        if self.ended or not self._is_owner:
            return None
        waiting = self.supervisor.store.take_directives(self.supervisor.task_id, self._run_id)
        return "\n".join(f"[Nerve] {text}" for text in waiting) or None

    # The model

    def before_model(self) -> str | None:
        """Why no model call is needed any more, or None. Has no deadline, so it may wait."""
        with self._lock:
            if self._is_live() and self._owns_run():
                self._wait_for_checks()
                self._act_on_late_verdict()
                self._hand_off_if_held()
            return self.ended

    def _wait_for_checks(self) -> None:
        for wait in [pending.wait for pending in (self._catch_up, self._gate) if pending]:
            while not wait(_HEARTBEAT_SECONDS):
                with contextlib.suppress(BoardError):
                    self.supervisor.board.heartbeat(self.supervisor.task_id)

    def _act_on_late_verdict(self) -> None:
        late = self._gate.finished_late()
        try:
            if not self._close() and late and late.verdict == "NEEDS_REVIEW":
                self._hand_off(_NEEDS_A_PERSON, late)
        except HandoffRejected:
            pass  # The worker hears of it when it proposes again.

    def _hand_off_if_held(self) -> None:
        if not self.ended and (hold := self.supervisor.run(self._run_id).hold):
            self._grace -= 1
            stops = self.supervisor.store.events(self.supervisor.task_id, "STOP_REQUESTED")
            if self._grace < 0 or any(event.run_id == self._run_id for event in stops):
                self._hand_off(f"{hold}.")

    def after_model(self, sent: int, output: int, reasoning: int) -> None:
        if self._is_active():
            self._owns_run()
            self._watch.record_usage(sent, output, reasoning)

    def reminder(self) -> str | None:
        """For a worker that is about to stop although its proposal was refused."""
        if self._refused and self._is_live():
            self._refused = False
            return "[Nerve] The card is still open. Fix the work and complete it, or block it."
        return None

    # Endings

    def _close(self) -> bool:
        try:
            if close(self.supervisor, self._run_id):
                self.ended = "The Definition of Done is proved and the card is closed."
        except HandoffRejected:
            raise
        except BoardError as error:
            self.ended = f"The work is proved, but the board did not close the card: {error}."
        return self.ended is not None

    def _hand_off(self, reason: str, report: Report | None = None) -> None:
        self.supervisor.hand_off(self._run_id, reason, report, proposed=report is not None)
        self.ended = f"The card went to review: {redact(printable(reason))}"

    def finish(self, seconds: float) -> None:
        """Let backend calls that are under way leave their receipts."""
        self._watch.wait(seconds)
        if self.supervisor.reflex:
            self.supervisor.reflex.settle(seconds)


def _is_checkpoint(call: Call) -> bool:
    if call.act != Act.COMMAND:
        return call.act != Act.CHANGE
    bare = _QUOTED.sub("", call.text).replace("2>&1", "")
    simple = "$(" not in call.text and not re.search(r"[<>`]", bare)
    return simple and all(map(_GIT_CHECKPOINT.match, re.split(r"[&;|\n]", bare)))
