import json
from pathlib import Path

import pytest
from histories import START, by_id, notes, row, save, sends
from hypothesis import given
from hypothesis import strategies as st

from hermes_flow import FlowError, baseline, load_file, observe, render, to_mermaid, to_text
from hermes_flow.sources import json_files

ROWS = [
    row("lead", "delegate_task", call_id="1", child_session_id="café", timestamp=START),
    row("café", "read_file", "lead", parent_call_id="1", status="error", timestamp=START + 1),
]
LINES = [json.dumps(each, ensure_ascii=False) for each in ROWS]


def facts(report):
    return report.agents, report.events, report.interactions


@pytest.mark.parametrize(
    "saved",
    [
        "\r\n".join(LINES).encode("utf-8-sig"),
        "\r".join(LINES).encode(),
        ("\n \n" + "\n\n".join(LINES) + "\n\n").encode(),
        "\r\n".join(LINES).encode("utf-16"),
        "\n".join(f"\ufeff{line}" for line in LINES).encode(),
        "\n".join(["```jsonl", "# Tuesday's run", *LINES, "```"]).encode(),
        json.dumps(ROWS).encode(),
        json.dumps(ROWS, indent=2).encode(),
        json.dumps({"events": ROWS}, indent=2).encode(),
        "\n".join(json.dumps(each, indent=2) for each in ROWS).encode(),
        json.dumps([{k.upper(): v for k, v in each.items()} for each in ROWS]).encode(),
    ],
    ids=range(11),
)
def test_files_as_people_save_them(saved):
    Path("events").write_bytes(saved)
    assert facts(load_file("events")) == facts(observe(ROWS))


@pytest.mark.parametrize("read", [load_file, baseline.read])
@pytest.mark.parametrize(("indent", "line"), [(None, 2), (1, 4)])
def test_another_encoding_is_refused_and_not_guessed(read, indent, line):
    text = "\n" + json.dumps({"session_id": "a", "tool": "café"}, ensure_ascii=False, indent=indent)
    Path("saved").write_bytes(text.encode("cp1252"))
    with pytest.raises(FlowError, match=rf"saved is not UTF-8 \(line {line}\); save it as UTF-8"):
        read("saved")


def test_a_row_torn_inside_a_character_costs_only_that_row():
    Path("events").write_bytes("\n".join([*LINES, '{"tool": "é']).encode()[:-1])
    report = load_file("events")
    assert facts(report) == facts(observe(ROWS))
    assert [note["code"] for note in report["coverage"]["notes"]] == ["unreadable_row"]


@pytest.mark.parametrize(
    "spelling",
    [
        *(1772000000, "1772000000.0", 1772000000000, 1772000000000000000),
        *("2026-02-25T06:13:20Z", "2026-02-25 06:13:20", "2026-02-25t07:13:20.000+01:00"),
    ],
)
def test_time_spellings(spelling):
    assert observe([row("a", "t", timestamp=spelling)]).events[0]["timestamp"] == START


def test_an_ambiguous_date_is_noted_and_not_guessed():
    report = observe([row("a", "t", timestamp="01/02/2026", status="Success")])
    assert (report.events[0]["timestamp"], report.events[0]["status"]) == (None, "ok")
    assert report["coverage"]["notes"][0]["examples"] == ["row 1: timestamp"]


def test_a_handoff_needs_both_ends():
    assert observe(ROWS).interactions[0]["kind"] == "handoff"
    for end in ("child_session_id", "parent_call_id"):
        one_sided = [{**each, end: None} for each in ROWS]
        assert observe(one_sided).interactions[0]["kind"] == "lineage"
    assert by_id(observe([ROWS[0], row("café", "t")]), "parent")["café"] == "lead"


def test_a_second_row_for_a_call_finishes_it():
    started = row("a", "t", call_id="1", timestamp=START)
    (event,) = observe([started, {**started, "status": "ok", "duration_ms": 5}]).events
    assert (event["status"], event["duration_ms"]) == ("ok", 5)


