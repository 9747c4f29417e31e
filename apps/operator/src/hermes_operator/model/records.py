"""What the daemon stores and callers see: principals, actions, approvals and chunks."""

from __future__ import annotations

import enum
import json
import secrets
import time
from datetime import UTC, datetime
from typing import Any

from attrs import frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import digest_of
from hermes_evidence._kit.tables import html_table, text_table


def new_id(prefix: str) -> str:
    """Sorts by time, and holds 80 random bits: a model cannot guess another run's id."""
    return f"{prefix}_{time.time_ns() // 10**6:012x}{secrets.token_hex(10)}"


class Scope(enum.StrEnum):
    READ = "action:read"
    WRITE = "action:write"
    DELEGATE = "action:delegate"
    APPROVE = "approval:decide"
    ENDPOINT_READ = "endpoint:read"
    ENDPOINT_WRITE = "endpoint:write"


AGENT_SCOPES = (Scope.READ, Scope.WRITE)


class Status(enum.StrEnum):
    """Where an action stands. Once it is `finished`, it never changes."""

    PENDING_APPROVAL = "pending_approval"
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    OUTCOME_UNKNOWN = "outcome_unknown"

    @property
    def finished(self) -> bool:
        return self not in (Status.PENDING_APPROVAL, Status.QUEUED, Status.RUNNING)


@frozen(kw_only=True)
class Principal:
    """Who called, as introspection said at the time."""

    subject: str
    tenant: str
    issuer: str
    scopes: tuple[str, ...]
    expires_at: float


@frozen
class Failure:
    """Why an action did not complete: a `code` for programs, and a `message` for people."""

    code: str
    message: str


@frozen(kw_only=True)
class Approval:
    """`decision` is None until it is "approved" or "denied". Times are seconds since 1970."""

    id: str
    policy_hash: str
    expires_at: float
    decision: str | None = None
    approver: str | None = None
    reason: str | None = None
    decided_at: float | None = None


@frozen
class Chunk:
    """One entry of an action's stream. Sequences count from 0, without gaps."""

    sequence: int
    kind: str
    data: dict[str, Any]


@frozen(kw_only=True)
class Action:
    """One request to run one capability.

    A model's call has its run as `parent_id`, and the run's requester as `on_behalf_of`. A
    delegation has `child_id` from the start. `attempts` counts the leases taken on it.
    """

    id: str
    capability_id: str
    input: dict[str, Any]
    caller: Principal
    status: Status
    created_at: float
    output: Any = None
    error: Failure | None = None
    approval: Approval | None = None
    parent_id: str | None = None
    on_behalf_of: str | None = None
    child_id: str | None = None
    run_id: str | None = None
    cancel_requested: bool = False
    attempts: int = 0
    started_at: float | None = None
    finished_at: float | None = None

    @property
    def result_sha256(self) -> str:
        """What the stream's last chunk must carry."""
        return digest_of([self.id, self.status.value, self.output, to_plain(self.error)])

    def to_dict(self) -> dict[str, Any]:
        return dict(to_plain(self))

    def to_rows(self) -> list[dict[str, str]]:
        approval = self.approval
        decided = approval and approval.decision and f"{approval.decision} by {approval.approver}"
        lines = {
            "Action": self.id,
            "Status": self.status.value,
            "Error": self.error and f"{self.error.code}: {self.error.message}",
            "Capability": self.capability_id,
            "Caller": f"{self.caller.subject} (tenant {self.caller.tenant})",
            "On behalf of": self.on_behalf_of,
            "Input": json.dumps(self.input, ensure_ascii=False),
            "Approval": approval and f"{approval.id} ({decided or 'undecided'})",
            "Policy hash": approval and approval.policy_hash,
            "Parent": self.parent_id,
            "Child": self.child_id,
            "Run": self.run_id,
            "Output": self.output is not None and json.dumps(self.output, ensure_ascii=False),
        }
        return [{"field": f"{name}:", "value": str(text)} for name, text in lines.items() if text]

    def to_text(self) -> str:
        return text_table(self.to_rows(), header=False, indent="")

    def _repr_html_(self) -> str:
        return html_table(self.to_rows())


@frozen
class ActionList:
    """Newest first, without outputs."""

    actions: tuple[Action, ...]

    def to_dict(self) -> dict[str, Any]:
        return dict(to_plain(self))

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "action": action.id,
                "created (UTC)": f"{datetime.fromtimestamp(action.created_at, UTC):%F %T}",
                "status": action.status.value,
                "capability": action.capability_id,
                "caller": action.caller.subject,
            }
            for action in self.actions
        ]

    def to_text(self) -> str:
        return text_table(self.to_rows(), indent="") if self.actions else "No actions."

    def _repr_html_(self) -> str:
        return html_table(self.to_rows())
