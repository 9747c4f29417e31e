"""Path patterns: a file, a folder with all below it, or a glob in which `**` crosses folders."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

TEST_FILES = (
    "**/tests/",
    "**/test/",
    "**/__tests__/",
    "**/test_*.py",
    "**/conftest.py",
    "**/*_test.*",
    "**/*.test.*",
    "**/*.spec.*",
)


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether any pattern covers a relative path."""
    split = [_parts(pattern) for pattern in patterns]
    return lambda path: any(_covers(parts, path.split("/")) for parts in split)


def ignore_matcher(lines: Iterable[str]) -> Callable[[str], bool]:
    """The same for the lines of a .gitignore. Negations are left out."""
    rules = (line.strip() for line in lines if line.strip() and line[0] not in "#!")
    return matcher(rule if "/" in rule.rstrip("/") else f"**/{rule}" for rule in rules)


def fixed_prefix(pattern: str) -> str:
    """The folders before the first wildcard: nothing outside them can match."""
    parts = _parts(pattern)
    end = next((n for n, part in enumerate(parts) if re.search(r"[*?]", part)), len(parts))
    return "/".join(parts[:end])


@lru_cache(maxsize=512)
def _parts(pattern: str) -> tuple[str, ...]:
    return tuple(part for part in pattern.split("/") if part not in ("", "."))


def _covers(pattern: tuple[str, ...], path: list[str]) -> bool:
    reached = {0}  # How many of the path's parts the pattern so far can have used.
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
            continue
        glob = part.replace("[", "[[]")  # Brackets are common in file names, rare as wildcards.
        reached = {n + 1 for n in reached if n < len(path) and fnmatchcase(path[n], glob)}
        if not reached:
            return False
    return True
