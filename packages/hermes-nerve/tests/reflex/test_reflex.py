import json

import pytest
from typesafe_sdk import TypeSafeClient
from typesafe_sdk._schemas.models import SystemOneRequest

from hermes_nerve import NerveError
from hermes_nerve.errors import BackendError
from hermes_nerve.reflex import Reflex, systemone
from hermes_nerve.reflex.chat import ChatReply
from hermes_nerve.reflex.protocol import choice, yes_or_no
from hermes_nerve.settings import Settings

KEY = "planted-key"
QUESTIONS = {
    "done": yes_or_no("Is it done?"),
    "way": choice("Which way?", {"left": "Go left.", "right": "Go right."}),
    "grade": {"type": "score", "instructions": "How good?", "criteria": ["bad", "fair", "good"]},
}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(systemone, "_FIRST_PAUSE_SECONDS", 0)


@pytest.fixture
def receipts():
    return []


@pytest.fixture
def connect(server, receipts):
    def make(backend, key=KEY, chat=None, **endpoint):
        endpoints = {
            name: {"base_url": server.url, **endpoint} for name in ("jev", "laya", "openjev")
        }
        settings = Settings.from_mapping({"backend": backend, **endpoints})
        return Reflex.from_settings(settings, receipts.append, secret=lambda _: key, chat=chat)

    return make


def test_the_official_sdk_sends_what_nerve_sends_and_reads_what_nerve_reads(server, connect):
    server.beliefs = {"done": 0.8, "way": ("right", 0.7), "grade": ("2", 0.6)}
    ours = connect("jev").ask("test", "the state", QUESTIONS)
    with TypeSafeClient(api_key=KEY, base_url=server.url) as client:
        theirs = client.system_one("the state", QUESTIONS, model="jev-latest")

    assert server.requests[0] == server.requests[1]
    assert server.headers[0]["Authorization"] == server.headers[1]["Authorization"]
    SystemOneRequest.model_validate(server.requests[0])
    assert ours.answers["done"].yes == theirs.answers["done"].noul
    assert ours.answers["way"].choice == theirs.answers["way"].choice
    assert ours.answers["way"].probabilities == theirs.answers["way"].probabilities
    assert ours.answers["grade"].choice == "2"
    assert ours.tokens == theirs.usage.input_tokens + theirs.usage.output_tokens
    assert ours.answers["way"].confidence == 0.7 != theirs.answers["way"].confidence


@pytest.mark.parametrize(
    ("backend", "scope"), [("jev", "HOSTED"), ("laya", "LOCAL_ONLY"), ("openjev", "LOCAL_ONLY")]
)
def test_a_receipt_holds_the_scope_and_digest_but_not_the_state(connect, receipts, backend, scope):
    connect(backend).ask("test", "private words", QUESTIONS)
    (receipt,) = receipts
    assert (receipt["scope"], receipt["model"], receipt["request_id"]) == (
        scope,
        "scripted-1",
        "req-1",
    )
    assert "private words" not in json.dumps(receipt)


def test_a_key_alone_configures_nothing_and_jev_without_one_sends_nothing(connect, server):
    assert Reflex.from_settings(Settings(), print, secret=lambda _: KEY) is None
    with pytest.raises(BackendError, match="TYPESAFE_API_KEY is not set"):
        connect("jev", key=None).ask("test", "state", QUESTIONS)
    assert server.requests == []


def test_a_local_backend_is_not_reached_through_a_proxy(connect, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)  # Proxied requests get a 404 there.
    monkeypatch.setenv("no_proxy", "")
    assert connect("laya").ask("test", "state", QUESTIONS).model == "scripted-1"


def test_transient_errors_are_retried(connect, server):
    server.faults = [429, 503]
    assert connect("jev").ask("test", "state", QUESTIONS).request_id == "req-3"


