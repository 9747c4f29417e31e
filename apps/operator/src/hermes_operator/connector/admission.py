"""A model may call a capability only inside a run that is going on, and only as that run allows."""

from __future__ import annotations

from collections.abc import Callable

import attrs
import sqlalchemy as sa

from hermes_evidence._kit.encoding import digest_of
from hermes_operator.connector import contract
from hermes_operator.connector.agent import Agent
from hermes_operator.model.records import Action, Status
from hermes_operator.model.refusals import Refusal
from hermes_operator.store import intake, rows
from hermes_operator.store.intake import Submission


def admit(
    connection: sa.Connection,
    agent: Agent,
    call: Submission,
    assigned: bool,
    prepare: Callable[[Submission], Submission],
) -> Action | Refusal:
    """`assigned` says that the model named an action id.

    A refusal is returned, not raised, so that the transaction which notes it on the run commits.
    """
    run = rows.lock(connection, call.parent_id) if call.parent_id else None
    ours = run and run.capability_id in (agent.operator_id, agent.delegation_id)
    if not (run and ours and run.caller.tenant == call.caller.tenant):
        return Refusal("run_required", "pass the parent_action_id that your task gives")
    if run.status is not Status.RUNNING or run.cancel_requested:
        return Refusal("run_not_active", "that run is not going on")
    try:
        if run.approval:  # This daemon may have other settings than the one that started the run.
            intake.require_same_policy(run, agent.policy)
        if run.child_id:
            contract.check_call(run, agent.endpoint.principal, call)
            call = attrs.evolve(call, covered_by=run.approval)
        else:
            _check_operator_call(agent, run, call, assigned)
        call = prepare(attrs.evolve(call, on_behalf_of=run.caller.subject))
        # Never the model's own key alone: with it, a model could make one change twice.
        nonce = None if run.child_id else call.idempotency_key
        key = digest_of([run.id, call.capability_id, call.input, nonce])
        call = attrs.evolve(call, idempotency_key=key)
        if repeated := intake.earlier(connection, call):
            return repeated
        if len(rows.children(connection, run.id)) >= agent.endpoint.max_calls:
            raise Refusal("too_many_calls", f"a run may make {agent.endpoint.max_calls} calls")
    except Refusal as refusal:
        note = {**refusal.to_dict()["refused"], "capability_id": call.capability_id}
        rows.append_within_limit(connection, run.id, "refusal", note)
        return refusal
    rows.append(connection, run.id, "call", {"action_id": call.id})
    return intake.submit(connection, call)


def _check_operator_call(agent: Agent, run: Action, call: Submission, assigned: bool) -> None:
    if assigned:
        raise Refusal("action_id_not_assigned", "leave action_id out: only a delegation gives one")
    if call.capability_id not in agent.granted(run.input):
        raise Refusal("capability_not_allowed", "this run was not given that capability")
