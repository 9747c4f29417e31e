"""The commands as functions. Each imports only what it needs, since hooks call them often."""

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
    from hermes_gate.engine.scope import Target

    Folder: TypeAlias = str | os.PathLike[str] | None
    Fields: TypeAlias = dict[str, Any]


def fast(
    path: Folder = None,
    *,
    base: str | None = None,
    staged: bool = False,
    commit: str | None = None,
    all_files: bool = False,
    jobs: int | None = None,
    no_cache: bool = False,
) -> Result:
    """Run the fast stages on the changed files, reusing each PASS that still holds."""
    return _check("fast", path, _target(base, staged, commit, all_files), jobs, no_cache)


def full(
    path: Folder = None,
    *,
    base: str | None = None,
    staged: bool = False,
    commit: str | None = None,
    all_files: bool = False,
    jobs: int | None = None,
) -> Result:
    """Run every full stage. Nothing is reused."""
    return _check("full", path, _target(base, staged, commit, all_files), jobs, True)


def review(path: Folder = None, *, base: str | None = None, commit: str | None = None) -> Result:
    """Have the profile's reviewer judge content that has passed `fast`."""
    from hermes_gate.reviewing import run_review

    target = _target(base, False, commit, False)
    return with_profile("review", path, lambda repo, profile: run_review(repo, profile, target))


def repair(path: Folder = None) -> Result:
    """Run the repair stages on the changed files, once for each change."""
    from hermes_gate.checking import run_repair

    return with_profile("repair", path, run_repair)


def boundary(name: str, path: Folder = None, *, commit: str | None = None) -> Result:
    """Say whether `commit`, `push`, `pr-create` or `pr-ready` has its receipts."""
    from hermes_gate.boundaries import run_boundary

    return in_repository("boundary", path, lambda repo: run_boundary(repo, name, commit))


def init(path: Folder = None, *, force: bool = False, runner_only: bool = False) -> Result:
    """Write a profile, the runner and a CI workflow for the tools that the repository uses."""
    from hermes_gate.setup.adoption import install

    return in_repository("init", path, lambda repo: install(repo, force, runner_only))


def doctor(path: Folder = None) -> Result:
    """Report on the profile, the runner, the hooks, the reviewer and the latest receipts."""
    from hermes_gate.setup.diagnosis import diagnose

    return enveloped("doctor", lambda: diagnose(path))


def gate_result_schema() -> dict[str, Any]:
    """The JSON Schema of `gate-result/v1`."""
    from hermes_gate.providers.gate_result import load_schema

    return load_schema()


def validate_gate_result(document: object) -> list[str]:
    """Each way in which a parsed document breaks `gate-result/v1`; empty if it is valid."""
    from hermes_gate.providers.gate_result import violations

    return list(violations(document, gate_result_schema()))


def _target(base: str | None, staged: bool, commit: str | None, all_files: bool) -> Target:
    from hermes_gate.engine.scope import Target

    if base is None and not all_files:
        base = os.environ.get("HERMES_GATE_BASE") or None
    return Target(base, staged, commit, all_files)


def _check(kind: str, path: Folder, target: Target, jobs: int | None, fresh: bool) -> Result:
    from hermes_gate.checking import run_checks

    def run(repo: Repository, profile: Profile) -> Fields:
        if jobs is not None and jobs < 1:
            raise GateError("--jobs must be at least 1")
        return run_checks(
            repo, profile._replace(jobs=jobs or profile.jobs), kind, target, fresh=fresh
        )

    return with_profile(kind, path, run)


def with_profile(
    command: str, path: Folder, run: Callable[[Repository, Profile], Fields]
) -> Result:
    from hermes_gate.engine.profile import load_profile

    def configured(repo: Repository) -> Fields:
        profile = load_profile(repo.root)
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
