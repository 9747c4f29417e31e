"""What the Git hooks do. Git tells them what is committed or pushed, so they need not guess."""

import os
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.content import (
    changes_between,
    commit_content,
    index_content,
    working_content,
)
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Scope, Since, scope_of, uncommitted, unsent
from hermes_gate.environments.surroundings import Surroundings
from hermes_gate.judging.boundaries import judge
from hermes_gate.judging.checking import Run, check_twice_if_unsettled, last_surroundings
from hermes_gate.judging.governing import is_adopted, profile_for

HOOKS = ("pre-commit", "pre-merge-commit", "pre-push")
# A repository with no real check is told so at each step, and is not locked.
GOES_THROUGH = ("PASS", "NOT_APPLICABLE", "NOT_CONFIGURED")


def guard(repo: Repository, name: str, refs: str = "") -> dict[str, Any]:
    """Run what `fast` still lacks, then judge the boundary. `refs` is what Git gives `pre-push`."""
    if name not in HOOKS:
        raise GateError(f"there is no Git hook {name!r}; choose from {', '.join(HOOKS)}")
    steps = _pushed(repo, refs) if name == "pre-push" else [(None, uncommitted(repo))]
    warnings: list[str] = []
    verdict: dict[str, Any] = {"status": "PASS"}
    for tip, since in steps:
        if is_adopted(repo, tip):
            step = _guard_step(repo, name, tip, since)
            warnings += step.get("warnings", [])
            verdict = verdict if step["status"] == "PASS" else step
            if step["status"] != "PASS" and not step.get("let_through"):
                break
    return {**verdict, "warnings": warnings}


def _pushed(repo: Repository, refs: str) -> Iterator[tuple[str | None, Since]]:
    for line in filter(None, refs.splitlines()):
        if len(fields := line.rsplit(" ", 3)) != 4:
            raise GateError("pre-push expects the lines that Git gives that hook on stdin")
        _, local, _, remote = fields
        if tip := repo.commit_id(local):  # Otherwise a deletion, or a tag of something else.
            yield tip, unsent(repo, tip, *filter(None, [repo.commit_id(remote)]))


def _guard_step(repo: Repository, name: str, tip: str | None, since: Since) -> dict[str, Any]:
    content = commit_content(repo, tip) if tip else index_content(repo)
    profile, warnings = _profile_with_stages(repo, tip), []
    if profile:
        scope = scope_of(repo, content, since, profile.exclusions)
        # `git merge` has made its tree before the hook runs, so only a commit can be formatted.
        run, scope = _check(repo, profile, scope, may_format=name == "pre-commit")
        content, warnings, outcome = scope.content, run.warnings, run.outcome
        if outcome.status not in GOES_THROUGH:
            warnings += _unstaged_hint(repo, profile, scope)
            fields = {"checks": outcome.checks, "warnings": warnings}
            return {"status": outcome.status, "reason": outcome.reason, **fields}
    verdict = judge(repo, "push" if tip else "commit", content, since)
    if profile and tip and verdict.get("missing") and (last := last_surroundings(repo)):
        # Git and hook managers add folders to the PATH on which `full` and `review` ran.
        now = Surroundings.current(repo, profile)
        if {*last.path.split(os.pathsep)} <= {*now.path.split(os.pathsep)}:
            earlier = judge(repo, "push", content, since, now._replace(path=last.path))
            if {*verdict["missing"]}.isdisjoint(earlier.get("missing", ())):
                verdict = {"status": "PASS", "warnings": profile.warnings}
    if verdict["status"] == "NOT_CONFIGURED":
        return {"status": "NOT_CONFIGURED", "reason": verdict["reason"], "let_through": True}
    return {**verdict, "warnings": verdict.get("warnings", []) + warnings}


def _profile_with_stages(repo: Repository, tip: str | None) -> Profile | None:
    """What a missing profile or an empty one means is for the boundary to say."""
    try:
        profile = profile_for(repo, tip)
    except GateError as error:
        if error.status == "NOT_CONFIGURED":
            return None
        raise
    return profile if profile.checks("fast") else None


def _check(repo: Repository, profile: Profile, scope: Scope, may_format: bool) -> tuple[Run, Scope]:
    """The last run, and its scope: that of the formatted bytes, which are the ones committed."""
    run = check_twice_if_unsettled(repo, profile, scope)
    if not (run.fixes and may_format):
        return run, scope
    from hermes_gate.judging.repairing import most_rounds, restage

    formatted: set[str] = set()
    for _ in range(most_rounds(profile)):
        restage(repo, scope, run.fixes)
        formatted |= run.fixes.keys()
        scope = scope_of(repo, index_content(repo), uncommitted(repo), profile.exclusions)
        if not (run := check_twice_if_unsettled(repo, profile, scope)).fixes:
            break
    said = f"formatted and staged again: {', '.join(sorted(formatted))}"
    return run._replace(warnings=[said, *run.warnings]), scope


def _unstaged_hint(repo: Repository, profile: Profile, staged: Scope) -> list[str]:
    """A file that was mended and not staged again fails on lines that its author cannot find."""
    if staged.content.source != "index":
        return []
    working = working_content(repo, profile.exclusions)
    edited = sorted(staged.changes.keys() & changes_between(repo, staged.content.tree, working))
    return [
        f"the staged {path} was checked, not your later edits; git add it" for path in edited[:5]
    ]
