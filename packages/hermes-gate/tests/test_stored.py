"""What the first release wrote must open, whole, in every later one. Never rewrite `stored/`."""

import json
import shutil
from pathlib import Path

import pytest

from hermes_gate import doctor, repair
from hermes_gate.agents.sessions import session_path
from hermes_gate.engine.git import Repository
from hermes_gate.engine.plan import Job
from hermes_gate.engine.profile import load_profile
from hermes_gate.judging.checking import last_surroundings
from hermes_gate.receipts.store import Store

STORED = Path(__file__).with_name("stored")
OWN_PROFILE = (STORED / "state/install-backup/.hermes/gate.toml").read_text()


@pytest.fixture
def earlier(empty):
    """The repository in which `fast`, `repair` and then `init --force` wrote the samples."""
    empty.write(".hermes/gate.toml", OWN_PROFILE)
    empty.commit("a.py", "a = 1\n")
    empty.write("a.py", "a = 2\n")
    shutil.copytree(STORED / "state", empty.root / ".git/hermes-gate")
    return empty


def test_a_pass_and_the_surroundings_of_its_run(earlier):
    (key,) = (path.stem for path in (STORED / "state/passes").iterdir())
    (stage,) = load_profile(earlier.root).checks("fast")
    with Repository(earlier) as repo:
        outcome = Store(repo).passed(key, Job(stage, ["a.py"]))
        assert last_surroundings(repo).path == "/usr/bin:/bin"
    assert (outcome.status, outcome.checks[0]["argv"]) == ("PASS", ["true", "a.py"])


def test_the_latest_receipt_and_a_repair_that_was_once_counted(earlier):
    assert doctor(earlier)["receipts"]["fast"]["status"] == "PASS"
    assert repair(earlier).status == "PASS"


def test_a_generated_profile_with_its_manifest_and_backup(earlier):
    profile = earlier.write(".hermes/gate.toml", (STORED / "gate.toml").read_text())
    assert load_profile(earlier.root).warnings == []
    assert json.loads(earlier.cli("uninstall-repo").stdout)["restored"] == [".hermes/gate.toml"]
    assert profile.read_text() == OWN_PROFILE


def test_what_an_agents_session_found_changed(earlier, ask):
    earlier.write(".hermes/gate.toml", '[[fast]]\nargv = ["false"]\nglobs = ["*.py"]\n')
    earlier.git("commit", "-qm", "Fail", ".hermes")
    payload = {"cwd": str(earlier.root), "session_id": "s"}
    assert ask("hook", "stop", payload=payload)["decision"] == "block"
    baseline = session_path(payload, str(earlier.root))
    shutil.copy(STORED / "session.json", baseline)
    assert ask("hook", "stop", payload=payload) == {"continue": True}


@pytest.fixture
def with_formatters(empty):
    """The repository in which `init`, `fast` and an agent's session wrote `stored/formatters/`."""
    shutil.copytree(STORED / "formatters/state", empty.root / ".git/hermes-gate")
    empty.write(".hermes/gate.toml", (STORED / "formatters/gate.toml").read_text())
    return empty


def test_a_profile_with_formatters_its_pass_and_its_located_environment(with_formatters):
    profile = load_profile(with_formatters.root)
    roles = [(stage.name, stage.fixes, stage.sufficient) for stage in profile.checks("fast")]
    assert roles == [("ruff-format", True, True), ("conflict-check", False, False)]
    assert (profile.warnings, profile.path) == ([], (".venv/bin",))
    (key,) = (path.stem for path in (STORED / "formatters/state/passes").iterdir())
    with Repository(with_formatters) as repo:
        job = Job(profile.checks("fast")[0], ["a.py"])
        assert Store(repo).passed(key, job, within=float("inf")).status == "PASS"
        assert last_surroundings(repo).locators == {"VIRTUAL_ENV": "/env"}


def test_a_session_that_was_sent_back_and_names_commits_since_collected(project, ask):
    project.write("a.py", "BROKEN\n")
    payload = {"cwd": str(project.root), "session_id": "s", "stop_hook_active": True}
    (path := session_path(payload, str(project.root))).parent.mkdir(parents=True)
    shutil.copy(STORED / "formatters/session.json", path)
    decisions = [ask("hook", "stop", payload=payload).get("decision") for _ in range(3)]
    assert decisions == ["block", "block", None]
