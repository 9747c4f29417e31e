from concurrent.futures import ThreadPoolExecutor

import pytest
from operator_kit import CAPABILITIES, approve, python, refusal

from hermes_operator import Refusal, Status


@pytest.fixture(scope="module")
def site(module_site):
    return module_site.serve()


@pytest.fixture(scope="module")
def alice(site):
    return site.client()


@pytest.fixture(scope="module")
def bob(site):
    return site.client("bob")


@pytest.fixture
def pending(site, alice):
    return alice.call("refund", site.job())


def test_a_change_waits_for_another_principal(site, alice, bob, pending):
    assert alice.wait(pending.id, 0.5).status is Status.PENDING_APPROVAL
    assert site.runs(pending) == 0
    approve(bob, pending, reason="ticket 7")
    done = alice.wait(pending.id)
    assert (done.status, site.runs(done)) == (Status.COMPLETED, 1)
    assert (done.approval.approver, done.approval.reason) == ("bob", "ticket 7")
    kinds = [chunk.kind for chunk in alice.events(done.id)]
    assert kinds == ["pending_approval", "approval", "started", "done"]


def test_nobody_approves_their_own_action_even_with_another_token(site, pending):
    assert refusal(approve, site.client("alice"), pending) == "self_approval"


def test_approving_needs_the_scope_and_the_tenant(site, pending):
    clerk = site.client("bob", "acme", ["action:read", "action:write"])
    assert refusal(approve, clerk, pending) == "insufficient_scope"
    assert refusal(approve, site.client("bob", "globex"), pending) == "approval_not_found"


def test_an_approval_cannot_be_replayed_on_its_action_or_on_a_twin(site, alice, bob, pending):
    twin = alice.call("refund", site.job())
    approve(bob, pending)
    assert refusal(approve, bob, pending) == "approval_already_decided"
    used = pending.approval.policy_hash
    assert refusal(bob.decide, twin.id, used, approve=True) == "policy_mismatch"
    alice.wait(pending.id)
    assert (site.runs(pending), site.runs(twin)) == (1, 0)


def test_of_racing_decisions_one_counts(site, alice, bob, pending):
    def decide(index):
        try:
            return approve(bob, pending, approve=bool(index % 2)).approval.decision
        except Refusal as refused:
            return refused.code

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(decide, range(8)))
    assert answers.count("approval_already_decided") == 7
    alice.wait(pending.id)
    assert site.runs(pending) == answers.count("approved")


def test_a_denial_is_final(site, bob, pending):
    denied = approve(bob, pending, approve=False, reason="too much")
    assert (denied.error.code, denied.error.message) == ("approval_denied", "too much")
    assert refusal(approve, bob, pending) == "approval_already_decided"
    assert site.runs(pending) == 0


def test_a_cancelled_action_cannot_be_approved(alice, bob, pending):
    alice.cancel(pending.id)
    assert refusal(approve, bob, pending) == "approval_closed"


def test_an_approval_runs_out(fresh):
    alice = fresh.serve(approval_ttl_s=0.1).client()
    action = alice.call("refund", fresh.job())
    assert alice.wait(action.id).error.code == "approval_expired"
    assert refusal(approve, fresh.client("bob"), action) == "approval_closed"


def test_an_approval_does_not_survive_a_change_of_the_capability(fresh):
    action = fresh.serve().client().call("refund", fresh.job())
    fresh.cleanup.close()
    fresh.serve(capabilities=CAPABILITIES | {"refund": python("echo", timeout_s=300)})
    assert refusal(approve, fresh.client("bob"), action) == "policy_changed"
    assert approve(fresh.client("bob"), action, approve=False).status is Status.FAILED
