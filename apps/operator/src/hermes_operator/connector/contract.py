"""What a delegation's child must be. The same pure checks run before it does, and after."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from hermes_evidence._kit.encoding import digest_of
from hermes_operator.model.records import Action, Chunk, Principal, Scope, Status
from hermes_operator.model.refusals import OutcomeUnknown, Refusal


class Child(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def capability_id(self) -> str: ...
    @property
    def input(self) -> dict[str, Any]: ...
    @property
    def caller(self) -> Principal: ...


def check_call(parent: Action, delegate: str, child: Child) -> None:
    if child.id != parent.child_id:
        raise Refusal("child_id_mismatch", "action_id is not the one that this delegation assigned")
    if child.capability_id != parent.input["capability_id"]:
        raise Refusal("child_capability_mismatch", "this is not the delegated capability")
    # By digest, since in Python True == 1.
    if digest_of(child.input) != digest_of(parent.input["input"]):
        raise Refusal("child_input_mismatch", "this is not the delegated input")
    if child.caller.subject != delegate:
        raise Refusal("identity_mismatch", "the caller is not the agent that was delegated to")
    if child.caller.tenant != parent.caller.tenant:
        raise Refusal("tenant_mismatch", "the caller belongs to another tenant")


def check_result(parent: Action, delegate: str, child: Action, stream: Sequence[Chunk]) -> None:
    check_call(parent, delegate, child)
    if Scope.WRITE not in child.caller.scopes or child.caller.expires_at <= child.created_at:
        raise Refusal("identity_unverified", "the child's caller had no valid right to call")
    if not child.status.finished:
        late = OutcomeUnknown if child.status is Status.RUNNING else Refusal
        raise late("result_not_ready", f"{child.id} was still {child.status} at the deadline")
    seal = stream[-1].data if stream and stream[-1].kind == "done" else {}
    if seal.get("result_sha256") != child.result_sha256:
        raise Refusal("result_integrity", "the child's result is not the one that its stream seals")
    if child.error:
        failure = OutcomeUnknown if child.status is Status.OUTCOME_UNKNOWN else Refusal
        raise failure("child_failed", f"{child.error.code}: {child.error.message}")
