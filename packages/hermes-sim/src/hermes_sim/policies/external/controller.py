"""A policy that asks a child process, on the controller's own cycle."""

from __future__ import annotations

import abc
import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import define, frozen

from hermes_evidence._kit.encoding import decode, encode
from hermes_evidence._kit.errors import InvalidEvidenceError, OperationalError
from hermes_evidence._kit.parallel.worker import in_pool
from hermes_evidence._kit.user_code import CodeIdentity
from hermes_sim.policies.external.process import Child, ControllerError, Log
from hermes_sim.policies.external.settings import Settings
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.clock import time_at
from hermes_sim.world.observation import Observation

Json = dict[str, Any]

_QUOTED_LOG_BYTES = 4096


@frozen(kw_only=True)
class External(abc.ABC):
    """How to start one kind of controller and talk to it. It can be pickled, and holds no state."""

    name: str
    identity: CodeIdentity
    settings: Settings

    @abc.abstractmethod
    def launch(self, scratch: Path) -> tuple[list[str], Path]:
        """The command and its working folder. `scratch` lasts as long as the run."""

    def for_run(self, context: PolicyContext) -> External:
        """What to talk through in one run. That one may hold state."""
        return self

    @abc.abstractmethod
    def greeting(self, context: PolicyContext, cycle_s: float) -> Json: ...

    @abc.abstractmethod
    def check_ready(self, reply: Json) -> None: ...

    @abc.abstractmethod
    def question(self, cycle: int, observation: Observation) -> Json: ...

    @abc.abstractmethod
    def action(self, cycle: int, reply: Json) -> Action:
        """Raises ControllerError, or whatever `Action` raises."""


@define
class _Kept:
    """A worker's resettable program, between cases. No `child` means that it cannot be reset."""

    external: External | None = None
    child: Child | None = None


_kept = _Kept()


class Controller:
    """Sample and hold: a cycle sees the last step's observation, and acts from the next step on."""

    def __init__(self, external: External) -> None:
        self._external, self._settings = external, external.settings
        if _kept.child and (_kept.external != external or not _kept.child.is_idle):
            _kept.child.stop()
            _kept.external = _kept.child = None
        self._reused, self._resettable = _kept.child is not None, False
        self._child, _kept.child = _kept.child or Child(echo=self._settings.lifted), None
        self._log = self._child.log = Log()
        self._said: list[tuple[Json, Json]] = []
        self._step = self._cycle = 0
        self._held = NO_ACTION

    @property
    def log(self) -> bytes:
        """What it wrote to standard error."""
        return self._log.ends()

    def reset(self, context: PolicyContext) -> None:
        self._step_s, self._speaker = context.step_s, self._external.for_run(context)
        self._cycle_s = self._settings.cycle_s or context.step_s
        with self._stopping_on_failure("to start"):
            if not self._reused:
                start(self._child, *self._external.launch(self._child.scratch), self._settings)
            greeting = self._speaker.greeting(context, self._cycle_s)
            self._external.check_ready(reply := self._ask(greeting))
        distrusted = not self._reused and _kept.external == self._external
        self._resettable = bool(reply.get("resettable")) and in_pool() and not distrusted
        self._note(greeting, reply)

    def _note(self, message: Json, reply: Json) -> None:
        if self._resettable and not self._reused:
            self._said.append((message, reply))

    def act(self, observation: Observation) -> Action:
        now_s = time_at(self._step, self._step_s)
        while (due_s := time_at(self._cycle, self._cycle_s)) <= now_s:
            seen = observation if due_s == now_s else self._aged(due_s)
            with self._stopping_on_failure(f"at {due_s:g} s"):
                reply = self._ask(question := self._speaker.question(self._cycle, seen))
                self._note(question, reply)
                try:
                    self._held = self._external.action(self._cycle, reply)
                except (TypeError, ValueError) as error:
                    raise ControllerError(f"its reply is not valid: {error}") from None
            self._cycle += 1
        self._previous = observation
        self._step += 1
        return self._held

    def close(self) -> None:
        if self._child.stopped:
            return
        if self._resettable and self._child.is_idle:
            _kept.external = self._external
            if self._reused or self._repeats_itself():
                _kept.child = self._child
                return
            notice = f"{self._external.name} answers differently after a reset, so it is restarted."
            print(notice, file=sys.stderr)
        else:
            with self._stopping_on_failure("to close"):
                self._child.finish(self._deadline_s())
        self._child.stop()

    def _repeats_itself(self) -> bool:
        """A program's word is not enough: its first run is put to it again."""
        self._child.log, self._cycle = Log(), 0
        try:
            return all(self._ask(message) == reply for message, reply in self._said)
        except ControllerError:
            return False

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
        return ask(self._child, message, self._deadline_s())

    @contextlib.contextmanager
    def _stopping_on_failure(self, when: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._child.stop()
            if self._reused:
                _kept.external = None
            if not isinstance(error, ControllerError):
                raise
            raise failure(f"the controller failed {when}", error, self._child) from None


def ask(child: Child, message: Json, deadline_s: float | None) -> Json:
    line = child.exchange(encode(message), deadline_s)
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


def failure(what: str, error: ControllerError, child: Child) -> OperationalError:
    said = child.log.ends(_QUOTED_LOG_BYTES).decode(errors="replace")
    details = f"Its standard error:\n{said}" if said else None
    return OperationalError(what, error.why, fix=error.fix, details=details)


def start(child: Child, command: list[str], folder: Path, settings: Settings) -> None:
    pid = child.start(command, folder)
    if settings.wait_for_debugger:
        print(f"Attach to process {pid}, then press Enter.", file=sys.stderr, flush=True)
        sys.stdin.readline()
