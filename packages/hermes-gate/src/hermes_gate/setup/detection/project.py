"""A repository's files as evidence of its tools, and the checks that they suggest."""

import functools
import posixpath
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from hermes_gate.engine.globs import matcher
from hermes_gate.engine.profile import EVERY_PATH, Stage
from hermes_gate.judging.boundaries import WORKFLOW_PATH

FAST_SECONDS, FULL_SECONDS = 300.0, 1800.0
AUTOMATION = (
    *(".github/workflows/*", ".gitlab-ci.yml", ".circleci/*", ".travis.yml", ".husky/*"),
    *("Makefile", "justfile", "Justfile", "Taskfile.yml", "tox.ini", "noxfile.py"),
    *("scripts/check*", "scripts/lint*", "scripts/format*", ".pre-commit-config.y*", "*lefthook.*"),
)
NOT_THE_PROJECT = r"(^|/)(\..*|vendor|node_modules|third.party|test.*|.*examples?|fixtures?|docs?)/"


class Check(NamedTuple):
    stage: Stage
    source: str  # The file that shows that the project has it.
    language: str = ""
    fast: bool = True
    full: bool = True
    tool: str = ""  # A hook manager that names this tool runs the check already.
    guards: bool = True  # It refuses code that does not parse.
    guessed: bool = False  # Not certainly the project's, so it is kept only if it passes.
    fallback: bool = False  # Wanted only where nothing better guards the language.
    stays: bool = False  # The last guard of its language, kept even if it fails.


class Findings(NamedTuple):
    checks: list[Check]
    steps: list[dict[str, Any]]  # Of the workflow.
    path: tuple[str, ...] = ()


def stage(name: str, *argv: str, globs: tuple[str, ...] = EVERY_PATH, **keys: Any) -> Stage:
    return Stage(name, argv, FAST_SECONDS, globs, **keys)


def below(folder: str, patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(posixpath.join(folder, pattern) for pattern in patterns)


def named(name: str, folder: str) -> str:
    return f"{name} ({folder})" if folder else name


class Project:
    def __init__(self, root: Path, files: list[str]) -> None:
        self.root, self.files = root, files
        self._known = set(files)

    def first(self, *names: str) -> str:
        """The first of `names` that the project has; empty if it has none."""
        return next((name for name in names if name in self._known), "")

    def matching(self, *patterns: str) -> list[str]:
        return list(filter(matcher(patterns), self.files))

    def text(self, name: str) -> str:
        path = self.root / name
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except (ValueError, RecursionError):
            return {}

    def folders_with(self, manifest: str, *, nested: bool = False) -> list[str]:
        """The project's own packages: no samples, and none inside another unless `nested`."""
        paths = (p for p in self.matching(f"**/{manifest}") if not re.search(NOT_THE_PROJECT, p))
        folders = sorted(map(posixpath.dirname, paths))
        return [
            folder
            for folder in folders
            if nested or not any(folder.startswith(f"{o}/") or (folder and not o) for o in folders)
        ]

    @functools.cached_property
    def _automation(self) -> dict[str, str]:
        names = (name for name in self.matching(*AUTOMATION) if name != WORKFLOW_PATH)
        return {name: without_comments(self.text(name)) for name in names}

    def runs(self, pattern: str) -> str:
        """The script or CI file in which `pattern` occurs; empty if there is none."""
        word = re.compile(rf"(?<![\w.])(?:{pattern})(?![\w])")
        return next((name for name, text in self._automation.items() if word.search(text)), "")


def without_comments(text: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", text)


def table(document: Any, *keys: str) -> dict[str, Any]:
    """A table inside a manifest; empty if it is absent or is something else."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
