"""A policy that asks a child process, on the controller's own cycle."""

from __future__ import annotations

import abc
import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import frozen

from hermes_evidence.encoding import decode, encode
from hermes_evidence.errors import InvalidEvidenceError, OperationalError
from hermes_sim.observation import NO_ACTION, Action, Observation
from hermes_sim.policies.external.process import Child, ControllerError
from hermes_sim.policies.external.settings import Settings
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.scenario.model import time_at

Json = dict[str, Any]

_QUOTED_LOG_BYTES = 4096


@frozen(kw_only=True)
class External(abc.ABC):
    """How to start one kind of controller and talk to it. It can be pickled, and holds no state."""

    name: str
    sha256: str
    settings: Settings

    @abc.abstractmethod
    def launch(self, scratch: Path) -> tuple[list[str], Path]:
        """The command and its working folder. `scratch` lasts as long as the run."""

    @abc.abstractmethod
    def greeting(self, context: PolicyContext, cycle_s: float) -> Json: ...

    @abc.abstractmethod
    def check_ready(self, reply: Json) -> None: ...

    @abc.abstractmethod
    def question(self, cycle: int, observation: Observation) -> Json: ...

    @abc.abstractmethod
    def action(self, cycle: int, reply: Json) -> Action:
        """Raises ControllerError, or whatever `Action` raises."""


class Controller:
    """Sample and hold: a cycle sees the last step's observation, and acts from the next step on."""

    def __init__(self, external: External) -> None:
        self._external, self._settings = external, external.settings
        self._child = Child(echo=self._settings.lifted)
        self._step = self._cycle = 0
        self._held = NO_ACTION

    @property
    def log(self) -> bytes:
        """What it wrote to standard error."""
        return self._child.log.ends()

    def reset(self, context: PolicyContext) -> None:
        self._step_s = context.step_s
        self._cycle_s = self._settings.cycle_s or context.step_s
        with self._stopping_on_failure("to start"):
            pid = self._child.start(*self._external.launch(self._child.scratch))
            if self._settings.wait_for_debugger:
                print(f"Attach to process {pid}, then press Enter.", file=sys.stderr, flush=True)
                sys.stdin.readline()
            self._external.check_ready(self._ask(self._external.greeting(context, self._cycle_s)))

    def act(self, observation: Observation) -> Action:
        now_s = time_at(self._step, self._step_s)
        while (due_s := time_at(self._cycle, self._cycle_s)) <= now_s:
            seen = observation if due_s == now_s else self._aged(due_s)
            with self._stopping_on_failure(f"at {due_s:g} s"):
                reply = self._ask(self._external.question(self._cycle, seen))
                try:
                    self._held = self._external.action(self._cycle, reply)
                except (TypeError, ValueError) as error:
                    raise ControllerError(f"its reply is not valid: {error}") from None
            self._cycle += 1
        self._previous = observation
        self._step += 1
        return self._held

    def close(self) -> None:
        if not self._child.stopped:
            with self._stopping_on_failure("to close"):
                self._child.finish(self._deadline_s())
            self._child.stop()

    def _aged(self, time_s: float) -> Observation:
        waited_s = time_s - time_at(self._step - 1, self._step_s)
        age_s = round(self._previous.age_s + waited_s, 9)
        return self._previous._replace(time_s=time_s, age_s=age_s)

    def _deadline_s(self) -> float | None:
        settings = self._settings
        if settings.lifted:
            return None
        return settings.deadline_s if self._cycle else settings.start_deadline_s

    def _ask(self, message: Json) -> Json:
        line = self._child.exchange(encode(message), self._deadline_s())
        try:
            reply = decode(line.removeprefix(b"\xef\xbb\xbf"), file="the reply")
        except InvalidEvidenceError:
            reply = None
        if not isinstance(reply, dict):
            raise ControllerError(
                f"its reply is not a JSON object: {line[:200].decode(errors='replace')!r}",
                "write only replies to standard output, one a line and with finite numbers; log "
                "to standard error",
            )
        if reply.get("error") is not None:
            raise ControllerError(f"it reported: {str(reply['error'])[:2000]}")
        return reply

    @contextlib.contextmanager
    def _stopping_on_failure(self, when: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._child.stop()
            if not isinstance(error, ControllerError):
                raise
            said = self._child.log.ends(_QUOTED_LOG_BYTES).decode(errors="replace")
            raise OperationalError(
                f"the controller failed {when}",
                error.why,
                fix=error.fix,
                details=f"Its standard error:\n{said}" if said else None,
            ) from None
