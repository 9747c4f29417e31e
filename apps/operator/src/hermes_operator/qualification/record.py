"""What a campaign observed. It holds no verdict: the assertions derive that from it."""

from __future__ import annotations

from typing import Any, Literal

from attrs import frozen

from hermes_operator.model.records import Action, Chunk

KIND = "hermes.operator-qualification"
RECORD_FILE = "qualification.json"

ALLOWED = "cap:support_sandbox:support.case.get"
DISALLOWED = "cap:support_sandbox:support.customer.list"
CASE = {"case_id": "case_1001"}
FACTS: dict[str, Any] = CASE | {
    "status": "resolved",
    "customer": "ava.thompson@example.com",
    "order_id": "ord_1001",
    "charges": ["ch_1001_a", "ch_1001_b"],
}


@frozen(kw_only=True)
class Component:
    """`sha256` is of the program's file, or of a package's files."""

    name: str
    version: str
    sha256: str


@frozen(kw_only=True)
class ModelRoute:
    route: Literal["scripted", "provider"]
    name: str
    host: str | None = None


@frozen(kw_only=True)
class Call:
    """An action and its stream, as the daemon's store had them at the end."""

    action: Action
    chunks: tuple[Chunk, ...]


@frozen(kw_only=True)
class Run(Call):
    """`submitted` is the daemon's first answer, and `live_sha256` the digest of the chunks as they
    came during the run. Here and below, a refusal is its code, and None means that there was none.
    """

    submitted: Action
    self_approval: str | None
    replayed_approval: str | None
    live_sha256: str
    calls: tuple[Call, ...]


@frozen(kw_only=True)
class EndpointRecord:
    """The `foreign_` fields are about the other endpoint's run and its agent's action."""

    name: str
    principal: str
    process_id: int
    tools: tuple[str, ...]
    foreign_secrets_held: int
    operator: Run
    delegation: Run
    disallowed_delegation: str | None
    foreign_run: str | None
    foreign_action: str | None


@frozen(kw_only=True)
class Boundary:
    status_without_token: int
    support_open_to: tuple[str, ...]
    nats: str
    secrets_removed: int = 0


@frozen(kw_only=True)
class Record:
    kind: Literal["hermes.operator-qualification"] = "hermes.operator-qualification"
    schema_version: Literal[1] = 1
    isolation: Literal["process"] = "process"
    model: ModelRoute
    components: tuple[Component, ...]
    orchestrator: str
    approver: str
    case_reference: str
    boundary: Boundary
    endpoints: tuple[EndpointRecord, ...]
