"""One endpoint's capabilities: the table's operations, the governed run and the delegation."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Template
from typing import Any

import attrs

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import digest_of
from hermes_operator.capabilities.capability import Capability, Job
from hermes_operator.connector import contract
from hermes_operator.connector.api import AgentApi
from hermes_operator.connector.runs import Run
from hermes_operator.model.operations import OPERATIONS, Effect, Operation, capability_id
from hermes_operator.model.records import Scope
from hermes_operator.model.refusals import Cancelled, OutcomeUnknown, Refusal
from hermes_operator.model.schemas import Schema, object_schema
from hermes_operator.settings import Endpoint
from hermes_operator.store import rows
from hermes_operator.urls import placeholders

_TEXT, _OBJECT = {"type": "string", "minLength": 1}, {"type": "object"}
_OPERATOR_INPUT = object_schema(
    {
        "objective": _TEXT,
        "context": _OBJECT,
        "capabilities": {"type": "array", "items": _TEXT, "uniqueItems": True},
    },
    "objective",
)
_CALL_FIELDS = ("id", "capability_id", "input", "status", "output", "error")


class Agent:
    def __init__(self, name: str, endpoint: Endpoint, tools: Mapping[str, Capability]) -> None:
        self.name, self.endpoint = name, endpoint
        self.operator_id = capability_id(name, "operator")
        self.delegation_id = capability_id(name, "delegation")
        self.reach = {*endpoint.capabilities, *endpoint.delegation.capabilities}
        self._tools = tools
        self._api = AgentApi(endpoint)
        # An approval of a run also covers the definitions of what the run can call.
        reachable = {name: tools[name].policy for name in self.reach}
        self.policy = digest_of([to_plain(attrs.evolve(endpoint, api_key="")), reachable])

    def granted(self, input: Mapping[str, Any]) -> list[str]:
        """What a governed run with this input may call."""
        asked = input.get("capabilities", self.endpoint.capabilities)
        return [name for name in asked if name in self.endpoint.capabilities]

    def capabilities(self) -> Iterator[Capability]:
        for name, operation in OPERATIONS.items():
            plain = self._capability(name, operation)
            if name != "operator":
                yield plain
                continue
            governed = attrs.evolve(plain, scope=None, timeout_s=None, lane=f"{self.name} runs")
            yield attrs.evolve(governed, input_schema=Schema(_OPERATOR_INPUT), run=self._operate)
            yield attrs.evolve(
                governed, id=self.delegation_id, approval=False, run=self._delegate
            )  # Reached through aip_delegate alone, which decides on approval by the child.

    def _capability(self, name: str, operation: Operation) -> Capability:
        in_path = placeholders(operation.path)
        extra = {"body": _OBJECT} if operation.body else {"query": _OBJECT}
        reads = operation.effect is Effect.READS
        return Capability(
            id=capability_id(self.name, name),
            description=f"{operation.description} ({self.name}).",
            input_schema=Schema(object_schema(dict.fromkeys(in_path, _TEXT) | extra, *in_path)),
            output_schema=Schema(_OBJECT),
            read_only=reads,
            approval=operation.effect is Effect.ACTS and name not in self.endpoint.without_approval,
            scope=Scope.ENDPOINT_READ if reads else Scope.ENDPOINT_WRITE,
            tenants=(self.endpoint.tenant,),
            timeout_s=self.endpoint.timeout_s,
            policy=self.policy,
            run=functools.partial(self._request, name),
            # Stopping or answering a run must not queue behind the requests that wait for it.
            lane=f"{self.name} {'control' if name in ('run_stop', 'run_approval') else 'requests'}",
        )

    async def _request(self, name: str, job: Job) -> Any:
        if OPERATIONS[name].streams:
            closed = OutcomeUnknown("stop_unconfirmed", "the stream was closed on request")
            return await job.until_cancelled(self._api.relay(name, job.action.input, job), closed)
        return await self._api.request(name, job.action.input)

    async def _operate(self, job: Job) -> dict[str, Any]:
        action, run = job.action, Run(job, self._api, self.endpoint)
        tools = [self._tools[name].to_dict() for name in self.granted(action.input)]
        shown = [
            {key: tool[key] for key in ("id", "description", "input_schema")} for tool in tools
        ]
        state = await run.complete(
            _prompt(
                "operator",
                parent_action_id=action.id,
                capabilities=shown,
                objective=action.input["objective"],
                context=action.input.get("context", {}),
            )
        )
        calls = [call.to_dict() for call in await run.calls()]
        return {
            "calls": [{key: call.get(key) for key in _CALL_FIELDS} for call in calls],
            "unverified_text": state.get("output"),
            "usage": state.get("usage"),
        }

    async def _delegate(self, job: Job) -> dict[str, Any]:
        parent, run = job.action, Run(job, self._api, self.endpoint)
        arguments = {"parent_action_id": parent.id, "action_id": parent.child_id, **parent.input}
        try:
            await run.complete(_prompt("delegation", arguments=arguments))
        except Refusal as refusal:
            # Once the child is stored, how the model's run ended no longer matters.
            if isinstance(refusal, Cancelled) or not await job.read(rows.children, parent.id):
                raise
        if not (calls := await run.calls()):
            stream = await job.read(rows.stream, parent.id)
            if refused := [chunk.data for chunk in stream if chunk.kind == "refusal"]:
                raise Refusal(refused[-1]["code"], refused[-1]["message"])
            raise Refusal("execution_not_observed", "the model never made the delegated call")
        child = calls[0]
        stream = await job.read(rows.stream, child.id)
        contract.check_result(parent, self.endpoint.principal, child, stream)
        return {"child_action_id": child.id, "result": child.output}


def _prompt(name: str, **values: Any) -> str:
    template, deferred = (
        Path(__file__).with_name(f"{each}.prompt.txt").read_text(encoding="utf-8")
        for each in (name, "deferred")
    )
    as_json = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    return Template(template).substitute(as_json, deferred=deferred.strip())
