"""The mechanical checks, by criterion kind."""

from __future__ import annotations

from collections.abc import Callable

from . import commands, dependencies, files, signatures, test_count
from .scene import Finding, Params, Scene
from .shell import Shell

__all__ = ["CHECKS", "RUNS_CODE", "Finding", "Scene", "Shell"]

CHECKS: dict[str, Callable[[Params, Scene], Finding]] = {
    "command": commands.command,
    "test_suite": commands.suite,
    "probe": commands.probe,
    "test_count": test_count.check,
    "files": files.present,
    "protected": files.protected,
    "confined": files.confined,
    "signatures": signatures.check,
    "dependencies": dependencies.check,
    "commit": files.committed,
    "summary": lambda params, scene: Finding(True, "written by Nerve from the other verdicts"),
}
RUNS_CODE = frozenset({"command", "test_suite", "probe"})