@pytest.mark.parametrize(
    ("faults", "requests", "message"),
    [
        ([500] * 9, 3, "HTTP 500"),
        ([401], 1, "HTTP 401"),
        ([302], 1, "HTTP 302"),
        ([b"[]"], 1, "not a /v1/systemone response"),
        ([b" " * 2_000_001], 1, "larger than"),
        ([b'{"model": "m", "answers": {}}'], 1, "no answer to done"),
        ([b'{"model": "m", "answers": {"done": {"noul": NaN}}}'], 1, "not a probability"),
        ([b'{"model": "m", "answers": {"done": {"noul": true}}}'], 1, "not a probability"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_reply_is_an_error_with_a_receipt_and_no_key(
    connect, server, receipts, faults, requests, message
):
    server.faults = list(faults)
    with pytest.raises(BackendError, match=message) as raised:
        connect("jev").ask("test", "state", QUESTIONS)
    assert len(server.requests) == requests
    assert message in receipts[0]["error"]
    assert KEY not in json.dumps(receipts) + str(raised.value)


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        ({"retry-after-ms": "1500", "Retry-After": "9"}, 1.5),
        ({"retry-after-ms": "soon", "Retry-After": "9"}, 9),
        ({"retry-after-ms": "nan", "Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
    ],
)
def test_the_wait_that_a_server_asks_for_is_kept(connect, server, monkeypatch, headers, pause):
    monkeypatch.setattr("hermes_nerve.reflex.systemone.time.sleep", (pauses := []).append)
    server.faults, server.reply_headers = [429], headers
    connect("jev").ask("test", "state", QUESTIONS)
    assert pauses == [pause]


def test_a_wait_that_is_too_long_is_not_cut_short(connect, server):
    server.faults, server.reply_headers = [429], {"retry-after-ms": "600000"}
    with pytest.raises(BackendError, match="a wait of 600 s"):
        connect("jev").ask("test", "state", QUESTIONS)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("usage", "task"),
    [({"truncated": True}, ""), ({"state_tokens_dropped": 9}, ""), ({}, "A long task. " * 300)],
)
def test_an_answer_on_part_of_the_input_proves_nothing(kanban, server, usage, task):
    server.beliefs, server.usage = {"DOD-01": 0.99}, usage
    body = f"{task}\n## Definition of Done\n- It reads well"
    worker = kanban.create(body=body, backend="laya", laya={"base_url": server.url}).claim()
    assert "NEEDS_REVIEW" in worker.complete()
    assert kanban.board.now.status == "blocked"


def test_the_timeout_covers_a_reply_that_drips(connect, server):
    server.faults = ["drip"]
    with pytest.raises(BackendError, match=r"no reply within 0\.2 s"):
        connect("laya", timeout_seconds=0.2, retries=0).ask("test", "state", QUESTIONS)


def test_openjev_can_be_held_to_the_model_it_should_serve(connect):
    with pytest.raises(BackendError, match="serves 'scripted-1', not 'openjev-9b'"):
        connect("openjev", expected_model="openjev-9b").ask("test", "state", QUESTIONS)


@pytest.mark.parametrize("opinion", ['{"done": {"noul": 0.0}}', "no idea"])
def test_a_second_opinion_is_logged_and_never_decides(server, receipts, opinion):
    server.beliefs = {"done": 0.99}
    pair = {"authority": "laya", "second_opinion": "host"}
    settings = Settings.from_mapping(
        {"backend": "shadow", "shadow": pair, "laya": {"base_url": server.url}}
    )
    reflex = Reflex.from_settings(
        settings, receipts.append, chat=lambda *_: ChatReply(opinion, "m", 9)
    )
    assert reflex.ask("test", "state", {"done": QUESTIONS["done"]}).answers["done"].yes == 0.99
    reflex.settle(5)
    assert sorted(receipt["role"] for receipt in receipts) == ["authority", "shadow"]
    assert len({receipt["decision_id"] for receipt in receipts}) == 1

    server.faults = [401]
    with pytest.raises(BackendError):
        reflex.ask("test", "state", {"done": QUESTIONS["done"]})


def test_the_host_backend_reads_json_among_prose_and_hides_provider_errors(connect):
    text = '<think>{x}</think>Sure! {"way": {"probabilities": {"right": 1}}} Anything else?'
    reflex = connect("host", chat=lambda *_: ChatReply(text, "m", 9))
    assert reflex.ask("test", "state", {"way": QUESTIONS["way"]}).answers["way"].choice == "right"

    def refuses(*_):
        raise PermissionError(f"bad key {KEY}")

    with pytest.raises(BackendError, match=r"raised PermissionError$"):
        connect("host", chat=refuses).ask("test", "state", QUESTIONS)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"backnd": "jev"}, "Did you mean 'backend'"),
        ({"backend": "gpt"}, "Use one of"),
        ({"hook_deadline_seconds": 60}, "from 0.01 to 25"),
        ({"repeated_failures": 2.5}, "whole number"),
        ({"jev": "yes"}, "settings.jev must be a mapping"),
        ({"backend": "shadow", "shadow": {"authority": "laya"}}, "two different backends"),
        ({"backend": "jev", "jev": {"api_key_env": "sk-abc"}}, "NAME of a variable"),
        ({"backend": "jev", "jev": {"base_url": "http://jev.invalid"}}, "use https"),
        ({"backend": "laya", "laya": {"base_url": "https://127.0.0.1.x.invalid"}}, "allow_remote"),
        ({"backend": "laya", "laya": {"base_url": "http://localhost@x.invalid"}}, "no login"),
        ({"backend": "laya", "laya": {"base_url": "localhost:8765"}}, "http"),
    ],
)
def test_bad_settings_are_refused_before_any_client_exists(given, message):
    with pytest.raises(NerveError, match=message):
        Settings.from_mapping(given)
