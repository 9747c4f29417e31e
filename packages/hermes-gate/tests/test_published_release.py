"""Repositories set up by hermes-gate 0.1.7, installed from PyPI and run as a black box."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from gate_project import COMPLETE, GATE, need

pytestmark = pytest.mark.full

PYTHON = {
    ".gitignore": "__pycache__/\n",  # Or the commit would hold more than was checked.
    "pyproject.toml": "[project]\nname = 'x'\n",
    "test_a.py": "def test_a():\n    assert 1 + 1 == 2\n",
}
SCRIPTS = {"lint": "node --check", "test": "node a.js", "build": "node a.js"}
JAVASCRIPT = {"package.json": json.dumps({"scripts": SCRIPTS}), "a.js": "let a = 1;\n"}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder, uv = tmp_path_factory.mktemp("published"), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder], check=True, cwd=folder)
    install = [uv, "pip", "install", "-q", "--python", folder, "hermes-gate==0.1.7"]
    subprocess.run(install, check=True, cwd=folder)
    return folder / "bin" / "hermes-gate"


def fields(value, path=""):
    """Every key's path and type."""
    if isinstance(value, dict) and not path.endswith("command_versions"):
        return {found for key, item in value.items() for found in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {(path, list), *(found for item in value[:1] for found in fields(item, f"{path}[]"))}
    return {(path, type(value))}


@pytest.mark.parametrize(
    ("files", "name", "good", "bad"),
    [(PYTHON, "b.py", "b = 1\n", "import os\n"), (JAVASCRIPT, "b.js", "let b;\n", "let let;\n")],
    ids=["python", "javascript"],
)
def test_both_releases_give_the_same_answers_and_fields(project, published, files, name, good, bad):
    if files is JAVASCRIPT:
        need("npm", "install Node.js")
    (project.root / ".hermes/gate.toml").unlink()
    for path, text in files.items():
        project.write(path, text)
    assert project.cli("init", program=(published,)).returncode == 0
    project.publish()
    project.reviewer(COMPLETE)

    def both(command, times=1):
        theirs, ours = (
            [project.cli(*command.split(), program=(program,)) for _ in range(times)][-1]
            for program in (published, GATE)
        )
        old, new = json.loads(theirs.stdout), json.loads(ours.stdout)
        assert (ours.returncode, new["status"]) == (theirs.returncode, old["status"]), new
        assert fields(old) <= fields(new)
        assert "warnings" not in new
        return new["status"]

    for text in (bad, good.replace("\n", " \n")):
        project.write(name, text, add=True)
        assert [both("fast"), both("boundary commit"), both("review")] == ["FAIL", "FAIL", "PARKED"]
    project.write(name, good, add=True)
    assert both("fast") == both("fast", times=2) == "PASS"
    project.cli("fast", program=(published,))  # Each release replaces the other's latest receipt.
    assert {both(c) for c in ("review", "full", "boundary commit")} == {"PASS"}
    project.commit()
    assert {both(c) for c in ("boundary commit", "doctor")} == {"PASS"}
    for command in ("fast", "review"):  # Only the published release needs these again.
        project.cli(command, program=(published,))
    assert {both(f"boundary {name}") for name in ("push", "pr-create", "pr-ready")} == {"PASS"}
    assert json.loads(project.runner("full", "--all").stdout)["runner_version"] == "0.1.7"
    assert len(json.loads(project.cli("uninstall-repo").stdout)["removed"]) == 3


def test_its_backups_are_restored_and_its_runner_can_be_updated(project, published):
    project.cli("init", "--force", program=(published,))
    assert project.cli("init", "--runner-only").returncode == 0
    project.write("a.py", "trailing = 1 \n")
    assert "trailing whitespace" in project.cli("fast").stdout
    assert json.loads(project.cli("uninstall-repo").stdout)["restored"] == [".hermes/gate.toml"]
    assert project.git("status", "--porcelain") == "M a.py"


def test_its_codex_hooks_are_replaced_and_removed(project, published):
    project.cli("install-codex", program=(published,))
    project.cli("install-codex")
    assert json.loads(project.cli("uninstall-codex").stdout)["removed_hook_groups"] == 3
    for path in Path(os.environ["HOME"], ".codex").iterdir():
        assert "hermes-gate" not in path.read_text()
