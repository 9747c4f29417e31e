import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from collections import Counter

import pytest
from histories import FAILED, OK, START, State, by_id, insert, notes
from hypothesis import given
from hypothesis import strategies as st

from hermes_flow import FlowError, load
from hermes_flow.hosts.hermes_agent.outcome import outcome


@pytest.fixture
def family(state):
    """A root that delegates, is compressed, and whose successor is branched and forked."""
    state.session("root")
    state.call("root", "a", "delegate_task")
    state.delegate("boss", "root")
    state.call("boss", "b", "delegate_task")
    state.delegate("hand", "boss")
    state.call("hand", "c", result=FAILED)
    state.end("root", "compression")
    state.session("next", "root")
    state.call("next", "a", "delegate_task")
    state.call("next", "d")
    state.end("next", "branched")
    state.session("branch", "next", {"_branched_from": "next"})
    state.session("fork", "next", source="api_server")
    for session in ("branch", "fork"):
        state.call(session, "a", "delegate_task")
        state.call(session, "d")
        state.call(session, f"own-{session}")
    return state


def test_relations_are_told_apart_and_inferences_are_marked(family):
    report = load()
    assert by_id(report, "relation") == {
        "root": "root",
        "boss": "delegation",
        "hand": "delegation",
        "next": "compression",
        "branch": "branch",
        "fork": "fork",
    }
    assert {a["id"] for a in report.agents if "relation" in a["inferred"]} == {"next", "fork"}
    assert {a["id"] for a in report.agents if "label" in a["inferred"]} == {"boss", "hand"}
    assert by_id(report, "label")["hand"] == "cli/orchestrator/leaf"
    assert by_id(report, "label")["fork"] == "cli"
    assert [(i["source"], i["target"], i["call_id"]) for i in report.interactions] == [
        ("root", "boss", "a"),
        ("boss", "hand", "b"),
    ]


def test_a_copied_call_counts_once_where_it_was_made(family):
    report = load()
    assert set(by_id(report, "calls").values()) == {1}
    assert report["coverage"]["copied_calls"] == 5


def test_selecting_a_branch_does_not_credit_it_with_its_copies(family):
    report = load(session_ids="branch")
    assert [event["call_id"] for event in report.events] == ["own-branch"]
    assert notes(report) == {}


def test_a_selected_child_keeps_its_label_and_brings_its_descendants(family):
    assert by_id(load(session_ids="boss"), "label") == {
        "boss": "cli/orchestrator",
        "hand": "cli/orchestrator/leaf",
    }


def test_a_marker_inherited_by_a_continuation_is_not_a_delegation(state):
    state.session("root")
    state.delegate("child", "root")
    state.end("child", "compression")
    state.session("child-2", "child", {"_delegate_from": "root"}, source="subagent")
    state.call("child-2", "x", "delegate_task")
    report = load()
    assert by_id(report, "relation")["child-2"] == "compression"
    assert (
        by_id(report, "label")["child"] == by_id(report, "label")["child-2"] == "cli/orchestrator"
    )


def test_compaction_in_place_counts_once_and_keeps_the_first_result(state):
    state.session("s")
    state.call("s", "a", result=FAILED, compacted=1, active=0)
    state.call("s", "a", result="[cleared]", compacted=1, active=0)
    state.call("s", "a", result="[cleared]")
    state.call("s", "undone", active=0)
    assert [(e["call_id"], e["status"]) for e in load().events] == [
        ("a", "error"),
        ("undone", "ok"),
    ]


def test_a_provider_that_reuses_call_ids_loses_no_call(state):
    state.session("s")
    for result in (OK, None, FAILED):
        state.call("s", "call_0", result=result)
    report = load()
    assert [event["status"] for event in report.events] == ["ok", "unknown", "error"]
    assert notes(report) == {"reused_call_id": 2}


