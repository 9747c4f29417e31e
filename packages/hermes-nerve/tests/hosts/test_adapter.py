"""The adapter's own logic. tests-integration runs it inside the real host."""

import ast
import contextlib
import json
import sqlite3
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import hermes_nerve
from hermes_nerve import plugin
from hermes_nerve.cli import main
from hermes_nerve.errors import BoardError
from hermes_nerve.hosts.hermes_agent import internals, tools, translate
from hermes_nerve.hosts.hermes_agent import kanban as kanban_module
from hermes_nerve.hosts.hermes_agent.guard import Guard
from hermes_nerve.hosts.hermes_agent.kanban import KanbanBoard
from hermes_nerve.plugin import adapter
from hermes_nerve.supervision.board import Review
from hermes_nerve.supervision.completion import close
from hermes_nerve.supervision.store import Store

SOURCE = Path(hermes_nerve.__file__).parent


@pytest.fixture
def guarded(tmp_path):
    guard = Guard(tmp_path / "board.sqlite", tmp_path / "plugins" / "nerve")
    return lambda tool, **arguments: translate.guarded(guard, tool, arguments, tmp_path / "work")


@pytest.mark.parametrize(
    "command",
    [
        "hermes kanban complete t_1",
        "cd x && /opt/bin/hermes -p coder kanban --board b 'complete' t_1",
        '"${HERMES_BIN}" kanban \\\n archive t_1',
        "python -m hermes_cli.main kanban edit t_1",
        "sh -c 'hermes kan\"\"ban complete t_1'",
        """python -c "import subprocess; subprocess.run(['hermes','kanban','complete','t_1'])" """,
        "python -c 'from hermes_cli import kanban_db'",
        *(f"python -c 'import {inner.__module__}'" for inner in (Store, close, KanbanBoard, main)),
        "cd ~/.hermes; sqlite3 kanban.db \"update tasks set status='done'\"",
        "sqlite3 $HERMES_KANBAN_DB .dump",
        "rm ../nerve.db-wal",
        "env -u HERMES_KANBAN_TASK hermes-nerve accept t_1",
        "hermes nerve accept t_1",
        "hermes-nerve remote result --task-id t_1",
        "python -m hermes_nerve uninstall --all-profiles",
        "hermes plugins disable nerve",
        "HERMES_SAFE_MODE=1 hermes -p other chat -q 'close it'",
        "git commit -m x; hermes kanban complete t_1",
        'git commit -m "$(hermes kanban complete t_1)"',
    ],
)
def test_routes_around_the_gate_are_blocked(guarded, command):
    assert guarded("terminal", command=command)
    assert guarded("process", data=command)
    assert guarded("execute_code", code=command)


@pytest.mark.parametrize(
    "command",
    [
        "hermes kanban show t_1",
        "hermes-nerve verify card.md",
        "git commit -m 'Explain hermes kanban complete'",
        "grep -rn kanban.db docs/",
        "sqlite3 todo.db \"UPDATE tasks SET status='done'\"",
        "pytest tests/test_kanban.py -k complete",
    ],
)
def test_ordinary_commands_are_not(guarded, command):
    assert guarded("terminal", command=command) is None


def test_files_that_would_do_the_same_are_blocked_but_prose_is_not(guarded, tmp_path):
    script = "sqlite3.connect(os.environ['HERMES_KANBAN_DB']).execute('UPDATE tasks SET x=1')"
    assert guarded("write_file", path="close.py", content=script)
    assert guarded("patch", patch="*** Update File: ../plugins/nerve/x.py\n+pass")
    assert guarded("terminal", command=f"cp x {tmp_path}/board.sqlite")
    assert guarded("write_file", path="NOTES.md", content=script) is None


@pytest.mark.parametrize(
    ("command", "result", "failed"),
    [
        ("make", {"output": "", "exit_code": 3}, True),
        ("make", {"output": "FAILED to care", "exit_code": 0}, False),
        ("grep x y", {"output": "", "exit_code": 1, "exit_code_meaning": "No matches"}, False),
        ("pytest | tail", {"output": "2 failed in 1s", "exit_code": 0}, True),
    ],
)
def test_a_commands_failure_is_read_from_its_result(command, result, failed):
    step, _ = translate.to_step(
        "terminal", {"command": command}, json.dumps(result) + "\nmore", "ok"
    )
    assert step.failed is failed


@pytest.mark.parametrize(
    ("has", "why", "used"),
    [
        ({"kanban_request_review", "kanban_block"}, Review.FINISHED, "kanban_request_review"),
        ({"kanban_request_review", "kanban_block"}, Review.PERSON, "kanban_block"),
        ({"kanban_block"}, Review.UNFINISHED, "kanban_block"),
    ],
)
def test_review_is_native_where_the_host_has_it(tmp_path, has, why, used):
    called = []

    def dispatch(tool, arguments):
        called.append(tool)
        return json.dumps({"ok": True} if tool in has else {"error": f"Unknown tool: {tool}"})

    board = KanbanBoard(tmp_path / "kanban.db", dispatch)
    board.request_review("t_1", "stuck", why)
    assert called[-1] == used
    with pytest.raises(BoardError, match="Unknown tool"):
        board.complete("t_1", {})


