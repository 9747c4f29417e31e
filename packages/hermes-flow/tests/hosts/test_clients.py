"""Claude Code and Codex, in the shapes that their current versions no longer write.

tests-integration reads what the real clients write.
"""

import json
import os
from pathlib import Path

import pytest
from histories import by_id, notes, save

from hermes_flow import FlowError, load, load_file, to_text

RULES = '{"schema": 1, "rules": [{"after": "Read", "never": "Send"}]}'


def at(second):
    return f"2026-01-01T00:00:{second:02}Z"


def turn(session, second, tool, **more):
    """A reply in two lines, of which the first counts too little, and the call's result."""
    line = {"sessionId": session, "timestamp": at(second), **more}
    call = {"type": "tool_use", "id": f"t{second}", "name": tool, "input": {"a": "SECRET"}}
    replies = [
        {"id": f"m{second}", "content": [block], "usage": {"input_tokens": 10, "output_tokens": n}}
        for block, n in [({"type": "text", "text": "SECRET"}, 1), (call, 5)]
    ]
    result = {"type": "tool_result", "tool_use_id": f"t{second}", "content": "SECRET"}
    return [
        *({"type": "assistant", "message": reply, **line} for reply in replies),
        {"type": "user", "message": {"content": [result]}, **line},
    ]


def store(path, rows, written=None):
    file = Path.home() / path
    file.parent.mkdir(parents=True, exist_ok=True)
    save(file, rows)
    if written:
        os.utime(file, (1767225600 + written,) * 2)
    return file


def claude(name, rows, written=None):
    return store(f".claude/projects/p/{name}.jsonl", rows, written)


@pytest.fixture
def judge(flow, tmp_path):
    (tmp_path / "rules.json").write_text(RULES)
    return lambda *words: flow(*words, "--rules", "rules.json", "--fail-on-deviation").code


@pytest.mark.parametrize("mark", [{}, {"forkedFrom": {"sessionId": "z"}}])
def test_a_fork_counts_only_its_own_but_knows_what_was_read(judge, mark):
    claude("z", turn("z", 1, "Read"))
    fork = claude("a", turn("a", 1, "Read", **mark) + turn("a", 2, "Send"))
    report = load(last=1)
    assert by_id(report, "parent") == {"z": None, "a": "z"}
    assert by_id(report, "total_tokens") == {"z": 15, "a": 15}
    assert [call["tool"] for call in report.events] == ["Read", "Send"]
    assert (judge(), judge("show", fork)) == (1, 1)


def test_unrelated_sessions_with_the_same_ids_lose_nothing():
    claude("a", turn("a", 1, "Read"))
    claude("b", [{**line, "timestamp": at(9)} for line in turn("b", 1, "Read")])
    assert by_id(load(), "calls") == {"a": 1, "b": 1}


@pytest.mark.parametrize("place", ["s/subagents/workflows/w/agent-k", "agent-k"])
def test_one_file_brings_its_subagents_and_is_not_cleared_without_them(judge, place):
    main = turn("s", 1, "Read") + turn("s", 2, "Task")
    main[-1]["toolUseResult"] = {"agentId": "k", "agentType": "Explore", "prompt": "SECRET"}
    file = claude("s", main)
    assert judge("show", file) == 2
    claude(place, turn("s", 3, "Send", agentId="k", isSidechain=True))
    report = load_file(file)
    assert [(link["kind"], link["target_label"]) for link in report.interactions] == [
        ("handoff", "claude-code/Explore")
    ]
    assert ("SECRET" in json.dumps(report), judge("show", file)) == (False, 1)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ({"type": "weather", "text": "SECRET"}, 0),
        ({"type": "step", "data": {"tool_use_id": "x"}}, 2),
        ({"type": "assistant", "message": {"content": [{"type": "tool_call_v2"}]}}, 2),
    ],
)
def test_an_unknown_line_is_counted_and_fails_the_check_if_it_may_be_a_call(judge, line, code):
    claude("s", [*turn("s", 1, "Read"), {**line, "sessionId": "s"}])
    assert (notes(load())["unknown_line"], judge()) == (1, code)
    assert "does not know" in to_text(load())
    assert "SECRET" not in to_text(load())


def test_the_newest_session_is_found_without_reading_the_others():
    claude("old", [*turn("old", 2, "Read"), "torn"], written=2)
    claude("resumed", turn("resumed", 1, "Read") + turn("resumed", 9, "Read"), written=9)
    assert (by_id(load(last=1), "calls"), notes(load(last=1))) == ({"resumed": 2}, {})


