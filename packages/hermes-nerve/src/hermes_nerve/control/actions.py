"""What a controller can ask of a supervised card. Arguments and results are plain JSON."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..contract.criteria import Contract
from ..contract.reading import parse_card, typed_contract
from ..errors import ContractError, NerveError
from ..redaction import redact
from ..remote.record import REMOTE_LOCK
from ..supervision.status import card_status
from ..supervision.supervisor import CardSupervisor
from ..supervision.trajectory import Watch
from ..text import clip, printable

Arguments = Mapping[str, Any]
Result = dict[str, Any]
_MAX_NOTE_CHARS = 4000


def supervise_card(supervisor: CardSupervisor, arguments: Arguments) -> Result:
    """Carry out one action. Most answer with the card's status."""
    return _ACTIONS[arguments["action"]](supervisor, arguments) or card_status(supervisor)


def work_event(supervisor: CardSupervisor, arguments: Arguments) -> Result:
    kind, contract = arguments["type"], supervisor.contract
    if kind.startswith("CRITERION_"):
        _needed(arguments, "criterion_id")
    criterion = contract[arguments["criterion_id"]].id if "criterion_id" in arguments else None
    note = _note(arguments.get("note", ""))
    supervisor.log(_any_run(supervisor, arguments), kind, criterion=criterion, note=note)
    return {"recorded": kind, "verified": False}


def work_status(supervisor: CardSupervisor, arguments: Arguments) -> Result:
    status = card_status(supervisor)
    shown = ("id", "state", "claimed", "observed")
    status["criteria"] = [
        {
            key: row[key]
            for key in shown + ("description", "detail") * (row["id"] in status["frontier"])
        }
        for row in status.get("criteria", [])
    ]
    return status


def _needed(arguments: Arguments, name: str) -> Any:
    if arguments.get(name) in (None, ""):
        raise NerveError(f"This needs the argument {name!r}.")
    return arguments[name]


def _note(text: str) -> str:
    return redact(clip(printable(text), _MAX_NOTE_CHARS))


def _any_run(supervisor: CardSupervisor, arguments: Arguments) -> int | None:
    """The run that is meant, which must hold the card now; None if no run does."""
    run_id = arguments.get("run_id", supervisor.card().run_id)
    return None if run_id is None else supervisor.bind_run(run_id).run_id


def _live_run(supervisor: CardSupervisor, arguments: Arguments) -> int:
    run_id = _any_run(supervisor, arguments)
    if run_id is None:
        raise NerveError(f"No run holds {supervisor.task_id} now.")
    return run_id


def _contract(supervisor: CardSupervisor, arguments: Arguments) -> Contract:
    if "criteria" in arguments:
        contract: Contract | None = typed_contract(arguments["criteria"])
    elif "definition" in arguments:
        text = arguments["definition"]
        contract = parse_card(text, whole=True)
    elif "token_target" in arguments and supervisor.binding:
        contract = supervisor.contract
    else:
        contract = parse_card(supervisor.card().body)
    if contract is None:
        raise ContractError("The card has no Definition of Done. Give 'definition' or 'criteria'.")
    return replace(contract, token_target=arguments.get("token_target", contract.token_target))


def _bind(supervisor: CardSupervisor, arguments: Arguments) -> None:
    card = supervisor.card()
    explicit = arguments.keys() & {"criteria", "definition", "token_target"}
    # Before a run starts, the workspace is not yet what the worker will find.
    # A remote run is judged on a copy, which stays bound.
    local = card.status == "running" and not (card.claim_lock or "").startswith(REMOTE_LOCK)
    workspace = card.workspace if local else None
    supervisor.bind(workspace, _contract(supervisor, arguments) if explicit else None)


def _amend(supervisor: CardSupervisor, arguments: Arguments) -> None:
    supervisor.amend(_contract(supervisor, arguments), _note(_needed(arguments, "reason")))


def _bind_run(supervisor: CardSupervisor, arguments: Arguments) -> None:
    _bind(supervisor, {})
    _live_run(supervisor, arguments)


def _verify(supervisor: CardSupervisor, arguments: Arguments) -> None:
    supervisor.verify([arguments["criterion_id"]] if "criterion_id" in arguments else [])


def _record_usage(supervisor: CardSupervisor, arguments: Arguments) -> None:
    used = (_needed(arguments, "input_tokens"), _needed(arguments, "output_tokens"))
    supervisor.store.add_usage(
        supervisor.task_id, _live_run(supervisor, arguments), used[0], used[1], 0
    )


def _assess(supervisor: CardSupervisor, arguments: Arguments) -> Result:
    reason, run_id = _note(_needed(arguments, "reason")), _live_run(supervisor, arguments)
    failures = supervisor.store.events(supervisor.task_id, "FAILURE")
    latest = [event.data for event in failures if event.run_id == run_id][-1:]
    looping = any(failure["count"] >= supervisor.settings.repeated_failures for failure in latest)
    seen = "".join(f"; `{f['action']}` failed {f['count']} time(s): {f['excerpt']}" for f in latest)
    watch = Watch(supervisor, run_id)
    assessment = watch.assess(reason + seen, looping=looping)
    watch.apply(assessment)
    return dict(vars(assessment))


def _checkpoint(supervisor: CardSupervisor, arguments: Arguments) -> None:
    supervisor.checkpoint(_any_run(supervisor, arguments), _note(arguments.get("reason", "")))


def _label_outcome(supervisor: CardSupervisor, arguments: Arguments) -> None:
    runs = supervisor.store.runs(supervisor.task_id)
    run = supervisor.run(arguments.get("run_id", runs[-1].run_id if runs else 0))
    note = _note(arguments.get("reason", ""))
    supervisor.log(run.run_id, "OUTCOME", outcome=_needed(arguments, "outcome"), note=note)


def _request_review(supervisor: CardSupervisor, arguments: Arguments) -> None:
    supervisor.hand_off(_live_run(supervisor, arguments), _note(_needed(arguments, "reason")))


_ACTIONS: dict[str, Callable[[CardSupervisor, Arguments], Result | None]] = {
    "bind": _bind,
    "amend": _amend,
    "bind_run": _bind_run,
    "status": lambda supervisor, arguments: None,
    "verify_criterion": _verify,
    "record_usage": _record_usage,
    "assess_trajectory": _assess,
    "checkpoint": _checkpoint,
    "label_outcome": _label_outcome,
    "request_review": _request_review,
}
