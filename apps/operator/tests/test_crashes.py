"""Daemons as real processes, killed with SIGKILL. The ledger says what really ran."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from operator_kit import approve, eventually, refusal

from hermes_operator import Status
from hermes_operator.notices import Notices
from hermes_operator.qualification.services import DaemonProcess


def start(site, **settings):
    daemon = DaemonProcess(site.configure(**settings))
    site.cleanup.callback(daemon.kill)
    return daemon.start().wait_until_ready()


@pytest.fixture
def shared(fresh, postgres):
    name = f"shared_{os.urandom(4).hex()}"
    fresh.database = postgres.create(name, name)
    return fresh


def leave_work_unfinished(site, client):
    pending = client.call("refund", site.job())
    read, write = (client.call(name, site.job("go"), wait_s=0) for name in ("read", "write"))
    eventually(lambda: site.runs(read) and site.runs(write))
    return pending, read, write


def assert_nothing_lost_or_doubled(site, url, pending, read, write):
    bob = site.client("bob", url=url)
    assert bob.status(pending.id) == pending
    lost = bob.wait(write.id, 300)
    assert (lost.status, lost.error.code) == (Status.OUTCOME_UNKNOWN, "daemon_lost")
    site.release("go")
    approve(bob, pending)
    assert bob.wait(pending.id).status is bob.wait(read.id).status is Status.COMPLETED
    assert (site.runs(pending), site.runs(write)) == (1, 1)


def test_a_restarted_daemon_takes_up_its_work(fresh):
    daemon = start(fresh, lease_s=2)
    work = leave_work_unfinished(fresh, fresh.client(url=daemon.url))
    daemon.kill()
    assert_nothing_lost_or_doubled(fresh, daemon.start().wait_until_ready().url, *work)


def test_sigterm_hands_work_over_without_the_wait_for_its_lease(fresh):
    daemon = start(fresh, lease_s=3600)
    work = leave_work_unfinished(fresh, fresh.client(url=daemon.url))
    os.kill(daemon.pid, signal.SIGTERM)
    assert_nothing_lost_or_doubled(fresh, fresh.serve().url, *work)


@pytest.mark.parametrize("nats_up", [True, False], ids=["nats up", "nats down"])
def test_a_second_daemon_takes_over(shared, nats, nats_up):
    first = start(shared, nats=nats.url, lease_s=2)
    eventually(lambda: first.health().get("nats") == "up")
    work = leave_work_unfinished(shared, shared.client(url=first.url))
    if not nats_up:
        nats.kill()
    second = shared.serve(nats=nats.url)
    first.kill()
    assert_nothing_lost_or_doubled(shared, second.url, *work)


def test_a_daemon_that_wakes_after_losing_its_lease_cannot_change_the_result(shared):
    sleeper = start(shared, lease_s=2)
    write = shared.client(url=sleeper.url).call("write", shared.job("go"), wait_s=0)
    eventually(lambda: shared.runs(write))
    os.kill(sleeper.pid, signal.SIGSTOP)
    other = shared.serve().client()
    ended = other.wait(write.id)
    shared.release("go")
    os.kill(sleeper.pid, signal.SIGCONT)
    eventually(lambda: "taken over" in sleeper.log.read_text())
    assert ended.status is Status.OUTCOME_UNKNOWN
    assert other.status(write.id) == ended


def test_two_daemons_share_work_and_run_each_action_once(shared, nats):
    clients = [shared.serve(nats=nats.url, workers=2).client() for _ in range(2)]

    def call(index):  # Each key goes to both daemons.
        key = str(index // 2)
        return clients[index % 2].call("write", shared.job("go"), idempotency_key=key, wait_s=0)

    with ThreadPoolExecutor(8) as pool:
        actions = {action.id: action for action in pool.map(call, range(40))}
    eventually(lambda: sum(map(shared.runs, actions.values())) == 4)
    shared.release("go")
    assert [clients[0].wait(each).status for each in actions] == [Status.COMPLETED] * 20
    assert [shared.runs(action) for action in actions.values()] == [1] * 20
    assert len({next(clients[0].events(each)).data["daemon"] for each in actions}) == 2


def test_notices_cross_nats_again_after_it_was_down(nats):
    async def until(condition):
        while not condition():
            await asyncio.sleep(0.05)

    async def exchange():
        here, there = Notices(poll_s=3600), Notices(poll_s=3600)
        sharing = [asyncio.create_task(each.share(nats.url)) for each in (here, there)]
        await until(lambda: here.shared and there.shared)
        nats.kill()
        await until(lambda: not (here.shared or there.shared))
        nats.start()
        with there.watch("act_1") as pause:
            woken = asyncio.create_task(pause(3600))
            await until(lambda: here.send("act_1") or woken.done())
        for task in sharing:
            task.cancel()
        await asyncio.wait(sharing)
        return woken.done()

    assert asyncio.run(asyncio.wait_for(exchange(), 120))


def test_a_result_in_hand_outlasts_a_restart_of_the_database(shared, postgres):
    alice = shared.serve().client()
    action = alice.call("write", shared.job("go"), wait_s=0)
    eventually(lambda: shared.runs(action))
    postgres.stop()
    try:
        shared.release("go")
        assert refusal(alice.call, "echo") == "store_unavailable"
    finally:
        postgres.start().wait_until_ready()
    assert alice.wait(action.id).status is Status.COMPLETED
    assert shared.runs(action) == 1