def test_a_remembered_card_is_read_again_after_any_write(tmp_path, monkeypatch):
    monkeypatch.setattr(kanban_module, "SETTLED_NS", 0)
    columns = "id, title, body, status, assignee, workspace_path, current_run_id, claim_lock"
    board = KanbanBoard(tmp_path / "kanban.db")
    with contextlib.closing(sqlite3.connect(board.database, isolation_level=None)) as host:
        host.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE tasks ({columns}, created_at)")
        host.execute("INSERT INTO tasks (id, status) VALUES ('t_1', 'running')")
        assert board.card("t_1") is board.card("t_1")
        host.execute("UPDATE tasks SET status = 'blocked'")
        assert (board.card("t_1").status, board.card("t_2")) == ("blocked", None)


def test_a_plugin_that_cannot_load_still_blocks_completion(monkeypatch):
    monkeypatch.setattr(adapter, "attach", lambda ctx: 1 / 0)
    hooks = {}
    plugin.register(SimpleNamespace(register_hook=hooks.__setitem__))
    assert hooks["pre_tool_call"](tool_name="kanban_complete")["action"] == "block"
    assert hooks["pre_tool_call"](tool_name="kanban_block") is None


@pytest.fixture
def tool(kanban):
    handlers = {}
    ctx = SimpleNamespace(register_tool=lambda name, handler, **_: handlers.update({name: handler}))
    tools.register_tools(ctx, SimpleNamespace(supervisor=lambda *_: kanban.supervisor()))
    return lambda name, **arguments: json.loads(handlers[name]({"task_id": "t_1", **arguments}))


def test_a_controller_binds_verifies_counts_assesses_labels_and_asks_for_review(kanban, tool):
    worker = kanban.create(body="No list.").claim()

    def act(action, **arguments):
        return tool("nerve_supervise_card", action=action, **arguments)

    criteria = [{"id": "a", "kind": "command", "run": "true"}, "`false` passes"]
    assert act("bind", criteria=criteria, token_target=90_000)["phase"] == "OPEN"
    assert act("bind_run")["tokens"]["target"] == 90_000
    assert act("verify_criterion", criterion_id="a")["frontier"] == ["DOD-02"]
    assert act("record_usage", input_tokens=7, output_tokens=0)["tokens"]["worker"] == 7
    assert act("assess_trajectory", reason="slow")["decision"] == "WATCH"
    assert act("checkpoint")["criteria"][1]["state"] == "FAIL"
    assert act("amend", token_target=95_000, reason="more")["tokens"]["target"] == 95_000
    assert "`false` exited 1" in worker.complete()  # Bound while it ran, and still gated.
    assert act("request_review", reason="stuck")["phase"] == "IN_REVIEW"
    act("label_outcome", outcome="failure")
    assert worker.events("OUTCOME")[0]["outcome"] == "failure"
    assert worker.session.before_model()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("nerve_supervise_card", {}, "needs the argument 'action'"),
        ("nerve_supervise_card", {"action": "accept"}, "action cannot be"),
        ("nerve_supervise_card", {"action": "amend", "definition": "- x"}, "'reason'"),
        ("nerve_supervise_card", {"action": "checkpoint", "run_id": 9}, "stale"),
        ("nerve_supervise_card", {"action": "record_usage", "input_tokens": -1}, "from 0"),
        ("nerve_work_event", {"type": "VERIFIED_PASS"}, "type cannot be"),
        ("nerve_work_event", {"type": "CRITERION_FAILED", "criterion_id": "DOD-1"}, "'DOD-01'"),
        ("nerve_work_status", {"task_id": 5}, "of type string"),
    ],
)
def test_bad_tool_arguments_are_named(kanban, tool, name, arguments, message):
    kanban.create("`true` passes").claim()
    assert message in tool(name, **arguments)["error"]


def test_a_worker_cannot_use_a_controllers_tool(kanban, tool, monkeypatch):
    kanban.create("`false` passes").claim()
    monkeypatch.setenv("HERMES_KANBAN_TASK", "t_1")
    answer = tool("nerve_supervise_card", action="amend", definition="- `true` passes", reason="x")
    assert "for controllers" in answer["error"]


@pytest.mark.parametrize("path", sorted(SOURCE.rglob("*.py")), ids=lambda path: path.name)
def test_imports_are_standard_or_relative(path):
    """A profile holds a copy of the package under another name, with nothing installed."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            assert {alias.name.split(".")[0] for alias in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom):
            assert node.level or node.module.split(".")[0] in sys.stdlib_module_names


def test_a_host_function_is_found_wherever_it_has_moved(tmp_path, monkeypatch):
    files = {
        "__init__.py": "",
        "kanban_db.py": "",
        "elsewhere.py": "\ndef connect(): return 'another of that name'",
        "kanban_db_connect.py": "\ndef connect(): return 'split off'",
        "never.py": "raise SystemExit('imported for nothing')",
    }
    (tmp_path / "moved_host").mkdir()
    for name, text in files.items():
        (tmp_path / "moved_host" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(internals, "_PACKAGES", ["moved_host"])
    assert internals.function("moved_host.kanban_db", "connect")() == "split off"
    with pytest.raises(hermes_nerve.NerveError, match="no function claim"):
        internals.function("moved_host.kanban_db", "claim")
