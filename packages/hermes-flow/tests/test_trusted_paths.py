import hashlib
import json
from pathlib import Path

import pytest
from histories import row, sends
from hypothesis import given
from hypothesis import strategies as st

from hermes_flow import FlowError, diff, order_rules
from hermes_flow.baseline import compare, create, read, write
from hermes_flow.cli import observe, render

GOOD = [row("lead", "delegate_task"), row("writer", "write_file", "lead")]
CONNECTIONS = [
    {
        "source": "agent:lead",
        "target": {
            "agents": [{"name": "agent:writer", "kind": "lineage"}],
            "tools": ["tool:delegate_task"],
        },
    },
    {"source": "agent:writer", "target": {"agents": [], "tools": ["tool:write_file"]}},
]


def ends(connections):
    return [(each["source"], each["kind"], each["target"]) for each in connections]


def new_in(rows, baseline=None):
    return ends(
        compare(observe(rows), baseline or create(observe(GOOD)))["comparison"]["deviations"]
    )


def test_the_file_format():
    write("trusted.json", create(observe(GOOD)))
    stored = json.loads(Path("trusted.json").read_text())
    assert stored.pop("created_at")
    assert stored == {
        "schema": 2,
        "identity": "exact-agent-label",
        "agent_aliases": {},
        "source_sessions": ["lead", "writer"],
        "capture_notes": [],
        "identity_warnings": [],
        "connections": CONNECTIONS,
    }
    with pytest.raises(FlowError, match="never overwritten"):
        write("trusted.json", create(observe(GOOD[:1])))
    assert read("trusted.json")["connections"] == CONNECTIONS


def test_a_comparison_names_its_file_and_changes_neither_input():
    path, report = Path("trusted.json"), observe(GOOD[:1])
    path.write_text(json.dumps({"schema": 2, "connections": CONNECTIONS}), encoding="utf-8-sig")
    stored = path.read_bytes()
    comparison = compare(report, read(path), path)["comparison"]
    assert comparison["sha256"] == hashlib.sha256(stored).hexdigest()
    assert len(comparison["missing"]) == 2
    assert "comparison" not in report
    assert path.read_bytes() == stored
    edited = {**read(path), "connections": []}
    assert compare(report, edited, path)["comparison"]["sha256"] != comparison["sha256"]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (row("writer", "terminal"), ("agent:writer", "uses", "tool:terminal")),
        (row("lead", "write_file"), ("agent:lead", "uses", "tool:write_file")),
        (sends("writer", "lead"), ("agent:writer", "message", "agent:lead")),
        (sends("lead", "writer", "request"), ("agent:lead", "request", "agent:writer")),
        (sends("lead", "x9"), ("agent:lead", "message", "unresolved-agent:x9")),
    ],
)
def test_tool_caller_direction_and_kind_all_matter(extra, expected):
    assert new_in([*GOOD, extra]) == [expected]


def test_better_evidence_of_a_delegation_is_no_deviation():
    proved = [
        {**GOOD[0], "call_id": "1", "child_session_id": "writer"},
        {**GOOD[1], "parent_call_id": "1"},
    ]
    assert new_in(proved) == new_in(GOOD, create(observe(proved))) == []


def test_aliases_apply_once():
    renamed = [{**GOOD[0], "agent_role": "lead-v3"}, GOOD[1]]
    baseline = create(observe(GOOD))
    assert new_in(renamed, {**baseline, "agent_aliases": {"lead-v3": "lead"}}) == []
    chain = {"lead-v3": "lead-v2", "lead-v2": "lead"}
    assert len(new_in(renamed, {**baseline, "agent_aliases": chain})) == 2


