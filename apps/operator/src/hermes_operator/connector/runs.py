"""Start an agent's run at most once, and follow it to its end.

The host ignores idempotency keys, and hands out a run's events only once. So the lease is the claim
on the start, and a daemon that takes over either finds the run's id or calls the outcome unknown.
"""

from __future__ import annotations

import asyncio
import contextlib
import time
from typing import Any

from hermes_operator.capabilities.capability import Job
from hermes_operator.capabilities.http import HttpFailure
from hermes_operator.connector.api import AgentApi
from hermes_operator.model.records import Action
from hermes_operator.model.refusals import Cancelled, OutcomeUnknown, Refusal
from hermes_operator.settings import Endpoint
from hermes_operator.store import leases, rows

_START_TIMEOUT_S = 60


class Run:
    def __init__(self, job: Job, api: AgentApi, endpoint: Endpoint) -> None:
        self._job, self._api, self._endpoint = job, api, endpoint
        self._deadline = (job.action.started_at or time.time()) + endpoint.timeout_s
        self.id = job.action.run_id

    async def complete(self, prompt: str) -> dict[str, Any]:
        """The host's last word on a run that completed. Any other end raises."""
        if self.id is None:
            await self._start(prompt)
        following = asyncio.create_task(self._follow())
        cancel = asyncio.create_task(self._job.cancel_requested.wait())
        try:
            # A run that ended while no daemon was up still gets one look.
            left_s = max(self._deadline - time.time(), 5 if self._job.recovered else 0)
            await asyncio.wait(
                [following, cancel], timeout=left_s, return_when=asyncio.FIRST_COMPLETED
            )
            if not following.done():
                await self._stop(following)
                if following.result()["status"] == "cancelled" and not cancel.done():
                    why = f"it was stopped after {self._endpoint.timeout_s:g} s"
                    raise Refusal("timed_out", why)
            state = following.result()
        finally:
            following.cancel()
            cancel.cancel()
        if state["status"] == "cancelled":
            raise Cancelled("the run was stopped")
        if state["status"] == "failed":
            raise Refusal("run_failed", str(state.get("error"))[:500])
        return state

    async def calls(self) -> list[Action]:
        """What the model called, from our store, once all of it has ended or the time is up."""
        job = self._job
        made = await job.read(rows.children, job.action.id)
        with job.notices.watch(job.action.id, *(call.id for call in made)) as pause:
            while not all(call.status.finished for call in made) and time.time() < self._deadline:
                await pause(self._deadline - time.time())
                made = await job.read(rows.children, job.action.id)
        stored = await job.read(rows.get, job.action.id)
        if stored and stored.cancel_requested:
            raise Cancelled
        return made

    async def _start(self, prompt: str) -> None:
        why = "the agent may have started a run whose id was never stored; it is not started again"
        if self._job.recovered:
            raise OutcomeUnknown("start_unconfirmed", why)
        try:
            async with asyncio.timeout(_START_TIMEOUT_S):
                started = await self._api.request("operator", {"body": {"input": prompt}})
            self.id = str(started["run_id"])
        except (TimeoutError, KeyError, TypeError):
            raise OutcomeUnknown("start_unconfirmed", why) from None
        await self._job.write(leases.bind_run, self.id)

    async def _follow(self) -> dict[str, Any]:
        run, job = {"run_id": self.id}, self._job
        relayed = False
        if not job.recovered:
            with contextlib.suppress(Refusal):
                await self._api.relay("run_events", run, job)
                relayed = True
        if not relayed:
            await job.emit("progress", {"event": "events.lost"})
        while True:
            try:
                state: dict[str, Any] = await self._api.request("run_status", run)
                if state["status"] in ("completed", "failed", "cancelled"):
                    return state
            except Refusal as refusal:  # The agent may be back before the deadline.
                if isinstance(refusal, HttpFailure) and refusal.status == 404:
                    raise OutcomeUnknown("run_lost", "the agent no longer knows the run") from None
            await asyncio.sleep(min(job.notices.poll_s, 1))

    async def _stop(self, following: asyncio.Task[dict[str, Any]]) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._endpoint.cancel_grace_s):
                with contextlib.suppress(Refusal):
                    await self._api.request("run_stop", {"run_id": self.id})
                await asyncio.wait([following])
        if not following.done():
            why = "the agent did not confirm the stop; its further calls are refused"
            raise OutcomeUnknown("stop_unconfirmed", why)
