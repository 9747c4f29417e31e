"""How a Python project installs and starts its tools: uv, Poetry, conda or pip."""

import re
import shlex
from typing import Any

from hermes_gate.setup.detection.project import Project, table

DEFAULT_MINOR = 12
DEVELOPMENT = r"(?i)test|dev|lint|typ|check|style"
CONDA_FILES = ("environment.yml", "environment.yaml")


class PythonEnvironment:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._manifest = manifest = project.toml("pyproject.toml")
        self._groups = table(manifest, "dependency-groups")
        self._extras = table(manifest, "project", "optional-dependencies")
        by_poetry = project.first("poetry.lock") or table(manifest, "tool", "poetry")
        self.manager = "uv" if project.first("uv.lock") else "poetry" if by_poetry else ""
        files = project.matching("requirements*.txt", "*[-_]requirements.txt")
        self._requirements = [
            name
            for name in files
            if name.removesuffix(".txt") == "requirements" or re.search(DEVELOPMENT, name)
        ]
        made = (path.parent.name for path in sorted(project.root.glob("*/pyvenv.cfg")))
        self.path = (f"{next(made, '.venv')}/bin",)

    def declared_in(self, tool: str) -> str:
        manifest = self._manifest
        tables = (self._groups, self._extras, table(manifest, "project").get("dependencies"))
        by_tool = (table(manifest, "tool", "poetry"), table(manifest, "tool", "uv"))
        if _names(tool, (*tables, *by_tool)):
            return "pyproject.toml"
        line = rf"(?im)^(\s*- )?{tool}(?![\w-])"
        files = (*self._requirements, *CONDA_FILES)
        return next((name for name in files if re.search(line, self._project.text(name))), "")

    def command(self, tool: str) -> tuple[str, ...]:
        is_managed = self.manager and self.declared_in(tool) == "pyproject.toml"
        return (*self._launcher(tool), tool) if is_managed else (tool,)

    def python(self, module: str) -> tuple[str, ...]:
        return (*self._launcher(module), "python") if self.manager else ("python3",)

    def _launcher(self, tool: str) -> tuple[str, ...]:
        if self.manager == "poetry":
            return ("poetry", "run")
        defaults = table(self._manifest, "tool", "uv").get("default-groups", ["dev"])
        groups = [name for name, members in self._groups.items() if _names(tool, members)]
        extras = [name for name, members in self._extras.items() if _names(tool, members)]
        if defaults == "all" or any(group in defaults for group in groups):
            groups = extras = []
        choice = ("--group", groups[0]) if groups else ("--extra", extras[0]) if extras else ()
        return ("uv", "run", "--frozen", *choice)

    def steps(self, tools: list[str]) -> list[dict[str, Any]]:
        project, steps = self._project, list[dict[str, Any]]()
        undeclared = sorted({tool for tool in tools if not self.declared_in(tool)})
        if not self.manager and (file := project.first(*CONDA_FILES)):
            options = {"environment-file": file, "environment-name": "project"}
            steps.append({"uses": "mamba-org/setup-micromamba@v2", "with": options})
            steps.append({"run": 'echo "$MAMBA_ROOT_PREFIX/envs/project/bin" >> "$GITHUB_PATH"'})
        else:
            steps.append({"uses": "actions/setup-python@v6", "with": self._version()})
        if not self.manager:
            return steps + self._pip_steps(undeclared)
        steps.append({"run": f"python3 -m pip install {' '.join([self.manager, *undeclared])}"})
        if self.manager == "uv":
            every = " --all-packages" * bool(table(self._manifest, "tool", "uv", "workspace"))
            return [*steps, {"run": f"uv sync --frozen{every}"}]
        in_project = "poetry config virtualenvs.in-project true"
        return [*steps, {"run": f"{in_project} && poetry install --all-extras --all-groups"}]

    def _pip_steps(self, undeclared: list[str]) -> list[dict[str, Any]]:
        wanted = [word for name in self._requirements for word in ("-r", name)]
        if (
            "project" in self._manifest
            or "build-system" in self._manifest
            or self._project.first("setup.py")
        ):
            extras = ",".join(name for name in self._extras if re.search(DEVELOPMENT, name))
            wanted += ["-e", f".[{extras}]" if extras else "."]
        groups = [name for name in self._groups if re.search(DEVELOPMENT, name)]
        wanted += [word for name in groups for word in ("--group", name)] + undeclared
        commands = [["--upgrade", "pip"]] * bool(groups) + [wanted] * bool(wanted)
        return [{"run": f"python3 -m pip install {shlex.join(words)}"} for words in commands]

    def _version(self) -> dict[str, str]:
        if self._project.first(".python-version"):
            return {"python-version-file": ".python-version"}
        poetry = table(self._manifest, "tool", "poetry", "dependencies").get("python", "")
        wanted, minor = (
            str(table(self._manifest, "project").get("requires-python", poetry)),
            DEFAULT_MINOR,
        )
        for operator, bound in re.findall(r"(<=|<|>=|==|~=|\^)\s*3\.(\d+)", wanted):
            limits = {
                "<": min(minor, int(bound) - 1),
                "<=": min(minor, int(bound)),
                "==": int(bound),
            }
            minor = limits.get(operator, max(minor, int(bound)))
        return {"python-version": f"3.{minor}.x"}


def _names(tool: str, declarations: object) -> bool:
    """Whether `tool` is among the requirements, or among Poetry's keys, at any depth."""
    return re.search(rf"""(?i)['"]{tool}(?![\w.-])""", repr(declarations)) is not None
