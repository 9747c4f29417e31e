"""Whether the working tree changed after it was read, even if it was then put back."""

# ruff: noqa: PTH110, PTH123, PTH208 - pathlib is slow.
import contextlib
import os
from collections.abc import Iterator

from hermes_gate.engine.content import (
    Content,
    Look,
    changes_between,
    new_content,
    submodules,
    tree_entries,
    working_content,
)
from hermes_gate.engine.git import Repository, split_names
from hermes_gate.engine.globs import matcher

SECOND_NS = 1_000_000_000


def changes_since(
    repo: Repository, seen: Content, exclusions: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """The paths that were written since `seen` was read; and the new ones."""
    look = seen.look
    assert look is not None
    # One thread does this with less work than several, and the listing runs beside it.
    compare = ("-c", "core.preloadIndex=false", "diff-files", "-z", "--name-only")
    restated = repo.start(*compare, "--ignore-submodules=all", index=look.index_file)
    others = repo.start("ls-files", "-z", "--others", "--exclude-standard", index=look.index_file)
    suspects, untracked = split_names(restated()), new_content(split_names(others()), exclusions)
    disturbed = bool(suspects or untracked or look.submodules)
    if _git_could_miss_a_write(repo, look):
        suspects = split_names(repo.run("ls-files", "-z", index=look.index_file))
    suspects = [*set(suspects) - {*look.submodules}, *_files_of(repo, look.submodules)]
    excluded = matcher(exclusions)
    written = {path for path in _written(repo, suspects, look.began) if not excluded(path)}
    if not disturbed or (now := working_content(repo, exclusions)).identity == seen.identity:
        return sorted(written), []
    differing = changes_between(repo, seen.tree, now._replace(dirty_submodules={}))
    new = differing.keys() - tree_entries(repo, seen.tree).keys()
    nested = seen.dirty_submodules.items() ^ now.dirty_submodules.items()
    return sorted(written | differing.keys() - new | {path for path, _ in nested}), sorted(new)


def _git_could_miss_a_write(repo: Repository, look: Look) -> bool:
    """Git compares whole seconds, so it can if the index holds one in which the run had begun."""
    if not os.path.exists(look.index_file) or any(
        "sharedindex" in n for n in os.listdir(repo.git_dir)
    ):
        return True
    with open(look.index_file, "rb") as stream:
        entries, saved = stream.read(), int(os.fstat(stream.fileno()).st_mtime)
    seconds = range(look.began // SECOND_NS, saved + 1)
    return len(seconds) > 60 or any(second.to_bytes(4, "big") in entries for second in seconds)


def _written(repo: Repository, paths: list[str], since: int) -> Iterator[str]:
    """No program can put a change time back. One in the future comes from a clock set wrong."""
    now = repo.clock()
    for path in paths:
        with contextlib.suppress(OSError):
            if since < os.lstat(f"{repo.root}/{path}").st_ctime_ns <= now + SECOND_NS:
                yield path


def _files_of(repo: Repository, nested: list[str]) -> Iterator[str]:
    for folder, submodule in submodules(repo, nested):
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = set(split_names(submodule.run(*listing)))
        deeper = [path for path in paths if os.path.exists(f"{submodule.root}/{path}/.git")]
        inner = (*paths.difference(deeper), *_files_of(submodule, deeper))
        yield from (f"{folder}/{path}" for path in inner)
