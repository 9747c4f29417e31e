"""Who may work on an action. The attempt number fences out a daemon that lost its lease."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from hermes_operator.model.records import Action, Failure, Status
from hermes_operator.store import rows
from hermes_operator.store.tables import NOW, actions

_IS_RUNNING = actions.c.status == Status.RUNNING
_IS_DUE = sa.or_(
    actions.c.status == Status.QUEUED, _IS_RUNNING & (actions.c.lease_expires_at < NOW)
)
_WAITING = sa.select(actions.c.capability_id).where(_IS_DUE).distinct()
_CLAIMABLE = (
    sa.select(actions.c.id)
    .where(
        _IS_DUE,
        actions.c.capability_id.in_(sa.bindparam("capabilities", expanding=True)),
        actions.c.id.not_in(sa.bindparam("held", expanding=True)),
    )
    .order_by(*rows.OLDEST_FIRST)
    .limit(sa.bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_TARGETS = actions.c.id.in_(sa.bindparam("targets", expanding=True))
_EXTEND = (
    actions.update()
    .where(_TARGETS)
    .values(lease_expires_at=NOW + sa.bindparam("lease_s", type_=sa.Double))
)
_CLAIM = _EXTEND.values(
    status=Status.RUNNING,
    attempts=actions.c.attempts + 1,
    started_at=sa.func.coalesce(actions.c.started_at, NOW),
)
_CLAIMED = rows.ACTIONS.where(_TARGETS).order_by(*rows.OLDEST_FIRST)


class LeaseLost(Exception):
    """Another daemon has taken the action over."""


def waiting(connection: sa.Connection) -> set[str]:
    """The capabilities that have work. An idle daemon asks only this, and takes no lock."""
    return set(connection.execute(_WAITING).scalars())


def claim(
    connection: sa.Connection,
    capabilities: Collection[str],
    held: Collection[str],
    limit: int,
    lease_s: float,
    daemon: str,
) -> list[Action]:
    """Take queued actions, and running ones whose daemon has gone quiet."""
    wanted = {"capabilities": list(capabilities), "held": list(held), "limit": limit}
    targets = list(connection.execute(_CLAIMABLE, wanted).scalars())
    if not targets:
        return []
    connection.execute(_CLAIM, {"targets": targets, "lease_s": lease_s})
    claimed = [rows.action_of(row) for row in connection.execute(_CLAIMED, {"targets": targets})]
    for action in claimed:
        kind = "started" if action.attempts == 1 else "recovered"
        rows.append(connection, action.id, kind, {"daemon": daemon})
    return claimed


def renew(
    connection: sa.Connection, attempts: Mapping[str, int], lease_s: float
) -> dict[str, bool]:
    """Extend the leases that are still ours, and say of each whether it is to be cancelled."""
    query = (
        sa.select(actions.c.id, actions.c.attempts, actions.c.cancel_requested)
        .where(actions.c.id.in_(attempts), _IS_RUNNING)
        .order_by(*rows.OLDEST_FIRST)
        .with_for_update()
    )
    found = connection.execute(query)
    ours = {row.id: row.cancel_requested for row in found if row.attempts == attempts[row.id]}
    connection.execute(_EXTEND, {"targets": list(ours), "lease_s": lease_s})
    return ours


def emit(connection: sa.Connection, action: Action, kind: str, data: dict[str, Any]) -> None:
    rows.append_within_limit(connection, _held(connection, action).id, kind, data)


def bind_run(connection: sa.Connection, action: Action, run_id: str) -> None:
    rows.update(connection, _held(connection, action).id, run_id=run_id)
    rows.append(connection, action.id, "progress", {"event": "run.started", "run_id": run_id})


def finish(
    connection: sa.Connection, action: Action, status: Status, output: Any, error: Failure | None
) -> None:
    rows.finish(connection, _held(connection, action), status, output, error)


def _held(connection: sa.Connection, action: Action) -> Action:
    stored = rows.lock(connection, action.id)
    if not (stored and stored.status is Status.RUNNING and stored.attempts == action.attempts):
        raise LeaseLost(action.id)
    return stored
