"""Store a new action exactly once, and the approval that lets it run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from attrs import asdict, field, frozen
from sqlalchemy.dialects import postgresql, sqlite

from hermes_evidence._kit.encoding import digest_of
from hermes_operator.model.records import Action, Approval, Failure, Principal, Status, new_id
from hermes_operator.model.refusals import Refusal
from hermes_operator.store import rows
from hermes_operator.store.tables import NOW, actions, approvals

_INSERTS = {
    name: dialect.insert(actions)
    .values(created_at=NOW, attempts=0, cancel_requested=False)
    .on_conflict_do_nothing()
    .returning(actions.c.id)
    for name, dialect in (("postgresql", postgresql), ("sqlite", sqlite))
}


@frozen(kw_only=True)
class Submission:
    """`policy` is the digest of the capability's definition if approval is needed, else None.

    `covered_by` is the approval of a delegation, whose hash names this very child.
    """

    caller: Principal
    capability_id: str
    input: dict[str, Any]
    policy: str | None
    approval_ttl_s: float
    id: str = field(factory=lambda: new_id("act"))
    idempotency_key: str | None = None
    parent_id: str | None = None
    on_behalf_of: str | None = None
    child_id: str | None = None
    covered_by: Approval | None = None


def policy_hash(action: Action | Submission, policy: str | None) -> str:
    """Binds an approval to one action, its caller, its input and the rules that it runs under."""
    who = [action.caller.tenant, action.caller.subject, action.on_behalf_of]
    return digest_of([action.id, who, action.capability_id, action.input, action.child_id, policy])


def earlier(connection: sa.Connection, new: Submission) -> Action | None:
    """The action that this submission repeats."""
    query = rows.ACTIONS.where(
        actions.c.tenant == new.caller.tenant,
        actions.c.subject == new.caller.subject,
        actions.c.idempotency_key == new.idempotency_key,
    )
    row = connection.execute(query).first() if new.idempotency_key else None
    return rows.action_of(row) if row else None


def submit(connection: sa.Connection, new: Submission) -> Action:
    caller = new.caller
    values = {
        "id": new.id,
        "tenant": caller.tenant,
        "subject": caller.subject,
        "credential": {
            "issuer": caller.issuer,
            "scopes": list(caller.scopes),
            "expires_at": caller.expires_at,
        },
        "idempotency_key": new.idempotency_key,
        "capability_id": new.capability_id,
        "input": new.input,
        "status": Status.PENDING_APPROVAL if new.policy and not new.covered_by else Status.QUEUED,
        "parent_id": new.parent_id,
        "on_behalf_of": new.on_behalf_of,
        "child_id": new.child_id,
    }
    if not connection.execute(_INSERTS[connection.dialect.name], values).first():
        first = earlier(connection, new)
        same = first and first.capability_id == new.capability_id
        if not (first and same and digest_of(first.input) == digest_of(new.input)):
            raise Refusal("idempotency_conflict", "this key was used for another request")
        return first
    if new.policy and new.covered_by:
        given = asdict(new.covered_by) | {"policy_hash": policy_hash(new, new.policy)}
        given["approval_id"] = given.pop("id")
        connection.execute(approvals.insert(), {"action_id": new.id, **given})
    elif new.policy:
        request = {"approval_id": new_id("appr"), "policy_hash": policy_hash(new, new.policy)}
        insert = approvals.insert().values(action_id=new.id, expires_at=NOW + new.approval_ttl_s)
        connection.execute(insert, request)
        rows.append(connection, new.id, "pending_approval", request)
    return _stored(connection, new.id)


def decide(
    connection: sa.Connection,
    action_id: str,
    approver: Principal,
    decision: str,
    given_hash: str,
    reason: str | None,
    policy_of: Callable[[str], str | None],
) -> Action:
    action = rows.lock(connection, action_id)
    if not (action and action.approval and action.caller.tenant == approver.tenant):
        raise Refusal("approval_not_found", "your tenant has no approval for such an action")
    approval = action.approval
    if approver.subject in (action.caller.subject, action.on_behalf_of):
        raise Refusal("self_approval", "another principal must decide on what you asked for")
    if approval.decision:
        why = f"it was already {approval.decision} by {approval.approver}"
        raise Refusal("approval_already_decided", why)
    if action.status is not Status.PENDING_APPROVAL:
        raise Refusal("approval_closed", f"the action is {action.status}")
    if connection.execute(sa.select(NOW)).scalar_one() >= approval.expires_at:
        raise Refusal("approval_closed", "the time to decide has passed")
    if given_hash != approval.policy_hash:
        raise Refusal("policy_mismatch", "this is not the policy hash of this action")
    if decision == "approved":
        require_same_policy(action, policy_of(action.capability_id))
    decided = {"decision": decision, "approver": approver.subject, "reason": reason}
    update = approvals.update().where(approvals.c.action_id == action.id)
    connection.execute(update.values(decided_at=NOW, **decided))
    rows.append(connection, action.id, "approval", {"approval_id": approval.id, **decided})
    if decision == "approved":
        rows.update(connection, action.id, status=Status.QUEUED)
    else:
        denial = Failure("approval_denied", reason or f"{approver.subject} denied it")
        rows.finish(connection, action, Status.FAILED, error=denial)
    return _stored(connection, action.id)


def require_same_policy(action: Action, policy: str | None) -> None:
    if not action.approval or action.approval.policy_hash != policy_hash(action, policy):
        why = "the capability or the action has changed since it was asked for; ask again"
        raise Refusal("policy_changed", why)


def overdue(connection: sa.Connection) -> list[str]:
    query = rows.ACTIONS.with_only_columns(actions.c.id).where(
        actions.c.status == Status.PENDING_APPROVAL, approvals.c.expires_at <= NOW
    )
    return list(connection.execute(query.limit(100)).scalars())


def expire(connection: sa.Connection, action_id: str) -> None:
    action = rows.lock(connection, action_id)
    if action and action.status is Status.PENDING_APPROVAL:
        failure = Failure("approval_expired", "nobody decided in time")
        rows.finish(connection, action, Status.FAILED, error=failure)


def _stored(connection: sa.Connection, action_id: str) -> Action:
    action = rows.get(connection, action_id)
    assert action is not None
    return action
