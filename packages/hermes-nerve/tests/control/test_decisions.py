"""The eight decision tools, through their schemas, against a scripted decision server."""

import contextlib
import json
from types import SimpleNamespace

import pytest
from decision_server import DecisionServer
from hypothesis import given
from hypothesis import strategies as st

from hermes_nerve.cli import render
from hermes_nerve.control.decisions.calibration import brier
from hermes_nerve.control.decisions.events import NervousSystem
from hermes_nerve.control.decisions.questions import Desk
from hermes_nerve.hosts.hermes_agent import tools
from hermes_nerve.supervision.signals import Step

ASK = {"state": "The build is red.", "instructions": "What next?"}


class Tools:
    def __init__(self, kanban, **settings):
        self.supervisor = s = kanban.create("`true` passes", **settings).supervisor()
        self.nervous = NervousSystem()
        self._services = SimpleNamespace(
            desk=lambda _: Desk(s.settings, s.store, s.reflex),
            store=lambda _: s.store,
            supervisor=lambda *_: s,
            nervous_system=self.nervous,
        )

    def __call__(self, name, session="one", **arguments):
        result = json.loads(tools.handle(self._services, f"nerve_{name}", arguments, session))
        self.nervous.settle(60)
        if self.supervisor.reflex:
            self.supervisor.reflex.settle(60)
        return result


@pytest.fixture
def tool(kanban, server):
    return Tools(kanban, backend="laya", laya={"base_url": server.url, "retries": 0})


def test_decide_gives_the_backends_choice_and_a_receipt(tool, server):
    server.beliefs = {"answer": ("revert", 0.7)}
    choices = {"retry": "Run it again with token=abcdefghijkl12", "revert": None}
    result = tool("decide", state={"build": "red"}, instructions="What next?", choices=choices)

    assert (result["choice"], result["probability"], result["confident"]) == ("revert", 0.7, False)
    assert "abcdefghijkl12" not in json.dumps(server.requests)
    (receipt,) = tool.supervisor.store.receipts()
    assert (receipt["decision_id"], receipt["scope"]) == (result["decision_id"], "LOCAL_ONLY")


def test_rank_orders_by_probability_and_keeps_ties_in_place(tool, server):
    server.beliefs = {"answer": ("3", 0.6)}
    ranking = tool("rank", **ASK, items=["a", "a", "c"])["ranking"]
    assert [tuple(row.values()) for row in ranking] == [
        ("3", "c", 0.6),
        ("1", "a", 0.2),
        ("2", "a", 0.2),
    ]


@pytest.mark.parametrize(
    ("belief", "verdict"),
    [(("PASS", 0.9), "PASS"), (("PASS", 0.89), "ESCALATE"), (("REPLAN", 0.5), "REPLAN")],
)
def test_verify_never_passes_on_doubt_and_verifies_no_card(tool, server, belief, verdict):
    server.beliefs = {"answer": belief}
    assert tool("verify", **ASK)["verdict"] == verdict
    assert tool.supervisor.store.verdicts("t_1") == []


def test_assess_asks_each_type_in_one_call(tool, server):
    server.beliefs = {"flaky": 0.25, "risk": ("2", 0.8), "owner": ("db", 0.9)}
    questions = {
        "flaky": {"type": "noul", "instructions": "Flaky?"},
        "risk": {"type": "score", "instructions": "Risk?", "criteria": ["low", "some", "high"]},
        "owner": {"type": "choice", "instructions": "Whose?", "criteria": ["web", "db"]},
    }
    answers = tool("assess", state="red", questions=questions)["answers"]

    assert [answer["choice"] for answer in answers.values()] == ["false", "2", "db"]
    assert answers["risk"]["score"] == pytest.approx(0.1 * 1 + 0.8 * 2)
    assert len(server.requests) == 1


YES_OR_NO = {"type": "noul", "instructions": "?"}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("decide", {**ASK, "choices": ["a"]}, "from 2 to 64"),
        ("decide", {**ASK, "choices": ["a", "a"]}, "all different"),
        ("decide", {**ASK, "choices": [1, 2]}, "list of labels"),
        ("decide", {**ASK, "choices": "a or b"}, "of type array or object"),
        ("rank", {**ASK, "items": ["x"] * 65}, "from 2 to 64"),
        ("verify", {**ASK, "state": "x" * 3001}, "backend reads 3,000"),
        ("assess", {"state": "s", "questions": {str(n): YES_OR_NO for n in range(17)}}, "most 16"),
        ("assess", {"state": "s", "questions": {"q": {"type": "box"}}}, "questions.q.type"),
        ("assess", {"state": "s", "questions": {"q": "Why?"}}, "must be an object"),
        ("context_curate", {"goal": "g", "items": ["x"] * 49}, "at most 48"),
        ("context_curate", {"goal": "g", "items": [{"text": "x"}]}, "Item 1 must"),
        ("context_rehydrate", {"evidence_id": "e_0"}, "No evidence"),
        ("nervous_event", {"type": "outcome", "goal": "g"}, "needs decision_id"),
    ],
)
def test_bad_arguments_are_named_and_cost_no_call(tool, server, name, arguments, message):
    assert message in tool(name, **arguments)["error"]
    assert server.requests == []


def test_with_no_backend_a_question_says_how_to_get_one(kanban):
    assert "`backend` setting" in Tools(kanban)("verify", **ASK)["error"]


