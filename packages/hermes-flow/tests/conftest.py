import os
from types import SimpleNamespace

import pytest
from histories import State
from hypothesis import settings

from hermes_flow.cli import main

settings.register_profile("flow", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("flow")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own agents, or writes outside its folder."""
    moved = ("HERMES_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME")
    for variable in [name for name in os.environ if name.startswith(moved)]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def make_state(home):
    made = []

    def make(folder="."):
        made.append(State(home / folder / "state.db"))
        return made[-1]

    yield make
    for each in made:
        each.db.close()


@pytest.fixture
def state(make_state):
    return make_state()


@pytest.fixture
def flow(capsys):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
