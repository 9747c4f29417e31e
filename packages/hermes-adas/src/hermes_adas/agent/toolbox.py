"""The one way to call a tool. The command line, Python and MCP all come through `call`."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from hermes_adas.agent.acting import ACTING
from hermes_adas.agent.audit import AuditLog
from hermes_adas.agent.catalogue import Json, Tool
from hermes_adas.agent.reading import READING
from hermes_adas.agent.settings import Settings
from hermes_adas.agent.workspace import Workspace
from hermes_adas.errors import RefusedError
from hermes_evidence import HermesError, OperationalError, UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.parallel import JobFailure, in_order, open_executor
from hermes_evidence.bundle import new_name

TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (*READING, *ACTING)}
MAX_ARGUMENT_BYTES = 2**18

_AUDITED = ("run", "verdict", "bundle_sha256", "draft", "outcome", "case", "sha256")


class Toolbox:
    """Toolboxes with one audit log and one `session` share its budgets; by default it is new."""

    def __init__(self, settings: Settings | None = None, *, session: str | None = None) -> None:
        settings = settings or Settings()
        self.settings = attrs.evolve(settings, root=str(Path(settings.root).resolve()))
        self.session = session or new_name("session")
        self._workspace = Workspace(self.settings)
        self._log = AuditLog(self.settings.audit_path)

    def tools(self) -> list[Json]:
        """The catalogue, up to the owner's level."""
        return [
            tool.describe() for tool in TOOLS.values() if self.settings.level.allows(tool.level)
        ]

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Json:
        """Log the call, check it, and make it. A refusal raises RefusedError, and is logged too."""
        arguments, settings = dict(arguments or {}), self.settings
        spelt = json.dumps(arguments, default=repr, skipkeys=True)
        with self._log.locked() as append:
            number = self._log.calls[self.session] + 1
            about = {"session": self.session, "call": number, "tool": ascii(tool)[1:-1][:100]}
            append(event="call", **about, arguments=spelt[:MAX_ARGUMENT_BYTES])
        try:
            if number > settings.max_calls:
                raise _spent(tool, f"{settings.max_calls} calls")
            if len(spelt) > MAX_ARGUMENT_BYTES:
                why = f"its arguments are over {MAX_ARGUMENT_BYTES // 1024} KiB"
                raise UsageError(f"cannot call {tool}", why)
            answer = self._use(self._checked(tool, arguments), about)
        except BaseException as error:
            outcome = error.category if isinstance(error, HermesError) else "FAILED"
            with self._log.locked() as append:
                append(event="result", **about, status=outcome, why=ascii(str(error))[1:-1][:1000])
            raise
        facts = {key: answer[key] for key in _AUDITED if key in answer}
        with self._log.locked() as append:
            append(event="result", **about, status="OK", **facts)
            left = {
                "calls": max(settings.max_calls - self._log.calls[self.session], 0),
                "runs": max(settings.max_runs - self._log.runs[self.session], 0),
            }
        return answer | {"budget_left": left}

    def _checked(self, name: str, arguments: dict[str, Any]) -> Tool:
        what, level = f"cannot call {name}", self.settings.level
        if name not in TOOLS:
            raise UsageError(what, "there is no such tool", fix=suggest(name, TOOLS))
        if not level.allows(needed := TOOLS[name].level):
            raise RefusedError(what, f"it needs the level {needed}, and the owner allows {level}")
        tool = documents.structure(
            documents.Document(arguments, f"the call of {name}"), TOOLS[name]
        )
        tool.check(self._workspace)
        return tool

    def _use(self, tool: Tool, about: Json) -> Json:
        settings = self.settings
        if not tool.runs:
            try:
                return tool.use(self._workspace)
            except OSError as error:
                raise OperationalError(
                    f"{tool.name} failed", error.strerror or str(error)
                ) from None
        with self._log.locked() as append:
            if self._log.runs[self.session] >= settings.max_runs:
                raise _spent(tool.name, f"{settings.max_runs} runs")
            append(event="run", **about)
        # A new process sees edited code, and its crash, hang or prints cannot reach the server.
        with open_executor(1) as executor:
            (answer,) = in_order(
                _in_root, [(tool, settings)], executor, timeout_s=settings.timeout_s
            )
        if isinstance(answer, JobFailure):
            raise answer.error
        return answer


def _spent(tool: str, budget: str) -> RefusedError:
    why, fix = f"this session's budget of {budget} is spent", "the owner can start a new session"
    return RefusedError(f"cannot call {tool}", why, fix=fix)


def _in_root(job: tuple[Tool, Settings]) -> Json:
    tool, settings = job
    os.chdir(settings.root)
    return tool.use(Workspace(settings))
