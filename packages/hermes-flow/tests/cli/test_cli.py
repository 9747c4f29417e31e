import json
import os
import subprocess
import sys
import webbrowser
from pathlib import Path

import pytest
from histories import HOSTILE_NAMES, row, save

from hermes_flow import load_file
from hermes_flow.cli import doctor, samples

GOOD = [row("lead", "read_file", status="ok")]
BAD = [*GOOD * 2, row("lead", "terminal", status="error")]


@pytest.fixture
def trusted(flow):
    save(Path("good.jsonl"), GOOD)
    save(Path("bad.jsonl"), BAD)
    assert flow("baseline", "create", "good.jsonl").code == 0
    return "--compare-with-trusted-paths", "trusted-paths.json"


def test_each_run_prints_a_tree_and_writes_a_new_report(state, flow):
    state.session("root")
    state.call("root", "a", "delegate_task")
    state.delegate("kid", "root")
    for _ in range(2):
        done = flow()
    assert "└─ delegation: cli/leaf~ [kid]" in done.out
    assert len(list(Path().glob("hermes-flow-*.html"))) == 2


def test_json_is_the_report_and_writes_no_page(flow):
    done = flow("show", save(Path("run.jsonl"), BAD), "--json")
    assert json.loads(done.out) == load_file("run.jsonl")
    assert list(Path().glob("*.html")) == []


def test_sessions_lists_the_newest_trees_wherever_options_stand(state, flow, monkeypatch):
    for session in "abc":
        state.session(session)
        state.delegate(f"{session}-kid", session)
    monkeypatch.setenv("HERMES_HOME", "elsewhere")
    done = flow("--db", state.path, "sessions", "--limit", 2, "--json")
    listed = json.loads(done.out)["sessions"]
    assert [(each["id"], each["sessions"]) for each in listed] == [("c", 2), ("b", 2)]
    assert flow("sessions", "--db", state.path).out.splitlines()[3].startswith("a ")


def test_the_start_of_a_uuid_names_a_session_unless_two_share_it(flow):
    first, second = (f"0a1b2c3d-{part}-4061-8071-2a3b4c5d6e7f" for part in ("4e5f", "9999"))
    Path("history").mkdir()
    for session in (first, second):
        line = {"type": "user", "sessionId": session, "uuid": session, "message": {"content": "Hi"}}
        Path("history", f"{session}.jsonl").write_text(json.dumps(line))
    done = flow("--db", "history", "--session-id", "0a1b2c3d-4", "--json")
    assert [agent["id"] for agent in json.loads(done.out)["agents"]] == [first]
    done = flow("--db", "history", "--session-id", "0a1b2c3d")
    assert (done.code, "2 sessions start with" in done.err) == (2, True)


def test_a_deviation_fails_only_when_asked(flow, trusted):
    assert flow("show", "bad.jsonl", *trusted).code == 0
    assert flow("show", "good.jsonl", *trusted, "--fail-on-deviation").code == 0
    done = flow("show", "bad.jsonl", *trusted, "--fail-on-deviation", "--out", "ci.html")
    assert done.code == 1
    assert "!   lead → terminal (tool, 1 time)" in done.out
    assert Path("ci.html").exists()


def test_a_check_that_saw_nothing_or_lost_rows_does_not_pass(flow, trusted, state):
    done = flow(*trusted, "--fail-on-deviation")
    assert (done.code, "no session" in done.err) == (2, True)
    with Path("good.jsonl").open("a") as log:
        log.write('{"session_id": "lead", "tool": "termi')
    done = flow("show", "good.jsonl", *trusted, "--fail-on-deviation")
    assert (done.code, "cannot rule out a deviation" in done.err) == (2, True)


