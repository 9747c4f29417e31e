import pytest

from hermes_nerve import NerveError, State
from hermes_nerve.errors import BoardError, HandoffRejected
from hermes_nerve.supervision.board import Review
from hermes_nerve.supervision.completion import close, settle
from hermes_nerve.supervision.session import PENDING, Act, Call
from hermes_nerve.supervision.status import card_status

OK = "`grep -q ok a.txt` succeeds"
CLEAR = "The wording is clear"


@pytest.fixture
def judged(kanban, project, server):
    """A worker whose mechanical criterion holds, with two semantic ones and a backend."""
    kanban.create(
        OK, CLEAR, "Nothing is rude", backend="laya", laya={"base_url": server.url, "retries": 0}
    )
    worker = kanban.claim()
    project.write({"a.txt": "ok"})
    return worker


def test_a_pass_closes_the_card_with_nerves_summary_and_ends_the_run(kanban, project):
    worker = kanban.create(OK, "The summary lists each command and result").claim()
    assert "DOD-02 WAITING" in worker.complete()
    assert "still open" in worker.session.reminder()
    project.write({"a.txt": "ok"})
    assert worker.complete(metadata={"mine": 1, "nerve": "forged"}, artifacts=["a.txt"]) is None

    (handoff,) = kanban.board.handoffs
    assert "`grep -q ok a.txt` exited 0" in handoff["summary"]
    assert (handoff["metadata"]["mine"], handoff["artifacts"]) == (1, ["a.txt"])
    assert handoff["metadata"]["nerve"]["criteria"]["DOD-01"] == "VERIFIED_PASS"
    assert "closed" in worker.session.before_model()
    assert "Do nothing more" in worker.session.before_tool(Call(Act.CHANGE))


def test_an_edit_between_the_pass_and_the_transition_keeps_the_card_open(kanban, project):
    worker = kanban.create(OK).claim()
    project.write({"a.txt": "ok"})
    call = Call(Act.COMPLETE)
    assert worker.session.before_tool(call) is None
    assert card_status(worker.supervisor)["phase"] == "COMPLETE_READY"
    project.write({"a.txt": "no"})

    with pytest.raises(BoardError, match="files changed"):
        worker.session.perform(call)
    assert (kanban.board.now.status, worker.session.before_model()) == ("running", None)


def test_the_transition_is_retried_without_the_worker(kanban):
    worker = kanban.create("`true` passes").claim()
    kanban.board.errors = [BoardError("locked")] * 2
    assert (worker.complete(), kanban.board.now.status) == (None, "done")


def test_a_successor_finishes_a_transition_that_kept_failing_before_any_model_call(kanban):
    worker = kanban.create("`true` passes").claim()
    kanban.board.errors = [BoardError("locked")] * 3
    worker.complete()
    assert "did not close the card: locked" in worker.session.before_model()
    assert "closed" in kanban.claim().session.before_model()
    assert kanban.board.now.status == "done"


def test_a_reopened_card_is_not_closed_by_its_old_completion(kanban):
    kanban.create("`true` passes").claim().complete()
    assert kanban.claim().session.before_model() is None
    assert len(kanban.board.handoffs) == 1


def test_a_hand_off_that_the_board_rejects_goes_back_to_the_worker(kanban):
    worker = kanban.create("`true` passes").claim()
    kanban.board.errors = [HandoffRejected("no such artifact")]
    with pytest.raises(BoardError, match="no such artifact"):
        worker.complete()
    assert worker.session.before_model() is None
    assert (worker.complete(), kanban.board.now.status) == (None, "done")


def test_children_nested_agents_and_stale_runs_are_fenced(kanban):
    first = kanban.create("`true` passes").claim()
    assert "own worker" in first.complete(delegated=True)
    assert "own worker" in first.session.before_tool(Call(Act.BLOCK, delegated=True))
    assert "own worker" in kanban.join("a nested agent").complete()
    second = kanban.claim()
    assert "no longer holds" in first.complete()
    assert first.session.before_model()
    assert kanban.board.handoffs == []
    assert second.complete() is None


@pytest.mark.parametrize("ending", ["true", "false"])
def test_a_long_check_goes_on_after_the_hook_returns_and_runs_once(kanban, tmp_path, ending):
    go, runs = tmp_path / "go", tmp_path / "runs"
    waits = f"`echo x >> {runs}; until test -e {go}; do sleep 0.01; done; {ending}` succeeds"
    worker = kanban.create(waits, hook_deadline_seconds=0.5).claim()
    assert worker.complete() == PENDING
    go.touch()

    if ending == "true":
        assert "closed" in worker.session.before_model()
    else:
        assert worker.session.before_model() is None
        while (answer := worker.complete()) == PENDING:
            pass
        assert "exited 1" in answer
    assert runs.read_text() == "x\n"


