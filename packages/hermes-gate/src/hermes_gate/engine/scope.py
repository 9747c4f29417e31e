"""Which content is judged, and what it is compared with."""

# ruff: noqa: PTH123 - pathlib is slow.
import contextlib
import os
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
from hermes_gate.engine.profile import PROFILE_PATH


class Target(NamedTuple):
    """What the user asked to have checked."""

    base: str | None = None
    staged: bool = False
    commit: str | None = None
    all_files: bool = False


class Since(NamedTuple):
    """Where one's own work begins."""

    base: str  # A commit, or the empty tree when every file is in scope.
    published: tuple[str, ...] = ()  # Commits of a remote that were merged in.


class Scope(NamedTuple):
    content: Content
    base: str
    changes: dict[str, Entry]  # Without the excluded paths, and without `brought`.
    dirty: bool = False
    brought: tuple[str, ...] = ()  # Changed paths that are as a remote has them.


def scope_of(
    repo: Repository, content: Content, since: Since, exclusions: tuple[str, ...]
) -> Scope:
    excluded, changes = matcher(exclusions), changes_between(repo, since.base, content)
    kept = own = {path: changes[path] for path in sorted(changes) if not excluded(path)}
    for commit in since.published:
        differing = changes_between(repo, commit, content)
        own = {path: entry for path, entry in own.items() if path in differing}
    dirty = bool(changes) and since.base == head_or_empty(repo)
    return Scope(content, since.base, own, dirty, tuple(kept.keys() - own.keys()))


def resolve_scope(repo: Repository, target: Target, exclusions: tuple[str, ...]) -> Scope:
    if target.staged and target.commit is not None:
        raise GateError("choose one of --staged and --commit")
    if target.all_files and target.base is not None:
        raise GateError("choose one of --all and --base")
    since = Since(repo.empty_tree) if target.all_files else None
    if target.base is not None:
        since = Since(named_commit(repo, target.base, "--base"))
    if target.commit is not None:
        tip = named_commit(repo, target.commit, "--commit")
        since = since or unsent(repo, tip)
        return scope_of(repo, commit_content(repo, tip), since, exclusions)._replace(dirty=False)
    content = index_content(repo) if target.staged else working_content(repo, exclusions)
    latest = scope_of(repo, content, uncommitted(repo), exclusions)
    if since is None and (latest.dirty or target.staged):
        return latest
    wider = scope_of(repo, content, since or _behind_clean_tree(repo), exclusions)
    return wider._replace(dirty=latest.dirty)


def head_or_empty(repo: Repository) -> str:
    return repo.head or repo.empty_tree


def named_commit(repo: Repository, revision: str, option: str) -> str:
    if commit := repo.commit_id(revision):
        return commit
    raise GateError(f"scope unresolved: {option} {revision!r} is not a commit")


def uncommitted(repo: Repository) -> Since:
    """HEAD; and during a merge, as much of the other side as a remote has."""
    # While `git merge` runs its hook, it names the other side only in these variables.
    heads = [name[8:] for name in os.environ if name.startswith("GITHEAD_")]
    with contextlib.suppress(OSError), open(f"{repo.git_dir}/MERGE_HEAD") as stream:
        heads += stream.read().split()
    published = [
        commit
        for head in filter(repo.commit_id, heads)
        for commit in _newest_published(repo, head, ())
        if repo.ask("rev-list", "-1", commit, "--not", "HEAD", "--")
    ]
    return Since(head_or_empty(repo), tuple(published))


def unsent(repo: Repository, tip: str, *also_known: str) -> Since:
    """The newest commits below `tip` that a remote has; if none has any, the gate's adoption."""
    if published := _newest_published(repo, tip, also_known):
        return Since(published[0], tuple(published[1:]))
    added = repo.ask("log", "--format=%H", "--diff-filter=A", tip, "--", PROFILE_PATH).split()
    return Since((added and repo.commit_id(f"{added[-1]}^")) or repo.empty_tree)


def _newest_published(repo: Repository, tip: str, also_known: tuple[str, ...]) -> list[str]:
    walk = ("rev-list", "--boundary", tip, "--not", "--remotes", *also_known, "--")
    lines = repo.run(*walk).decode().split()
    edges = [line[1:] for line in lines if line.startswith("-")] if lines else [tip]
    return repo.ask("merge-base", "--independent", *edges).split() if edges[1:] else edges


def _behind_clean_tree(repo: Repository) -> Since:
    if repo.head is None:
        return Since(repo.empty_tree)
    if (published := _newest_published(repo, repo.head, ())) not in ([], [repo.head]):
        return Since(published[0], tuple(published[1:]))
    if base := repo.ask("merge-base", "HEAD", "@{upstream}"):
        return Since(base)
    parents = repo.ask("rev-parse", "HEAD^@").split()
    if len(parents) > 1:
        raise GateError("scope unresolved: HEAD is a merge with no upstream; pass --base or --all")
    return Since(parents[0] if parents else repo.empty_tree)
