"""Find a repository's own commands, and write them as a profile and a CI workflow."""

import json
import shutil
from pathlib import Path

from hermes_gate.engine.profile import DEFAULT_EXCLUSIONS, EVERY_PATH, FILES, RUNNER_PATH, Stage
from hermes_gate.engine.storage import read_json

PYTHON_FILES = ("**/*.py", "**/*.pyi")
SCRIPT_FILES = tuple(f"**/*.{end}" for end in ("js", "jsx", "mjs", "cjs", "ts", "tsx"))
PARSE = "import ast, sys; [ast.parse(open(name, 'rb').read(), name) for name in sys.argv[1:]]"
DIFF_CHECK = Stage("diff-check", ("python3", RUNNER_PATH, "diff-check", FILES), 4.0)
NO_TESTS_YET = "no test specified"  # The script that `npm init` writes.

Stages = list[tuple[str, Stage]]


def template(name: str) -> str:
    return (Path(__file__).parents[1] / "templates" / name).read_text(encoding="utf-8")


def detect(root: Path) -> tuple[str, str]:
    """The text of the profile and of the workflow."""
    python, python_setup = _python(root)
    scripts, node_setup = _javascript(root)
    stages = [*python, *scripts, ("fast", DIFF_CHECK)]
    if all(kind != "full" for kind, _ in stages):
        stages.append(("full", DIFF_CHECK._replace(timeout=60.0)))
    profile = template("gate.toml").replace("@EXCLUSIONS@", json.dumps(DEFAULT_EXCLUSIONS))
    for kind, stage in sorted(stages, key=lambda pair: pair[0]):
        profile += f'\n[[{kind}]]\nname = "{stage.name}"\nargv = {json.dumps(stage.argv)}\n'
        profile += f"timeout_seconds = {stage.timeout}\n"
        profile += f"globs = {json.dumps(stage.globs)}\n" if stage.globs != EVERY_PATH else ""
    setup = "".join(f"      {line}\n" for line in (*python_setup, *node_setup))
    return profile, template("workflow.yml").replace("@SETUP@\n", setup)


def _python(root: Path) -> tuple[Stages, list[str]]:
    project, requirements = (root / "pyproject.toml").exists(), (root / "requirements.txt").exists()
    if not project and not requirements:
        return [], []
    stages = [
        ("fast", Stage("ruff", ("ruff", "check", FILES), 6.0, PYTHON_FILES)),
        ("fast", Stage("python-parse", ("python3", "-c", PARSE, FILES), 6.0, PYTHON_FILES)),
        ("full", Stage("ruff", ("ruff", "check", "."), 60.0)),
        ("full", Stage("pytest", ("python3", "-m", "pytest", "-q"), 180.0)),
        ("repair", Stage("ruff-fix", ("ruff", "check", "--fix", FILES), 8.0, PYTHON_FILES)),
    ]
    has_ruff = shutil.which("ruff") is not None
    wanted = ["-e ."] * project + ["-r requirements.txt"] * requirements + ["ruff"] * has_ruff
    setup = [f"- run: python3 -m pip install {' '.join(wanted)} pytest"]
    return [pair for pair in stages if has_ruff or pair[1].argv[0] != "ruff"], setup


def _javascript(root: Path) -> tuple[Stages, list[str]]:
    if not (root / "package.json").exists():
        return [], []
    declared = read_json(root / "package.json").get("scripts")
    scripts = declared if isinstance(declared, dict) else {}
    setup = ["- uses: actions/setup-node@v5", "  with:", '    node-version: "22"']
    setup.append("    package-manager-cache: false")
    lint: tuple[str, ...]
    if (root / "pnpm-lock.yaml").exists():
        manager, lint = "pnpm", ("pnpm", "run", "lint", FILES)
        setup.append("- run: corepack enable && pnpm install --frozen-lockfile")
    else:
        manager, lint = "npm", ("npm", "run", "lint", "--", FILES)
        setup.append(
            "- run: npm ci" if (root / "package-lock.json").exists() else "- run: npm install"
        )
    stages = [("fast", Stage("lint", lint, 8.0, SCRIPT_FILES))] if "lint" in scripts else []
    for name in ("lint", "typecheck", "test", "build"):
        if name in scripts and NO_TESTS_YET not in str(scripts[name]):
            stages.append(("full", Stage(name, (manager, "run", name), 180.0)))
    return stages, setup
