"""The recorder and installer by themselves. tests-integration runs them in the real host."""

from pathlib import Path

import pytest
from histories import FAILED, by_id, notes

import hermes_flow
from hermes_flow import load
from hermes_flow.hosts.hermes_agent.installer import find_host
from hermes_flow.hosts.hermes_agent.recorder import Recorder, recording_path


@pytest.fixture
def recorder(state, flow, home):
    assert "is on" in flow("record", "on").out
    return Recorder(home)


def test_recorded_facts_replace_inferred_ones(state, recorder, home):
    state.session("root")
    state.call("root", "a", "delegate_task", result="plain text")
    state.delegate("../kid", "root")
    call = {"session_id": "root", "tool_name": "delegate_task", "tool_call_id": "a"}
    recorder.pre_tool_call(**call, args={"goal": "SECRET"})
    recorder.subagent_start(
        parent_session_id="root", child_session_id="../kid", child_role="orchestrator"
    )
    recorder.subagent_stop(
        child_session_id="../kid", child_status="timeout", child_summary="SECRET"
    )
    recorder.post_tool_call(**call, status="ok", result=FAILED + "SECRET", duration_ms=42)
    with recording_path(home, "root").open("a") as torn:
        torn.write('{"schema": 1, "rec')
    report = load()
    kid, (event,) = report.agents[1], report.events
    assert (kid["label"], kid["inferred"], kid["end_reason"]) == ("cli/orchestrator", [], "timeout")
    assert report.interactions[0]["kind"] == "handoff"
    assert (event["status"], event["duration_ms"], event["duration_inferred"]) == (
        "error",
        42,
        False,
    )
    assert notes(report) == {"unreadable_recording": 1}
    stored = [path.read_text() for path in (home / "flow" / "recordings").iterdir()]
    assert len(stored) == 2
    assert "SECRET" not in "".join(stored)


def test_two_open_delegations_are_not_guessed_between(state, recorder):
    state.session("root")
    for call in "ab":
        state.call("root", call, "delegate_task")
        recorder.pre_tool_call(session_id="root", tool_name="delegate_task", tool_call_id=call)
    state.delegate("kid", "root")
    recorder.subagent_start(parent_session_id="root", child_session_id="kid", child_role="leaf")
    assert by_id(load(), "inferred")["kid"] == ["parent_call_id"]


def test_switching_off_stops_a_running_recorder(recorder, flow, home):
    flow("record", "off")
    recorder.subagent_stop(child_session_id="kid")
    assert list((home / "flow").iterdir()) == []


def test_install_without_a_host_says_how_to_finish(state, flow, home, monkeypatch):
    lab = Path("bin/hermes")
    lab.parent.mkdir()
    lab.write_text("#!/bin/sh\n# from hermes.cli import main\n")
    lab.chmod(0o755)
    monkeypatch.setenv("PATH", str(lab.parent.resolve()))
    assert find_host() is None
    done = flow("install")
    assert (done.code, "plugins enable hermes-flow" in done.err) == (2, True)
    manifest = (home / "plugins/hermes-flow/plugin.yaml").read_text()
    assert f'version: "{hermes_flow.__version__}"' in manifest
    assert flow("uninstall").code == 0
    assert list((home / "plugins").iterdir()) == []


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_somebody_elses_plugin_folder_is_left_alone(flow, home, command):
    theirs = home / "plugins" / "hermes-flow" / "notes.txt"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    assert "left alone" in flow(command).err
    assert theirs.read_text() == "mine"
