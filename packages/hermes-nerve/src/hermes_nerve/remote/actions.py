"""What a controller can ask about remote jobs. Arguments and results are plain JSON."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import durable
from ..contract.reading import parse_card
from ..errors import NerveError
from ..settings import Settings
from ..settings.remote_host import RemoteHost
from ..supervision.store import Store
from ..supervision.supervisor import CardSupervisor
from ..supervision.trajectory import hold_notice
from ..text import one_line, suggestion
from ..workspace.gitcopy import Checkout
from . import seed
from .collect import collect
from .link import ClaimingBoard, Link, copy_folder
from .record import ENDED, RemoteJob, jobs
from .wire import Unreachable

Arguments = Mapping[str, Any]
Result = dict[str, Any]
MAX_TASK_CHARS = 200_000
_CANCEL_SECONDS = 60
_RECENT_JOBS = 20


@dataclass(frozen=True)
class Remotes:
    settings: Settings
    store: Store
    board: ClaimingBoard
    supervisor: Callable[[str], CardSupervisor]

    def delegate(self, arguments: Arguments) -> Result:
        alias = arguments.get("host") or self._only_host()
        host, text = self._host(alias), arguments.get("task", "")
        worker = host.allow(arguments)
        folder = host.folder(arguments.get("workspace", host.default_workspace))
        if len(text) > MAX_TASK_CHARS:
            raise NerveError(f"The task is over {MAX_TASK_CHARS:,} characters.")
        seed.refuse_credentials([("the task's text", text.encode(errors="replace"))])
        task_id = self._card_for(arguments)
        card = self.supervisor(task_id).card()
        if card.status != "ready":
            raise NerveError(f"{task_id} is {card.status}. Only a ready card can be delegated.")
        job = RemoteJob(
            *(f"r_{secrets.token_hex(6)}", task_id, alias, host.places, folder, worker),
            instructions=text if "task_id" in arguments else "",
            fresh=arguments.get("fresh", False),
        )
        with self._link(job) as link:
            link.save()
            link.advance()
        if job.state == "NOT_STARTED":
            raise NerveError(f"{task_id} was not delegated. {job.problem}")
        return job.status()

    def status(self, arguments: Arguments) -> Result:
        if not arguments.keys() & {"job_id", "task_id"}:
            every = jobs(self.store)
            shown = [j for j in every[:-_RECENT_JOBS] if not j.collected] + every[-_RECENT_JOBS:]
            hosts = self.settings.remote_hosts
            enabled = [alias for alias, host in hosts.items() if host.enabled]
            return {"hosts": enabled, "jobs": [job.status() for job in shown]}
        job = self._follow(self._job(arguments), arguments.get("wait_seconds", 0))
        events = self.store.events(job.task_id, "FAILURE", "ASSESSMENT", "HOLD", "CONTROL")
        latest = [{"type": e.type, **e.data} for e in events if e.run_id == job.run_id][-5:]
        return {**job.status(), "latest": latest}

    def result(self, arguments: Arguments) -> Result:
        job = self._follow(self._job(arguments), arguments.get("wait_seconds", 0))
        if job.state in ENDED and not job.collected:
            with self._link(job) as link:
                if not link.job.collected:
                    collect(link)
                job = link.job
        return {**job.status(), **(job.result or {})}

    def cancel(self, arguments: Arguments) -> Result:
        with self._link(self._job(arguments)) as link:
            if link.job.state not in ENDED:
                link.job.cancel = True
                link.save()
                link.advance()
        job = link.job
        return (job if job.problem else self._follow(job, _CANCEL_SECONDS)).status()

    def control(self, arguments: Arguments) -> Result:
        control, reason = arguments["control"], seed.text(arguments["reason"], 1000)
        seed.refuse_credentials([("the reason", reason.encode())])
        with self._link(self._job(arguments)) as link:
            job, supervisor = link.job, link.supervisor
            if job.state in ENDED or job.run_id is None or not link.holds_card():
                raise NerveError(f"{job.job_id} has ended, or no longer holds its card.")
            if supervisor.binding is None:
                raise NerveError(f"{job.task_id} has no Definition of Done, so nothing steers it.")
            enforced = self.settings.trajectory_mode == "enforced"
            holds = control in ("BLOCK", "STOP_REQUESTED") or (control == "REPLAN" and enforced)
            text = f"{control}: {reason}"
            with self.store.transaction(durable=True):
                supervisor.log(job.run_id, "CONTROL", decision=control, reason=reason)
                if control == "STOP_REQUESTED":
                    supervisor.log(job.run_id, control)
                if holds:
                    self.store.hold(job.task_id, job.run_id, text)
                said = hold_notice(text) if holds else text
                self.store.add_directive(job.task_id, job.run_id, said)
            link.advance()
        delivered = job.problem is None and job.state == "RUNNING"
        return {**job.status(), "control": control, "delivered": delivered, "holds": holds}

    def _only_host(self) -> str:
        enabled = [alias for alias, host in self.settings.remote_hosts.items() if host.enabled]
        if not self.settings.remote_default_host and len(enabled) > 1:
            raise NerveError(f"Name a host: {', '.join(enabled)}.")
        return self.settings.remote_default_host or next(iter(enabled), "")

    def _host(self, alias: str) -> RemoteHost:
        hosts = self.settings.remote_hosts
        if alias not in hosts:
            hint = suggestion(alias, hosts) if hosts else "An admin lists them in remote_hosts."
            raise NerveError(f"There is no host {alias!r}. {hint}")
        return hosts[alias]

    def _card_for(self, arguments: Arguments) -> str:
        if "task_id" in arguments:
            if "repository" in arguments:
                raise NerveError("A card names its own repository. Give task_id or repository.")
            return str(arguments["task_id"])
        if not arguments.get("task", "").strip() or "repository" not in arguments:
            raise NerveError("Give task_id, or both task and repository for a new card.")
        repository = Path(arguments["repository"]).expanduser()
        if not repository.is_absolute():
            raise NerveError("repository must be an absolute path on this machine.")
        Checkout.read(repository)  # No card is made for a task that cannot be sent.
        parse_card(text := arguments["task"])
        return self.board.create(one_line(text.strip().partition("\n")[0], 80), text, repository)

    def _job(self, arguments: Arguments) -> RemoteJob:
        if not arguments.keys() & {"job_id", "task_id"}:
            raise NerveError("Give job_id, or task_id for a card's latest job.")
        known = jobs(self.store, arguments.get("task_id"))
        found = [job for job in known if job.job_id == arguments.get("job_id", job.job_id)]
        if not found:
            raise NerveError("This board has no such remote job. A status with no job lists them.")
        return ([job for job in found if job.state != "NOT_STARTED"] or found)[-1]

    def _unlocked(self, job: RemoteJob) -> Link:
        return Link(self.supervisor(job.task_id), self.board, self._host(job.host), job)

    @contextlib.contextmanager
    def _link(self, job: RemoteJob) -> Iterator[Link]:
        """With the job as it is recorded now: another controller may have moved it on."""
        link = self._unlocked(job)
        with durable.locked(copy_folder(link.supervisor).with_suffix(".lock")):
            stored = (j for j in jobs(self.store, job.task_id) if j.job_id == job.job_id)
            link.job = next(stored, job)
            yield link

    def _follow(self, job: RemoteJob, seconds: int = 0) -> RemoteJob:
        if job.collected:
            return job
        with self._link(job) as link:
            link.advance()
        if not seconds or link.job.state != "RUNNING" or link.job.problem:
            return link.job
        with contextlib.suppress(Unreachable):  # Outside the lock, so that others can cancel.
            link.ask("wait", {"seconds": seconds})
        return self._follow(job)
