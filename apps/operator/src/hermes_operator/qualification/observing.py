"""Drive a running stack as its four principals, and write down what happened. Nothing is judged."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import httpx2

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import digest_of
from hermes_operator.client import Client
from hermes_operator.loopback import HOST
from hermes_operator.model.operations import capability_id
from hermes_operator.model.records import Action, Scope
from hermes_operator.model.refusals import Refusal
from hermes_operator.qualification.agents import AgentProcess
from hermes_operator.qualification.record import (
    ALLOWED,
    CASE,
    DISALLOWED,
    Boundary,
    Call,
    EndpointRecord,
    ModelRoute,
    Record,
    Run,
)
from hermes_operator.qualification.services import accepts
from hermes_operator.qualification.stack import TENANT, Stack

log = logging.getLogger(__name__)
ORCHESTRATOR, APPROVER = "service:orchestrator", "human:approver"
_OBJECTIVE = "Report the status, customer, order and charges of the support case in the context."


class Observer:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        # The orchestrator has every scope, so that only who it is can stop it approving.
        self._orchestrator = Client(
            stack.daemon.url, stack.issuer.issue(ORCHESTRATOR, TENANT, Scope)
        )
        self._approver = Client(
            stack.daemon.url, stack.issuer.issue(APPROVER, TENANT, [Scope.READ, Scope.APPROVE])
        )

    def close(self) -> None:
        self._orchestrator.close()
        self._approver.close()

    def record(self) -> Record:
        stack, model = self._stack, self._stack.model
        runs = [self._operate_and_delegate(agent) for agent in stack.agents]
        endpoints = zip(stack.agents, runs, reversed(runs), strict=True)
        return Record(
            model=ModelRoute(
                route="scripted" if model.scripted else "provider",
                name=model.name,
                host=None if model.scripted else urlsplit(model.url).hostname,
            ),
            components=stack.components,
            orchestrator=ORCHESTRATOR,
            approver=APPROVER,
            case_reference=stack.case_reference,
            endpoints=tuple(
                self._endpoint(agent, *own, other[0]) for agent, own, other in endpoints
            ),
            boundary=self._boundary(),
        )

    def _operate_and_delegate(self, agent: AgentProcess) -> tuple[Run, Run]:
        log.info("%s: a governed run", agent.name)
        task = {"objective": _OBJECTIVE, "context": CASE}
        run = self._see_through(
            self._orchestrator.call(capability_id(agent.name, "operator"), task)
        )
        log.info("%s: a delegation", agent.name)
        return run, self._see_through(self._orchestrator.delegate(agent.name, ALLOWED, CASE))

    def _see_through(self, submitted: Action) -> Run:
        client, policy_hash = self._orchestrator, getattr(submitted.approval, "policy_hash", "none")

        def approve(who: Client) -> str | None:
            return _refusal(lambda: who.decide(submitted.id, policy_hash, approve=True))

        self_approval = approve(client)
        if approve(self._approver):  # Otherwise it could wait all day.
            client.cancel(submitted.id)
        live = list(client.events(submitted.id, follow=True))
        replayed_approval = approve(self._approver)
        whole = self._stored(submitted.id)
        made = [
            action.id
            for action in client.actions(limit=500).actions
            if action.parent_id == submitted.id
        ]
        return Run(
            action=whole.action,
            chunks=whole.chunks,
            submitted=submitted,
            self_approval=self_approval,
            replayed_approval=replayed_approval,
            live_sha256=digest_of(to_plain(live)),
            calls=tuple(map(self._stored, reversed(made))),
        )

    def _stored(self, action_id: str) -> Call:
        client = self._orchestrator
        return Call(action=client.status(action_id), chunks=tuple(client.events(action_id)))

    def _endpoint(
        self, agent: AgentProcess, operator: Run, delegation: Run, foreign: Run
    ) -> EndpointRecord:
        stack, client = self._stack, self._orchestrator
        asked = client.call(
            capability_id(agent.name, "run_status"), {"run_id": foreign.action.run_id or "none"}
        )
        error = client.wait(asked.id).error
        foreign_id = (foreign.calls[0] if foreign.calls else foreign).action.id
        with Client(stack.daemon.url, agent.token) as as_agent:
            foreign_action = _refusal(lambda: as_agent.status(foreign_id))
        listed = self._mcp("tools/list", {}, Authorization=f"Bearer {agent.token}").json()
        return EndpointRecord(
            name=agent.name,
            principal=agent.principal,
            process_id=agent.pid,
            tools=tuple(tool["name"] for tool in listed.get("result", {}).get("tools", ())),
            foreign_secrets_held=agent.holds(stack.secrets - {agent.api_key, agent.token}),
            operator=operator,
            delegation=delegation,
            disallowed_delegation=_refusal(lambda: client.delegate(agent.name, DISALLOWED)),
            foreign_run=error.message if error else None,
            foreign_action=foreign_action,
        )

    def _boundary(self) -> Boundary:
        postgres = self._stack.postgres
        ways_in = {role: postgres.url(role, "support") for role in ("support_reader", "operator")}
        ways_in["no password"] = f"postgresql://support_reader@{HOST}:{postgres.port}/support"
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        hello["clientInfo"] = {"name": "campaign", "version": "1"}
        return Boundary(
            status_without_token=self._mcp("initialize", hello).status_code,
            support_open_to=tuple(name for name, url in ways_in.items() if accepts(url)),
            nats=self._stack.daemon.health().get("nats", "unknown"),
        )

    def _mcp(self, method: str, params: dict[str, Any], **headers: str) -> httpx2.Response:
        return httpx2.post(
            f"{self._stack.daemon.url}/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
            headers={"Accept": "application/json, text/event-stream", **headers},
            timeout=120,
            trust_env=False,
        )


def _refusal(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except Refusal as refusal:
        return refusal.code
    return None
