"""Which stages a change calls for, and on which files."""

# ruff: noqa: PTH118, PTH119, PTH123 - pathlib is slow.
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from hermes_gate.engine.content import DELETED, SUBMODULE, tree_entries
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.profile import PROFILE_PATH, Stage, build_profile, parse_toml
from hermes_gate.engine.scope import Scope

PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
# Settings files that are not named after their tool. The rest are found by name.
SHARED_SETTINGS = {
    **dict.fromkeys(("flake8", "pycodestyle", "isort", "mypy", "pytest"), ("setup.cfg", "tox.ini")),
    "pyright": ("pyrightconfig.json",),
    "tsc": ("tsconfig.json",),
    "golangci-lint": (".golangci.yml", ".golangci.yaml", ".golangci.toml"),
}
SCRIPT_TOOLS = ("eslint", "prettier", "biome", "stylelint", "oxlint", "tsc")
SETTINGS_ENDINGS = ("toml", "ini", "cfg", "json", "jsonc", "yaml", "yml")


class Job(NamedTuple):
    stage: Stage
    files: list[str]

    @property
    def applies(self) -> bool:
        return bool(self.files) or not self.stage.takes_files


def plan_jobs(
    repo: Repository, scope: Scope, kind: str, stages: list[Stage], exclusions: tuple[str, ...]
) -> list[Job]:
    """`full` lists every stage; `fast` and `repair` only those that the change concerns."""
    present = [path for path, entry in scope.changes.items() if entry.mode != DELETED]
    in_submodule = any(entry.mode == SUBMODULE for entry in scope.changes.values())
    by_name: dict[str, list[str]] = {}
    for path in scope.changes:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    jobs = []
    for stage in stages:
        matches = _matcher_of(stage)
        concerned = any(map(matches, scope.changes))
        # New rules apply to old files too. What rewrites files keeps to those that were touched.
        rewrites = kind == "repair" or stage.fixes
        new_rules = not rewrites and _rules_changed(repo, scope, stage, by_name)
        if not stage.takes_files:
            files = []
            # Two sound halves of a merge can make a whole that does not build.
            concerned = concerned or new_rules or in_submodule or any(map(matches, scope.brought))
        elif stage.role == "adapter":
            files = [path for path, entry in scope.changes.items() if entry.mode != SUBMODULE]
        elif stage.role == "lintlang":
            files = present
        elif new_rules:
            excluded, everything = matcher(exclusions), tree_entries(repo, scope.content.tree)
            files = [path for path in everything if matches(path) and not excluded(path)]
            concerned = True
        else:
            files = list(filter(matches, present))
        job = Job(stage, files)
        if kind == "full" or (concerned and job.applies):
            jobs.append(job)
    return jobs


def _matcher_of(stage: Stage) -> Callable[[str], bool]:
    wanted, unwanted = matcher(stage.globs), matcher(stage.exclude)
    return (lambda path: wanted(path) and not unwanted(path)) if stage.exclude else wanted


def argument_paths(stage: Stage) -> list[str]:
    """The words of a command that could name a file, such as `x` in `--config=x`."""
    words = (word.partition("=")[2] if word.startswith("-") else word for word in stage.argv)
    return [os.path.normpath(word) for word in words if word]


def _rules_changed(
    repo: Repository, scope: Scope, stage: Stage, by_name: dict[str, list[str]]
) -> bool:
    if stage.role != "stage" or not stage.sufficient:
        return False
    if any(path in scope.changes for path in (*argument_paths(stage), *stage.inputs)):
        return True
    if stage.config and any(map(matcher(stage.config), scope.changes)):
        return True
    tools = tool_names(stage)
    if not by_name.keys().isdisjoint(name for tool in tools for name in settings_names(tool)):
        return True

    def tool_tables(document: dict[str, Any]) -> object:
        tables = document.get("tool")
        return (
            {name: tables[name] for name in tools & tables.keys()} if type(tables) is dict else {}
        )

    def has_command(document: dict[str, Any]) -> object:
        # A repository that is only now adopting the gate is not asked to fix its past.
        earlier = build_profile(document).stages.values()
        return not document or any(old.argv == stage.argv for kind in earlier for old in kind)

    projects = by_name.get("pyproject.toml", [])
    return any(_differs(repo, scope, path, tool_tables) for path in projects) or (
        PROFILE_PATH in scope.changes and _differs(repo, scope, PROFILE_PATH, has_command)
    )


def tool_names(stage: Stage) -> set[str]:
    """Every word that might be a tool: `ruff` in `uv run ruff`, or in `sh -c 'ruff check'`."""
    words = (part for word in (*stage.argv, *stage.tools) for part in word.split())
    names = {os.path.basename(word) for word in words if not word.startswith(("-", "{", "."))}
    names -= {"run", "check", "format", "test", "lint", "build", "exec", ""}
    return names | {*SCRIPT_TOOLS, "package"} if names & PACKAGE_MANAGERS else names


def settings_names(tool: str) -> list[str]:
    if tool == "package":
        return ["package.json"]
    endings = (*SETTINGS_ENDINGS, "js", "cjs", "mjs", "ts")
    return [
        *SHARED_SETTINGS.get(tool, ()),
        *(f".{tool}", f".{tool}rc", f"{tool}rc", f".{tool}ignore"),
        *(f"{dot}{tool}.{ending}" for dot in ("", ".") for ending in SETTINGS_ENDINGS),
        *(f"{stem}.{ending}" for stem in (f".{tool}rc", f"{tool}.config") for ending in endings),
    ]


def _differs(
    repo: Repository, scope: Scope, path: str, part: Callable[[dict[str, Any]], object]
) -> bool:
    """Whether `part` of a TOML file changed. If that cannot be told, it did."""

    def stored(tree: str) -> bytes:
        return repo.start("cat-file", "blob", f"{tree}:{path}", accept=(0, 128))()

    try:
        if scope.content.source == "working" and scope.changes[path].mode != DELETED:
            with open(os.path.join(repo.root, path), "rb") as stream:
                now = stream.read()
        else:
            now = stored(scope.content.tree)
        return part(parse_toml(stored(scope.base))) != part(parse_toml(now))
    except (GateError, OSError):
        return True
