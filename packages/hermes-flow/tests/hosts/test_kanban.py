import contextlib
import json
import sqlite3

import pytest
from histories import START, by_id, notes

from hermes_flow import FlowError, load, to_text


@pytest.fixture
def board(make_state, home):
    """A planner makes card t_a; a coder fails, then closes it; a reviewer takes t_b after it."""
    default, coder = make_state(), make_state("profiles/coder")
    default.session("planner")
    for state, session, card, at in [
        (coder, "try-1", "t_a", 101),
        (coder, "try-2", "t_a", 201),
        (default, "review", "t_b", 301),
        (coder, "imitator", "t_a", 900),
    ]:
        state.now = START + at
        state.session(session)
        state.message(session, "user", content=f"work kanban task {card}")
    coder.delegate("helper", "try-2")
    runs = [
        ("t_a", "coder", "crashed", START + 100, START + 150, "{"),
        ("t_a", "coder", "completed", START + 200, START + 250, '{"worker_session_id": "helper"}'),
        ("t_b", "default", None, START + 300, None, None),
        ("t_c", "gone", "spawn_failed", START, START, None),
    ]
    (home / "kanban/boards/web").mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(home / "kanban/boards/web/kanban.db")) as db, db:
        db.executescript("""
            CREATE TABLE tasks (id, status, session_id, title);
            CREATE TABLE task_links (parent_id, child_id);
            CREATE TABLE task_runs (id INTEGER PRIMARY KEY, task_id, profile, outcome, started_at,
                                    ended_at, metadata);
            INSERT INTO tasks VALUES ('t_a', 'done', 'planner', 'SECRET'),
                ('t_b', 'running', NULL, ''), ('t_c', 'blocked', NULL, '');
            INSERT INTO task_links VALUES ('t_a', 't_b');
        """)
        db.executemany("INSERT INTO task_runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", runs)


def test_workers_join_their_card_and_attempt(board):
    report = load(all_profiles=True)
    assert {a["id"]: (a["label"], a["card"], a["attempt"]) for a in report.agents} == {
        "planner": ("cli", None, None),
        "try-1": ("worker@coder", "t_a", 1),
        "try-2": ("worker@coder", "t_a", 2),
        "helper": ("worker@coder/leaf", "t_a", 2),
        "review": ("worker@default", "t_b", 1),
        "imitator": ("worker@coder", None, None),
    }
    assert {a["id"] for a in report.agents if "card" in a["inferred"]} == {"try-1", "review"}
    assert {(i["source"], i["target"]) for i in report.interactions if i["kind"] == "handoff"} == {
        ("planner", "try-1"),
        ("planner", "try-2"),
        ("try-2", "review"),
    }
    assert notes(report) == {"attempt_without_session": 1}
    assert "SECRET" not in json.dumps(report)


def test_a_card_selects_every_attempt_in_any_profile(board):
    report = load(cards="t_a")
    assert list(by_id(report, "id")) == ["try-1", "try-2", "helper"]
    text = to_text(report)
    assert "card t_a · done · 2 attempts\n├─ attempt 1~ (crashed)" in text
    assert "└─ attempt 2 (completed)" in text
    with pytest.raises(FlowError, match="no recorded session worked on card t_c"):
        load(cards="t_c")


def test_one_profile_alone_gives_the_same_labels(board, home):
    alone = load(home / "profiles" / "coder")
    assert by_id(alone, "label").items() < by_id(load(all_profiles=True), "label").items()


def test_a_broken_board_or_profile_is_a_note(board, home):
    (home / "kanban.db").write_text("torn" * 100)
    (home / "profiles" / "broken").mkdir()
    (home / "profiles" / "broken" / "state.db").write_text("torn" * 100)
    report = load(all_profiles=True)
    assert len(report.agents) == 6
    assert notes(report).keys() >= {"unreadable_board", "damaged_database"}


def test_a_cloned_profile_does_not_double_its_sessions(make_state):
    for state, calls in [(make_state(), "a"), (make_state("profiles/clone"), "ab")]:
        state.session("s")
        for call in calls:
            state.call("s", call)
    report = load(all_profiles=True)
    assert (by_id(report, "calls"), notes(report)) == ({"s": 2}, {"duplicate_session": 1})


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("pid 7 killed by signal 9\nLast output: SECRET", "crashed: killed by signal 9"),
        ("worker exited cleanly (rc=0) without calling", "ended without completing or blocking"),
        ("SECRET pid 7 not alive", "crashed: an error that `hermes kanban runs` shows"),
    ],
)
def test_why_an_attempt_crashed_is_shown_without_the_hosts_text(board, home, error, shown):
    with contextlib.closing(sqlite3.connect(home / "kanban/boards/web/kanban.db")) as db, db:
        db.execute("ALTER TABLE task_runs ADD COLUMN error")
        db.execute("UPDATE task_runs SET error = ? WHERE outcome = 'crashed'", [error])
    report = load(cards="t_a")
    assert shown in to_text(report)
    assert "SECRET" not in json.dumps(report)
