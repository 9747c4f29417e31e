"""Open a repository for a command, and turn its fields or its error into a `Result`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from hermes_gate.engine.errors import GateError
from hermes_gate.result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from hermes_gate.engine.git import Repository
    from hermes_gate.engine.profile import Profile

    Folder: TypeAlias = str | os.PathLike[str] | None
    Fields: TypeAlias = dict[str, Any]


def with_profile(
    command: str,
    path: Folder,
    run: Callable[[Repository, Profile], Fields],
    commit: str | None = None,
) -> Result:
    from hermes_gate.judging.governing import profile_for

    def configured(repo: Repository) -> Fields:
        profile = profile_for(repo, commit and repo.commit_id(commit))
        fields = _guarded(lambda: run(repo, profile))
        return {**fields, "warnings": profile.warnings + fields.get("warnings", [])}

    return in_repository(command, path, configured)


def in_repository(command: str, path: Folder, run: Callable[[Repository], Fields]) -> Result:
    from hermes_gate.engine.git import Repository

    def opened() -> Fields:
        with Repository(path) as repo:
            return run(repo)

    return enveloped(command, opened)


def enveloped(command: str, run: Callable[[], Fields]) -> Result:
    started = time.monotonic()
    document = {"schema": "hermes-gate/result-v1", "command": command, **_guarded(run)}
    if not document.get("warnings"):
        document.pop("warnings", None)
    return Result({**document, "elapsed_ms": int((time.monotonic() - started) * 1000)})


def _guarded(run: Callable[[], Fields]) -> Fields:
    try:
        return run()
    except GateError as error:
        return {"status": error.status, "reason": str(error)}
    except OSError as error:
        return {"status": "ERROR", "reason": str(error)}
