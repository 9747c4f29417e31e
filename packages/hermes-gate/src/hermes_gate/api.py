"""The commands as functions. Each imports only what it needs, since hooks call them often.

None raises for a user's mistake: that is a `Result` whose status is ERROR or NOT_CONFIGURED.
"""

# ruff: noqa: PTH110 - pathlib is slow.
from __future__ import annotations

import os

from hermes_gate.engine.errors import GateError
from hermes_gate.envelope import enveloped, in_repository, with_profile
from hermes_gate.result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hermes_gate.engine.git import Repository
    from hermes_gate.engine.profile import Profile
    from hermes_gate.engine.scope import Target
    from hermes_gate.envelope import Fields, Folder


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
    """Run the fast stages on the changed files, reusing each PASS that still holds.

    Args:
        path: A folder in the repository. By default, the current one.
        base: The revision that changes are counted from.
        staged: Check the index, in place of the working tree.
        commit: Check this commit, in place of the working tree.
        all_files: Check every file, changed or not.
        jobs: How many stages may run at once. By default, as the profile says.
        no_cache: Run every stage again.

    Returns:
        The outcome, with its `checks`. A mistake is a result with a `reason`, and is not raised.
    """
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
    """Run every full stage, reusing nothing. The arguments and the result are those of `fast`."""
    return _check("full", path, _target(base, staged, commit, all_files), jobs, True)


def review(path: Folder = None, *, base: str | None = None, commit: str | None = None) -> Result:
    """Have the profile's reviewer judge content that has passed `fast`.

    The arguments are those of `fast`.

    Returns:
        The outcome, whose receipt holds the findings. With no reviewer, it is REVIEW_UNAVAILABLE.
    """
    from hermes_gate.judging.reviewing import run_review

    target = _target(base, False, commit, False)
    return with_profile("review", path, lambda repo, own: run_review(repo, own, target), commit)


def repair(path: Folder = None) -> Result:
    """Run the repair stages and formatters on the changed files at `path`. They may edit files.

    Returns:
        The outcome, with the files that were `formatted`.
    """
    from hermes_gate.judging.repairing import run_repair

    return with_profile("repair", path, run_repair)


def boundary(name: str, path: Folder = None, *, commit: str | None = None) -> Result:
    """Say whether a step has the receipts that it needs. No check is run.

    Args:
        name: `commit`, `push`, `pr-create` or `pr-ready`.
        path: A folder in the repository. By default, the current one.
        commit: The commit that would cross.

    Returns:
        A result that is true if the step may go ahead, and otherwise gives the `reason`.
    """
    from hermes_gate.judging.boundaries import run_boundary

    return in_repository("boundary", path, lambda repo: run_boundary(repo, name, commit))


def init(
    path: Folder = None, *, force: bool = False, runner_only: bool = False, no_run: bool = False
) -> Result:
    """Find the repository's checks, run each once, and write a profile, the runner and a workflow.

    Args:
        path: A folder in the repository. By default, the current one.
        force: Replace files that exist, after backing them up.
        runner_only: Write the runner alone, to update it.
        no_run: Take the checks as they are found, without trying them.

    Returns:
        What was `found` and written, or the `reason` why nothing was.
    """
    from hermes_gate.setup.adoption import install

    return in_repository("init", path, lambda repo: install(repo, force, runner_only, no_run))


def doctor(path: Folder = None) -> Result:
    """Return the state of the profile, runner, hooks, reviewer and receipts at `path`.

    Where hooks are installed, it tries a failing commit through them, in a copy.
    """
    from hermes_gate.setup.diagnosis import diagnose

    return enveloped("doctor", lambda: diagnose(path))


def gate_result_schema() -> dict[str, Any]:
    """Return the JSON Schema of `gate-result/v1`."""
    from hermes_gate.providers.gate_result import load_schema

    return load_schema()


def validate_gate_result(document: object) -> list[str]:
    """List each way in which the parsed `document` breaks `gate-result/v1`; none if it is valid."""
    from hermes_gate.providers.gate_result import violations

    return list(violations(document, gate_result_schema()))


def _target(base: str | None, staged: bool, commit: str | None, all_files: bool) -> Target:
    from hermes_gate.engine.scope import Target

    if base is None and not all_files:
        base = os.environ.get("HERMES_GATE_BASE") or None
    return Target(base, staged, commit, all_files)


def _check(kind: str, path: Folder, target: Target, jobs: int | None, fresh: bool) -> Result:
    from hermes_gate.judging.checking import run_checks

    def run(repo: Repository, profile: Profile) -> Fields:
        if jobs is not None and jobs < 1:
            raise GateError("--jobs must be at least 1")
        profile = profile._replace(jobs=jobs or profile.jobs)
        fields = run_checks(repo, profile, kind, target, fresh=fresh)
        if os.path.exists(f"{repo.shared_state}/hooks"):
            from hermes_gate.setup.wiring import lost_hook_warnings, wired_hooks

            fields["warnings"] += lost_hook_warnings(repo, wired_hooks(repo))
        return fields

    return with_profile(kind, path, run, target.commit)
