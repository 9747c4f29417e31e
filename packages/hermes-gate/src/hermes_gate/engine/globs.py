"""Path patterns: fnmatch, where `*` crosses `/`, and `**/` may also match nothing."""

import fnmatch
import functools
import re
from collections.abc import Callable


@functools.cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A function that is true for the names that match any of `patterns`."""
    prefixes, suffixes, names, others = [], [], set(), []
    # Most patterns need no regular expression, and compiling one costs more than using it.
    for pattern in patterns:
        for spelling in _spellings(pattern):
            literal = spelling.strip("*")
            if "*" in literal or "?" in literal or "[" in literal:
                others.append(spelling)
            elif spelling == literal:
                names.add(literal)
            elif spelling.startswith(literal):
                prefixes.append(literal)
            elif spelling.endswith(literal):
                suffixes.append(literal)
            else:
                others.append(spelling)
    starts, ends = tuple(prefixes), tuple(suffixes)
    general = re.compile("|".join(map(fnmatch.translate, others))) if others else None

    def matches(name: str) -> bool:
        if name.endswith(ends) or name.startswith(starts) or name in names:
            return True
        return general is not None and general.match(name) is not None

    return matches


def _spellings(pattern: str) -> list[str]:
    """The pattern with each `**/` kept and left out."""
    before, stars, after = f"/{pattern}".partition("/**/")
    if not stars:
        return [pattern]
    start = f"{before}/"[1:]
    # A `*` that follows crosses folders already.
    middles = ("",) if after.startswith("*") and after[:3] != "**/" else ("", "*/")
    return [start + middle + rest for rest in _spellings(after) for middle in middles]
