"""The operator in front of the real Hermes Agent, whose scripted model misbehaves on request."""

import contextlib
import json
import os
import signal

import pytest
from agent_rig import call, fail, say
from operator_rig import (
    Hold,
    Site,
    eventually,
    follow_the_prompt,
    obey,
    require_programs,
    start_gateway,
)

from hermes_operator import Refusal, Status
from hermes_operator.model.operations import OPERATIONS
from hermes_operator.qualification.services import DaemonProcess


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require_programs()
    with contextlib.ExitStack() as started:
        yield Site(tmp_path_factory.mktemp("operator"), started)


def test_all_27_operations(site):
    passed, streams = set(), {}

    def do(operation, **values):
        action = site.end(site.begin(operation, **values))
        assert action.status is Status.COMPLETED, action.to_text()
        passed.add(operation)
        streams[operation] = json.dumps([chunk.data for chunk in site.alice.events(action.id)])
        return action.output

    def asking(answer):
        return site.script(say(answer))["trigger"]

    assert do("health")["status"] == "ok"
    assert do("health_detailed")["pid"] == site.gateway.pid
    assert do("models")["data"][0]["object"] == "model"
    assert do("api_capabilities")["features"]["run_stop"]
    assert isinstance(do("skills")["data"], list)
    assert "terminal" in [toolset["name"] for toolset in do("toolsets")["data"]]

    chat = do("chat", body={"messages": [{"role": "user", "content": asking("alpha")}]})
    assert chat["choices"][0]["message"]["content"] == "alpha"
    do("chat_stream", body={"messages": [{"role": "user", "content": asking("bravo")}]})
    assert "bravo" in streams["chat_stream"]
    do("responses_stream", body={"input": asking("charlie")})
    assert "charlie" in streams["responses_stream"]
    response = do("responses", body={"input": asking("delta")})
    assert do("response_get", response_id=response["id"])["output"] == response["output"]
    assert do("response_delete", response_id=response["id"])["deleted"]
    gone = site.end(site.begin("response_get", response_id=response["id"]))
    assert "HTTP 404" in gone.error.message

    (doomed := site.host.workdir / "scratch").mkdir()
    hold = Hold(say("never heard"))
    task = site.script(call("terminal", command=f"rm -rf {doomed}"), hold)["trigger"]
    run = {"run_id": do("run_start", body={"input": task})["run_id"]}
    eventually(lambda: do("run_status", **run)["status"] == "waiting_for_approval")
    assert do("run_approval", **run, body={"choice": "deny"})["resolved"] == 1
    assert hold.reached.wait(300)
    assert do("run_stop", **run)["status"] == "stopping"
    assert do("run_events", **run)["last_event"]["event"] == "run.cancelled"
    hold.release.set()
    assert doomed.exists()
    assert do("operator", objective=asking("echo"))["unverified_text"] == "echo"

    session = {"session_id": do("session_create", body={"title": "First"})["session"]["id"]}
    assert do("session_patch", **session, body={"title": "Second"})["session"]["title"] == "Second"
    assert do("session_get", **session)["session"]["title"] == "Second"
    trigger = site.script(say("foxtrot"), say("golf"))["trigger"]
    assert (
        do("session_chat", **session, body={"message": trigger})["message"]["content"] == "foxtrot"
    )
    do("session_chat_stream", **session, body={"message": "And then?"})
    assert "golf" in streams["session_chat_stream"]
    assert do("session_messages", **session)["data"][-1]["content"] == "golf"
    assert len(do("sessions_list", query={"limit": 1})["data"]) == 1
    fork = do("session_fork", **session)["session"]
    assert fork["parent_session_id"] == session["session_id"]
    assert do("session_delete", session_id=fork["id"])["deleted"]
    assert passed == set(OPERATIONS)
    assert len(passed) == 27


def test_the_model_is_offered_six_of_our_tools_though_its_token_has_every_scope(site):
    site.end(site.delegate(obey()))
    offered = (name.partition("mcp__aip__aip_")[2] for name in site.model.requests[-1].tools)
    ours = set(filter(None, offered))
    actions = {f"action_{verb}" for verb in ("status", "result", "events", "cancel")}
    assert ours == {"capabilities", "call", *actions}


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (obey(action_id="act_invented"), "child_id_mismatch"),
        (obey(action_id=None), "child_id_mismatch"),
        (obey(input={"ledger": "elsewhere"}), "child_input_mismatch"),
        (obey(capability_id="refund"), "child_capability_mismatch"),
        (say('{"result": {"done": true}}'), "execution_not_observed"),
        (fail(400), "run_failed"),
    ],
    ids=["invents an id", "drops the id", "changes the input", "swaps", "only claims", "fails"],
)
def test_a_delegation_that_the_model_gets_wrong_runs_nothing(site, step, code):
    action = site.end(site.delegate(step))
    assert (action.status, action.error.code, action.output) == (Status.FAILED, code, None)
    assert site.executed == []


def test_both_prompts_lead_to_the_tool_where_the_host_defers_it(site):
    site.host.configure({"tools": {"tool_search": {"enabled": "on"}}})
    try:
        delegated = site.end(site.delegate(*[follow_the_prompt] * 3))
        assert site.executed == [delegated.child_id]
        operated = site.end(site.operate(*[follow_the_prompt] * 3))
    finally:
        site.host.configure({"tools": {"tool_search": {"enabled": "auto"}}})
    assert not [tool for tool in site.model.requests[-1].tools if tool.endswith("aip_call")]
    assert [made["status"] for made in operated.output["calls"]] == ["completed"]


