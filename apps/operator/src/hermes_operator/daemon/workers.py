"""Claim actions, run each at most once, and keep their leases alive."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from hermes_evidence._kit.encoding import encode
from hermes_operator.capabilities.capability import Capability, Job, interrupted
from hermes_operator.model.records import Failure, Status, new_id
from hermes_operator.model.refusals import Cancelled, OutcomeUnknown, Refusal
from hermes_operator.model.schemas import MAX_OUTPUT_BYTES, require_storable
from hermes_operator.notices import CANCEL, WORK, Notices
from hermes_operator.settings import Settings
from hermes_operator.store import intake, leases
from hermes_operator.store.database import Database

log = logging.getLogger(__name__)
_MAX_ATTEMPTS = 3
_DRAIN_S = 10


class Workers:
    """Each lane has its own slots, so that runs cannot take those that their calls need."""

    def __init__(
        self,
        capabilities: Mapping[str, Capability],
        database: Database,
        notices: Notices,
        settings: Settings,
    ) -> None:
        self.id = new_id("daemon")
        self._capabilities, self._settings = capabilities, settings
        self._database, self._notices = database, notices
        self._jobs: dict[str, tuple[Job, asyncio.Task[None]]] = {}
        self._stopping = False
        self._lanes: defaultdict[str, list[str]] = defaultdict(list)
        for capability in capabilities.values():
            self._lanes[capability.lane].append(capability.id)

    def start(self) -> None:
        self._claiming = asyncio.create_task(self._keep_claiming())
        self._tending = asyncio.create_task(self._keep_tending())

    async def stop(self) -> None:
        """Let short work end, and hand the rest over at once."""
        self._stopping = True
        self._notices.wake(WORK)
        await self._claiming
        if self._jobs:
            await asyncio.wait([task for _, task in self._jobs.values()], timeout=_DRAIN_S)
        left, tasks = self._attempts(), [self._tending, *(task for _, task in self._jobs.values())]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        with contextlib.suppress(Exception):  # The leases run out anyway.
            await self._database.write(leases.renew, left, -1)

    def _attempts(self) -> dict[str, int]:
        return {action_id: job.action.attempts for action_id, (job, _) in self._jobs.items()}

    async def _keep_claiming(self) -> None:
        with self._notices.watch(WORK) as pause:
            while not self._stopping:
                try:
                    await self._claim()
                except Exception as error:
                    log.warning("cannot claim work: %s", getattr(error, "orig", error))
                await pause(self._settings.poll_s)

    async def _claim(self) -> None:
        waiting = await self._database.read(leases.waiting)
        for names in self._lanes.values():
            busy = sum(job.action.capability_id in names for job, _ in self._jobs.values())
            if (free := self._settings.workers - busy) <= 0 or waiting.isdisjoint(names):
                continue
            for action in await self._database.write(
                leases.claim, names, list(self._jobs), free, self._settings.lease_s, self.id
            ):
                job = Job(action, self._database, self._notices)
                if action.cancel_requested:
                    job.cancel_requested.set()
                self._jobs[action.id] = job, asyncio.create_task(self._work(job))

    async def _keep_tending(self) -> None:
        with self._notices.watch(CANCEL) as pause:
            while True:
                try:
                    await self._tend()
                except Exception as error:
                    log.warning("cannot renew leases: %s", getattr(error, "orig", error))
                await pause(self._settings.lease_s / 4)

    async def _tend(self) -> None:
        if jobs := dict(self._jobs):
            lease_s = self._settings.lease_s
            ours = await self._database.write(leases.renew, self._attempts(), lease_s)
            for action_id, (job, _) in jobs.items():
                if ours.get(action_id):
                    job.cancel_requested.set()
        for action_id in await self._database.read(intake.overdue):
            await self._database.write(intake.expire, action_id)
            self._notices.send(action_id)

    async def _work(self, job: Job) -> None:
        action = job.action
        try:
            status, output, error = await _outcome(self._capabilities[action.capability_id], job)
            await job.write(leases.finish, status, output, error)
            log.info("%s %s %s", action.id, action.capability_id, error.code if error else status)
        except leases.LeaseLost:
            log.warning("%s was taken over by another daemon", action.id)
        finally:
            del self._jobs[action.id]
            self._notices.wake(WORK)


async def _outcome(capability: Capability, job: Job) -> tuple[Status, Any, Failure | None]:
    try:
        return Status.COMPLETED, await _run(capability, job), None
    except leases.LeaseLost:
        raise
    except Refusal as raised:
        refusal = raised
    except Exception as error:
        log.exception("%s raised", job.action.id)
        why = f"it raised {type(error).__name__}, and the daemon's log has more"
        refusal = interrupted(capability.read_only, "capability_raised", why)
    ends = {OutcomeUnknown: Status.OUTCOME_UNKNOWN, Cancelled: Status.CANCELLED}
    message = str(refusal.message)[:2000].encode(errors="replace").decode()
    return ends.get(type(refusal), Status.FAILED), None, Failure(str(refusal.code), message)


async def _run(capability: Capability, job: Job) -> Any:
    action = job.action
    if not job.recovered:
        if capability.approval or action.approval:
            intake.require_same_policy(action, capability.policy)
    elif capability.timeout_s is not None:
        if not capability.read_only or action.attempts > _MAX_ATTEMPTS:
            raise interrupted(capability.read_only, "daemon_lost", "its daemon stopped meanwhile")
        if action.approval:
            intake.require_same_policy(action, capability.policy)
    try:
        async with asyncio.timeout(capability.timeout_s) as limit:
            work = capability.run(job)
            # A change that has begun is seen through, so that its outcome is known.
            output = await (
                job.until_cancelled(work, Cancelled()) if capability.read_only else work
            )
    except TimeoutError:
        if not limit.expired():
            raise
        why = f"it took longer than {capability.timeout_s:g} s"
        raise interrupted(capability.read_only, "timed_out", why) from None
    try:
        if capability.timeout_s is not None:  # A run's output is made of checked results.
            require_storable(output, MAX_OUTPUT_BYTES, "invalid_output")
        output = json.loads(encode(output))
        capability.output_schema.check(output, "invalid_output")
    except Refusal as refusal:
        raise interrupted(capability.read_only, refusal.code, refusal.message) from None
    return output
