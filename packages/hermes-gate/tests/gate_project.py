"""A scratch repository with a real remote, and scripted stand-ins for a linter and a reviewer."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

LINT = """for file; do
  if grep -q BROKEN "$file"; then echo "$file is broken"; exit 1; fi
done"""
STAGE = '[[fast]]\nname = "lint"\nargv = ["lint", "{files}"]\nglobs = ["**/*.py"]\n'
COMPLETE = {"type": "complete", "status": "review_completed"}
NO_REVIEW = "[review]\nrequired = false\n"
GATE = str(Path(sys.executable).with_name("hermes-gate"))


def stage(*argv, kind="fast", **keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"argv": argv, **keys}.items()]
    return "\n".join([f"[[{kind}]]", *lines, ""])


def need(program, hint):
    if shutil.which(program) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is missing: {hint}")


def make_venv(folder):
    """Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = Path(folder).glob("lib/*/site-packages")
    return site


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


class Project:
    def __init__(self, root, outside):
        self.root, self.outside = root, outside

    def __fspath__(self):
        return str(self.root)

    def at(self, root):
        return Project(root, self.outside)

    def git(self, *words, check=True):
        done = subprocess.run(["git", *words], cwd=self.root, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip() if check else done

    def write(self, name, text="fine = 1\n", *, add=False, executable=False):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if executable:
            path.chmod(0o755)
        if add:
            self.git("add", "--", f":(literal){name}")
        return path

    def commit(self, name=None, text="fine = 1\n"):
        if name:
            self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")

    def publish(self):
        """Commit everything, and make it the remote's state."""
        self.commit()
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")

    def forget_remote(self):
        self.git("remote", "remove", "origin")

    def profile(self, *parts):
        self.write(".hermes/gate.toml", "\n".join(parts))
        self.publish()

    def tool(self, name, body):
        path = self.outside / "bin" / name
        path.write_text(f'#!/bin/sh\necho "$*" >> "{self.outside}/{name}.calls"\n{body}\n')
        path.chmod(0o755)
        return path

    def calls(self, name="lint"):
        log = self.outside / f"{name}.calls"
        lines = log.read_text(errors="replace").splitlines() if log.exists() else []
        return [line for line in lines if line != "--version"]

    def reviewer(self, *events, then="", name="coderabbit"):
        lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
        (self.outside / f"{name}.jsonl").write_text("".join(f"{line}\n" for line in lines))
        answer = f'cat "{self.outside}/{name}.jsonl"\n{then}'
        self.tool(name, f'[ "$1" = --version ] && exec echo 1.0\n{answer}')

    def cli(self, *words, stdin="", program=(GATE,)):
        options = {"cwd": self.root, "input": stdin, "capture_output": True, "text": True}
        return subprocess.run([*program, *words], **options)

    def start(self, *words):
        return subprocess.Popen([GATE, *words], cwd=self.root, stdout=subprocess.PIPE)

    def runner(self, *words):
        program = (sys.executable, "-I", "-S", ".hermes/hermes_gate_runner.py")
        return self.cli(*words, program=program)

    def try_commit(self, *words):
        return self.git("commit", "-m", "Change", *words, check=False)

    def with_real_remote(self):
        self.git("init", "-q", "--bare", str(self.outside / "remote.git"))
        self.git("push", "-q", "origin", "main")

    def worktree(self):
        self.git("worktree", "add", "-q", str(self.outside / "linked"))
        return self.at(self.outside / "linked")

    def add_submodule(self):
        library = self.at(self.outside / "library")
        library.write("lib.py")
        library.git("init", "-q")
        library.commit()
        self.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "sub")
        return self.at(self.root / "sub")