def test_schema_1_is_read():
    flat = compare(observe(GOOD), create(observe(GOOD)))["comparison"]["connections"]
    Path("old.json").write_text(json.dumps({"schema": 1, "connections": flat}))
    assert read("old.json")["connections"] == CONNECTIONS


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"schema": 3}, '"schema" must be'),
        ({"identity": "fuzzy"}, '"identity" must be'),
        ({"agent_aliases": ["a"]}, "must map labels"),
        ({"connections": CONNECTIONS * 2}, "listed twice"),
        ({"connections": [{"source": "lead"}]}, r"connections\[0\].source must name"),
        ({"connections": [{"source": "agent:a", "target": {"tool": []}}]}, 'has "tool"'),
        ({"connections": [{"source": "agent:a", "target": {"tools": ["x"]}}]}, "tool:NAME"),
        ({"connections": [{"source": "agent:a", "target": {"agents": [{}]}}]}, "kind must be"),
    ],
)
def test_a_wrong_baseline_is_refused_with_its_place(changes, message):
    Path("bad.json").write_text(json.dumps({"schema": 2, "connections": [], **changes}))
    with pytest.raises(FlowError, match=message):
        read("bad.json")


def test_a_key_given_twice_is_refused():
    Path("bad.json").write_text('{"schema": 2, "connections": [], "connections": []}')
    with pytest.raises(FlowError, match="appears twice"):
        read("bad.json")


def test_a_report_edited_as_plain_data_still_renders():
    carrier = {**sends("writer", "lead"), "tool": "write_file", "call_id": "carrier"}
    report = compare(observe([*GOOD, carrier]), create(observe(GOOD)), Path("unsaved.json"))
    report["events"] = [event for event in report["events"] if event.get("call_id") != "carrier"]
    for agent in report["agents"]:
        agent["calls"] = sum(event["session"] == agent["id"] for event in report["events"])
    page = render(json.loads(json.dumps(report)))
    assert "1 new connection<" in page
    assert "2 calls" in page


uses = st.sets(st.tuples(st.sampled_from("abc"), st.text("xy:<\x1b", min_size=1, max_size=2)))


@given(uses, uses)
def test_deviations_and_diffs_are_set_differences(before, after):
    old, new = (observe([row(agent, tool) for agent, tool in run]) for run in (before, after))
    comparison, changes = compare(new, create(old))["comparison"], diff(old, new)
    assert len(comparison["deviations"]) == len(after - before)
    assert len(comparison["missing"]) == len(before - after)
    assert ends(changes["added"]) == ends(comparison["deviations"])
    assert ends(changes["removed"]) == ends(comparison["missing"])


RULE = {"after": "mail_read*", "never": ["mail_send"]}


def broken(rows, **rule):
    (verdict,) = order_rules.check(observe(rows), [RULE | rule])["order_rules"]
    return [(found["call"]["session"], found["certain"]) for found in verdict["violations"]]


def test_order_within_a_session_needs_no_clock():
    assert broken([row("a", "MAIL_read_all"), row("a", "mail_send")]) == [("a", True)]
    assert broken([row("a", "mail_send"), row("a", "mail_read")]) == []


def test_what_one_agent_read_binds_those_it_is_connected_to():
    reading = [row("lead", "x", timestamp=1), row("reader", "mail_read", "lead", timestamp=2)]
    sibling = [*reading, row("sender", "mail_send", "lead", timestamp=3)]
    assert broken(sibling) == [("sender", True)]
    assert broken(sibling, scope="agent") == []
    stranger = [*reading, row("other", "mail_send", timestamp=3)]
    assert broken(stranger) == []
    assert broken([*stranger, sends("reader", "other")]) == [("other", True)]


def test_an_order_that_cannot_be_shown_does_not_pass():
    assert broken([row("a", "mail_send"), row("b", "mail_read", "a")]) == [("a", False)]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["mail_read", "mail_send"]))))
def test_every_send_after_the_first_read_is_found(calls):
    rows = [row(who, tool, "lead", timestamp=time) for time, (who, tool) in enumerate(calls, 1)]
    after_first_read = "".join(tool[5] for _, tool in calls).partition("r")[2]
    assert len(broken([row("lead", "x"), *rows])) == after_first_read.count("s")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([], "at least one rule"),
        ([{"after": "a"}], r"rules\[0\].never must be"),
        ([{**RULE, "nevr": "a"}], 'has "nevr"'),
        ([{**RULE, "scope": "all"}], "scope must be"),
    ],
)
def test_wrong_rules_are_refused(rules, message):
    Path("rules.json").write_text(json.dumps({"schema": 1, "rules": rules}))
    with pytest.raises(FlowError, match=message):
        order_rules.read("rules.json")
