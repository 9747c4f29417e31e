"""Go: the toolchain's own commands, and the linters that the project runs."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.profile import FILES
from hermes_gate.setup.detection.project import Check, Findings, Project, below, named, stage

SOURCES = ("**/*.go", "go.mod", "go.sum")
LINT_SETTINGS = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")


def find(project: Project) -> Findings:
    modules = project.folders_with("go.mod", nested=True)
    if not modules:
        return Findings([], [])
    manifest, asked = posixpath.join(modules[0], "go.mod"), project.runs("gofmt|go fmt")
    others = ("**/vendor/**", "**/testdata/**")
    formats = stage("gofmt", "gofmt", "-w", FILES, globs=SOURCES[:1], exclude=others, fixes=True)
    language = named("Go", modules[0])
    checks = [
        Check(formats, asked or manifest, language, tool="gofmt", guards=False, guessed=not asked)
    ]
    options = {"go-version": "stable", "cache": False}
    steps: list[dict[str, Any]] = [{"uses": "actions/setup-go@v6", "with": options}]
    if not modules[0] and (settings := project.first(*LINT_SETTINGS)):
        lint = stage("golangci-lint", "golangci-lint", "run", globs=SOURCES)
        checks.append(Check(lint, settings, language, tool="golangci-lint"))
        major = "/v2" * bool(re.search(r"""version["']? ?[:=] ?["']?2""", project.text(settings)))
        module = f"github.com/golangci/golangci-lint{major}/cmd/golangci-lint"
        steps.append({"run": f"go install {module}@latest"})
    return Findings(checks + [c for folder in modules for c in _checks(project, folder)], steps)


def _checks(project: Project, folder: str) -> Iterator[Check]:
    manifest = posixpath.join(folder, "go.mod")

    def go(command: str, source: str, *words: str) -> Check:
        argv = ("go", *("-C", folder) * bool(folder), command, *words, "./...")
        name = named("go-compile" if command == "list" else f"go-{command}", folder)
        declared = stage(name, *argv, globs=below(folder, SOURCES))
        return Check(declared, source, named("Go", folder))

    if source := project.runs("go vet"):
        yield go("vet", source)
    # This compiles the tests too, and runs none.
    yield go("list", manifest, "-test", "-export")._replace(full=False, fallback=True, guessed=True)
    yield go("build", manifest, "-o", "/dev/null")._replace(fallback=True, stays=True)
    yield go("test", manifest)._replace(fast=False)
