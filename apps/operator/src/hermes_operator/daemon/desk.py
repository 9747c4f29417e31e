"""What callers can ask of the daemon. Each public method is one tool."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import attrs
import sqlalchemy as sa

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.errors import suggest
from hermes_operator.connector import admission
from hermes_operator.connector.agent import Agent
from hermes_operator.daemon.catalogue import Catalogue
from hermes_operator.model.records import Action, ActionList, Principal, Scope, Status, new_id
from hermes_operator.model.refusals import Refusal
from hermes_operator.notices import CANCEL, WORK, Notices
from hermes_operator.store import intake, rows
from hermes_operator.store.database import Database
from hermes_operator.store.intake import Submission

Answer = dict[str, Any]
WAIT_S = 30.0
_CHUNKS_PER_PAGE = 256


class Desk:
    def __init__(
        self, catalogue: Catalogue, database: Database, notices: Notices, approval_ttl_s: float
    ) -> None:
        self.catalogue = catalogue
        self._database, self._notices, self._approval_ttl_s = database, notices, approval_ttl_s

    async def capabilities(self, caller: Principal) -> Answer:
        return {"capabilities": [each.to_dict() for each in self.catalogue.visible_to(caller)]}

    async def call(
        self,
        caller: Principal,
        capability_id: str,
        input: Answer | None = None,
        idempotency_key: str | None = None,
        wait_s: float = WAIT_S,
        parent_action_id: str | None = None,
        action_id: str | None = None,
    ) -> Answer:
        new = self._submission(caller, capability_id, input or {}, idempotency_key)
        if agent := self.catalogue.agent_of(caller):
            new = attrs.evolve(new, id=action_id or new.id, parent_id=parent_action_id)
            action = await self._admit(agent, new, assigned=action_id is not None)
        elif action_id or parent_action_id:
            why = "only an agent passes action_id or parent_action_id; use idempotency_key"
            raise Refusal("action_id_not_assigned", why)
        else:
            new = self._checked(new)
            self._check_grant(new)
            action = await self._database.write(intake.submit, new)
        return await self._announce(action, wait_s)

    async def delegate(
        self,
        caller: Principal,
        endpoint: str,
        capability_id: str,
        input: Answer | None = None,
        idempotency_key: str | None = None,
        wait_s: float = WAIT_S,
    ) -> Answer:
        agents = self.catalogue.agents.items()
        ours = {name: agent for name, agent in agents if agent.endpoint.tenant == caller.tenant}
        if endpoint not in ours:
            why = f"your tenant has no such endpoint; {suggest(endpoint, ours)}"
            raise Refusal("unknown_endpoint", why)
        agent, rules = ours[endpoint], ours[endpoint].endpoint.delegation
        child = self.catalogue.require(caller, capability_id)
        if capability_id not in rules.capabilities:
            why = f"{capability_id} is not among those that may be delegated to {endpoint}"
            raise Refusal("capability_not_allowed", why)
        child.input_schema.check(input or {}, "invalid_input")
        contract = {"capability_id": capability_id, "input": input or {}}
        exempt = capability_id in rules.without_approval
        new = attrs.evolve(
            self._submission(caller, agent.delegation_id, contract, idempotency_key),
            child_id=new_id("act"),
            policy=None if exempt else self.catalogue.policy_of(agent.delegation_id),
        )
        return await self._announce(await self._database.write(intake.submit, new), wait_s)

    async def status(self, caller: Principal, action_id: str) -> Answer:
        return (await self._visible(caller, action_id)).to_dict()

    async def result(self, caller: Principal, action_id: str, wait_s: float = WAIT_S) -> Answer:
        action = await self._wait(caller, action_id, wait_s, lambda status: status.finished)
        return action.to_dict()

    async def events(
        self, caller: Principal, action_id: str, start: int = 0, wait_s: float = 0
    ) -> Answer:
        deadline = time.monotonic() + wait_s
        with self._notices.watch(action_id) as pause:
            while True:
                # The status first: if it is final, the chunks read after it are all there are.
                finished = (await self._visible(caller, action_id)).status.finished
                page = await self._database.read(
                    rows.stream, action_id, int(start), _CHUNKS_PER_PAGE
                )
                if page or finished or time.monotonic() >= deadline:
                    whole = finished and len(page) < _CHUNKS_PER_PAGE
                    return {"chunks": to_plain(page), "finished": whole}
                await pause(deadline - time.monotonic())

    async def actions(
        self,
        caller: Principal,
        status: str | None = None,
        limit: int = 50,
        before: str | None = None,
    ) -> Answer:
        found = await self._database.read(rows.newest, caller.tenant, status, int(limit), before)
        return ActionList(tuple(found)).to_dict()

    async def cancel(self, caller: Principal, action_id: str) -> Answer:
        def cancel(connection: sa.Connection) -> Action:
            action = self._require_visible(caller, rows.lock(connection, action_id))
            own = caller.subject in (action.caller.subject, action.on_behalf_of)
            if not own and Scope.APPROVE not in caller.scopes:
                raise Refusal("not_owner", "only its requester or an approver can cancel it")
            return rows.cancel(connection, action, f"{caller.subject} cancelled it")

        action = await self._database.write(cancel)
        self._notices.send(action_id, CANCEL)
        return action.to_dict()

    async def decide(
        self,
        caller: Principal,
        action_id: str,
        decision: str,
        policy_hash: str,
        reason: str | None = None,
    ) -> Answer:
        policy_of = self.catalogue.policy_of
        action = await self._database.write(
            intake.decide, action_id, caller, decision, policy_hash, reason, policy_of
        )
        self._notices.send(action.id, WORK)
        return action.to_dict()

    def _submission(
        self, caller: Principal, capability_id: str, input: Answer, key: str | None
    ) -> Submission:
        return Submission(
            caller=caller,
            capability_id=capability_id,
            input=input,
            idempotency_key=key,
            policy=None,
            approval_ttl_s=self._approval_ttl_s,
        )

    def _checked(self, new: Submission) -> Submission:
        capability = self.catalogue.require(new.caller, new.capability_id)
        capability.input_schema.check(new.input, "invalid_input")
        # A model may ask again under a new key only for what changes nothing.
        keeps_key = capability.read_only or new.parent_id is None
        return attrs.evolve(
            new,
            policy=capability.policy if capability.approval else None,
            idempotency_key=new.idempotency_key if keeps_key else None,
        )

    def _check_grant(self, new: Submission) -> None:
        """Nobody gives a run what they could not call themselves."""
        for agent in self.catalogue.agents.values():
            if new.capability_id == agent.operator_id:
                for name in new.input.get("capabilities", agent.endpoint.capabilities):
                    self.catalogue.require(new.caller, name)
                    if name not in agent.endpoint.capabilities:
                        why = f"{name} is not among the capabilities of {agent.name}"
                        raise Refusal("capability_not_allowed", why)

    async def _admit(self, agent: Agent, new: Submission, *, assigned: bool) -> Action:
        outcome = await self._database.write(admission.admit, agent, new, assigned, self._checked)
        if new.parent_id:
            self._notices.send(new.parent_id)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    async def _announce(self, action: Action, wait_s: float) -> Answer:
        def settled(status: Status) -> bool:
            return status not in (Status.QUEUED, Status.RUNNING)

        if not settled(action.status):
            self._notices.send(WORK)
            action = await self._wait(action.caller, action.id, wait_s, settled)
        return action.to_dict()

    async def _wait(
        self, caller: Principal, action_id: str, wait_s: float, until: Callable[[Status], bool]
    ) -> Action:
        deadline = time.monotonic() + wait_s
        with self._notices.watch(action_id) as pause:
            while True:
                action = await self._visible(caller, action_id)
                if until(action.status) or time.monotonic() >= deadline:
                    return action
                await pause(deadline - time.monotonic())

    async def _visible(self, caller: Principal, action_id: str) -> Action:
        return self._require_visible(caller, await self._database.read(rows.get, action_id))

    def _require_visible(self, caller: Principal, action: Action | None) -> Action:
        """Another tenant's action looks just like one that does not exist."""
        if action and action.caller.tenant == caller.tenant:
            is_model = self.catalogue.agent_of(caller) is not None
            if not is_model or action.caller.subject == caller.subject:
                return action
        raise Refusal("action_not_found", "there is no such action that you may see")
