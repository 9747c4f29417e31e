"""The completion gate: a proposal is judged, recorded as COMPLETE_READY, and only then closed."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..errors import BoardError, HandoffRejected, NerveError
from ..job import Job
from ..proof.report import Report
from ..proof.ruling import rule_on
from ..redaction import redact
from ..text import printable
from .judgement import judge_remainder
from .store import Completion
from .supervisor import CardSupervisor

CLOSE_PAUSES_SECONDS = (0.2, 1.0)  # Between the three attempts.
_ACCOUNTS = ("summary", "result")
Proposal = Mapping[str, Any]


class Gate:
    def __init__(self, supervisor: CardSupervisor) -> None:
        self._supervisor = supervisor
        self._job: Job[Report] | None = None

    def propose(self, run_id: int | None, proposal: Proposal) -> Report | None:
        """Judge a proposal. None means that the checks outlast the deadline; they go on."""
        if report := self._already_proved(proposal):
            return report
        earlier, logged = self._job, self._log(run_id, proposal)
        job = self._job = Job(lambda: self._judge(run_id, logged, earlier))
        if not job.wait(self._supervisor.settings.hook_deadline_seconds):
            return None
        self._job = None
        return job.result()

    def judge(self, run_id: int | None, proposal: Proposal) -> Report:
        """For a caller that has no deadline."""
        return self._judge(run_id, self._log(run_id, proposal), None)

    def _already_proved(self, proposal: Proposal) -> Report | None:
        """A host may put one proposal twice on its way to the board."""
        ready = self._supervisor.store.completion(self._supervisor.task_id)
        if self._job or not ready or ready.closed or ready.proposal != _redacted(proposal):
            return None
        report = self._supervisor.prover().report()
        return report if report.passed else None

    def _log(self, run_id: int | None, proposal: Proposal) -> Proposal:
        proposal = _redacted(proposal)
        self._supervisor.log(run_id, "PROPOSAL", proposal=proposal)
        return proposal

    def wait(self, seconds: float) -> bool:
        """Whether no check is running any more."""
        return self._job is None or self._job.wait(seconds)

    def finished_late(self) -> Report | None:
        """The outcome of a proposal that outlasted the deadline. Kept for the next proposal."""
        return _outcome(self._job)

    def _judge(self, run_id: int | None, proposal: Proposal, earlier: Job[Report] | None) -> Report:
        supervisor = self._supervisor
        late = _outcome(earlier)
        with supervisor.checking:
            report = supervisor.prover().report() if late else None
            # A slow failure that nobody has heard yet is reported, not run again.
            if report is None or report != late:
                supervisor.prover().send_disputes_to_review()
                report = supervisor.verify()
                if report.verdict == "NEEDS_REVIEW":
                    report = judge_remainder(supervisor, run_id, _claim(proposal))
            if report.passed:
                mark_ready(supervisor, run_id, proposal, report)
            return report


def _redacted(proposal: Proposal) -> Proposal:
    texts = {key: redact(str(proposal[key])) for key in _ACCOUNTS if proposal.get(key)}
    return {**proposal, **texts}


def _outcome(job: Job[Report] | None) -> Report | None:
    try:
        return job.result() if job else None
    except Exception:
        return None  # Judging again meets the same error, if it lasts, and reports it.


def _claim(proposal: Proposal) -> str:
    return printable(next((proposal[key] for key in _ACCOUNTS if proposal.get(key)), "")).strip()


def mark_ready(
    supervisor: CardSupervisor, run_id: int | None, proposal: Proposal, report: Report
) -> None:
    with supervisor.store.transaction(durable=True):
        ready = Completion(False, dict(proposal), report.to_dict())
        supervisor.store.set_completion(supervisor.task_id, ready)
        supervisor.log(run_id, "COMPLETE_READY", hash=report.contract.hash, content=report.content)


def close(supervisor: CardSupervisor, run_id: int | None) -> bool:
    """Make the board's own transition for a COMPLETE_READY card whose proof still holds.

    False if it is not such a card. After a `BoardError` it stays COMPLETE_READY.
    """
    store, task_id = supervisor.store, supervisor.task_id
    ready = store.completion(task_id)
    if ready is None or ready.closed:
        return False
    for pause in (*CLOSE_PAUSES_SECONDS, None):
        if supervisor.card().status == "done":
            break  # An attempt that reported an error had worked.
        if run_id is not None and not supervisor.is_current(run_id):
            raise BoardError(f"run {run_id} no longer holds the card")
        report = supervisor.prover().report()
        if not report.passed:
            store.set_completion(task_id, None)
            supervisor.log(run_id, "READY_VOIDED", missing=report.frontier)
            return False
        try:
            handoff = _handoff(ready.proposal, report, supervisor.result_ref())
            supervisor.board.complete(task_id, handoff)
            ready = replace(ready, report=report.to_dict())
            break
        except BoardError as error:
            supervisor.log(run_id, "CLOSE_FAILED", error=str(error))
            if isinstance(error, HandoffRejected):
                store.set_completion(task_id, None)
                raise
            if pause is None:
                raise
            time.sleep(pause)
    with store.transaction():
        store.set_completion(task_id, replace(ready, closed=True))
        supervisor.log(run_id, "COMPLETED")
    return True


def _handoff(proposal: Proposal, report: Report, ref: str | None) -> dict[str, Any]:
    """The worker's hand-off, with a summary that Nerve writes from the verdicts."""
    counted = f"{len(report.verified)} of {len(report.standings)} criteria verified"
    lines = [f"Definition of Done proved by Nerve: {counted}.", report.explain()]
    if claim := _claim(proposal):
        lines.insert(1, f"The worker's own account: {claim}")
    metadata = proposal.get("metadata") or {}
    proof = {"contract_hash": report.contract.hash, "content": report.content}
    if ref:
        lines.insert(1, f"The work is at {ref}, and is not merged.")
        proof["result_ref"] = ref
    return {
        **proposal,
        "summary": "\n".join(lines),
        "metadata": {
            **(metadata if isinstance(metadata, dict) else {"worker": metadata}),
            "nerve": {**proof, "criteria": dict(report.states)},
        },
    }


def settle(
    supervisor: CardSupervisor,
    person: str,
    criteria: Collection[str] = (),
    *,
    accept: bool = True,
    note: str = "",
) -> Report:
    """A person's verdict on what no check could settle. Marks the card ready if that was all."""
    card = supervisor.card()
    if card.status in ("running", "done", "archived"):
        raise NerveError(f"{card.id} is {card.status}. Only a card that waits can be settled.")
    chosen, report = rule_on(supervisor.prover(), person, criteria, accept=accept, note=note)
    if chosen is None:
        return report
    word = "ACCEPTED" if accept else "REJECTED"
    supervisor.log(None, word, person=person, criteria=sorted(chosen), note=note)
    if report.passed:
        proposals = supervisor.store.events(card.id, "PROPOSAL")
        mark_ready(supervisor, None, proposals[-1].data["proposal"] if proposals else {}, report)
    return report
