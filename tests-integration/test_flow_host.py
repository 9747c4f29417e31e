"""Flow on histories that the real Hermes Agent wrote, and inside the real host."""

import contextlib
import hashlib
import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from agent_rig import call, running_host, say, together

import hermes_flow

PROJECT = Path(__file__).parents[1] / "packages" / "hermes-flow"
SCRIPTS = Path(sys.executable).parent
MARKERS = {
    kind: f"zq{kind}marker"
    for kind in ("prompt", "title", "reasoning", "argument", "result", "reply")
}
API_KEY = "a-key-for-this-test-alone"
# (label, relation, the parent's label, calls by tool, failed calls), as the scripts below play.
EXPECTED = [
    ("cli", "root", None, {"terminal": 2, "no_such_tool": 1, "delegate_task": 1}, 2),
    ("cli/orchestrator", "delegation", "cli", {"delegate_task": 1}, 0),
    ("cli/orchestrator/leaf", "delegation", "cli/orchestrator", {"write_file": 1}, 0),
    ("cli/orchestrator/leaf", "delegation", "cli/orchestrator", {"read_file": 1}, 1),
    ("cli", "branch", "cli", {"search_files": 1}, 0),
    ("cli", "fork", "cli", {}, 0),
    ("cli", "root", None, {"terminal": 8, "todo": 1}, 0),  # Compressed in place.
    ("cli", "root", None, {"terminal": 8}, 0),
    ("cli", "compression", "cli", {"todo": 1}, 0),
]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


def script_delegation(host, trigger, *first):
    """The root hands to an orchestrator, which hands to two leaves at once."""
    closed = "SELECT id FROM sessions WHERE end_reason = 'agent_close'"
    before = len(host.query("state.db", closed)) if (host.home / "state.db").exists() else 0

    def after_the_children(_):  # The host runs a root's delegation in the background.
        wait_for(lambda: len(host.query("state.db", closed)) == before + 3)
        return say(MARKERS["reply"])

    hand_over = call("delegate_task", goal=f"PLAN {MARKERS['prompt']}", role="orchestrator")
    host.model.script(trigger, *first, hand_over, after_the_children)
    host.model.script("PLAN", call("delegate_task", tasks=[{"goal": "DRAFT"}, {"goal": "CHECK"}]))
    host.model.script("DRAFT", call("write_file", path="draft.txt", content=MARKERS["argument"]))
    host.model.script("CHECK", call("read_file", path=f"{MARKERS['argument']}.absent"))


def branch_at_the_prompt(host, session):
    """The prompt's input stays open meanwhile: at its end the host leaves, even in mid-command."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    prompt = host.start(host.hermes, "--cli", "--resume", session, **streams)
    print(f"/branch {MARKERS['title']}", file=prompt.stdin, flush=True)
    titled = "SELECT id FROM sessions WHERE title IS NOT NULL"  # The title is written last.
    (branch,) = wait_for(lambda: host.query("state.db", titled))
    prompt.communicate(timeout=300)
    return branch["id"]


def fork_through_the_api(host, session):
    with host.network.new_socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "API_SERVER_ENABLED": "true",
        "API_SERVER_KEY": API_KEY,
        "API_SERVER_PORT": str(port),
    }
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    gateway = host.start(host.hermes, "gateway", "run", env=settings, **quiet)
    request = (
        f"POST /api/sessions/{session}/fork HTTP/1.0\r\nAuthorization: Bearer {API_KEY}\r\n"
        "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}"
    )

    def post():
        with contextlib.suppress(ConnectionRefusedError), host.network.new_socket() as client:
            client.connect(("127.0.0.1", port))
            client.sendall(request.encode())
            return client.recv(12, socket.MSG_WAITALL)

    assert wait_for(post).endswith(b"201")
    gateway.terminate()
    gateway.wait()


def flow(host, *arguments, program=("hermes-flow",), **options):
    """Flow from this environment, which is not the host's."""
    return host.execute(SCRIPTS / program[0], *program[1:], *arguments, **options)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    config = {
        "compression": {"protect_first_n": 1, "protect_last_n": 4},
        "plugins": {"enabled": ["hermes-flow"]},
    }
    with running_host(tmp_path_factory.mktemp("host"), config) as host:
        host.install(PROJECT)
        (host.workdir / "data.txt").write_text(MARKERS["result"])
        script_delegation(
            host,
            "MAIN",
            replace(
                call("terminal", command="cat data.txt; exit 3"), reasoning=MARKERS["reasoning"]
            ),
            call("no_such_tool", text=MARKERS["argument"]),
            call("terminal", command="cat data.txt"),
        )
        root = host.chat(f"MAIN {MARKERS['prompt']}")
        branch = branch_at_the_prompt(host, root)
        host.model.script("MAIN", call("search_files", pattern="draft"))
        host.chat("Go on", "--resume", branch)
        fork_through_the_api(host, branch)
        for trigger, in_place in [("SQUEEZE", True), ("ROTATE", False)]:
            host.configure({"compression": {"in_place": in_place}})
            steps = [call("terminal", command=f"seq {start} 3000") for start in range(8)]
            steps[-1] = replace(steps[-1], prompt_tokens=120_000)
            host.model.script(trigger, *steps, call("todo"))
            host.chat(trigger)
        assert (host.model.unplayed(), host.model.outside_fetches) == ({}, [])
        host.run("sessions", "export", "export.jsonl")
        yield SimpleNamespace(host=host, root=root, db=host.home / "state.db")


