"""A profile and a CI workflow for the checks that a project has."""

import json
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from hermes_gate.engine.content import SUBMODULE, working_content
from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import EVERY_PATH, RUNNER_PATH, Stage, build_profile
from hermes_gate.engine.scope import Since, scope_of
from hermes_gate.setup.choosing import Choice
from hermes_gate.setup.detection import go, javascript, make, managers, python, rust
from hermes_gate.setup.detection.project import Check, Findings, Project
from hermes_gate.setup.location import template
from hermes_gate.setup.trial import Trial, as_globs, try_out

# Tracked files are checked wherever they lie, so these are only what tools leave behind.
EXCLUSIONS = (RUNNER_PATH, "**/__pycache__/**", "**/.*_cache/**", "**/node_modules/**", ".venv/**")
LONGEST_LINE = 100


class Proposal(NamedTuple):
    profile: str
    workflow: str
    choice: Choice


def propose(repo: Repository, no_run: bool) -> Proposal:
    environments = (f"{path.parent.name}/**" for path in Path(repo.root).glob("*/pyvenv.cfg"))
    excluded = tuple(dict.fromkeys((*EXCLUSIONS, *environments)))
    scope = scope_of(repo, working_content(repo, excluded), Since(repo.empty_tree), excluded)
    project = Project(Path(repo.root), list(scope.changes))
    findings = [source.find(project) for source in (managers, python, javascript, rust, go)]
    if not any(check for found in findings[1:] for check in found.checks):
        findings.append(make.find(project))
    path = [folder for found in findings for folder in found.path]
    profile = build_profile({"gate": {"exclusions": list(excluded), "path": path}})
    packages = (javascript.Package(project, f) for f in project.folders_with("package.json"))
    uninstalled = {package.source: package for package in packages if not package.is_installed}

    def attempt(check: Check) -> Trial:
        needs_packages = (
            check.language.startswith("JavaScript") or check.stage.name == "lint-staged"
        )
        if no_run or (uninstalled and needs_packages):
            return Trial("fails" if check.guessed and not check.fallback else "not tried")
        return try_out(repo, profile, scope, check.stage)

    choice, checks = Choice(project, attempt), [c for found in findings for c in found.checks]
    for check in checks:
        choice.consider(check)
    choice.stages["repair"] += ((stage, "") for stage in python.repairs(project, checks))
    choice.finish()
    choice.warnings += (
        f"the checks of {source} were not tried, and fail until you run {package.manager} install"
        for source, package in uninstalled.items()
    )
    exclusions = [*excluded, *_by_product_globs(project, choice.by_products)]
    has_submodules = any(entry.mode == SUBMODULE for entry in scope.changes.values())
    workflow = _workflow_text(project, findings, has_submodules)
    return Proposal(_profile_text(choice, exclusions, path), workflow, choice)


def _by_product_globs(project: Project, paths: list[str]) -> list[str]:
    """What a check left that Git does not ignore: its topmost new folder, or else the file."""
    globs = set()
    for path in as_globs((*paths,)):
        folders = ("/".join(path.split("/")[:n]) for n in range(1, path.count("/") + 1))
        new = (f"{folder}/**" for folder in folders if not project.matching(f"{folder}/**"))
        globs.add(next(new, path))
    return sorted(globs)


def _profile_text(choice: Choice, exclusions: list[str], path: list[str]) -> str:
    settings = _assignment("exclusions", exclusions) + _assignment("path", path) * bool(path)
    text = template("gate.toml").replace("@SETTINGS@\n", settings)
    for kind, stages in choice.stages.items():
        for stage, note in stages:
            comment = "".join(f"# {line}\n" for line in textwrap.wrap(note, LONGEST_LINE - 2))
            text += f"\n{comment}[[{kind}]]\n{_stage_text(stage)}"
    return text


def _stage_text(stage: Stage) -> str:
    keys: dict[str, Any] = {"name": stage.name, "argv": stage.argv}
    keys |= {"globs": stage.globs} if stage.globs != EVERY_PATH else {}
    keys |= {"exclude": stage.exclude} if stage.exclude else {}
    keys |= {"fixes": True} if stage.fixes else {}
    keys |= {} if stage.sufficient else {"sufficient": False}
    keys["timeout_seconds"] = int(stage.timeout)
    return "".join(_assignment(key, value) for key, value in keys.items())


def _assignment(key: str, value: Any) -> str:
    line = f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
    if len(line) <= LONGEST_LINE or not isinstance(value, list | tuple):
        return line
    return f"{key} = [\n" + "".join(f"  {_string(item)},\n" for item in value) + "]\n"


def _string(text: str) -> str:
    is_script = "\n" in text and "'''" not in text and text.replace("\n", "").isprintable()
    return f"'''\n{text}'''" if is_script else json.dumps(text, ensure_ascii=False)


def _workflow_text(project: Project, findings: list[Findings], has_submodules: bool) -> str:
    options = ["submodules: recursive"] * has_submodules
    options += ["lfs: true"] * ("filter=lfs" in project.text(".gitattributes"))
    lines = []
    for step in (step for found in findings for step in found.steps):
        (key, value), *rest = step.items()
        lines.append(f"      - {key}: {_scalar(value)}\n")
        for key, values in rest:
            lines.append(f"        {key}:\n")
            lines += (f"          {name}: {_scalar(value)}\n" for name, value in values.items())
    text = template("workflow.yml").replace("@SETUP@\n", "".join(lines))
    return text.replace("@CHECKOUT@\n", "".join(f"          {option}\n" for option in options))


def _scalar(value: str | bool) -> str:
    """Without quotes where YAML allows, since projects' formatters disagree on which to use."""
    is_plain = isinstance(value, str) and ": " not in value and " #" not in value
    return str(value) if is_plain else json.dumps(value)
