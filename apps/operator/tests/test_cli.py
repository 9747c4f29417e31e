import io
import json
import socket
import stat

import pytest
from operator_kit import ANY, python

from hermes_evidence import ConfigurationError
from hermes_evidence._kit import documents
from hermes_operator.cli import main
from hermes_operator.daemon.trial import on_trial
from hermes_operator.settings import Settings


@pytest.fixture
def run(fresh, capsys, monkeypatch):
    fresh.serve()
    monkeypatch.setenv("HERMES_OPERATOR_URL", fresh.url)

    def run(*arguments, who="alice"):
        monkeypatch.setenv("HERMES_OPERATOR_TOKEN", fresh.token(who) if who else "")
        code, printed = main(arguments), capsys.readouterr()
        return code, printed.out + printed.err

    return run


def pending(run, site):
    code, text = run("call", "refund", json.dumps(site.job()), "--format", "json")
    assert code == 10
    return json.loads(text)


def test_exit_codes_follow_the_action(run, fresh):
    action = pending(run, fresh)
    assert action["id"] in run("status", "--only", "pending_approval")[1]
    code, text = run("approve", action["id"], "--yes")
    assert (code, "self_approval" in text) == (40, True)
    reviewed = action["approval"]["policy_hash"]
    assert run("approve", action["id"], "--policy-hash", reviewed, who="bob")[0] == 0
    code, text = run("status", action["id"], "--wait", "--events", "--format", "json")
    assert (code, json.loads(text.splitlines()[-1])["kind"]) == (0, "done")
    for ending in (("cancel",), ("approve", "--deny", "--yes")):
        other = pending(run, fresh)["id"]
        assert run(*ending, other, who="bob")[0] == 0
        assert run("status", other)[0] == 20


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stdin", "code"), [(Terminal("y\n"), 0), (Terminal("\n"), 130), (io.StringIO("y\n"), 40)]
)
def test_approve_shows_the_input_and_asks_a_person(run, fresh, monkeypatch, stdin, code):
    action = pending(run, fresh)
    monkeypatch.setattr("sys.stdin", stdin)
    exit_code, text = run("approve", action["id"], who="bob")
    assert (exit_code, str(fresh.ledger) in text) == (code, stdin.isatty())
    assert (fresh.client().status(action["id"]).approval.decision is not None) == (code == 0)


def test_files_as_windows_saves_them(run, fresh):
    token, values = fresh.folder / "token", fresh.folder / "input.yaml"
    token.write_bytes(f"\ufeff{fresh.token()}\r\n".encode())
    values.write_bytes("\ufeffname: Zoë\r\nn: [1, 2]\r\n".encode())
    arguments = ("call", "echo", f"@{values}", "--token-file", str(token), "--format", "json")
    assert json.loads(run(*arguments, who=None)[1])["output"] == {"name": "Zoë", "n": [1, 2]}


def test_a_callers_mistakes_are_named(run, fresh):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        mistakes = {
            "there is no token": run("status", who=None),
            "did you mean 'echo'": run("call", "ecko"),
            "INPUT.json": run("call", "echo", "{'n': 1}"),
            "is `hermes operator serve` running": run("status", "--url", nowhere),
            "need an action's id": run("status", "--wait"),
            "not a virtual environment": run("qualify", "--agent-env", str(fresh.folder)),
            "go together": run("qualify", "--agent-env", str(fresh.folder), "--model", "m"),
        }
    for words, (code, text) in mistakes.items():
        assert (code, words in text, "Traceback" in text) == (40, True, False), text


def one(**capability):
    base = {"description": "d", "input_schema": ANY, "output_schema": ANY}
    return {"capabilities": {"c": base | capability}}


def agent(**more):
    return {"url": "https://agent.example", "api_key": "k", "principal": "p", "tenant": "t"} | more


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"introspection": None}, "--trial-tokens"),
        ({"databse": "x"}, "did you mean 'database'"),
        ({"database": "${UNSET_FOR_THIS_TEST}"}, "export UNSET_FOR_THIS_TEST"),
        ({"database": "mysql://me:hunter2@db.example/x"}, "neither a SQLite file nor PostgreSQL"),
        ({"database": "sqlite:///no/folder/x.db"}, "cannot open the database"),
        ({"database": "sqlite:///operator.json"}, "not a database"),
        ({"nats": "localhost"}, "nats://"),
        ({"schema_version": 2}, "upgrade Hermes"),
        (one(**python("echo", input_schema={"type": "objekt"})), "not a JSON Schema"),
        (one(**python("absent")), "defines no absent"),
        (one(type="sql", database="sqlite:///x.db", statement="SELECT :id"), "uses :id"),
        (one(type="sql", database="sqlite:///x.db", statement="SELECT 1"), "there is no file"),
        (one(type="http", url="https://{host}/x"), "must not choose the host"),
        (one(type="http", url="https://shop.example/{id}"), "not a required input"),
        (one(type="http", url="https://shop.example/{id"), "brace"),
        ({"endpoints": {"a": agent(capabilities=["ecko"])}}, "did you mean 'echo'"),
        ({"endpoints": {"a": agent(), "b": agent()}}, "same principal"),
    ],
)
def test_bad_settings_are_named_before_anything_listens(fresh, capsys, settings, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:  # So that a miss cannot serve for ever.
        code = main(["serve", str(fresh.configure(**settings, port=taken.getsockname()[1]))])
    text = capsys.readouterr().err
    assert (code, words in text) == (40, True), text
    assert not any(unwanted in text for unwanted in ("Traceback", "hunter2"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "use one of the two"),
        ({"introspection": None, "host": "operator.example"}, "not loopback"),
        ({"introspection": None, "endpoints": {"a": agent()}}, "tenant: trial"),
    ],
)
def test_trial_tokens_are_for_a_trial_only(fresh, settings, words):
    loaded = documents.load(fresh.configure(**settings), Settings)
    with pytest.raises(ConfigurationError, match=words), on_trial(loaded, fresh.folder / "tokens"):
        pass


def test_trial_tokens_are_private_and_outlast_a_restart(tmp_path):
    def tokens():
        with on_trial(Settings(), tmp_path):
            return {path.name: path.read_text() for path in tmp_path.iterdir()}

    first = tokens()
    assert tokens() == first
    assert first["requester"] != first["approver"]
    assert stat.S_IMODE((tmp_path / "approver").stat().st_mode) == 0o600