def shape(report):
    labels = {agent["id"]: agent["label"] for agent in report["agents"]}
    found = [
        (
            *(agent["label"], agent["relation"], labels.get(agent["parent"])),
            dict(Counter(e["tool"] for e in report["events"] if e["session"] == agent["id"])),
            agent["errors"],
        )
        for agent in report["agents"]
    ]
    return sorted(found, key=repr)


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_agents_edges_and_calls_equal_the_scripts_by_every_way_in(history):
    host, before = history.host, digest(history.db)
    ways_in = [("hermes-flow",), ("python", "-m", "hermes_flow"), ("hermes-lab", "flow")]
    outputs = [flow(host, "--json", program=program).stdout for program in ways_in]
    outputs.append(host.run("flow", "--json").stdout)
    assert len(set(outputs)) == 1
    report = json.loads(outputs[0])
    assert shape(report) == sorted(EXPECTED, key=repr)
    labels = {agent["id"]: agent["label"] for agent in report["agents"]}
    assert Counter((labels[i["source"]], labels[i["target"]]) for i in report["interactions"]) == {
        ("cli", "cli/orchestrator"): 1,
        ("cli/orchestrator", "cli/orchestrator/leaf"): 2,
    }
    assert report["coverage"]["notes"] == []
    assert digest(history.db) == before


def test_the_database_holds_copies_that_were_not_counted(history):
    report, requests = hermes_flow.load(history.db), history.host.model.requests
    query = "SELECT sum(json_array_length(tool_calls)) AS calls FROM messages"
    stored = history.host.query("state.db", query)[0]["calls"]
    assert len(report.events) == sum(len(request.reply.calls) for request in requests)
    assert stored == len(report.events) + report["coverage"]["copied_calls"]
    assert sum(agent["copied_calls"] > 0 for agent in report.agents) == 4


def test_tokens_equal_what_the_model_server_measured(history):
    served = sum(r.prompt_tokens + r.completion_tokens for r in history.host.model.requests)
    assert sum(agent["total_tokens"] for agent in hermes_flow.load(history.db).agents) == served


def test_the_hosts_export_gives_the_same_tree(history):
    export = history.host.workdir / "export.jsonl"
    from_export = hermes_flow.load_file(export, session_ids=history.root)
    assert shape(from_export) == sorted(EXPECTED[:6], key=repr)


def test_no_planted_marker_reaches_any_output(history, tmp_path):
    host, export = history.host, history.host.workdir / "export.jsonl"
    for marker in MARKERS.values():
        assert marker in export.read_text()
    outputs = []
    for name, source in [("db", []), ("export", [export])]:
        trusted = f"{name}-trusted.json"
        files = ["--out", f"{name}.html", "--otlp", f"{name}-spans.json"]
        for arguments in (
            ["baseline", "create", *source, "--out", trusted],
            ["show", *source, "--compare-with-trusted-paths", trusted, *files],
            ["show", *source, "--json"],
            ["show", *source, "--graph", "mermaid"],
        ):
            outputs.append(flow(host, *arguments, cwd=tmp_path))
    outputs += [flow(host, "sessions"), flow(host, "diff", history.root, export)]
    written = [path.read_text() for path in tmp_path.iterdir()]
    assert len(written) == 8
    everything = "".join(written + [done.stdout + done.stderr for done in outputs])
    assert [marker for marker in MARKERS.values() if marker in everything] == []


def test_the_plugin_command_keeps_flows_exit_codes(history):
    host = history.host
    host.run("flow", "baseline", "create", "--session-id", history.root, "--out", "trusted.json")
    check = ["flow", "--compare-with-trusted-paths", "trusted.json", "--fail-on-deviation"]
    done = host.run(*check, check=False)
    assert done.returncode == 1
    assert "1 new connection" in done.stdout
    assert "cli → todo" in done.stdout


