import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from gate_project import LINT, STAGE, Project, need

from hermes_gate.cli import main

GIT_CONFIG = "[user]\nname = T\nemail = t@example.invalid\n[init]\ndefaultBranch = main\n"


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "HERMES_GATE_", "CODEX_", "VIRTUAL_ENV", "UV_PROJECT")):
            monkeypatch.delenv(name)
    for folder in ("home", "bin"):
        (tmp_path / folder).mkdir()
    (tmp_path / "home" / ".gitconfig").write_text(GIT_CONFIG)
    path = (tmp_path / "bin", Path(sys.executable).parent, os.environ["PATH"])
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def empty(tmp_path):
    """A repository with no commit and no profile."""
    project = Project(tmp_path / "repo", tmp_path)
    project.root.mkdir()
    project.git("init", "-q", "--template=")
    project.tool("lint", LINT)
    # Tests must never reach a reviewer that happens to be installed.
    project.tool("coderabbit", "exit 1")
    project.tool("hermes-pr-review", "exit 1")
    return project


@pytest.fixture
def project(empty):
    """One pushed commit with `a.py` and a profile that lints Python files."""
    with (empty.root / ".git" / "config").open("a") as config:
        config.write(f'[remote "origin"]\nurl = {empty.outside}/remote.git\n')
        config.write("fetch = +refs/heads/*:refs/remotes/origin/*\n")
        config.write('[branch "main"]\nremote = origin\nmerge = refs/heads/main\n')
    empty.write("a.py", "start = 1\n")
    empty.profile(STAGE)
    return empty


@pytest.fixture
def ask(monkeypatch, capsys):
    """Give a command one JSON value on stdin, and read its one line."""

    def call(*words, payload):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert main(words) == 0
        (line,) = capsys.readouterr().out.splitlines()
        return json.loads(line)

    return call


@pytest.fixture
def refusal(project, ask):
    """Why the agent hook refuses a shell command; empty if it does not."""

    def call(command, cwd=project.root):
        payload = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(cwd)}
        answer = ask("hook", "pre-tool-use", payload=payload)
        if answer == {}:
            return ""
        assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
        return answer["hookSpecificOutput"]["permissionDecisionReason"]

    return call


@pytest.fixture(scope="session")
def node_tools(tmp_path_factory):
    """The real hook managers and package managers, from the npm registry."""
    need("npm", "install Node.js")
    folder = tmp_path_factory.mktemp("node-tools")
    wanted = ("husky@9", "lint-staged@15", "simple-git-hooks@2", "pnpm@9", "yarn@1")
    options = ("--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder)
    subprocess.run(["npm", "install", *options, *wanted], check=True, cwd=folder)
    return folder / "node_modules/.bin"


@pytest.fixture
def with_node_tools(node_tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{node_tools}")


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job ignores SIGINT, and would pass that on to the gates under test."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
