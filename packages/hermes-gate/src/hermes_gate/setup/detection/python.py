"""Python: the linters, formatters and tests that the project configures, declares or runs."""

import configparser
import re
import shutil
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.profile import FILES, Stage
from hermes_gate.setup.detection.project import Check, Findings, Project, stage, table
from hermes_gate.setup.detection.python_environment import PythonEnvironment

SOURCES = ("**/*.py", "**/*.pyi")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "tox.ini")
TESTS = ("**/test_*.py", "**/*_test.py", "**/tests.py")
COMPILE = """import sys
failed = False
for name in sys.argv[1:]:
    try:
        compile(open(name, 'rb').read(), name, 'exec')
    except (SyntaxError, ValueError) as error:
        failed = True
        print('%s: %s' % (name, error))
sys.exit(failed)"""


def find(project: Project) -> Findings:
    sources = project.matching(*SOURCES)
    manifests = project.matching(*MANIFESTS, "*/pyproject.toml")
    if not manifests and len(sources) * 3 < max(len(project.files), 1):
        return Findings([], [])
    environment = PythonEnvironment(project)
    tools = _Tools(project, environment)
    parse = stage("python-parse", "python3", "-I", "-S", "-c", COMPILE, FILES, globs=SOURCES)
    checks = [*tools.formatters(), *tools.linters(), *tools.tests()]
    checks.append(Check(parse, (manifests or sources)[0], "Python", fallback=True, stays=True))
    steps = environment.steps([check.tool for check in checks if check.tool])
    return Findings(checks, steps, environment.path)


class _Tools:
    def __init__(self, project: Project, environment: PythonEnvironment) -> None:
        self._project, self._environment = project, environment
        self._settings = table(project.toml("pyproject.toml"), "tool")

    def _section(self, name: str, *files: str) -> tuple[str, dict[str, str]]:
        for file in (*files, "setup.cfg", "tox.ini"):
            parser = configparser.RawConfigParser(strict=False)
            try:
                parser.read_string(self._project.text(file))
            except configparser.Error:
                continue
            if parser.has_section(name):
                return file, dict(parser[name])
        return "", {}

    def _evidence(self, tool: str, *files: str) -> str:
        """The file that shows that the project uses `tool`. Being on PATH shows nothing."""
        return (
            "pyproject.toml" * (tool in self._settings)
            or self._project.first(*files)
            or self._section(tool)[0]
            or self._project.runs(tool)
            or self._environment.declared_in(tool)
        )

    def _check(self, name: str, source: str, tool: str, *words: str, **keys: Any) -> Check:
        declared = stage(name, *self._environment.command(tool), *words, globs=SOURCES, **keys)
        return Check(declared, source, "Python", tool=tool)

    def _ruff_evidence(self) -> str:
        project = self._project
        nested = (
            p for p in project.matching("*/pyproject.toml") if "[tool.ruff" in project.text(p)
        )
        return self._evidence("ruff", "ruff.toml", ".ruff.toml") or next(nested, "")

    def formatters(self) -> Iterator[Check]:
        own = table(self._settings, "ruff") | self._project.toml("ruff.toml")
        by_ruff = self._project.runs("ruff[ -]format") or self._ruff_evidence() * ("format" in own)
        if source := self._evidence("isort", ".isort.cfg"):
            check = self._check("isort", source, "isort", "--filter-files", FILES, fixes=True)
            yield check._replace(guards=False, guessed=True)
        if by_ruff:
            words = ("format", "--force-exclude", FILES)
            yield self._check("ruff-format", by_ruff, "ruff", *words, fixes=True)
        elif source := self._evidence("black"):
            black = table(self._settings, "black")
            # For files that are named, Black heeds only `force-exclude`.
            keys = ("exclude", "extend-exclude", "force-exclude")
            skipped = "|".join(f"({black[key]})" for key in keys if black.get(key))
            options = ["--force-exclude", skipped] if skipped else []
            yield self._check("black", source, "black", "--quiet", *options, FILES, fixes=True)

    def linters(self) -> Iterator[Check]:
        project = self._project
        if source := self._ruff_evidence():
            words = ("check", "--no-fix", "--force-exclude", FILES)
            yield self._check("ruff", source, "ruff", *words)
        if source := self._evidence("flake8", ".flake8"):
            settings = self._section("flake8", ".flake8")[1]
            listed = ",".join(v for k, v in settings.items() if k.endswith("exclude"))
            names = (name.removeprefix("./").strip("/") for name in re.findall(r"[^\s,]+", listed))
            skipped = tuple(glob for name in names for glob in (f"**/{name}", f"**/{name}/**"))
            yield self._check("flake8", source, "flake8", FILES, exclude=skipped)
        if source := self._evidence("mypy", "mypy.ini", ".mypy.ini"):
            settings = table(self._settings, "mypy") | self._section("mypy", "mypy.ini")[1]
            lists_files = bool(settings.keys() & {"files", "packages", "modules"})
            target = () if lists_files else ("src",) if project.matching("src/*.py") else (".",)
            check = self._check("mypy", source, "mypy", *target)
            yield check._replace(fast=False, guessed=not lists_files)

    def tests(self) -> Iterator[Check]:
        tests = self._project.matching(*TESTS)
        if not tests:
            return
        python = self._environment.python("pytest")
        source = self._evidence("pytest", "pytest.ini", "conftest.py")
        if source or not any("unittest" in self._project.text(path) for path in tests[:20]):
            declared = stage("pytest", *python, "-m", "pytest", "-q")
            yield Check(declared, source or tests[0], "Python", fast=False, tool="pytest")
        else:
            folder = tests[0].split("/")[0] if "/" in tests[0] else "."
            start = () if self._project.first(f"{folder}/__init__.py") else ("-s", folder)
            declared = stage("unittest", *python, "-m", "unittest", "discover", *start)
            yield Check(declared, tests[0], "Python", fast=False)


def repairs(project: Project, checks: list[Check]) -> list[Stage]:
    """Ruff's fixes: for a project that lints with it, or has no linter and ignores its cache."""
    linters = [check for check in checks if check.tool in ("ruff", "flake8")]
    words = ("check", "--fix", "--force-exclude", FILES)
    for argv in (check.stage.argv for check in linters if check.stage.name == "ruff"):
        return [stage("ruff-fix", *argv[: argv.index("check")], *words, globs=SOURCES)]
    is_python = any(check.language == "Python" for check in checks)
    if is_python and not linters and ".ruff_cache" in project.text(".gitignore"):
        return [stage("ruff-fix", "ruff", *words, globs=SOURCES)] * bool(shutil.which("ruff"))
    return []
