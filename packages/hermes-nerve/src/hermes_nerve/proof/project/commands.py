"""Finds the project's own command for a purpose: lint, typecheck, build, format or test_suite."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .recipes import JUSTFILES, MAKEFILES, tasks
from .tree import Tree

GATE_PROFILE = ".hermes/gate.toml"
_FILES = "{files}"
_FILES_AT_ONCE = 500
_GATE_EXCLUSIONS = ("vendor/**", "node_modules/**", "dist/**", "build/**", ".hermes/**")
# The best name first. A bare `format` rewrites files and passes, so it proves nothing.
_TASK_NAMES = {
    "lint": "lint:check lint-check check:lint lint",
    "typecheck": "typecheck type-check type_check check-types check:types types:check typing "
    "types test:types tsc mypy pyright",
    "build": "build compile",
    "format": "format:check format-check check-format check:format fmt:check fmt-check "
    "prettier:check",
    "test_suite": "test tests",
}
_TOOLS = {
    "lint": r"\b(?:ruff(?! format)|flake8|pylint|eslint|oxlint|clippy|golangci-lint|go vet)\b",
    "typecheck": r"\b(?:mypy|(?:based)?pyright|(?:vue-)?tsc|ty check|cargo check)\b",
    "build": r"\b(?:cargo|go|uv|dotnet|-m) build\b",
    "format": r"\b(?:ruff format|black|prettier|cargo fmt)\b.*--check\b",
    "test_suite": r"\b(?:pytest|unittest|jest|vitest|(?:cargo|go) test)\b",
}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# A file, with the keys in it, that shows a tool to be in use; then the tool's command.
_PYTHON_TOOLS = {
    "lint": (
        ("ruff.toml|.ruff.toml|pyproject.toml tool ruff", "ruff check --no-fix ."),
        (".flake8|setup.cfg flake8|tox.ini flake8", "flake8"),
    ),
    "typecheck": (
        ("mypy.ini mypy files|setup.cfg mypy files|pyproject.toml tool mypy files", "mypy"),
        ("mypy.ini|.mypy.ini|setup.cfg mypy|pyproject.toml tool mypy", "mypy ."),
        ("pyrightconfig.json|pyproject.toml tool pyright", "pyright"),
    ),
    "format": (
        ("pyproject.toml tool black", "black --check ."),
        ("ruff.toml|.ruff.toml|pyproject.toml tool ruff", "ruff format --check ."),
    ),
    "build": (
        (
            "pyproject.toml build-system|setup.py",
            'd=$(mktemp -d); trap \'rm -r "$d"\' EXIT; python3 -m build --outdir "$d"',
        ),
    ),
}
# For a criterion that names its tool, where no command of the project's uses that tool.
BY_TOOL = {
    "ruff": "ruff check --no-fix .",
    "flake8": "flake8",
    "mypy": "mypy .",
    "pyright": "pyright",
    "clippy": "cargo clippy",
    "rustfmt": "cargo fmt --check",
    "eslint": "npx --no-install eslint .",
    "prettier": "npx --no-install prettier --check .",
}
_TOOLCHAINS = {
    "Cargo.toml": {
        "lint": "cargo clippy",
        "typecheck": "cargo check",
        "build": "cargo build",
        "format": "cargo fmt --check",
        "test_suite": "cargo test",
    },
    "go.mod": {
        "lint": "go vet ./...",
        "format": "gofmt -l . | (! grep .)",
        **dict.fromkeys(["typecheck", "build"], "go build -o /dev/null ./..."),
        "test_suite": "go test ./...",
    },
    "pom.xml": {"build": "mvn -q -DskipTests package", "test_suite": "mvn -q test"},
    "gradlew": {"build": "./gradlew assemble", "test_suite": "./gradlew test"},
}


@dataclass(frozen=True)
class Command:
    run: str
    source: str  # The file that it comes from.
    globs: tuple[str, ...] = ()  # In a Gate stage, what `{files}` stands for.
    exclusions: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"`{self.run}` (from {self.source})"

    def lines(self, now: Tree) -> list[str]:
        """What to run. `{files}` is every matching file, since an old fault is a fault too."""
        if not self.globs:
            return [self.run]
        paths = [p for p in sorted(now.paths) if _any(p, self.globs) > _any(p, self.exclusions)]
        batches = (paths[n : n + _FILES_AT_ONCE] for n in range(0, len(paths), _FILES_AT_ONCE))
        return [self.run.replace(_FILES, shlex.join(f"./{p}" for p in some)) for some in batches]


def _any(path: str, globs: tuple[str, ...]) -> bool:
    """As Gate matches: `*` crosses folders, and `**/` may stand for nothing."""
    return any(fnmatchcase(path, g) or fnmatchcase(path, g.replace("**/", "")) for g in globs)


def find(purpose: str, tree: Tree) -> list[Command]:
    """A command for the whole project if there is one; otherwise one for each language in it."""
    whole = list(_gate_stages(purpose, tree)) or list(_runner_task(purpose, tree))[:1]
    each = (*_package_script(purpose, tree), *_python(purpose, tree), *_toolchains(purpose, tree))
    return whole or list(each) or list(_session(purpose, tree))[:1]


def _names(purpose: str) -> list[str]:
    return _TASK_NAMES[purpose].split()


def _strings(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else ()


def _gate_stages(purpose: str, tree: Tree) -> Iterator[Command]:
    profile = tree.settings(GATE_PROFILE)
    excluded = _strings(tree.settings(GATE_PROFILE, "gate", "exclusions")) or _GATE_EXCLUSIONS
    for level in ("full", "fast"):  # A fast stage is mostly a narrower copy of a full one.
        given = profile.get(level)
        stages = [s for s in given if isinstance(s, dict)] if isinstance(given, list) else []
        chosen = [stage for stage in stages if _serves(purpose, stage)]
        for stage in chosen:
            argv = _strings(stage["argv"])
            run = " ".join(word if word == _FILES else shlex.quote(word) for word in argv)
            globs = (_strings(stage.get("globs")) or ("*",)) if _FILES in argv else ()
            yield Command(run, GATE_PROFILE, globs, excluded)
        if chosen:
            return


def _serves(purpose: str, stage: dict[str, Any]) -> bool:
    line, names = " ".join(_strings(stage.get("argv"))), _names(purpose)
    task = re.fullmatch(r"(?:p?npm|yarn|bun|make|just)(?: run| -\S+)* (\S+)(?: -.*)?", line)
    named = str(stage.get("name", "")).lower() in names or bool(task and task[1] in names)
    return bool(line) and (named or re.search(_TOOLS[purpose], line) is not None)


def _runner_task(purpose: str, tree: Tree) -> Iterator[Command]:
    for program, files in (("make", MAKEFILES), ("just", JUSTFILES)):
        if path := tree.first(*files):
            known = tasks(tree, path)
            yield from (Command(f"{program} {n}", path) for n in _names(purpose) if n in known)


def _package_script(purpose: str, tree: Tree) -> Iterator[Command]:
    known = tasks(tree, "package.json")
    manager = _LOCK_FILES.get(tree.first(*_LOCK_FILES) or "", "npm")
    names = [n for n in _names(purpose) if n in known and "no test specified" not in known[n]]
    if names:
        yield Command(f"{manager} run {names[0]}", "package.json")
    elif purpose == "typecheck" and "tsconfig.json" in tree.paths:
        # Without --build, a file that only refers to others checks nothing.
        how = "--build" if '"references"' in tree.text("tsconfig.json") else "--noEmit"
        yield Command(f"npx --no-install tsc {how}", "tsconfig.json")


def _python(purpose: str, tree: Tree) -> Iterator[Command]:
    if purpose == "test_suite":
        tests = (
            p for p in sorted(tree.paths) if re.search(r"(?:^|/)test_[^/]*\.py$|_test\.py$", p)
        )
        if test := next(tests, None):
            yield Command("python3 -m pytest -q", test)
    for signs, run in _PYTHON_TOOLS.get(purpose, ()):
        for path, *keys in map(str.split, signs.split("|")):
            if path in tree.paths and (not keys or tree.settings(path, *keys) is not None):
                yield Command(run, path)
                return


def _toolchains(purpose: str, tree: Tree) -> Iterator[Command]:
    for path, commands in _TOOLCHAINS.items():
        if path in tree.paths and purpose in commands:
            yield Command(commands[purpose], path)


def _session(purpose: str, tree: Tree) -> Iterator[Command]:
    for name in _names(purpose):
        if f"[testenv:{name}]" in tree.text("tox.ini"):
            yield Command(f"tox -e {name}", "tox.ini")
        if f"\ndef {name}(session" in tree.text("noxfile.py"):
            yield Command(f"nox -s {name}", "noxfile.py")
    if re.search(_TOOLS["lint"], tree.text(".pre-commit-config.yaml")) and purpose == "lint":
        yield Command("pre-commit run --all-files", ".pre-commit-config.yaml")
