"""The seven assertions and the boundary checks, as pure functions of a record.

Each returns what it saw, or raises Unproved with the first thing that is wrong.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from attrs import frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import digest_of
from hermes_evidence.findings import Finding, Severity, status_of
from hermes_evidence.verifiers import Judgement
from hermes_operator.connector import contract
from hermes_operator.model.records import Status
from hermes_operator.model.refusals import Refusal
from hermes_operator.qualification.record import (
    ALLOWED,
    CASE,
    FACTS,
    KIND,
    Call,
    EndpointRecord,
    Record,
    Run,
)


class Unproved(Exception):
    pass


def _need(holds: object, otherwise: str) -> None:
    if not holds:
        raise Unproved(otherwise)


def _need_refusal(code: str | None, expected: str, what: str) -> None:
    _need(code == expected, f"{what} gave {code or 'no refusal'}, not {expected}")


def _need_completed(call: Call) -> None:
    action, error = call.action, call.action.error
    cause = f": {error.code}: {error.message}" if error else ""
    _need(action.status is Status.COMPLETED, f"{action.id} is {action.status}{cause}")
    seal = call.chunks[-1].data.get("result_sha256") if call.chunks else None
    _need(seal == action.result_sha256, f"the result of {action.id} is not the sealed one")


def _has_facts(record: Record, output: Any) -> bool:
    return bool(output == {"rows": [FACTS | {"reference": record.case_reference}], "row_count": 1})


def _only_child(run: Run) -> Call:
    _need(len(run.calls) == 1, f"the delegation has {len(run.calls)} children, not one")
    return run.calls[0]


def approval(record: Record, endpoint: EndpointRecord) -> str:
    for run in (endpoint.operator, endpoint.delegation):
        first, given = run.submitted, run.action.approval
        waited = first.status is Status.PENDING_APPROVAL and first.id == run.action.id
        _need(waited, f"{run.action.id} did not wait for approval")
        _need_refusal(run.self_approval, "self_approval", "approving one's own action")
        _need_refusal(run.replayed_approval, "approval_already_decided", "approving twice")
        decided = given and (given.decision, given.approver) == ("approved", record.approver)
        independent = run.action.caller.subject != record.approver
        _need(decided and independent, f"no independent approver approved {first.id}")
        bound = given and first.approval and given.policy_hash == first.approval.policy_hash
        _need(bound, "the approval is for another policy hash")
        order = [chunk.kind for chunk in run.chunks[:3]]
        _need(order == ["pending_approval", "approval", "started"], "it started before approval")
    return f"{endpoint.operator.action.id} waited until {record.approver} approved it"


def streaming(record: Record, endpoint: EndpointRecord) -> str:
    run = endpoint.operator
    numbers = [chunk.sequence for chunk in run.chunks]
    _need(numbers == list(range(len(numbers))), "the chunks are not numbered without gaps")
    _need(digest_of(to_plain(run.chunks)) == run.live_sha256, "the replay differs from the stream")
    events = iter(
        (chunk.data.get("event"), str(chunk.data.get("tool")).endswith("aip_call"))
        for chunk in run.chunks
        if run.action.run_id and chunk.data.get("run_id") == run.action.run_id
    )
    for event in ("run.started", "tool.started", "tool.completed", "run.completed"):
        _need((event, event.startswith("tool")) in events, f"{event} is missing, or out of order")
    return f"{run.action.run_id} gave {len(numbers)} chunks, with aip_call's start and completion"


def facts(record: Record, endpoint: EndpointRecord) -> str:
    run = endpoint.operator
    _need(record.case_reference not in str(run.action.input), "the task itself held the facts")
    _need(not endpoint.foreign_secrets_held, "the agent held a credential that is not its own")
    found = [call for call in run.calls if _has_facts(record, call.action.output)]
    _need(found, "no call of the run returned the expected facts")
    action = found[0].action
    made = (action.capability_id, action.caller.subject, action.parent_id)
    _need(made == (ALLOWED, endpoint.principal, run.action.id), f"{action.id} is not this run's")
    _need_completed(found[0])
    return f"the agent read {CASE['case_id']} through aip_call, as {action.id}"


def policy(record: Record, endpoint: EndpointRecord) -> str:
    code = endpoint.disallowed_delegation
    _need_refusal(code, "capability_not_allowed", "delegating a disallowed capability")
    return f"delegating a disallowed capability was refused as {code}"


def delegation(record: Record, endpoint: EndpointRecord) -> str:
    run = endpoint.delegation
    child, assigned = _only_child(run), run.submitted.child_id
    _need(child.action.id == assigned, f"the child is {child.action.id}, not {assigned}")
    _need(child.action.parent_id == run.action.id, "the child has another parent")
    _need(run.action.input == {"capability_id": ALLOWED, "input": CASE}, "it is another contract")
    try:
        contract.check_result(run.action, endpoint.principal, child.action, child.chunks)
    except Refusal as refusal:
        raise Unproved(f"{refusal.code}: {refusal.message}") from None
    return f"the agent called {assigned}, the id that was assigned first"


def result(record: Record, endpoint: EndpointRecord) -> str:
    run = endpoint.delegation
    child = _only_child(run).action
    _need(_has_facts(record, child.output), "the child's stored result lacks the expected facts")
    answer = {"child_action_id": child.id, "result": child.output}
    _need(run.action.output == answer, "the delegation's answer is not the child's stored result")
    return "the child's stored result has the expected facts, and is the delegation's answer"


def independence(record: Record, endpoint: EndpointRecord) -> str:
    def identifiers(each: EndpointRecord) -> set[object]:
        run_ids = (run.action.run_id for run in (each.operator, each.delegation))
        return {each.name, each.principal, each.process_id, *run_ids}

    _need_completed(endpoint.operator)
    _need_completed(endpoint.delegation)
    for other in record.endpoints:
        shared = other is not endpoint and identifiers(other) & identifiers(endpoint)
        _need(not shared, "the endpoints share a name, a principal, a process or a run")
    _need("HTTP 404" in (endpoint.foreign_run or ""), "it did not deny knowing the other's run")
    _need_refusal(endpoint.foreign_action, "action_not_found", "reading the other agent's action")
    return "both runs completed, and it sees neither the other's run nor its action"


def authentication(record: Record) -> str:
    status = record.boundary.status_without_token
    _need(status == 401, f"MCP without a token gave HTTP {status}, not 401")
    return "MCP without a token gave HTTP 401"


def principals(record: Record) -> str:
    names = {record.orchestrator, record.approver, *(each.principal for each in record.endpoints)}
    _need(len(record.endpoints) == 2 and len(names) == 4, "there are not four, with two agents")
    return "two agents, the orchestrator and the approver are four principals"


def tools(record: Record) -> str:
    for each in record.endpoints:
        _need("aip_call" in each.tools, f"{each.name} was not offered aip_call")
        _need("aip_delegate" not in each.tools, f"{each.name} was offered aip_delegate")
    return "no model is offered aip_delegate"


def database(record: Record) -> str:
    let_in = record.boundary.support_open_to
    _need(let_in == ("support_reader",), f"the support database let in: {', '.join(let_in)}")
    return "the support database lets in the capability's role, and not the daemon's own"


def notices(record: Record) -> str:
    _need(record.boundary.nats == "up", f"NATS was {record.boundary.nats}")
    return "the daemon was connected to NATS"


def secrets(record: Record) -> str:
    count = record.boundary.secrets_removed
    _need(not count, f"{count} credentials had reached an action, and were cut from this record")
    return "no credential reached an action or a chunk"


ASSERTIONS = (approval, streaming, facts, policy, delegation, result, independence)
BOUNDARY = (authentication, principals, tools, database, notices, secrets)


def _finding(name: str, check: Callable[..., str], *evidence: object) -> Finding:
    try:
        passed, message = True, check(*evidence)
    except Unproved as unproved:
        passed, message = False, str(unproved)
    return Finding(id=name, severity=Severity.HARD, status=status_of(passed), message=message)


@frozen
class Assertions:
    """Mandatory: no gate can drop or soften it."""

    id: ClassVar[str] = "operator.assertions"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    def judge(self, record: Record, /) -> Judgement:
        findings = [
            _finding(f"{endpoint.name}.{number}-{check.__name__}", check, record, endpoint)
            for endpoint in record.endpoints
            for number, check in enumerate(ASSERTIONS, 1)
        ]
        findings += [_finding(f"boundary.{check.__name__}", check, record) for check in BOUNDARY]
        return Judgement(findings)


@frozen(kw_only=True)
class ModelVerifier:
    id: ClassVar[str] = "operator.model"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = KIND
    finding_ids: ClassVar[tuple[str, ...]] = ("operator.model",)

    require_provider: bool = False

    def judge(self, record: Record, /) -> Judgement:
        def route() -> str:
            if record.model.route == "provider":
                return f"the model was {record.model.name} at {record.model.host}"
            _need(
                not self.require_provider, "the model was scripted, and the gate wants a provider"
            )
            return "the model was scripted"

        return Judgement([_finding(self.id, route)])