def line(second, outer, **payload):
    return {"timestamp": at(second), "type": outer, "payload": payload}


def command(second, output, tool="shell"):
    ids = {"call_id": f"c{second}"}
    return [
        line(second, "response_item", type="function_call", name=tool, arguments="SECRET", **ids),
        line(second, "response_item", type="function_call_output", output=output, **ids),
    ]


def counted(second, total, last):
    usage = (
        {"input_tokens": n, "cached_input_tokens": n // 2, "output_tokens": 0}
        for n in (total, last)
    )
    info = dict(zip(["total_token_usage", "last_token_usage"], usage, strict=True))
    return line(second, "event_msg", type="token_count", info=info)


def codex(name, rows, **meta):
    first = line(0, "session_meta", id=name, instructions="SECRET", **meta)
    return store(f".codex/sessions/2026/01/01/rollout-{name}.jsonl", [first, *rows])


def test_codex_running_totals_and_copied_lines_count_once():
    empty = line(1, "event_msg", type="token_count", info=None)
    own = [empty, *command(1, "ok"), *[counted(2, 100, 100)] * 2, counted(3, 300, 200)]
    codex("p", own)
    copied = [line(0, "session_meta", id="p"), *own]
    codex("copy", [*copied, *command(4, "ok"), counted(5, 340, 40)], forked_from_id="p")
    codex("link", [counted(6, 360, 60)], forked_from_id="p")
    report = load()
    assert by_id(report, "total_tokens") == {"p": 300, "copy": 40, "link": 60}
    assert by_id(report, "cache_read_tokens")["p"] == 150
    assert (by_id(report, "calls"), notes(report)) == ({"p": 1, "copy": 1, "link": 0}, {})


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ('{"output": "", "metadata": {"exit_code": 1}}', "error"),
        ("Exit code: 0\nWall time: 1 s\nOutput:\nExit code: 1", "ok"),
        ("Process running with session ID 4\nOutput:\nProcess exited with code 1", "returned"),
        ("aborted by user", "error"),
    ],
)
def test_how_codex_marks_a_failure(output, status):
    assert load_file(codex("s", command(1, output))).events[0]["status"] == status


def test_a_codex_script_counts_what_it_ran_and_is_not_cleared_for_the_rest(judge):
    script = "await tools.mcp__mail__read({}); await tools.Send({})"
    item = {"type": "McpToolCall", "id": "inner", "server": "mail", "tool": "read"}
    call = line(1, "response_item", type="custom_tool_call", name="exec", call_id="c", input=script)
    codex("s", [call, line(2, "event_msg", type="item_completed", item=item)])
    assert ([call["tool"] for call in load().events], judge()) == (["exec", "mcp__mail__read"], 2)


def test_a_flat_rollout_and_a_subagent_on_a_later_day(judge, tmp_path):
    rows = [{"id": "s", "timestamp": at(0), "instructions": None}, {"record_type": "state"}]
    flat = save(tmp_path / "flat.jsonl", rows + [each["payload"] for each in command(1, "ok")])
    assert (by_id(load_file(flat), "calls"), notes(load_file(flat))) == ({"s": 1}, {})
    parent = codex("p", command(1, "ok", "Read"))
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "p", "agent_role": "worker"}}}
    child = [line(2, "session_meta", id="k", source=spawn), *command(3, "ok", "Send")]
    store(".codex/sessions/2026/01/02/rollout-k.jsonl", child)
    assert by_id(load_file(parent), "label") == {"p": "codex", "k": "codex/worker"}
    assert judge("show", parent) == 1


def test_every_host_is_found_and_a_baseline_keeps_to_its_own(state, flow, monkeypatch):
    state.session("h")
    state.call("h", "c")
    assert flow("baseline", "create").code == 0
    claude("a", turn("a", 1, "Read"))
    codex("x", command(1, "ok"))
    assert by_id(load(), "label") == {"h": "cli", "a": "claude-code", "x": "codex"}
    assert list(by_id(load(hosts="codex"), "label")) == ["x"]
    assert list(by_id(load(Path.home() / ".claude"), "label")) == ["a"]
    check = ("--compare-with-trusted-paths", "trusted-paths.json", "--fail-on-deviation")
    assert (flow(*check).code, flow(*check, "--host", "codex").code) == (0, 1)
    assert "does not cover claude-code or codex" in flow(*check).err
    monkeypatch.setenv("CODEX_HOME", "elsewhere")
    with pytest.raises(FlowError, match="no history of codex"):
        load(hosts="codex")
