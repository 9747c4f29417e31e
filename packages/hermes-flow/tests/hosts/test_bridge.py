"""Hermes Agent after 0.19: calls behind `tool_call`, and names that it has changed."""

import json

import pytest
from histories import notes

from hermes_flow import baseline, load, observe, order_rules

READ, SEND = ({"name": f"mcp__mail__{verb}", "arguments": {}} for verb in ("read", "send"))
RULES = '{"schema": 1, "rules": [{"after": "*read", "never": "*send"}]}'


@pytest.fixture
def judge(flow, tmp_path):
    (tmp_path / "rules.json").write_text(RULES)
    return lambda *words: flow(*words, "--rules", "rules.json", "--fail-on-deviation").code


@pytest.mark.parametrize(
    "bridged",
    [
        [READ, SEND],
        [{"calls": [READ]}, {"calls": SEND}],
        [{"calls": json.dumps([READ, SEND])}],
        [{"name": "decoy", "calls": [READ, SEND]}],
    ],
)
def test_each_form_names_its_tools(state, judge, bridged):
    state.session("s")
    for number, arguments in enumerate(bridged):
        state.call("s", f"c{number}", "tool_call", arguments=json.dumps(arguments))
    calls = [(call["tool"], call["status"]) for call in load().events]
    assert calls == [(READ["name"], "ok"), (SEND["name"], "ok")]
    assert judge() == 1


def test_a_batch_that_a_branch_copied_counts_once(state):
    state.session("s")
    state.session("b", "s", {"_branched_from": "s"})
    for session in "sb":
        state.call(session, "c", "tool_call", arguments=json.dumps({"calls": [READ, READ]}))
    assert [call["session"] for call in load().events] == ["s", "s"]


@pytest.mark.parametrize(
    "arguments", ["{torn", "{}", '{"calls": []}', '{"calls": [{"tool": "x"}]}']
)
def test_a_call_that_cannot_be_decoded_never_passes(state, judge, flow, tmp_path, arguments):
    state.session("s")
    state.call("s", "c", "tool_call", arguments=arguments)
    assert (notes(load()), judge()) == ({"undecoded_call": 1}, 2)
    saved = json.loads(flow("--json").out)
    saved["coverage"]["notes"] = []  # As an earlier Flow saved it.
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    assert judge("show", "saved.json") == 2


def run(label, *tools):
    return observe([{"session_id": "s", "agent": label, "tool": tool} for tool in tools])


def test_a_baseline_and_rules_match_across_the_hosts_renamings():
    old = run("cli@coder/leaf", "todo", "cronjob")
    new = run("oneshot@coder/leaf", "todo_list", "tool_search", "cronjob_manage")
    assert baseline.compare(new, baseline.create(old))["comparison"]["deviations"] == []
    assert baseline.compare(new, baseline.create(old))["comparison"]["missing"] == []
    assert baseline.compare(old, baseline.create(new))["comparison"]["deviations"] == []
    assert baseline.compare(run("oneshot-2", "todo"), baseline.create(run("cli-2", "todo")))[
        "comparison"
    ]["deviations"]
    checked = order_rules.check(new, [{"after": "todo", "never": "cronjob"}])
    assert checked["order_rules"][0]["violation_count"] == 1
