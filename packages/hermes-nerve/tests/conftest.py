import contextlib
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from decision_server import DecisionServer
from hypothesis import settings as hypothesis_settings

from hermes_nerve import parse_card, verify
from hermes_nerve.reflex import Reflex
from hermes_nerve.settings import Settings
from hermes_nerve.supervision import completion
from hermes_nerve.supervision.board import Card
from hermes_nerve.supervision.session import Act, Call, WorkerSession
from hermes_nerve.supervision.store import Store
from hermes_nerve.supervision.supervisor import CardSupervisor

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("HERMES_", "GIT_", "TYPESAFE_", "LAYA_", "CLAUDE", "CODEX_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(completion, "CLOSE_PAUSES_SECONDS", (0, 0))


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)

    def write(self, files):
        """A content of None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if content is None else path.write_text(content, encoding="utf-8")
        return self

    def git(self, *arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        command = ["git", "--no-optional-locks", *identity, *arguments]
        return subprocess.check_output(command, cwd=self.root, text=True).strip()

    def commit(self, files=None):
        self.write(files or {})
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "work")
        return self

    def check(self, line, **options):
        """The standing of a one-line Definition of Done."""
        return verify(parse_card(f"- {line}", whole=True), self.root, **options).standings[0]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def server():
    with contextlib.closing(DecisionServer()) as running:
        yield running


class MemoryBoard:
    """One card, with the transitions of a Kanban board. The real one is tested with the host."""

    def __init__(self, card):
        self.now = card
        self.errors = []
        self.handoffs = []
        self.reviews = []
        self.claims = 0

    def card(self, task_id):
        return self.now if task_id == self.now.id else None

    def complete(self, task_id, handoff):
        if self.errors:
            raise self.errors.pop(0)
        self.handoffs.append(handoff)
        self.now = replace(self.now, status="done", run_id=None)

    def request_review(self, task_id, reason, why):
        self.reviews.append((reason, why))
        self.now = replace(self.now, status="blocked", run_id=None)

    def heartbeat(self, task_id):
        pass

    def claim(self, task_id, lock, seconds):
        self.claims += 1
        self.now = replace(self.now, status="running", run_id=self.claims, claim_lock=lock)

    def release(self, task_id, reason):
        self.now = replace(self.now, status="ready", run_id=None, claim_lock=None)

    def comments(self, task_id):
        return []


class Worker:
    """Drives one run in the order that a host does."""

    def __init__(self, supervisor, run_id, owner):
        self.supervisor, self.board = supervisor, supervisor.board
        self.session = WorkerSession(supervisor, run_id, "lock", owner)
        self.briefing = self.session.start(self.board.now.workspace)

    def complete(self, delegated=False, **arguments):
        """The refusal, or None."""
        call = Call(Act.COMPLETE, "", {"summary": "Done.", **arguments}, delegated)
        if refusal := self.session.before_tool(call):
            return refusal
        self.session.perform(call)
        return None

    def events(self, *types):
        return [event.data for event in self.supervisor.store.events("t_1", *types)]


class Kanban:
    def __init__(self, project, records):
        self.project, self.records = project, records
        self.stores = []
        self.runs = 0

    def create(self, *lines, body=None, **settings):
        listed = "## Definition of Done\n" + "".join(f"- {line}\n" for line in lines)
        card = Card("t_1", "Fix it", body or listed, "ready", "default", self.project.root)
        self.board = MemoryBoard(card)
        self.settings = Settings.from_mapping({"login_shell": False, **settings})
        return self

    def supervisor(self):
        """With a connection of its own, as another process would have."""
        self.stores.append(store := Store(self.records))
        reflex = Reflex.from_settings(self.settings, store.add_receipt)
        return CardSupervisor("t_1", store, self.board, self.settings, reflex)

    def claim(self):
        self.runs += 1
        self.board.now = replace(
            self.board.now, status="running", run_id=self.runs, claim_lock="lock"
        )
        return self.join(f"worker-{self.runs}")

    def join(self, owner):
        return Worker(self.supervisor(), self.runs, owner)


@pytest.fixture
def kanban(project, tmp_path):
    made = Kanban(project, tmp_path / "nerve.db")
    yield made
    for store in made.stores:
        store.close()
