"""Which content is judged, and what it is compared with."""

from typing import NamedTuple

from hermes_gate.engine.content import (
    Content,
    Entry,
    changes_between,
    commit_content,
    index_content,
    working_content,
)
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher


class Target(NamedTuple):
    """What the user asked to have checked."""

    base: str | None = None
    staged: bool = False
    commit: str | None = None
    all_files: bool = False


class Scope(NamedTuple):
    content: Content
    base: str  # A commit, or the empty tree when every file is in scope.
    changes: dict[str, Entry]  # Without the excluded paths.
    dirty: bool = False


def scope_of(repo: Repository, content: Content, base: str, exclusions: tuple[str, ...]) -> Scope:
    excluded, changes = matcher(exclusions), changes_between(repo, base, content)
    kept = {path: changes[path] for path in sorted(changes) if not excluded(path)}
    return Scope(content, base, kept, dirty=bool(changes) and base == head_or_empty(repo))


def resolve_scope(repo: Repository, target: Target, exclusions: tuple[str, ...]) -> Scope:
    if target.staged and target.commit is not None:
        raise GateError("choose one of --staged and --commit")
    if target.all_files and target.base is not None:
        raise GateError("choose one of --all and --base")
    base = repo.empty_tree if target.all_files else None
    if target.base is not None:
        base = named_commit(repo, target.base, "--base")
    if target.commit is not None:
        tip = named_commit(repo, target.commit, "--commit")
        base = base or outgoing_base(repo, tip, target.commit)
        return scope_of(repo, commit_content(repo, tip), base, exclusions)._replace(dirty=False)
    content = index_content(repo) if target.staged else working_content(repo, exclusions)
    uncommitted = scope_of(repo, content, head_or_empty(repo), exclusions)
    if base is None and (uncommitted.dirty or target.staged):
        return uncommitted
    wider = scope_of(repo, content, base or _clean_tree_base(repo), exclusions)
    return wider._replace(dirty=uncommitted.dirty)


def head_or_empty(repo: Repository) -> str:
    return repo.head or repo.empty_tree


def named_commit(repo: Repository, revision: str, option: str) -> str:
    if commit := repo.commit_id(revision):
        return commit
    raise GateError(f"scope unresolved: {option} {revision!r} is not a commit")


def outgoing_base(repo: Repository, tip: str, name: str = "HEAD") -> str:
    """The newest commit below `tip` that a remote has; the empty tree if none has any."""
    branch = name.removeprefix("refs/heads/")
    upstream = repo.ask("rev-parse", "-q", "--verify", "--symbolic-full-name", f"{branch}@{{u}}")
    if upstream.startswith("refs/remotes/") and (base := repo.ask("merge-base", tip, upstream)):
        return base
    lines = repo.run("rev-list", "--boundary", tip, "--not", "--remotes", "--").decode().split()
    if not lines:
        return tip
    return next((line[1:] for line in lines if line.startswith("-")), repo.empty_tree)


def _clean_tree_base(repo: Repository) -> str:
    if repo.head is None:
        return repo.empty_tree
    if base := repo.ask("merge-base", "HEAD", "@{upstream}"):
        return base
    if (base := outgoing_base(repo, repo.head)) not in (repo.head, repo.empty_tree):
        return base
    parents = repo.ask("rev-parse", "HEAD^@").split()
    if len(parents) > 1:
        raise GateError("scope unresolved: HEAD is a merge with no upstream; pass --base or --all")
    return parents[0] if parents else repo.empty_tree
