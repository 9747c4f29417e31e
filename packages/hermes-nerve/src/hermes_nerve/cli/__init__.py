"""The command line."""

from __future__ import annotations

import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    match sys.argv[1:] if argv is None else argv:
        case ["hook", ("claude-code" | "codex") as client]:  # Too frequent to load the rest for.
            from ..hosts.hooks import entry

            return entry.main(client)
    from . import commands

    return commands.main(argv)
