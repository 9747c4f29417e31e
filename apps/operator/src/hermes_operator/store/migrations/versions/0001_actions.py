"""Actions, approvals and chunks. A released migration never changes: add another."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "actions",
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
    op.create_table(
        "approvals",
        sa.Column("action_id", sa.Text, sa.ForeignKey("actions.id"), primary_key=True),
        sa.Column("approval_id", sa.Text, nullable=False),
        sa.Column("policy_hash", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("decision", sa.Text),
        sa.Column("approver", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("decided_at", sa.Double),
    )
    op.create_table(
        "chunks",
        sa.Column("action_id", sa.Text, sa.ForeignKey("actions.id"), primary_key=True),
        sa.Column("sequence", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
