import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_nerve import parse_card
from hermes_nerve.supervision.budget import token_target
from hermes_nerve.supervision.session import GRACE_TURNS, Act, Call
from hermes_nerve.supervision.signals import Step, fingerprint
from hermes_nerve.supervision.status import card_status

RED = Step("pytest -q", "E   assert 1 == 2\n1 failed in 0.12s", failed=True)
GREEN = Step("pytest -q", "1 passed", failed=False)
CARD = ("`true` passes", "`a.txt` exists", "Token budget: 100k")


def play(worker, *steps, tokens=0):
    """The directive that comes with each step's result."""
    heard = []
    for step in steps:
        worker.session.after_model(tokens, 0, 0)
        worker.session.finish(5)
        worker.session.after_tool(step)
        worker.session.finish(5)
        heard.append(worker.session.take_directives())
    return heard


def reads(count):
    return [Step(f"read_file {n}", f"text {n}", failed=False) for n in range(count)]


def with_backend(kanban, server, **settings):
    return kanban.create(
        *CARD, backend="laya", laya={"base_url": server.url, "retries": 0}, **settings
    ).claim()


def test_the_target_follows_its_formula_and_has_a_floor():
    two = parse_card("DoD:\n- a\n- b")
    assert token_target(two, "x" * 1000) == 370_000  # (120k + 2 * 75k + 25k) * 1.25 = 368,750
    assert token_target(two, "", scale=0.01) == 70_000
    assert token_target(parse_card("DoD:\n" + "- a\n" * 60), "") == 2_000_000


@given(st.floats(0, 99), st.integers(0, 2**48), st.integers(1, 999))
def test_a_fingerprint_ignores_noise_but_not_the_failure(seconds, address, line):
    def step(value, *noise):
        text = "a.py:{2}: got {3} at {1:#x} in /tmp/run-{2}/x\n1 failed in {0:.2f}s"
        return Step("pytest", text.format(*noise, value), failed=True)

    assert fingerprint(step(4, seconds, address, line)) == fingerprint(step(4, 1, 1, 1))
    assert fingerprint(step(5, seconds, address, line)) != fingerprint(step(4, 1, 1, 1))


def test_healthy_work_passes_both_checkpoints_in_silence(kanban, server):
    worker = with_backend(kanban, server)
    assert not any(play(worker, *[RED, *reads(2), GREEN] * 4, tokens=5000))
    assert [check["fraction"] for check in worker.events("BUDGET_CHECK")] == [0.4, 0.7]
    assert server.requests == []


def test_a_loop_gets_one_replan_then_a_checkpoint_and_review(kanban):
    worker = kanban.create(*CARD).claim()
    heard = play(worker, *[RED] * 6, tokens=1000)
    assert [bool(text) for text in heard] == [False, False, True, False, False, True]
    assert heard[2].startswith("[Nerve] REPLAN: `pytest -q` failed the same way 3 times: E assert")
    assert "Make no more changes" in heard[5]

    endings = [worker.session.before_model() for _ in range(GRACE_TURNS + 1)]
    assert [bool(ending) for ending in endings] == [False] * GRACE_TURNS + [True]
    assert "Verified: DOD-01." in kanban.board.reviews[0][0]
    assert card_status(worker.supervisor)["tokens"]["estimated_avoided"] == 94_000


def test_a_worker_that_heeds_the_replan_is_left_alone(kanban):
    worker = kanban.create(*CARD).claim()
    heard = play(worker, RED, RED, RED, RED, GREEN, RED, RED, GREEN)
    assert sum(map(bool, heard)) == 1
    assert worker.session.before_tool(Call(Act.CHANGE)) is None


def test_repeating_a_refused_completion_is_a_loop_too(kanban):
    worker = kanban.create(*CARD).claim()
    heard = [worker.complete() for _ in range(3)]
    assert ["REPLAN" in text for text in heard] == [False, False, True]


