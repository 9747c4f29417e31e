"""The tables as the newest migration leaves them."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

metadata = sa.MetaData()

actions = sa.Table(
    "actions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("tenant", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("credential", sa.JSON, nullable=False),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("capability_id", sa.Text, nullable=False),
    sa.Column("input", sa.JSON, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("output", sa.JSON),
    sa.Column("error", sa.JSON),
    sa.Column("parent_id", sa.Text, sa.ForeignKey("actions.id")),
    sa.Column("on_behalf_of", sa.Text),
    sa.Column("child_id", sa.Text),
    sa.Column("run_id", sa.Text),
    sa.Column("cancel_requested", sa.Boolean, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("lease_expires_at", sa.Double),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double),
    sa.UniqueConstraint("tenant", "subject", "idempotency_key", name="actions_once"),
    sa.Index("actions_by_status", "status", "created_at"),
    sa.Index("actions_by_tenant", "tenant", "id"),
    sa.Index("actions_by_parent", "parent_id"),
)

approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("action_id", sa.Text, sa.ForeignKey("actions.id"), primary_key=True),
    sa.Column("approval_id", sa.Text, nullable=False),
    sa.Column("policy_hash", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("decision", sa.Text),
    sa.Column("approver", sa.Text),
    sa.Column("reason", sa.Text),
    sa.Column("decided_at", sa.Double),
)

chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("action_id", sa.Text, sa.ForeignKey("actions.id"), primary_key=True),
    sa.Column("sequence", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
)


class _Now(FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True


@compiles(_Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS DOUBLE PRECISION)"


@compiles(_Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


# The database's clock, so that daemons whose own clocks differ agree on when a lease ends.
NOW = _Now()