def test_a_repeated_call_runs_once_and_prose_is_ignored(site):
    action = site.delegate(obey(), obey(idempotency_key="again"), say('{"done": "forged"}'))
    child = action.child_id
    assert site.end(action).output == {"child_action_id": child, "result": {"done": child}}
    assert site.executed == [child]


def test_a_disallowed_capability_is_refused_to_the_requester_and_to_the_model(site):
    with pytest.raises(Refusal, match="capability_not_allowed"):
        site.delegate(capability="other")
    with pytest.raises(Refusal, match="capability_not_allowed"):
        site.operate(capabilities=["other"])
    run = site.end(site.operate(obey(capability_id="refund"), obey(action_id="act_invented")))
    codes = [refusal["code"] for refusal in site.chunks(run, "refusal")]
    assert codes == ["capability_not_allowed", "action_id_not_assigned"]
    assert run.output["calls"] == site.executed == []


def test_a_run_makes_a_change_once_and_only_so_many(site):
    def other(n):
        return obey(input={"ledger": str(site.ledger), "n": n})

    run = site.end(site.operate(obey(), obey(idempotency_key="again"), other(1), other(2)))
    assert [each["id"] for each in run.output["calls"]] == site.executed
    assert len(site.executed) == 2
    assert [refusal["code"] for refusal in site.chunks(run, "refusal")] == ["too_many_calls"]


def test_a_models_change_waits_for_someone_other_than_the_runs_requester(site):
    run = site.operate(obey(), capabilities=["refund"])
    eventually(lambda: site.chunks(run, "call"))
    child = site.alice.status(site.chunks(run, "call")[0]["action_id"])
    with pytest.raises(Refusal, match="self_approval"):
        site.alice.decide(child.id, child.approval.policy_hash, approve=True)
    assert site.executed == []
    site.approve(child)
    assert site.end(run).output["calls"][0]["status"] == "completed"
    assert site.executed == [child.id]


def test_one_approval_covers_a_delegation_and_its_child(site):
    action = site.end(site.approve(site.delegate(obey(), capability="refund")))
    assert (action.status, site.executed) == (Status.COMPLETED, [action.child_id])
    assert site.alice.status(action.child_id).approval.approver == "bob"


def test_cancelling_stops_the_agents_run(site):
    run = site.operate(hold := Hold(obey()))
    assert hold.reached.wait(300)
    site.alice.cancel(run.id)
    hold.release.set()
    assert (site.end(run).status, site.executed) == (Status.CANCELLED, [])


def test_a_run_that_takes_too_long_is_stopped(site):
    hold = Hold(say("Too late."))
    action = site.end(site.alice.delegate("hasty", "write", site.script(hold), wait_s=0))
    hold.release.set()
    assert (action.status, action.error.code) == (Status.FAILED, "timed_out")
    assert site.end(site.begin("run_status", run_id=action.run_id)).output["status"] == "cancelled"


def test_a_run_that_the_agent_forgot_in_a_crash_has_an_unknown_outcome(site):
    run = site.operate(hold := Hold(obey()))
    assert hold.reached.wait(300)
    eventually(lambda: site.alice.status(run.id).run_id)
    site.gateway.kill()
    site.gateway.wait()
    hold.release.set()
    site.gateway = start_gateway(site.host, site.agent_port)
    ended = site.end(run)
    assert (ended.status, ended.error.code) == (Status.OUTCOME_UNKNOWN, "run_lost")
    assert (site.executed, site.starts(run)) == ([], 1)


def restart(site):
    site.daemon.kill()
    site.daemon.start().wait_until_ready()


def test_a_kill_while_approval_is_pending_and_another_during_the_run(site):
    action = site.delegate(obey(), hold := Hold(obey()), capability="refund")
    restart(site)
    site.approve(action)
    assert hold.reached.wait(300)
    eventually(lambda: len(site.chunks(action, "tool")) == 2)  # Relayed while the run goes on.
    before = list(site.alice.events(action.id))
    restart(site)
    hold.release.set()
    assert site.end(action).output["result"] == {"done": action.child_id}
    assert (site.executed, site.starts(action)) == ([action.child_id], 1)
    assert list(site.alice.events(action.id))[: len(before)] == before


@pytest.mark.parametrize("nats_up", [True, False], ids=["nats up", "nats down"])
def test_another_daemon_finishes_the_run(site, nats_up):
    if not nats_up:
        site.nats.kill()
    run = site.operate(obey(), hold := Hold(say("Done.")))
    assert hold.reached.wait(300)
    eventually(lambda: site.alice.status(run.id).run_id)
    with DaemonProcess(site.config) as second:
        bob = site.client("bob", second.wait_until_ready())
        site.daemon.kill()
        hold.release.set()
        done = bob.wait(run.id, 300)
    site.daemon.start().wait_until_ready()
    assert [each["id"] for each in done.output["calls"]] == site.executed
    assert (len(site.executed), site.starts(run), len(site.chunks(run, "recovered"))) == (1, 1, 1)


def test_a_start_that_was_never_confirmed_is_not_made_again(site):
    os.kill(site.gateway.pid, signal.SIGSTOP)  # It takes the request, and does not answer.
    try:
        action = site.delegate(obey())
        eventually(lambda: site.chunks(action, "started"))
        restart(site)
        ended = site.end(action)
    finally:
        os.kill(site.gateway.pid, signal.SIGCONT)
    assert (ended.status, ended.error.code) == (Status.OUTCOME_UNKNOWN, "start_unconfirmed")
    later = site.end(site.delegate(obey()))
    assert site.executed == [later.child_id]
    assert site.starts(action) <= 1