def test_diff_of_files_and_of_sessions(flow, trusted, state):
    done = flow("diff", "good.jsonl", "bad.jsonl", "--fail-on-deviation")
    assert done.code == 1
    assert done.out.splitlines()[:2] == [
        "+ lead → terminal (tool): 1 (1 failed)",
        "* lead → read_file (tool): 1 → 2",
    ]
    for session, tokens in [("monday", 10), ("tuesday", 25)]:
        state.session(session, input_tokens=tokens)
    assert "10 → 25" in flow("diff", "monday", "tuesday").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--session-id", "nope"], "no session nope"),
        (["--session-id", "a", "--all-sessions"], "does not go with"),
        (["--session-id", ""], "an empty id"),
        (["--since", "01/02/2026"], "cannot read '01/02/2026' as a time"),
        (["--fail-on-deviation"], "needs --compare-with-trusted-paths or --rules"),
        (["--out", "home/state.db", "--force"], "is an input, a database"),
        (["show", "good.jsonl", "--out", "good.jsonl", "--force"], "is an input"),
        (["--out", "bad.jsonl"], "add --force"),
        (["--out", "bad.jsonl/report.html"], "cannot write"),
        (["--out", "home", "--force"], "is a folder"),
        (["show", "absent.jsonl"], "No such file"),
        (["show", "good.jsonl", "--all-profiles"], "not both"),
        (["baseline", "create", "bad.jsonl"], "never overwritten"),
        (["baseline", "create", "--alias", "lead"], "OLD=NEW"),
        (["sessions", "--limit", "0"], "1 or more"),
        (["prototype", "--directory", "home"], "is not empty"),
    ],
)
def test_mistakes_exit_2_with_the_cause_and_lose_nothing(flow, trusted, state, arguments, message):
    files = [state.path, *Path().glob("*.json*")]
    before = [path.read_bytes() for path in files]
    done = flow(*arguments)
    assert done.code == 2
    assert message in done.err
    assert [path.read_bytes() for path in files] == before


def test_force_and_open(flow, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    Path("a b.html").write_text("old")
    flow("demo", "--out", "a b.html", "--force", "--open")
    assert opened == [Path("a b.html").resolve().as_uri()]
    assert Path("a b.html").read_text().startswith("<!doctype html>")


def test_the_examples_copy_out_and_each_fails_its_check(flow):
    assert flow("examples", "--directory", "copied").code == 0
    assert len(list(Path("copied").iterdir())) == 6
    assert flow("examples", "--directory", "copied").code == 2
    for example, agents in zip(samples.EXAMPLES, (5, 4, 5), strict=True):
        done = flow("demo", example, "--fail-on-deviation", "--json")
        assert (done.code, len(json.loads(done.out)["agents"])) == (1, agents)


def test_the_prototype_does_real_work_and_logs_none_of_it(flow):
    report = json.loads(flow("prototype", "--directory", "run", "--json").out)
    assert [link["kind"] for link in report["interactions"]] == ["handoff"] * 4
    review = Path("run/review.txt").read_text()
    assert review.startswith("Average rating: 3.0")
    assert "@" not in review + Path("run/events.jsonl").read_text()


def test_hostile_names_stay_text_in_the_terminal(flow):
    save(Path("good.jsonl"), GOOD)
    save(Path("hostile.jsonl"), [row(each, each, each + "x") for each in HOSTILE_NAMES])
    flow("baseline", "create", "good.jsonl")
    compare = "--compare-with-trusted-paths", "trusted-paths.json"
    for arguments in (["show", "hostile.jsonl", *compare], ["diff", "good.jsonl", "hostile.jsonl"]):
        done = flow(*arguments)
        assert r"\x1b[2J\x1b]0;title\x07\x9b31m" in done.out
        assert (done.out + done.err).replace("\n", "").isprintable()


def test_a_plain_ascii_terminal_and_a_closed_pipe():
    command = [sys.executable, "-m", "hermes_flow", "demo", "--fail-on-deviation"]
    done = subprocess.run(
        command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, b"coordinator" in done.stdout) == (1, True)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, b"Error" in done.stderr) == (1, False)


def test_doctor(make_state):
    assert doctor.checks()[0][1] == "NOT_AVAILABLE"
    state = make_state()
    assert doctor.checks()[0][1] == "PASS"
    state.db.execute("DROP TABLE messages")
    assert doctor.checks()[0][1] == "WARN"
