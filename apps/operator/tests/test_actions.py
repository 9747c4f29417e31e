import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from operator_kit import CAPABILITIES, eventually, python, refusal

from hermes_operator import Status

NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOTAL = {"properties": {"total": {}, "text": {}}, "additionalProperties": False}


@pytest.fixture(scope="module")
def site(module_site):
    more = {
        "typed": python("echo", read_only=True, input_schema=NUMBER),
        "billing": python("echo", read_only=True, scope="billing:read"),
        "private": python("echo", read_only=True, tenants=["acme"]),
        "odd.read": python("misbehave", read_only=True, output_schema=TOTAL),
        "odd.write": python("misbehave", approval=False),
        "brief.read": python("work", read_only=True, timeout_s=0.2),
        "brief.write": python("work", approval=False, timeout_s=0.2),
    }
    return module_site.serve(capabilities=CAPABILITIES | more)


@pytest.fixture(scope="module")
def alice(site):
    return site.client()


def test_a_value_comes_back_as_it_was_sent(alice):
    value = {"text": "Zoë \x00 '; --", "n": [0, -1, 2**63 - 1, 0.1, 1e300], "no": None, "b": True}
    action = alice.call("echo", value)
    assert action.status is Status.COMPLETED
    assert json.dumps(alice.status(action.id).output) == json.dumps(value)


def test_chunks_are_numbered_and_can_be_replayed_from_any_point(alice):
    action = alice.call("echo")
    chunks = list(alice.events(action.id))
    assert [(chunk.sequence, chunk.kind) for chunk in chunks] == [(0, "started"), (1, "done")]
    assert chunks[-1].data["result_sha256"] == action.result_sha256
    assert list(alice.events(action.id, start=1)) == chunks[1:]


def test_a_call_repeated_by_many_at_once_runs_once(site, alice):
    def call(_):
        return alice.call("write", site.job(), idempotency_key="once")

    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(call, range(10)))
    assert len({action.id for action in answers}) == 1
    assert alice.wait(answers[0].id).status is Status.COMPLETED
    assert site.runs(answers[0]) == 1


def test_a_key_belongs_to_one_request_of_one_caller(site, alice):
    first = alice.call("echo", {"n": 1}, idempotency_key="k")
    for other in (("echo", {"n": 2}), ("echo", {"n": True}), ("typed", {"n": 1})):
        assert refusal(alice.call, *other, idempotency_key="k") == "idempotency_conflict"
    for stranger in (site.client("bob"), site.client("alice", "globex")):
        assert stranger.call("echo", {"n": 1}, idempotency_key="k").id != first.id


def test_another_tenants_action_cannot_be_seen_or_touched(site, alice):
    action, stranger = alice.call("refund", site.job()), site.client("alice", "globex")
    for attempt in (stranger.status, stranger.wait, stranger.cancel):
        assert refusal(attempt, action.id) == "action_not_found"
    assert refusal(list, stranger.events(action.id)) == "action_not_found"
    assert action.id not in [each.id for each in stranger.actions().actions]
    assert alice.status(action.id).status is Status.PENDING_APPROVAL


def test_capabilities_follow_tenant_and_scope(site, alice):
    assert refusal(site.client("eve", "globex").call, "private") == "unknown_capability"
    assert refusal(alice.call, "billing") == "insufficient_scope"
    assert "billing" not in [each["id"] for each in alice.capabilities()]
    clerk = site.client("clerk", "acme", ["action:write", "billing:read"])
    assert clerk.call("billing").status is clerk.call("private").status is Status.COMPLETED
    assert refusal(site.client("r", "acme", ["action:read"]).call, "echo") == "insufficient_scope"


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("capability", "value", "code"),
    [
        ("ecko", {}, "unknown_capability"),
        ("typed", {"n": "1"}, "invalid_input"),
        ("echo", {"n": float("nan")}, "invalid_input"),
        ("echo", {"n": 2**64}, "invalid_input"),
        ("echo", {"text": "\ud800"}, "invalid_input"),
        ("echo", [1], "invalid_input"),
        ("echo", {"text": "x" * 2**20}, "too_large"),
        ("echo", {"text": "x" * 2**22}, "too_large"),
        ("echo", nested(32), "too_large"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_stored(alice, capability, value, code):
    before = alice.actions(limit=1).actions
    assert refusal(alice.call, capability, value) == code
    assert [a.id for a in alice.actions(limit=1).actions] == [a.id for a in before]


@pytest.mark.parametrize(
    "value", [{"text": "x" * (2**20 - 100)}, nested(31)], ids=["size", "depth"]
)
def test_input_just_inside_the_limits_is_taken(site, value):
    assert site.client("alice", "bulk").call("echo", value).output == value


def test_only_an_agent_names_action_ids(alice):
    code = refusal(alice.tool, "aip_call", capability_id="echo", action_id="act_mine")
    assert code == "action_id_not_assigned"


@pytest.mark.parametrize(
    ("capability", "how", "status", "code"),
    [
        ("odd.read", "raise", Status.FAILED, "capability_raised"),
        ("odd.read", "exit", Status.FAILED, "capability_raised"),
        ("odd.read", "nan", Status.FAILED, "invalid_output"),
        ("odd.read", "leak", Status.FAILED, "invalid_output"),
        ("odd.read", "large", Status.FAILED, "too_large"),
        ("odd.write", "refuse", Status.FAILED, "out_of_stock"),
        ("odd.write", "raise", Status.OUTCOME_UNKNOWN, "capability_raised"),
    ],
)
def test_a_failure_is_named_and_gives_nothing_away(alice, capability, how, status, code):
    action = alice.wait(alice.call(capability, {"how": how}).id)
    assert (action.status, action.error.code, action.output) == (status, code, None)
    assert not any(secret in action.to_text() for secret in ("hunter2", "4111111111"))


@pytest.mark.parametrize(
    ("capability", "status"),
    [("brief.read", Status.FAILED), ("brief.write", Status.OUTCOME_UNKNOWN)],
)
def test_a_timeout_is_a_failure_only_if_nothing_could_change(site, alice, capability, status):
    action = alice.wait(alice.call(capability, site.job(until=capability)).id)
    site.release(capability)
    assert (action.status, action.error.code) == (status, "timed_out")


def test_cancelling_drops_a_read_and_sees_a_change_through(site, alice):
    read, write = (alice.call(name, site.job("cancel"), wait_s=0) for name in ("read", "write"))
    eventually(lambda: site.runs(read) and site.runs(write))
    assert alice.cancel(write.id).cancel_requested
    alice.cancel(read.id)
    assert alice.wait(read.id).status is Status.CANCELLED
    site.release("cancel")
    assert alice.wait(write.id).status is Status.COMPLETED


def test_a_colleague_cancels_only_as_an_approver(site, alice):
    action = alice.call("refund", site.job())
    assert refusal(site.client("bob", "acme", ["action:write"]).cancel, action.id) == "not_owner"
    assert site.client("bob").cancel(action.id).status is Status.CANCELLED


def test_the_list_pages_through_every_action_once(site):
    client = site.client("alice", "pages")
    made = [client.call("echo", {"n": n}).id for n in range(5)]
    first = client.actions(limit=3).actions
    rest = client.actions(before=first[-1].id).actions
    assert [action.id for action in (*first, *rest)] == made[::-1]
    assert client.actions(status="failed").actions == ()


def test_a_callers_text_stays_text(alice):
    action = alice.call("echo", {"note": "<script>\x1b[2J\u202e"})
    assert "<script>" not in action._repr_html_()
    assert not {"\x1b", "\u202e"} & set(action.to_text())
