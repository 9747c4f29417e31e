"""Everything Nerve knows about one card, as plain data."""

from __future__ import annotations

from typing import Any

from ..errors import NerveError
from ..proof.report import Report
from ..text import digest
from .board import Card
from .store import Event, Run
from .supervisor import CardSupervisor

_CLAIMS = {
    "CRITERION_STARTED": "STARTED",
    "CRITERION_CLAIMED_PASS": "PASS",
    "CRITERION_FAILED": "FAIL",
}
_OBSERVATIONS = {"TEST_PASSED": "PASS", "TEST_FAILED": "FAIL"}
_CONTROL = (
    *("ASSESSMENT", "CONTROL", "HOLD", "EXTENSION", "HANDOFF"),
    *("AMENDED", "CLOSE_FAILED", "ERROR"),
)


def phase(supervisor: CardSupervisor, card: Card) -> str:
    """Nerve's view of a card. The board's own status stays the truth about the task."""
    store = supervisor.store
    if supervisor.binding is None:
        if store.problem(card.id):
            return "INVALID_CONTRACT"
        return (
            "UNSUPERVISED"
            if store.workspace(card.id) or card.status in ("running", "done")
            else "NOT_CLAIMED"
        )
    completion = store.completion(card.id)
    if card.status == "done":
        return "COMPLETE" if completion else "CLOSED_WITHOUT_PROOF"
    if completion and not completion.closed:
        return "COMPLETE_READY"
    if card.status in ("blocked", "review", "triage"):
        return "IN_REVIEW"
    return "OPEN"


def card_status(supervisor: CardSupervisor) -> dict[str, Any]:
    card, store, binding = supervisor.card(), supervisor.store, supervisor.binding
    status: dict[str, Any] = {
        "kind": "nerve-status",
        "schema_version": 1,
        "task_id": card.id,
        "title": card.title,
        "board_status": card.status,
        "phase": phase(supervisor, card),
        "problem": store.problem(card.id),
    }
    if binding is None:
        return status
    events, runs, receipts = store.events(card.id), store.runs(card.id), store.receipts(card.id)
    report = _report(supervisor, status["phase"])
    for row in report["criteria"]:
        row["claimed"], row["observed"] = _unverified(events, row["id"])
    locked_body = [e.data["body"] for e in events if e.type in ("BOUND", "AMENDED")][-1]
    return status | {
        "contract": {
            "hash": binding.contract.hash,
            "revision": binding.revision,
            "source": binding.source,
            "card_edited_since": locked_body != digest(card.body),
        },
        **{key: report[key] for key in ("verdict", "progress", "frontier", "criteria")},
        "run_id": runs[-1].run_id if runs else None,
        "hold": runs[-1].hold if runs else None,
        "tokens": _tokens(runs, events, sum(receipt["tokens"] for receipt in receipts)),
        "result_ref": supervisor.result_ref(),
        "backend_calls": len(receipts),
        "control": [
            {"type": e.type, "run_id": e.run_id, **e.data} for e in events if e.type in _CONTROL
        ][-10:],
    }


def _report(supervisor: CardSupervisor, phase: str) -> dict[str, Any]:
    completion = supervisor.store.completion(supervisor.task_id)
    if completion and phase == "COMPLETE":
        return completion.report  # The workspace may be gone, or in use for other work.
    try:
        return supervisor.prover().report().to_dict()
    except NerveError as error:
        return Report.unproved(supervisor.contract, str(error)).to_dict()


def _unverified(events: list[Event], criterion: str) -> tuple[str | None, str | None]:
    """The latest claim and the latest observation. Proposing completion claims everything."""
    claimed = observed = None
    for event in events:
        if event.type == "PROPOSAL":
            claimed = "PASS"
        elif event.data.get("criterion") == criterion:
            claimed = _CLAIMS.get(event.type, claimed)
            observed = _OBSERVATIONS.get(event.type, observed)
    return claimed, observed


def _tokens(runs: list[Run], events: list[Event], supervisor: int) -> dict[str, int | None]:
    worker = sum(run.tokens for run in runs)
    holds = (e for e in events if e.type == "HOLD" and e.data["applied"])
    looped = {event.run_id for event in holds if event.data["cause"] == "loop"}
    handed_off = {event.run_id for event in events if event.type == "HANDOFF"}
    # An estimate: it supposes that a looping run would have used up its target.
    avoided = sum(max(0, r.target - r.tokens) for r in runs if r.run_id in looped & handed_off)
    return {
        "target": runs[-1].target if runs else None,
        "extension": runs[-1].extension if runs else None,
        "this_run": runs[-1].tokens if runs else None,
        "worker": worker,
        "worker_reasoning": sum(run.reasoning_tokens for run in runs),
        "supervisor": supervisor,
        "combined": worker + supervisor,
        "estimated_avoided": avoided,
        "estimated_net_savings": avoided - supervisor,
    }
