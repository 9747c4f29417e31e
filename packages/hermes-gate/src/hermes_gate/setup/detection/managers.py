"""pre-commit, lefthook and lint-staged. Each is run as it is, with its own settings."""

import re
import shutil
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.profile import FILES
from hermes_gate.judging.boundaries import WORKFLOW_PATH
from hermes_gate.setup.detection.javascript import Package
from hermes_gate.setup.detection.project import Check, Findings, Project, stage, without_comments
from hermes_gate.setup.detection.python_environment import PythonEnvironment
from hermes_gate.setup.lefthook import SETTINGS_NAMES

GATES_FILES = (".hermes/**", WORKFLOW_PATH)
MANAGER = "hooks"  # In place of a language.
LINT_STAGED_SETTINGS = ("**/.lintstagedrc*", "**/lint-staged.config.*")
# A manager that names one of these refuses code of that language that does not parse.
GUARDS = {
    "Python": r"\b(ruff|flake8|pylint|black|mypy|check-ast)\b",
    "JavaScript": r"\b(eslint|oxlint|biome|xo|standard|tsc)\b",
}


def find(project: Project) -> Findings:
    found = list(_managers(project))
    checks = [
        Check(stage(name, *argv, fixes=True, exclude=GATES_FILES), source, MANAGER)
        for name, argv, source, _ in found
    ]
    steps: list[dict[str, Any]] = [{"run": f"pipx install {tool}"} for *_, tool in found if tool]
    return Findings(checks, steps)


def _managers(project: Project) -> Iterator[tuple[str, tuple[str, ...], str, str]]:
    """Each one's name, command and settings, and the package that CI must install for it."""
    package, python = Package(project, ""), PythonEnvironment(project)
    if source := project.first(".pre-commit-config.yaml", "prek.toml"):
        only_prek = shutil.which("prek") and not shutil.which("pre-commit")
        by_prek = source == "prek.toml" or (only_prek and not python.declared_in("pre-commit"))
        tool = "prek" if by_prek else "pre-commit"
        command = python.command(tool)
        yield tool, (*command, "run", "--files", FILES), source, tool * (command == (tool,))
    source = project.first(*SETTINGS_NAMES)
    if source and "pre-commit" in (lefthooks := without_comments(project.text(source))):
        by_npm = package.depends_on("lefthook") or package.depends_on("@evilmartians/lefthook")
        command = package.command("lefthook") if by_npm else ("lefthook",)
        words = ("run", "pre-commit", "--no-auto-install", "--no-tty")
        yield "lefthook", (*command, *words), source, "lefthook" * (not by_npm)
        if "lint-staged" in lefthooks:
            return
    settings = project.matching(*LINT_STAGED_SETTINGS)
    if source := package.source if "lint-staged" in package.manifest else "".join(settings[:1]):
        yield "lint-staged", (*package.command("lint-staged"), "--no-stash"), source, ""


def commands_of(project: Project, manager: Check) -> str:
    """The part of a manager's settings that names its tools."""
    if manager.source == "package.json":
        return str(Package(project, "").manifest["lint-staged"])
    text = without_comments(project.text(manager.source))
    # lefthook's other hooks do not run at a commit.
    section = re.search(r"(?ms)^pre-commit:.*?(?=^\S|\Z)", text)
    return section[0] if section else text
