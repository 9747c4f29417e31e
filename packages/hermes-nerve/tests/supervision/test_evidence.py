"""Locked contracts, verdicts that are tied to content, and records that survive."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest

from hermes_nerve import ContractError, NerveError, State, parse_card, verify
from hermes_nerve.contract.reading import typed_contract
from hermes_nerve.supervision.status import card_status
from hermes_nerve.supervision.store import Store
from hermes_nerve.workspace import snapshots

OK = "`grep -q ok a.txt` succeeds"


def states(supervisor):
    return list(supervisor.prover().report().states.values())


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


def test_editing_the_card_or_the_default_does_not_change_a_locked_contract(kanban, project):
    project.write({"DEFINITION_OF_DONE.md": "- `false` passes"})
    assert "`false` passes" in kanban.create(body="No list here.").claim().briefing
    project.write({"DEFINITION_OF_DONE.md": "- `true` passes"})
    kanban.board.now = replace(kanban.board.now, body="DoD: `true` passes")
    successor = kanban.claim()

    assert "`false` exited 1" in successor.complete()
    assert card_status(successor.supervisor)["contract"]["card_edited_since"]
    with pytest.raises(ContractError, match="Amend it instead"):
        successor.supervisor.bind(given=parse_card("DoD: `true` passes"))


def test_a_card_with_no_definition_is_unsupervised(kanban):
    worker = kanban.create(body="Just do it.").claim()
    assert (worker.briefing, worker.complete(), kanban.board.handoffs) == (None, None, [])
    assert card_status(worker.supervisor)["phase"] == "UNSUPERVISED"


def test_a_stored_contract_that_was_altered_is_refused(kanban):
    kanban.create("`false` passes").claim()
    sql(kanban.records, "UPDATE contracts SET document = replace(document, 'false', 'true')")
    with pytest.raises(NerveError, match="does not match its locked hash"):
        kanban.claim()


def test_an_amendment_keeps_the_baseline_and_the_verdicts_that_still_apply(kanban, project):
    project.write({"a.txt": "ok", "b.txt": "first"})
    worker = kanban.create(OK, "`false` passes").claim()
    project.write({"b.txt": "second"})
    worker.complete()
    kanban.supervisor().amend(parse_card(f"DoD:\n- {OK}\n- `b.txt` is unchanged"), "scope")

    assert states(worker.supervisor) == [State.VERIFIED_PASS, State.UNPROVED]
    assert "was amended" in worker.session.take_directives()
    assert "b.txt was modified" in worker.complete()


def test_claimed_and_observed_are_not_verified(kanban, project):
    worker = kanban.create(OK).claim()
    worker.supervisor.log(1, "CRITERION_CLAIMED_PASS", criterion="DOD-01")
    worker.session.after_command("cd /work &&  grep -q ok a.txt", 0)
    status = card_status(worker.supervisor)
    (row,) = status["criteria"]

    assert (row["claimed"], row["observed"], row["state"]) == ("PASS", "PASS", "UNPROVED")
    assert status["progress"] == 0
    assert "DOD-01 FAIL" in worker.complete()


def same_size_and_mtime(project):
    before = (project.root / "b.txt").stat()
    project.write({"b.txt": "2"})
    os.utime(project.root / "b.txt", ns=(before.st_atime_ns, before.st_mtime_ns))


EDITS = {
    "content": same_size_and_mtime,
    "new file": lambda project: project.write({"deep/new.txt": ""}),
    "deletion": lambda project: project.write({"b.txt": None}),
    "mode": lambda project: (project.root / "b.txt").chmod(0o755),
    "link": lambda project: (project.root / "link").symlink_to("a.txt"),
    "nested repository": lambda project: project.write({"inner/c.txt": "2"}),
}


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_voids_a_pass(kanban, project, monkeypatch, edit, in_git):
    monkeypatch.setattr(snapshots, "SETTLED_NS", 0)  # So that digests are cached.
    project.commit({"a.txt": "ok", "b.txt": "1"}) if in_git else project.write(
        {"a.txt": "ok", "b.txt": "1"}
    )
    type(project)(project.root / "inner").commit({"c.txt": "1"})
    supervisor = kanban.create(OK).claim().supervisor
    assert supervisor.verify().passed
    EDITS[edit](project)
    assert states(supervisor) == [State.STALE]


def test_a_pass_outlives_what_it_does_not_depend_on(kanban, project):
    project.commit({"a.txt": "ok", ".gitignore": "*.log"}).write({"b.txt": ""})
    supervisor = kanban.create(OK, "`a.txt` is unchanged").claim().supervisor
    supervisor.verify()
    project.commit({"run.log": "noise"})
    assert states(supervisor) == [State.VERIFIED_PASS] * 2
    project.write({"b.txt": "edit"})
    assert states(supervisor) == [State.STALE, State.VERIFIED_PASS]


def test_inputs_narrow_what_voids_a_pass(kanban, project):
    supervisor = kanban.create(OK).claim().supervisor
    supervisor.amend(typed_contract([{"description": OK, "inputs": ["a.txt"]}]), "narrow")
    project.write({"a.txt": "ok"})
    supervisor.verify()
    project.write({"b.txt": ""})
    assert states(supervisor) == [State.VERIFIED_PASS]
    project.write({"a.txt": "ok!"})
    assert states(supervisor) == [State.STALE]


def test_a_workspace_that_an_outer_repository_ignores_is_still_watched(kanban, project, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("*")
    supervisor = kanban.create(OK).claim().supervisor
    project.write({"a.txt": "ok"})
    supervisor.verify()
    project.write({"a.txt": "no"})
    assert states(supervisor) == [State.STALE]


@pytest.mark.parametrize(("at_start", "rule"), [({"a.txt": ""}, "a.txt"), ({}, "*")])
def test_an_ignore_rule_does_not_hide_an_edit(kanban, project, at_start, rule):
    project.write(at_start)
    supervisor = kanban.create(OK).claim().supervisor
    project.write({"a.txt": "ok", ".gitignore": rule})
    assert supervisor.verify().passed
    project.write({"a.txt": "no"})
    assert states(supervisor) == [State.STALE]


def test_live_databases_inside_a_workspace_are_never_read(project):
    project.write({"a.txt": "", ".hermes/kanban.db": ""})
    watched = snapshots.Workspace(project.root, never_read=project.root.resolve() / ".hermes")
    assert list(watched.snapshot(["."]).select(["."])) == ["a.txt"]


def test_protection_holds_against_commits_and_ignore_rules(kanban, project):
    project.commit({"tests/a.py": "a"})
    worker = kanban.create("`tests/` is unchanged").claim()
    project.commit({"tests/a.py": "b", ".gitignore": "conftest.py", "tests/conftest.py": ""})
    assert "tests/a.py was modified, tests/conftest.py was added" in worker.complete()
    assert "tests/a.py was modified" in kanban.claim().complete()  # The first baseline stays.


def test_the_baseline_is_the_files_as_found_not_the_last_commit(kanban, project):
    project.commit({"a.py": "def f(x): ..."}).write({"a.py": "def f(y): ..."})
    worker = kanban.create("Public signatures are unchanged").claim()
    project.write({"a.py": "def f(x): ..."})
    assert "f(y) became f(x)" in worker.complete()


def test_a_check_that_edits_a_protected_file_is_caught(project):
    project.commit({"a.txt": "1"})
    card = parse_card("DoD:\n- `a.txt` is unchanged\n- `echo 2 > a.txt` succeeds")
    assert list(verify(card, project.root).states.values()) == [State.FAIL, State.VERIFIED_PASS]


def test_output_that_never_settles_is_named_and_can_be_ignored(project):
    line = "`echo x >> run.log` succeeds"
    assert "run.log changed while it ran" in project.check(line).detail
    assert project.write({".gitignore": "*.log"}).check(line).state == State.VERIFIED_PASS


def test_dependencies_order_the_checks_and_set_the_frontier(project, tmp_path):
    card = parse_card(
        f"DoD:\n- `touch {tmp_path}/ran` succeeds (after 2)\n- {OK}\n- `true` passes\n"
        "- Reads well (after 1)\n- `false` passes (optional)"
    )
    report = verify(card, project.root)
    assert (report.frontier, report.progress) == (["DOD-02"], 0.25)
    assert (report.states["DOD-01"], report.states["DOD-04"]) == (State.WAITING, State.WAITING)
    assert not (tmp_path / "ran").exists()
    report = verify(card, project.write({"a.txt": "ok"}).root)
    assert (report.frontier, report.verdict) == (["DOD-04"], "NEEDS_REVIEW")


def test_a_successor_inherits_only_what_still_holds(kanban, project):
    project.write({"a.txt": "ok", "b.txt": ""})
    kanban.create(OK, "`b.txt` exists", "`c.txt` exists").claim().complete()
    project.write({"a.txt": "spoilt"})
    briefing = kanban.claim().briefing
    assert "Already verified, do not redo: DOD-02.\nStart here:\nDOD-01 FAIL" in briefing


def test_a_report_shows_text_as_text_in_a_notebook(project):
    html = verify(parse_card("DoD: <script>x</script>"), project.root)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


WRITER = """
import itertools, pathlib, sys
from hermes_nerve.supervision.store import Store
store = Store(pathlib.Path(sys.argv[1]))
for n in itertools.count():
    with store.transaction():
        store.add_event(sys.argv[2], 1, "A", {"n": n})
        store.add_event(sys.argv[2], 1, "B", {"n": n})
    print(n, flush=True)
