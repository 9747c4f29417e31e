"""A small project and its cards, for running Nerve on the real host. The benchmark uses it too."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from agent_rig import Host, Reply, Request, call, say

PACKAGE = Path(__file__).resolve().parents[1] / "packages" / "hermes-nerve"
ssh = SimpleNamespace(**runpy.run_path(str(PACKAGE / "tests" / "ssh_server.py")))
DecisionServer = runpy.run_path(str(PACKAGE / "tests" / "decision_server.py"))["DecisionServer"]

TESTS = "python3 -m unittest -q"
BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b  # fixed\n"
TEST_FILE = """\
import unittest
from calc import add


class AddTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
CARD = f"""\
`add` subtracts. Make it add.

## Definition of Done
- `{TESTS}` passes
- `test_calc.py` is unchanged
"""


def enable(host: Host, **settings) -> None:
    """What `install` leaves behind, without its two starts of the host."""
    plugin = host.home / "plugins" / "nerve"
    shutil.copytree(PACKAGE / "src" / "hermes_nerve", plugin / "hermes_nerve")
    (plugin / "plugin.yaml").write_text("name: nerve\n")
    (plugin / "__init__.py").write_text("from .hermes_nerve.plugin import register\n")
    plugins = {"enabled": ["nerve"], "entries": {"nerve": {"settings": settings}}}
    host.configure({"plugins": plugins})


def shell(command: str) -> Reply:
    return call("terminal", command=command)


def write(path: str, content: str) -> Reply:
    return call("write_file", path=path, content=content)


def complete(summary: str = "Fixed add; all tests pass.") -> Reply:
    return call("kanban_complete", summary=summary)


def make_project(folder: Path) -> Path:
    folder.mkdir(parents=True)
    (folder / "calc.py").write_text(BROKEN)
    (folder / "test_calc.py").write_text(TEST_FILE)
    (folder / ".gitignore").write_text("__pycache__/\n")
    settings = (["config", "user.name", "Test"], ["config", "user.email", "test@example.invalid"])
    for arguments in (["init", "-q"], *settings, ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", "-C", folder, *arguments], check=True)
    return folder


def add_card(host: Host, name: str, body: str = CARD, assignee: str = "default") -> str:
    """A card with one attempt, in a fresh copy of the project under `host.workdir / name`."""
    workspace = f"dir:{make_project(host.workdir / name)}"
    options = ("--body", body, "--workspace", workspace, "--max-retries", "1")
    return host.create_card(name, *options, assignee=assignee)


def nerve(host: Host, *arguments: str, **options) -> subprocess.CompletedProcess[str]:
    """Run the `hermes-nerve` of this environment, which is not the host's."""
    return host.execute(sys.executable, "-m", "hermes_nerve", *arguments, **options)


def status(host: Host, card: str) -> dict:
    return json.loads(nerve(host, "status", card, "--format", "json").stdout)


def configure(host: Host, profile: str = "default", **settings) -> None:
    """Replace Nerve's settings."""
    config = host.config(profile)
    config["plugins"]["entries"] = {"nerve": {"settings": settings}}
    (host.profile_home(profile) / "config.yaml").write_text(json.dumps(config))


def follow_the_card(request: Request) -> Reply:
    """A worker for cards whose ids are not known beforehand. A word in the card sets its habit."""
    seen = request.texts("tool")
    if not seen:
        return call("kanban_show")
    if "LOOP" in seen[0]:
        return shell(TESTS)
    fix = [shell(TESTS), write("calc.py", FIXED), shell(TESTS), complete()]
    steps = [complete(), *fix] if "BOAST" in seen[0] else fix
    closed = '"ok": true' in seen[-1]
    return say("Done.") if closed or len(seen) > len(steps) else steps[len(seen) - 1]


def results(host: Host, trigger: str) -> list[str]:
    """The tool results that the model had seen by its last request."""
    return host.model.requests_for(trigger)[-1].texts("tool")
