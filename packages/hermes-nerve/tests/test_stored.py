"""What the first release stored must open, whole, in every later one. Never rewrite the samples."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from hermes_nerve import NerveError, durable, matrix
from hermes_nerve.cli import matrix_report
from hermes_nerve.control.decisions.context import EVIDENCE
from hermes_nerve.control.decisions.stats import stats
from hermes_nerve.hosts.hermes_agent.solo.folder import RunFolder
from hermes_nerve.hosts.hooks import places
from hermes_nerve.hosts.hooks.loops import directives
from hermes_nerve.hosts.hooks.task import Task
from hermes_nerve.remote import seed
from hermes_nerve.remote.record import jobs
from hermes_nerve.supervision.store import Store
from hermes_nerve.workspace.baseline import Baseline

STORED = Path(__file__).with_name("stored")


def restored(name, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "nerve.db")) as database:
        database.executescript((STORED / name).read_text(encoding="utf-8"))
    return contextlib.closing(Store(tmp_path / "nerve.db"))


def test_a_cards_records(tmp_path):
    with restored("remote-card.sql", tmp_path) as store:
        first, second = jobs(store)
        card = first.task_id
        criteria = store.binding(card).contract.criteria
        assert [c.kind for c in criteria] == ["command", "protected", "files"]
        assert {v.criterion for v in store.verdicts(card)} == {c.digest for c in criteria}
        assert Baseline.from_bytes(store.baseline(card)).copies["draft.txt"] == b"untracked\n"
        assert (first.result["verdict"], second.result["verdict"]) == ("FAIL", "PASS")
        assert store.completion(card).report["progress"] == 1
        assert [run.run_id for run in store.runs(card)] == [first.run_id, second.run_id]
        assert "after a REPLAN" in store.events(card, "HANDOFF")[0].data["reason"]


def test_decisions_labels_and_evidence(tmp_path):
    with restored("decisions.sql", tmp_path) as store:
        counted = stats(store)
        assert (counted["backend_calls"], counted["nervous_events"]) == (6, 1)
        assert [row["brier"] for row in counted["calibration"] if row["labelled"]] == [0.9025]
        assert store.documents(EVIDENCE) == [{"content": "old log " * 50}]


def test_a_matrix():
    summary = matrix_report.summarise(durable.read(STORED / "matrix.json", matrix.KIND))
    assert [row["false_completions"] for row in summary["rows"]] == [1, 0]


def test_a_jobs_folder(tmp_path):
    folder = RunFolder(shutil.copytree(STORED / "run", tmp_path / "run"))
    assert (folder.state(), folder.usage()["model_calls"]) == ("FINISHED", 3)
    assert (folder.read("claim")["run_id"], folder.read("controls")["cancel"]) == (1, False)
    with contextlib.closing(Store(None)) as store:
        seed.plant(store, "t_1", folder.read("spec")["card"]["seed"])
        assert len(store.verdicts("t_1")) == 3


def test_a_newer_document_is_refused(tmp_path):
    newer = json.loads((STORED / "matrix.json").read_text()) | {"schema_version": 2}
    (tmp_path / "matrix.json").write_text(json.dumps(newer))
    with pytest.raises(NerveError, match="newer Nerve"):
        durable.read(tmp_path / "matrix.json", matrix.KIND)


def test_a_task_of_a_client(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(STORED / "state"))
    task = Task.load(places.task_folder("sample"))
    assert (task.phase, task.refusals, task.client) == ("UNPROVED", 1, "codex")
    assert [c.kind for c in task.contract.criteria] == ["lint", "changed", "semantic", "protected"]
    assert {verdict.state for verdict in task.verdicts} == {"FAIL", "VERIFIED_PASS"}
    assert task.baseline().copies["Makefile"] == b"lint:\n\tfalse\n"
    assert directives(task.folder)[0].startswith("REPLAN: `make lint` failed the same way 3 times")
