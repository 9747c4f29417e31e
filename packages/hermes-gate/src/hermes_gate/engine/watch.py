"""Whether the working tree changed after it was read, even if it was then put back."""

# ruff: noqa: PTH110, PTH123, PTH208 - pathlib is slow.
import contextlib
import os
import stat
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
from hermes_gate.engine.listing import UNTRACKED, names_state

SECOND_NS = 1_000_000_000
PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
STAT_BYTES, EXTENDED = 40, 0x4000


def changes_since(
    repo: Repository, seen: Content, exclusions: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """The paths that were written since `seen` was read; and the new ones."""
    look = seen.look
    assert look is not None
    # One thread does this with less work than several.
    compare = ("-c", "core.preloadIndex=false", "diff-files", "-z", "--name-only")
    suspects = split_names(repo.run(*compare, "--ignore-submodules=all", index=look.index_file))
    others = repo.run(*UNTRACKED, index=look.index_file) if names_state(repo) != look.names else b""
    untracked = new_content(split_names(others), exclusions)
    disturbed = bool(suspects or untracked or look.submodules)
    suspects += _too_recent_for_git(repo, look)
    suspects = [*set(suspects) - {*look.submodules}, *_files_of(repo, look.submodules)]
    excluded = matcher(exclusions)
    written = {path for path in _written(repo, suspects, look.began) if not excluded(path)}
    if not disturbed or (now := working_content(repo, exclusions)).identity == seen.identity:
        return sorted(written), []
    differing = changes_between(repo, seen.tree, now._replace(dirty_submodules={}))
    new = differing.keys() - tree_entries(repo, seen.tree).keys()
    nested = seen.dirty_submodules.items() ^ now.dirty_submodules.items()
    return sorted(written | differing.keys() - new | {path for path, _ in nested}), sorted(new)


def _too_recent_for_git(repo: Repository, look: Look) -> list[str]:
    """Git compares whole seconds, so it can miss a write to a file changed as the run began."""
    try:
        with open(look.index_file, "rb") as stream:
            index, saved = stream.read(), int(os.fstat(stream.fileno()).st_mtime)
    except FileNotFoundError:
        return []
    seconds = range(look.began // SECOND_NS, saved + 1)
    is_split = any(name.startswith("sharedindex") for name in os.listdir(repo.git_dir))
    if is_split or not index.startswith(PLAIN_INDEXES) or len(seconds) > 60:
        return split_names(repo.run("ls-files", "-z", index=look.index_file))
    # An entry is its change time and other stat data, an object id, flags and the path. The same
    # four bytes may stand elsewhere by chance, and then give nonsense, which names no file.
    names = []
    for second in seconds:
        entry = 0
        while (entry := index.find(second.to_bytes(4, "big"), entry + 1)) > 0:
            flags = entry + STAT_BYTES + len(repo.empty_tree) // 2
            start = flags + (4 if int.from_bytes(index[flags : flags + 2]) & EXTENDED else 2)
            names.append(os.fsdecode(index[start : index.find(b"\0", start)]))
    return names


def _written(repo: Repository, paths: list[str], since: int) -> Iterator[str]:
    """No program can put a change time back. One in the future comes from a clock set wrong."""
    now = repo.clock()
    for path in paths:
        with contextlib.suppress(OSError):
            status = os.lstat(f"{repo.root}/{path}")
            if since < status.st_ctime_ns <= now + SECOND_NS and not stat.S_ISDIR(status.st_mode):
                yield path


def _files_of(repo: Repository, nested: list[str]) -> Iterator[str]:
    for folder, submodule in submodules(repo, nested):
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = set(split_names(submodule.run(*listing)))
        deeper = [path for path in paths if os.path.exists(f"{submodule.root}/{path}/.git")]
        inner = (*paths.difference(deeper), *_files_of(submodule, deeper))
        yield from (f"{folder}/{path}" for path in inner)
