"""Read actions and chunks, and the few writes that every change of state is made of."""

from __future__ import annotations

from typing import Any

import attrs
import sqlalchemy as sa

from hermes_evidence._kit.documents import to_plain
from hermes_operator.model.records import Action, Approval, Chunk, Failure, Principal, Status
from hermes_operator.store.tables import NOW, actions, approvals, chunks

MAX_CHUNKS = 4096

ACTIONS = sa.select(actions, approvals).select_from(actions.outerjoin(approvals))
OLDEST_FIRST = (actions.c.created_at, actions.c.id)
_IS_TARGET = actions.c.id == sa.bindparam("target")
_GET = ACTIONS.where(_IS_TARGET)
_LOCK = sa.select(actions.c.id).where(_IS_TARGET).with_for_update()
_UPDATE = actions.update().where(_IS_TARGET)
_FINISH = _UPDATE.values(finished_at=NOW, lease_expires_at=None).returning(actions.c.finished_at)
_LENGTH = sa.select(sa.func.coalesce(sa.func.max(chunks.c.sequence) + 1, 0)).where(
    chunks.c.action_id == sa.bindparam("target")
)
_APPEND = chunks.insert().values(sequence=_LENGTH.scalar_subquery()).inline()
_CHILDREN = ACTIONS.where(actions.c.parent_id == sa.bindparam("target")).order_by(*OLDEST_FIRST)


def action_of(row: sa.Row[*tuple[Any, ...]]) -> Action:
    approval = row.approval_id and Approval(
        id=row.approval_id,
        policy_hash=row.policy_hash,
        expires_at=row.expires_at,
        decision=row.decision,
        approver=row.approver,
        reason=row.reason,
        decided_at=row.decided_at,
    )
    caller = Principal(
        subject=row.subject,
        tenant=row.tenant,
        issuer=row.credential["issuer"],
        scopes=tuple(row.credential["scopes"]),
        expires_at=row.credential["expires_at"],
    )
    built: dict[str, Any] = {
        "caller": caller,
        "approval": approval,
        "status": Status(row.status),
        "error": row.error and Failure(**row.error),
    }
    columns = {name: getattr(row, name) for name in attrs.fields_dict(Action) if name not in built}
    return Action(**columns, **built)


def get(connection: sa.Connection, action_id: str) -> Action | None:
    row = connection.execute(_GET, {"target": action_id}).first()
    return action_of(row) if row else None


def lock(connection: sa.Connection, action_id: str) -> Action | None:
    # Two statements: a join that had waited for the lock would keep its stale approval row.
    if connection.dialect.name != "sqlite":
        connection.execute(_LOCK, {"target": action_id})
    return get(connection, action_id)


def children(connection: sa.Connection, parent_id: str) -> list[Action]:
    return [action_of(row) for row in connection.execute(_CHILDREN, {"target": parent_id})]


def newest(
    connection: sa.Connection, tenant: str, status: str | None, limit: int, before: str | None
) -> list[Action]:
    columns = [sa.null().label("output") if c is actions.c.output else c for c in actions.c]
    query = ACTIONS.with_only_columns(*columns, approvals).where(actions.c.tenant == tenant)
    if status:
        query = query.where(actions.c.status == status)
    if before:
        query = query.where(actions.c.id < before)
    found = connection.execute(query.order_by(actions.c.id.desc()).limit(limit))
    return [action_of(row) for row in found]


def stream(
    connection: sa.Connection, action_id: str, start: int = 0, limit: int | None = None
) -> list[Chunk]:
    query = (
        sa.select(chunks.c.sequence, chunks.c.kind, chunks.c.data)
        .where(chunks.c.action_id == action_id, chunks.c.sequence >= start)
        .order_by(chunks.c.sequence)
        .limit(limit)
    )
    return [Chunk(*row) for row in connection.execute(query)]


def update(connection: sa.Connection, action_id: str, **values: Any) -> None:
    connection.execute(_UPDATE, {"target": action_id, **values})


def append(connection: sa.Connection, action_id: str, kind: str, data: dict[str, Any]) -> None:
    """The action must be locked, which is what numbers its chunks without gaps."""
    values = {"target": action_id, "action_id": action_id, "kind": kind, "data": data}
    connection.execute(_APPEND, values)


def append_within_limit(
    connection: sa.Connection, action_id: str, kind: str, data: dict[str, Any]
) -> None:
    """For what a host or a model can cause without end."""
    length = connection.execute(_LENGTH, {"target": action_id}).scalar_one()
    if length < MAX_CHUNKS:
        append(connection, action_id, kind, data)
    elif length == MAX_CHUNKS:
        append(connection, action_id, "progress", {"event": "events.truncated"})


def finish(
    connection: sa.Connection,
    action: Action,
    status: Status,
    output: Any = None,
    error: Failure | None = None,
) -> Action:
    """End a locked action. Whatever its run left waiting must not start afterwards."""
    values = {"target": action.id, "status": status, "output": output, "error": to_plain(error)}
    at = connection.execute(_FINISH, values).scalar_one()
    done = attrs.evolve(action, status=status, output=output, error=error, finished_at=at)
    seal = {"status": status.value, "result_sha256": done.result_sha256}
    append(connection, action.id, "done", seal)
    _cancel_children(connection, action)
    return done


def cancel(connection: sa.Connection, action: Action, why: str) -> Action:
    """End a locked action that has not started, or ask a running one to stop."""
    if action.status.finished:
        return action
    if action.status is not Status.RUNNING:
        return finish(connection, action, Status.CANCELLED, error=Failure("cancelled", why))
    update(connection, action.id, cancel_requested=True)
    _cancel_children(connection, action)
    return attrs.evolve(action, cancel_requested=True)


def _cancel_children(connection: sa.Connection, parent: Action) -> None:
    for child in children(connection, parent.id):
        if not child.status.finished and (locked := lock(connection, child.id)):
            cancel(connection, locked, "its run ended first")