@given(st.lists(st.tuples(st.sampled_from("cdbzi"), st.integers(0, 99)), max_size=25))
def test_any_mix_of_copying_gives_the_calls_that_were_made(tmp_path_factory, steps):
    state = State(tmp_path_factory.mktemp("mix") / "state.db")
    state.session("s0")
    transcripts, made = {"s0": []}, Counter()
    for number, (step, pick) in enumerate(steps, 1):
        session, new = list(transcripts)[pick % len(transcripts)], f"s{number}"
        copied = transcripts[session][pick % 3 :]
        if step == "c":
            state.call(session, f"call-{number}")
            transcripts[session].append(f"call-{number}")
            made[session] += 1
            continue
        if step == "d":
            state.delegate(new, session)
            copied = []
        elif step == "b":
            state.session(new, session, {"_branched_from": session})
        elif step == "z":
            state.end(session, "compression")
            state.session(new, session)
        else:
            state.db.execute("UPDATE messages SET compacted = 1 WHERE session_id = ?", [session])
            new = session
        transcripts[new] = copied
        for call in copied:
            state.call(new, call)
    state.db.close()
    assert by_id(load(state.path), "calls") == {session: made[session] for session in transcripts}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ('{"output": "error: no", "exit_code": 0, "error": null}', "ok"),
        (FAILED, "error"),
        (FAILED + "\n\nA plugin's advice", "error"),
        ('{"error": "File not found"}', "error"),
        ('{"success": false}', "error"),
        ('{"results": [{"task_index": 0, "status": "failed"}]}', "error"),
        ('{"results": [{"task_index": 0, "status": "completed"}]}', "ok"),
        ('{"results": [{"status": "failed"}]}', "ok"),
        ('<untrusted_tool_result source="m">\nNotice.\n\n{"error": "x"}\n</untrusted_', "error"),
        ("Tool 'nosuch' does not exist. Available tools: a", "error"),
        ("Error executing tool 'a': boom", "error"),
        ("Errors are normal", "returned"),
        ('{"output": "torn', "returned"),
        ('{"a":' * 100_000, "returned"),
        ('\x00json:[{"type": "image"}]', "returned"),
        (None, "returned"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_outcome(result, expected):
    assert outcome(result) == expected


def test_a_deferred_tool_is_named_for_what_it_ran(state):
    state.session("s")
    state.call("s", "a", "tool_call", arguments=json.dumps({"name": "mcp__crm__find"}))
    assert load().events[0]["tool"] == "mcp__crm__find"


def test_tokens_and_cost(state):
    tokens = {"input_tokens": 800, "cache_read_tokens": 200, "output_tokens": 50}
    state.session("priced", **tokens, reasoning_tokens=10, estimated_cost_usd=0.5)
    for task in ("", "compression"):  # The first row repeats the session's own figures.
        side = {"input_tokens": 30, "output_tokens": 3, "estimated_cost_usd": 0.25}
        insert(state.db, "session_model_usage", session_id="priced", task=task, **side)
    state.session("billed", estimated_cost_usd=0.5, actual_cost_usd=0.4)
    state.session("unpriced", estimated_cost_usd=0, cost_status="unknown")
    report = load()
    assert by_id(report, "total_tokens") == {"priced": 1083, "billed": None, "unpriced": None}
    assert by_id(report, "cost_usd") == {"priced": 0.75, "billed": 0.4, "unpriced": None}
    assert by_id(report, "inferred") == {"priced": ["cost_usd"], "billed": [], "unpriced": []}


def test_orphans_cycles_and_torn_rows_become_notes(state):
    state.delegate("orphan", "deleted")
    state.delegate("egg", "hen")
    state.delegate("hen", "egg")
    state.session("own-parent", "own-parent")
    state.session("torn", model_config="{", started_at="soon", input_tokens="many")
    state.message("torn", "assistant", tool_calls='[{"id": "a", "funct')
    state.message("torn", "tool", tool_call_id="a", tool_name="terminal", content=OK)
    state.db.execute("UPDATE sessions SET model = CAST(x'ff00fe' AS TEXT) WHERE id = 'torn'")
    report = load()
    assert len(report.agents) == 5
    assert by_id(report, "calls")["torn"] == 1
    assert notes(report).items() >= {"cycle": 2, "unreadable_row": 1}.items()
    assert notes(report).keys() >= {"orphan", "result_without_call"}
    assert set(by_id(load(session_ids="egg"), "id")) == {"egg", "hen"}


def test_a_damaged_page_loses_only_its_own_rows(state):
    for session in ("first", "second"):
        state.session(session)
        for number in range(60):
            state.call(session, f"{session}-{number}", result="x" * 500)
    state.db.close()
    data = bytearray(state.path.read_bytes())
    page = data.index(b"second-30") // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    state.path.write_bytes(data)
    report = load()
    assert notes(report) == {"damaged_database": 1}
    assert by_id(report, "calls")["first"] == 60
    assert by_id(report, "calls")["second"] < 60


def test_a_chain_deeper_than_the_python_stack(state, flow):
    state.session("s0")
    for number in range(1, 3000):
        state.delegate(f"s{number}", f"s{number - 1}")
    done = flow("--session-id", "s0", "--otlp", "spans.json")
    assert "3,000 sessions" in done.out
    assert max(map(len, done.out.splitlines())) < 400


def test_older_and_newer_schemas(family):
    expected = load()
    family.db.executescript(
        "ALTER TABLE sessions ADD COLUMN hidden; ALTER TABLE messages ADD COLUMN tool_call_uid;"
    )
    assert load() == expected
    family.db.execute("DROP TABLE session_model_usage")
    for column in ("model_config", "profile_name", "cache_read_tokens", "estimated_cost_usd"):
        family.db.execute(f"ALTER TABLE sessions DROP COLUMN {column}")
    family.db.execute("ALTER TABLE messages DROP COLUMN compacted")
    old = load()
    assert by_id(old, "calls") == by_id(expected, "calls")
    assert by_id(old, "label") == by_id(expected, "label")
    family.db.execute("ALTER TABLE messages DROP COLUMN content")
    assert notes(load()) == {"missing_columns": 1}
    assert {event["status"] for event in load().events} == {"returned"}


def test_since_and_last(state):
    state.session("old")
    state.call("old", "a")
    state.session("resumed")
    state.call("resumed", "before")
    state.now = START + 1000
    state.call("resumed", "after")
    state.session("new")
    recent = load(since=START + 500)
    assert by_id(recent, "calls") == {"resumed": 1, "new": 0}
    assert list(by_id(load(last=2), "id")) == ["resumed", "new"]
    assert load(since="2026-02-25T06:21:40Z") == recent  # START + 500.
    assert load(since="1h").agents == []


def test_each_read_beside_a_live_writer_is_one_snapshot(state):
    stop = threading.Event()

    def write():
        with contextlib.closing(sqlite3.connect(state.path, timeout=0)) as db:
            for number in range(400):
                with db:  # Each commit adds one call to each of two sessions.
                    for session in ("a", "z"):
                        calls = json.dumps([{"id": f"c{number}", "name": "t"}])
                        insert(db, "messages", session_id=session, role="x", tool_calls=calls)
        stop.set()

    state.session("a")
    state.session("z")
    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        calls = by_id(load(), "calls")
        assert calls["a"] == calls["z"]
    assert stop.is_set(), "the writer was locked out"
    assert by_id(load(), "calls") == {"a": 400, "z": 400}


def test_a_crashed_hosts_log_is_read_and_not_checkpointed(family, tmp_path):
    copies = [
        shutil.copy(f"{family.path}{end}", tmp_path / f"a #?%.db{end}") for end in ("", "-wal")
    ]
    before = [path.read_bytes() for path in copies]
    assert len(load(copies[0]).agents) == 6
    assert [path.read_bytes() for path in copies] == before


def test_a_database_in_a_read_only_folder(family, home):
    family.db.close()
    home.chmod(0o555)
    # Root may write anywhere, until it gives that right up.
    confine = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*confine, sys.executable, "-m", "hermes_flow", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    home.chmod(0o755)
    assert json.loads(done.stdout)["coverage"]["sessions"] == 6
    assert [path.name for path in home.iterdir()] == ["state.db"]


def test_what_is_not_a_state_database_is_named(tmp_path, home):
    with pytest.raises(FlowError, match="no Hermes Agent database"):
        load()
    assert not home.exists()
    (tmp_path / "text.db").write_text("{}" * 100)
    with pytest.raises(FlowError, match="use `show FILE`"):
        load("text.db")
    with contextlib.closing(sqlite3.connect("other.db")) as db:
        db.execute("CREATE TABLE tasks (id)")
    with pytest.raises(FlowError, match=r"it has no sessions\.id"):
        load("other.db")


def test_the_hosts_active_profile_is_the_default(make_state, home, tmp_path, monkeypatch):
    make_state("../.hermes/profiles/coder").session("s")
    (tmp_path / ".hermes" / "active_profile").write_text("coder\n")
    monkeypatch.delenv("HERMES_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert by_id(load(), "label") == {"s": "cli@coder"}