def test_shadow_mode_only_logs_but_the_gate_still_holds(kanban):
    worker = kanban.create(*CARD, trajectory_mode="shadow").claim()
    assert not any(play(worker, *[RED] * 9, tokens=50_000))
    assert worker.session.before_tool(Call(Act.CHANGE)) is None
    assert [hold["applied"] for hold in worker.events("HOLD")] == [False]
    assert "DOD-02 FAIL" in worker.complete()


@pytest.mark.parametrize(
    ("call", "allowed"),
    [
        (Call(Act.CHANGE), False),
        (Call(Act.CHANGE, delegated=True), False),
        (Call(Act.LOOK), True),
        (Call(Act.COMMAND, "git add -A && git commit -m 'a; b > c'"), True),
        (Call(Act.COMMAND, "git status; pytest"), False),
        (Call(Act.COMMAND, "git status & pytest"), False),
        (Call(Act.COMMAND, "git diff > a.py"), False),
        (Call(Act.COMMAND, 'git commit -m "$(make)"'), False),
    ],
)
def test_an_enforced_replan_allows_only_a_checkpoint(kanban, call, allowed):
    worker = kanban.create(*CARD, trajectory_mode="enforced").claim()
    play(worker, RED, RED, RED)
    assert (worker.session.before_tool(call) is None) is allowed


@pytest.mark.parametrize(
    ("belief", "heard", "held"),
    [
        (("CONTINUE", 0.99), None, False),
        (("WATCH", 0.8), "WATCH", False),
        (("REPLAN", 0.85), None, False),
        (("REPLAN", 0.9), "Make one criterion pass", False),
        (("BLOCK", 0.9), "BLOCK", True),
    ],
)
def test_one_backend_call_decides_and_only_confidence_is_passed_on(
    kanban, server, belief, heard, held
):
    server.beliefs = {"trajectory": belief, "next_step": ("narrow", 0.7)}
    worker = with_backend(kanban, server)
    said = [text for text in play(worker, *[RED] * 5) if text]

    assert len(server.requests) == 1
    assert [heard in text for text in said] == ([True] if heard else [])
    assert bool(worker.session.before_tool(Call(Act.CHANGE))) is held


def test_a_failing_backend_falls_back_to_the_rule(kanban, server):
    server.faults = [500]
    assert "REPLAN" in play(with_backend(kanban, server), RED, RED, RED)[2]


def test_backend_calls_keep_to_the_cooldown_and_the_allowance(kanban, server):
    worker = with_backend(kanban, server, supervisor_fraction=0.012)  # Room for two calls.
    play(worker, *[RED] * 10, tokens=1000)
    assert len(server.requests) == 1
    heard = play(worker, *[RED] * 10, tokens=1000)
    assert len(server.requests) == 2
    assert any("REPLAN" in text for text in heard if text)


def test_an_unhealthy_checkpoint_asks_once(kanban, server):
    worker = with_backend(kanban, server)
    play(worker, *[Step("ls", "same", failed=False)] * 12, tokens=5000)
    (request,) = server.requests
    assert "40% of the token target is spent; 7 of the last 7" in request["state"]


def test_healthy_work_gets_one_extension_and_can_still_complete_after_it(kanban, project):
    worker = kanban.create(*CARD).claim()
    heard = play(worker, *reads(13), tokens=10_000)
    assert worker.events("EXTENSION") == [{"tokens": 25_000}]
    assert [n for n, text in enumerate(heard) if text] == [12]
    project.write({"a.txt": ""})
    assert (worker.complete(), kanban.board.now.status) == (None, "done")


@pytest.mark.parametrize(("finishes", "event"), [(0.7, "EXTENSION"), (0.3, "HOLD")])
def test_a_backends_forecast_decides_the_extension(kanban, server, finishes, event):
    server.beliefs = {"finishes": finishes}
    worker = with_backend(kanban, server)
    play(worker, *reads(1), tokens=100_000)
    assert [e["type"] for e in card_status(worker.supervisor)["control"]] == [event]


def test_reasoning_tokens_are_not_counted_twice(kanban):
    worker = kanban.create(*CARD).claim()
    worker.session.after_model(1000, 50, 10)
    tokens = card_status(worker.supervisor)["tokens"]
    assert (tokens["worker"], tokens["worker_reasoning"]) == (1050, 10)