def test_a_model_is_not_asked_while_a_mechanical_criterion_fails(judged, project, server):
    server.beliefs = {"DOD-02": 1.0, "DOD-03": 1.0}
    project.write({"a.txt": "no"})
    assert "DOD-01 FAIL" in judged.complete()
    assert server.requests == []


def test_the_remainder_is_one_batch_with_the_diff_and_without_secrets(judged, project, server):
    server.beliefs = {"DOD-02": 0.95, "DOD-03": 0.9, "DOD-01": 0.0}
    project.write({".env": "PLAIN=hunter2", "b.py": "api_key = 'abc123def456ghi789'"})
    assert judged.complete() is None

    (request,) = server.requests
    assert list(request["questions"]) == ["DOD-02", "DOD-03"]
    assert "=== a.txt (added)\n@@ -0,0 +1 @@\n+ok" in request["state"]
    assert "hunter2" not in request["state"]
    assert "abc123" not in request["state"]
    assert card_status(judged.supervisor)["tokens"]["supervisor"] == 307


def test_a_models_fail_is_not_asked_again_and_a_dispute_goes_to_a_person(judged, server):
    server.beliefs = {"DOD-02": 0.02, "DOD-03": 0.99}
    assert "DOD-02 FAIL" in judged.complete()
    server.beliefs["DOD-02"] = 1.0
    assert "the worker disagrees" in judged.complete()
    assert (len(server.requests), judged.board.now.status) == (1, "blocked")


@pytest.mark.parametrize(
    ("trouble", "detail"),
    [("doubt", "unsure"), ("outage", "HTTP 503"), ("size", "larger than"), ("junk", "not a /v1")],
)
def test_whatever_a_model_cannot_settle_goes_to_review(judged, project, server, trouble, detail):
    server.beliefs = {"DOD-02": 0.89 if trouble == "doubt" else 1.0, "DOD-03": 1.0}
    server.faults = {"outage": [503], "junk": [b"<html>"]}.get(trouble, [])
    project.write({"big.txt": "line\n" * 1000 * (trouble == "size")})
    assert detail in judged.complete()
    assert judged.board.now.status == "blocked"


def test_a_person_settles_the_remainder_for_this_content_only(kanban, project):
    worker = kanban.create(OK, CLEAR).claim()
    project.write({"a.txt": "ok"})
    person = kanban.supervisor()
    with pytest.raises(NerveError, match="is running"):
        settle(person, "ada")
    assert "went to review" in worker.complete(artifacts=["a.txt"])

    assert settle(person, "ada").passed
    project.write({"a.txt": "ok, but edited"})
    assert not close(person, None)
    assert settle(person, "ada").passed
    assert close(person, None)
    assert kanban.board.handoffs[0]["artifacts"] == ["a.txt"]
    assert "judged by person:ada" in kanban.board.handoffs[0]["summary"]


def test_a_person_cannot_accept_over_a_mechanical_failure(kanban):
    kanban.create(OK, CLEAR).claim().supervisor.hand_off(1, "stuck")
    person = kanban.supervisor()
    with pytest.raises(NerveError, match="checks DOD-01 itself"):
        settle(person, "ada", ["DOD-01"])
    assert list(settle(person, "ada").states.values()) == [State.FAIL, State.NEEDS_REVIEW]
    assert not close(person, None)


def test_a_rejection_reaches_the_successor_and_binds_until_the_files_change(kanban, project):
    kanban.create(CLEAR).claim().complete()
    settle(kanban.supervisor(), "ada", accept=False, note="Say it in plain words.")
    successor = kanban.claim()
    assert "Say it in plain words." in successor.briefing
    assert "DOD-01 FAIL" in successor.complete()
    project.write({"a.txt": "plain words"})
    assert "went to review" in successor.complete()


def test_content_that_comes_back_from_a_reviewing_agent_goes_to_a_person(kanban):
    kanban.create(CLEAR).claim().complete()
    kanban.claim().complete()
    assert [why for _, why in kanban.board.reviews] == [Review.FINISHED, Review.PERSON]


def test_a_card_closed_behind_nerves_back_is_shown_as_such(kanban):
    worker = kanban.create(OK).claim()
    kanban.board.complete("t_1", {})
    assert card_status(worker.supervisor)["phase"] == "CLOSED_WITHOUT_PROOF"