def test_the_unit_tests_schema_is_a_subset_of_the_hosts(history):
    query = " UNION ".join(
        f"SELECT m.name AS owner, c.name FROM sqlite_master AS m, pragma_{kind}_info(m.name) AS c"
        for kind in ("table", "index")
    )
    with contextlib.closing(sqlite3.connect(":memory:")) as ours:
        ours.executescript((PROJECT / "tests" / "schema.sql").read_text())
        used = set(ours.execute(query))
    assert used <= {tuple(row.values()) for row in history.host.query("state.db", query)}


def test_the_directory_plugin_and_its_recorder(tmp_path):
    with running_host(tmp_path, {"plugins": {"enabled": ["another"]}}) as host:
        flow(host, "install")
        assert host.config()["plugins"]["enabled"] == ["another", "hermes-flow"]
        script_delegation(host, "PLAIN", call("terminal", command="true"))
        plain = host.chat("PLAIN")
        assert not (host.home / "flow").exists()
        flow(host, "baseline", "create", "--session-id", plain)

        flow(host, "record", "on")
        slow_and_fast = together(*(call("terminal", command=c) for c in ("sleep 1; false", "true")))
        script_delegation(host, "RECORDED", slow_and_fast)
        check = ["--compare-with-trusted-paths", "trusted-paths.json", "--fail-on-deviation"]
        done = host.run("flow", "--session-id", host.chat("RECORDED"), "--json", *check)
        report = json.loads(done.stdout)
        assert [a["role"] for a in report["agents"]] == [None, "orchestrator", "leaf", "leaf"]
        assert [agent["inferred"] for agent in report["agents"]] == [[]] * 4
        assert [link["kind"] for link in report["interactions"]] == ["handoff"] * 3
        assert not any(event["duration_inferred"] for event in report["events"])
        slow, fast = report["events"][:2]
        assert (slow["status"], fast["status"]) == ("error", "ok")
        assert slow["duration_ms"] >= 1000
        assert fast["timestamp"] >= slow["timestamp"] + 1  # The transcript gives both one time.
        recorded = "".join(path.read_text() for path in host.home.glob("flow/recordings/*"))
        assert [marker for marker in MARKERS.values() if marker in recorded] == []

        flow(host, "uninstall")
        assert host.config()["plugins"]["enabled"] == ["another"]
        assert "invalid choice: 'flow'" in host.run("flow", check=False).stderr


def test_kanban_retries_in_another_profile_are_grouped_by_card(tmp_path):
    with running_host(tmp_path) as host:
        host.add_profile("coder")
        first = host.create_card(MARKERS["title"], assignee="coder")
        second = host.create_card("Review", "--parent", first)
        quits = [say("I give up.")] * 3  # The host nudges a worker twice before it lets it go.
        host.model.script(first, *quits, call("kanban_complete", summary=MARKERS["reply"]))
        host.model.script(second, call("kanban_complete", summary="Fine"))
        host.dispatch()
        output = flow(host, "--all-profiles", "--json").stdout
        one_card = json.loads(flow(host, "--card", first, "--json").stdout)
    report = json.loads(output)
    assert [(a["label"], a["card"], a["attempt"]) for a in report["agents"]] == [
        ("worker@coder", first, 1),
        ("worker@coder", first, 2),
        ("worker@default", second, 1),
    ]
    assert [(i["kind"], i["target_label"]) for i in report["interactions"]] == [
        ("handoff", "worker@default")
    ]
    assert one_card["agents"] == report["agents"][:2]
    assert [a["outcome"] for a in one_card["cards"][0]["attempts"]] == ["crashed", "completed"]
    assert [marker for marker in MARKERS.values() if marker in output] == []
    assert host.model.outside_fetches == []


def test_the_hosts_own_install_from_a_git_url(tmp_path):
    repository, folder = tmp_path / "hermes.git", "packages/hermes-flow/src/hermes_flow"
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(PROJECT / "src" / "hermes_flow", repository / folder, ignore=no_caches)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    with running_host(tmp_path / "host") as host:
        for command in (["init"], ["add", "."], ["commit", "-m", "Flow"]):
            host.execute("git", *author, *command, cwd=repository)
        host.run("plugins", "install", f"{repository.as_uri()}#{folder}", "--enable")
        done = host.run("flow", "demo", "tool-deviation", "--out", "demo.html")
        assert "privacy-reviewer → mcp__browser__open" in done.stdout
        assert "1 new connection" in (host.workdir / "demo.html").read_text()