def test_labels_never_come_from_titles():
    rows = [
        {"session_id": "1", "tool": "t", "title": "SECRET", "source": "cron"},
        {"session_id": "2", "tool": "t", "title": "SECRET"},
        {"session_id": "3", "tool": "t", "agent": "scout", "source": "cron"},
    ]
    assert by_id(observe(rows), "label") == {"1": "cron", "2": "2", "3": "scout"}


def test_long_names_are_cut_but_stay_distinct():
    tools = {e["tool"] for e in observe([row("a", "x" * 10_000 + end) for end in "12"]).events}
    assert [len(tool) for tool in tools] == [200, 200]


def test_torn_lines_are_notes_that_do_not_quote_them():
    Path("events").write_text(f'{{"SECRET": "to\n{LINES[0]}\n{{"tool": "t"}}\n{LINES[1][:-9]}')
    report = load_file("events")
    assert report["coverage"]["notes"][0]["examples"] == [
        "line 1: not a JSON object",
        "line 3: no session_id",
        "line 4: not a JSON object",
    ]
    assert len(report.events) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"session_id,tool\na,b\n", "no usable row"),
        (b'[\n  {"session_id": "SECRET",}\n]', r"not valid JSON: .* \(line 2, column 2\d\)"),
        (b"\n\x04\n\x02\n\x01a", r"spans in JSON \(not protobuf"),
        (b'{"type": "result", "session_id": "s", "result": "SECRET"}', "not what they print"),
        (b"[" * 100_000, "nested too deeply"),
        (b"SQLite format 3\0", "pass it with --db"),
        (b'{"schema": 2, "agents": []}', "a newer Flow"),
        (b'{"kind": "hermes-flow.diff", "schema": 1, "agents": []}', "diff, not a report"),
        (b'{"schema": 1, "agents": [{"id": "a"}]}', r"agents\[0\].label is missing"),
    ],
    ids=range(10),
)
def test_unusable_files_are_refused_with_the_cause(content, message):
    Path("input").write_bytes(content)
    with pytest.raises(FlowError, match=message) as refusal:
        load_file("input")
    assert "SECRET" not in str(refusal.value)


def test_a_value_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(json_files, "MAX_CHARACTERS", 50)
    with pytest.raises(FlowError, match="over 50 characters"):
        load_file(save(Path("events"), ROWS))


def test_selecting_keeps_what_a_session_sent_under_its_real_label():
    path = save(Path("events"), [*ROWS, sends("café", "lead")])
    report = load_file(path, session_ids="café")
    assert [(i["kind"], i["target_label"]) for i in report.interactions] == [("message", "lead")]
    assert notes(report) == {}


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
ids = st.sampled_from("abc") | json_values


def loose(*keys, **shaped):
    return st.fixed_dictionaries({}, optional=dict.fromkeys(keys, ids) | shaped)


any_row = loose(
    *("id", "session_id", "tool", "agent_role", "parent_session_id", "call_id", "timestamp"),
    *("status", "duration_ms", "cost_usd", "input_tokens", "security", "model_config"),
    interaction=loose("target_session_id", kind=st.just("message") | ids) | ids,
    messages=st.lists(
        loose(
            *("content", "tool_call_id", "timestamp", "compacted"),
            role=st.sampled_from(["user", "tool", "assistant"]) | ids,
            tool_calls=st.lists(loose("id", function=loose("name", "arguments") | ids)) | ids,
        ),
        max_size=3,
    ),
)


@given(st.lists(any_row, max_size=5))
def test_any_rows_give_a_report_that_draws_and_survives_saving(rows):
    report = observe([*rows, row("a", "t")])
    saved = json.loads(json.dumps(report, allow_nan=False))
    assert observe([saved]) == report
    assert all(line.isprintable() for line in (to_text(report) + to_mermaid(report)).split("\n"))
    assert render(report).count("</script>") == 2
