"""Every capability that the settings describe, and who may see which."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import digest_of
from hermes_evidence._kit.errors import suggest
from hermes_operator.capabilities.capability import Capability, Job
from hermes_operator.capabilities.http import HttpCapability
from hermes_operator.capabilities.python import PythonCapability
from hermes_operator.capabilities.sql import SqlCapability
from hermes_operator.connector.agent import Agent
from hermes_operator.model.records import Principal
from hermes_operator.model.refusals import Refusal
from hermes_operator.model.schemas import Schema
from hermes_operator.settings import HttpSettings, PythonSettings, Settings, SqlSettings


class Catalogue:
    def __init__(self, settings: Settings, folder: Path) -> None:
        own = {name: _build(name, each, folder) for name, each in settings.capabilities.items()}
        self.agents = {name: Agent(name, each, own) for name, each in settings.endpoints.items()}
        self.capabilities = own | {
            each.id: each for agent in self.agents.values() for each in agent.capabilities()
        }
        self._by_principal = {agent.endpoint.principal: agent for agent in self.agents.values()}
        self._delegations = {agent.delegation_id for agent in self.agents.values()}

    def agent_of(self, caller: Principal) -> Agent | None:
        """The endpoint whose model this is."""
        return self._by_principal.get(caller.subject)

    def policy_of(self, capability_id: str) -> str | None:
        capability = self.capabilities.get(capability_id)
        return capability.policy if capability else None

    def visible_to(self, caller: Principal) -> list[Capability]:
        return [
            each
            for each in self.capabilities.values()
            if self._exists_for(caller, each) and each.in_scope_of(caller)
        ]

    def require(self, caller: Principal, capability_id: str) -> Capability:
        capability = self.capabilities.get(capability_id)
        if not (capability and self._exists_for(caller, capability)):
            hint = suggest(capability_id, [each.id for each in self.visible_to(caller)])
            raise Refusal("unknown_capability", f"there is no such capability; {hint}")
        if not capability.in_scope_of(caller):
            why = f"{capability_id} needs the scope {capability.scope}"
            raise Refusal("insufficient_scope", why)
        return capability

    def _exists_for(self, caller: Principal, capability: Capability) -> bool:
        agent = self.agent_of(caller)
        in_reach = capability.id in agent.reach if agent else capability.id not in self._delegations
        return in_reach and capability.serves(caller.tenant)


def _build(
    name: str, settings: SqlSettings | HttpSettings | PythonSettings, folder: Path
) -> Capability:
    run: Callable[[Job], Awaitable[Any]]
    source_sha256 = None
    if isinstance(settings, SqlSettings):
        run = SqlCapability(name, settings, folder)
    elif isinstance(settings, HttpSettings):
        run = HttpCapability(settings)
    else:
        run = PythonCapability(settings, folder)
        source_sha256 = run.code.sha256
    return Capability(
        id=name,
        description=settings.description,
        input_schema=Schema(settings.input_schema),
        output_schema=Schema(settings.output_schema),
        read_only=settings.read_only,
        approval=not settings.read_only if settings.approval is None else settings.approval,
        scope=settings.scope,
        tenants=settings.tenants,
        timeout_s=settings.timeout_s,
        policy=digest_of([to_plain(settings), source_sha256]),
        run=run,
    )
