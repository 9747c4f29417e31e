"""A capability as the daemon holds it, and what one is given while it runs."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import anyio
import sqlalchemy as sa
from attrs import define, field, frozen

from hermes_operator.model.records import Action, Principal
from hermes_operator.model.refusals import OutcomeUnknown, Refusal
from hermes_operator.model.schemas import Schema
from hermes_operator.notices import Notices
from hermes_operator.store import leases
from hermes_operator.store.database import UNAVAILABLE, Database

P = ParamSpec("P")
T = TypeVar("T")


@define
class Job:
    """A leased action. Its writes raise LeaseLost once another daemon has it."""

    action: Action
    database: Database
    notices: Notices
    cancel_requested: asyncio.Event = field(factory=asyncio.Event)

    @property
    def recovered(self) -> bool:
        return self.action.attempts > 1

    async def emit(self, kind: str, data: dict[str, Any]) -> None:
        await self.write(leases.emit, kind, data)

    async def write(
        self,
        work: Callable[Concatenate[sa.Connection, Action, P], None],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        await self._patiently(lambda: self.database.write(work, self.action, *args, **kwargs))
        self.notices.send(self.action.id)

    async def read(self, work: Callable[[sa.Connection, str], T], action_id: str) -> T:
        return await self._patiently(lambda: self.database.read(work, action_id))

    async def until_cancelled(self, work: Awaitable[T], otherwise: Refusal) -> T:
        working = asyncio.ensure_future(work)
        cancel = asyncio.create_task(self.cancel_requested.wait())
        try:
            await asyncio.wait([working, cancel], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise otherwise
            return working.result()
        finally:
            working.cancel()
            cancel.cancel()

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        # A result in hand must outlast a restart of the database.
        while True:
            try:
                return await attempt()
            except UNAVAILABLE:
                await asyncio.sleep(self.notices.poll_s)


@frozen(kw_only=True)
class Capability:
    """`policy` is a digest of the definition. `timeout_s` is None for an agent's governed run,
    which keeps its own time and can be followed again after a crash."""

    id: str
    description: str
    input_schema: Schema
    output_schema: Schema
    read_only: bool
    approval: bool
    scope: str | None
    tenants: tuple[str, ...] | None
    timeout_s: float | None
    policy: str
    run: Callable[[Job], Awaitable[Any]]
    lane: str = ""

    def serves(self, tenant: str) -> bool:
        return self.tenants is None or tenant in self.tenants

    def in_scope_of(self, caller: Principal) -> bool:
        return self.scope is None or self.scope in caller.scopes

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "description": self.description,
            "input_schema": self.input_schema.document,
            "output_schema": self.output_schema.document,
            "read_only": self.read_only,
            "approval": self.approval,
        }


def interrupted(read_only: bool, code: str, why: str) -> Refusal:
    """Work that was cut off has failed only if it could change nothing."""
    if read_only:
        return Refusal(code, why)
    return OutcomeUnknown(code, f"{why}; it may have taken effect")


async def in_thread(work: Callable[[Action], T], action: Action) -> T:
    """A thread of its own, so that code which hangs holds up nothing else."""
    unlimited = anyio.CapacityLimiter(math.inf)
    return await anyio.to_thread.run_sync(work, action, abandon_on_cancel=True, limiter=unlimited)