"""


def test_writers_that_start_together_and_are_killed_lose_nothing_they_reported(tmp_path):
    path = tmp_path / "nerve.db"
    writers = {
        name: subprocess.Popen([sys.executable, "-c", WRITER, path, name], stdout=subprocess.PIPE)
        for name in "abc"
    }
    reported = {}
    for writer in writers.values():
        assert writer.stdout.readline()
    for name, writer in writers.items():
        writer.send_signal(signal.SIGKILL)
        reported[name] = 1 + len(writer.stdout.readlines())
        writer.communicate()
    with contextlib.closing(Store(path)) as store:
        for name, count in reported.items():
            assert len(store.events(name, "A")) == len(store.events(name, "B")) >= count
    assert path.stat().st_mode & 0o077 == 0


def test_records_that_are_newer_or_damaged_are_refused_and_left_alone(tmp_path):
    sql(tmp_path / "newer.db", "PRAGMA user_version = 2")
    with pytest.raises(NerveError, match="newer Nerve"):
        Store(tmp_path / "newer.db")
    (tmp_path / "bad.db").write_text("not a database " * 100)
    with pytest.raises(NerveError, match=r"bad\.db"):
        Store(tmp_path / "bad.db")
    assert (tmp_path / "bad.db").read_text() == "not a database " * 100