def test_curation_sets_aside_only_a_confident_no_and_rehydrates_it_exactly(tool, server):
    log = "é\r\n\x00" + "noise " * 9000
    server.beliefs = {"log": 0.02, "2": 0.95, "3": 0.3, "rules": 0.0}
    pinned = {"id": "rules", "content": "r" * 200, "pinned": True}
    items = [{"id": "log", "content": log}, "a" * 5000, "b" * 200, pinned, "a" * 5000, "ok"]

    shadow = tool("context_curate", goal="Fix it", items=items, mode="shadow")
    assert "error" in tool("context_rehydrate", evidence_id=shadow["plan"][0]["evidence_id"])
    result = tool("context_curate", goal="Fix it", items=items)

    assert result["plan"] == shadow["plan"]
    assert [row["why"] for row in result["plan"]] == [
        *("not needed for the goal", "needed", "unsure", "pinned"),
        *("repeats 2", "shorter than its anchor"),
    ]
    assert result["chars_after"] == sum(len(item["content"]) for item in result["context"]) < 6000
    restored, offset = "", 0
    while offset is not None:
        page = tool(
            "context_rehydrate", evidence_id=result["plan"][0]["evidence_id"], offset=offset
        )
        restored, offset = restored + page["content"], page["next_offset"]
    assert restored == log


def test_48_items_fit_a_small_backend_and_a_failed_call_keeps_the_rest(tool, server):
    server.beliefs = {str(n): 0.0 for n in range(1, 49)}
    items = [f"{n} " * 2000 for n in range(48)]
    plan = tool("context_curate", goal="g" * 5000, items=items)["plan"]
    assert {row["action"] for row in plan} == {"SET_ASIDE"}
    assert max(len(request["state"]) for request in server.requests) <= 3000

    server.faults = [None, 500]
    plan = tool("context_curate", goal="g" * 5000, items=items)["plan"]
    assert [row["action"] for row in plan] == ["SET_ASIDE"] + ["KEEP"] * 47


@pytest.mark.parametrize(("belief", "heard"), [(0.9, True), (0.6, False)])
def test_a_confident_judgement_of_an_event_reaches_its_session_once(tool, server, belief, heard):
    server.beliefs = {"trajectory": ("REPLAN", belief)}
    assert tool("nervous_event", type="failure", goal="Ship", state="red")["judgement"] == "pending"

    assert tool.nervous.take_advice("two") == ""
    assert ("REPLAN after FAILURE" in tool.nervous.take_advice("one")) is heard
    assert tool.nervous.take_advice("one") == ""
    assert tool("stats")["latest_events"][0]["decision"] == "REPLAN"


def test_with_no_backend_the_third_equal_event_is_a_replan(kanban):
    tool, heard = Tools(kanban), []
    for _ in range(4):
        tool("nervous_event", type="FAILURE", goal="Ship", state="red")
        heard.append("REPLAN" in tool.nervous.take_advice("one"))
    assert heard == [False, False, True, False]


def test_labels_give_each_backend_a_brier_score_and_the_shadow_its_agreement(kanban, server):
    with contextlib.closing(DecisionServer()) as second:
        urls = {"openjev": {"base_url": server.url}, "laya": {"base_url": second.url}}
        tool = Tools(kanban, backend="shadow", shadow={"authority": "openjev"}, **urls)
        for first, other, right in [(0.9, 0.6, "a"), (0.8, 0.3, "b"), (0.3, 0.1, "b"), (1, 1, "")]:
            server.beliefs, second.beliefs = {"answer": ("a", first)}, {"answer": ("a", other)}
            decided = tool("decide", **ASK, choices=["a", "b"])["decision_id"]
            label = {"type": "OUTCOME", "goal": "g", "decision_id": decided}
            assert "not an option" in tool("nervous_event", **label, outcome="c")["error"]
            for outcome in ("a", right) if right else ():  # The later label stands.
                tool("nervous_event", **label, outcome=outcome)
    stats = tool("stats")

    shadow, authority = stats["calibration"]
    assert authority["brier"] == pytest.approx((0.1**2 + 0.8**2 + 0.3**2) / 3, abs=1e-4)
    assert shadow["brier"] == pytest.approx((0.4**2 + 0.3**2 + 0.1**2) / 3, abs=1e-4)
    assert (authority["accuracy"], shadow["accuracy"]) == (0.6667, 1)
    assert (authority["calls"], authority["labelled"], authority["enough_labels"]) == (4, 3, False)
    assert [row["agreement"] for row in stats["shadow_agreement"]] == [0.75]
    assert "0.2467" in render.stats(stats)


def test_a_runs_outcome_scores_the_forecasts_made_during_it(tool, kanban, server):
    server.beliefs = {"trajectory": ("REPLAN", 0.7)}  # CONTINUE and WATCH get 0.1 each.
    worker = kanban.claim()
    for _ in range(3):
        worker.session.after_tool(Step("make", "Error: no", True))
    worker.session.finish(60)
    assert tool("stats")["calibration"][0]["brier"] is None

    tool("supervise_card", task_id="t_1", action="label_outcome", outcome="failure")
    assert tool("stats")["calibration"][0]["brier"] == pytest.approx(0.2**2)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=20))
def test_for_yes_or_no_the_score_is_the_textbook_one(cases):
    samples = [({"True": p, "False": 1 - p}, str(happened)) for p, happened in cases]
    assert brier(samples) == pytest.approx(sum((p - o) ** 2 for p, o in cases) / len(cases))
