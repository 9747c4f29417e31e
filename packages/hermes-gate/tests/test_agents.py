"""Lifecycle hooks, the judge, Codex and the Claude Code plugin. No agent host runs here."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from gate_project import STAGE, stage

from hermes_gate import __version__, boundary, doctor, fast

REQUEST = {"version": 1, "goal": "g", "summary": "s", "attempt": 1, "max_retries": 1}
REQUEST |= {"task_index": 0, "completed": True, "subagent_id": None, "previous_feedback": ["x"]}


@pytest.fixture
def session(project, ask):
    def send(event, **fields):
        return ask("hook", event, payload={"cwd": str(project.root), "session_id": "s", **fields})

    return send


@pytest.fixture
def judge(project, ask):
    def send(**fields):
        return ask("delegate-judge", payload=REQUEST | {"workspace": str(project.root)} | fields)

    return send


@pytest.mark.parametrize("event", ["session-start", "pre-tool-use", "stop", "unheard-of"])
@pytest.mark.parametrize(
    "payload", [b"", b"{", b"\xff", [], {"cwd": 5}, {"cwd": "/absent"}, {"tool_name": "Bash"}]
)
def test_a_hook_fails_open(ask, event, payload):
    expected = {} if event == "pre-tool-use" else {"continue": True}
    assert ask("hook", event, payload=payload) == expected


def test_stop_reports_only_what_the_session_broke(project, session):
    project.write("before.py", "BROKEN\n")
    assert "hermes-gate fast" in session("session-start")["hookSpecificOutput"]["additionalContext"]
    assert session("stop") == {"continue": True}
    project.write("a.py", "BROKEN\n")
    for source in ("resume", "compact"):
        session("session-start", source=source)
        assert "lint: FAIL" in session("stop")["reason"]
    session("session-start", source="clear")
    assert session("stop") == {"continue": True}


@pytest.mark.parametrize("stop_first", [False, True])
def test_stop_never_narrows_or_widens_a_receipt(project, session, stop_first):
    project.write("before.py", add=True)
    session("session-start")
    project.write("a.py", add=True)
    if not stop_first:
        fast(project)
    session("stop")
    assert bool(boundary("commit", project)) != stop_first


def test_the_judge_retries_within_the_budget_and_quotes_no_output(project, judge):
    assert judge() == {"verdict": "pass", "feedback": ""}
    project.write("a.py", "BROKEN\n")
    assert judge() == {"verdict": "retry", "feedback": "check failed\n- lint: FAIL (exit 1)"}
    assert judge(attempt=2)["verdict"] == judge(max_retries=0)["verdict"] == "reject"


@pytest.mark.parametrize("remote", [True, False])
def test_the_judge_sees_a_broken_commit_beneath_a_note(project, judge, remote):
    if not remote:
        project.forget_remote()
    project.commit("a.py", "BROKEN\n")
    project.commit("README.md")
    project.write("notes.txt")
    assert judge()["verdict"] == "retry"


def test_the_judge_does_not_blame_code_from_before_the_gate(empty, ask):
    empty.commit("legacy.py", "BROKEN\n")
    empty.commit(".hermes/gate.toml", STAGE)
    empty.commit("new.py")
    request = REQUEST | {"workspace": str(empty.root)}
    assert ask("delegate-judge", payload=request)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("fields", "feedback"),
    [
        ({"workspace": None}, "workspace unavailable: request has no workspace path"),
        ({"workspace": "/absent\0"}, "workspace unavailable: path is not a directory"),
        ({"workspace": "home"}, "workspace is not a Git repository"),
        ({"version": 2}, "invalid request: version must be 1"),
        ({"attempt": 0}, "invalid request: attempt must be at least 1"),
        ({"attempt": True}, "invalid request: attempt has the wrong type"),
        ({"workspace_isolated": "yes"}, "invalid request: workspace_isolated has the wrong type"),
        ({"previous_feedback": [1]}, "invalid request: previous_feedback must hold strings"),
    ],
)
def test_a_request_that_cannot_be_judged_is_an_error(judge, fields, feedback):
    assert judge(**fields) == {"verdict": "error", "feedback": feedback}


def test_a_missing_tool_profile_or_field_is_an_error_and_not_the_workers_fault(project, judge, ask):
    project.profile(stage("no-such-tool", name="n" * 2000))
    project.write("a.py")
    assert (judge()["verdict"], len(judge()["feedback"])) == ("error", 800)
    (project.root / ".hermes/gate.toml").unlink()
    assert judge() == {"verdict": "error", "feedback": "run hermes-gate init"}
    assert "missing required field" in ask("delegate-judge", payload={})["feedback"]


def test_codex_keeps_what_is_not_ours_through_install_and_uninstall(project, monkeypatch):
    home = project.at(project.outside / "codex")
    monkeypatch.setenv("CODEX_HOME", str(home.root))
    theirs = {"other": 1, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]}}
    hooks = home.write("hooks.json", json.dumps(theirs))
    (home.root / "AGENTS.md").symlink_to(agents := home.write("dotfiles.md", "Be brief.\n"))
    results = [json.loads(project.cli("install-codex").stdout) for _ in range(2)]
    assert results[0]["hooks_sha256"] == results[1]["hooks_sha256"]
    assert Path(results[0]["backup_dir"], "AGENTS.md").read_text() == "Be brief.\n"
    assert doctor(project)["codex"]["status"] == "PASS"
    assert agents.read_text().count("hermes-gate:v0.1:start") == 1
    command = json.loads(hooks.read_text())["hooks"]["Stop"][1]["hooks"][0]["command"]
    assert json.loads(project.cli(program=("sh", "-c", command)).stdout) == {"continue": True}
    assert json.loads(project.cli("uninstall-codex").stdout)["removed_hook_groups"] == 3
    assert (json.loads(hooks.read_text()), agents.read_text()) == (theirs, "Be brief.\n")


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": {"Stop": 1}}'])
def test_a_codex_file_that_cannot_be_read_is_left_alone(project, text):
    hooks = project.at(Path.home()).write(".codex/hooks.json", text)
    assert project.cli("install-codex").returncode == 2
    assert hooks.read_text() == text


def test_the_plugin_works_from_a_copy_of_its_folder_with_nothing_installed(project):
    plugin, package = project.outside / "a plugin", Path(__file__).parents[1]
    for name in (".claude-plugin", "hooks", "bin", "src"):
        shutil.copytree(package / name, plugin / name)
    project.tool("python3", f'exec {sys.executable} -S "$@"')
    env = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(plugin)}
    assert project.cli("-c", "import hermes_gate", program=("python3",)).returncode == 1
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    events = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]

    def send(event, payload):
        command = ["sh", "-c", events[event][0]["hooks"][0]["command"]]
        text = json.dumps(payload).encode()
        return json.loads(subprocess.check_output(command, input=text, env=env))

    here = {"cwd": str(project.root)}
    commit = {**here, "tool_name": "Bash", "tool_input": {"command": "git commit"}}
    assert send("SessionStart", here)["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    project.write("a.py", "BROKEN\n", add=True)
    assert "lint: FAIL" in send("Stop", here)["reason"]
    assert send("PreToolUse", commit)["hookSpecificOutput"]["permissionDecision"] == "deny"
    project.write("a.py", add=True)
    assert project.cli("fast", program=(plugin / "bin/hermes-gate",)).returncode == 0
    assert send("PreToolUse", commit) == {}
    assert [send(event, "malformed") for event in events] == [{"continue": True}] * 3


def test_stop_sends_the_agent_back_three_times_and_again_only_for_new_work(project, session):
    session("session-start")
    project.write("a.py", "BROKEN\n")
    answers = [session("stop", stop_hook_active=bool(n)) for n in range(5)]
    assert [answer.get("decision") for answer in answers] == ["block"] * 3 + [None] * 2
    assert answers[0].keys() == {"decision", "reason"}  # Codex refuses keys that it does not know.
    assert "lint: FAIL" in answers[0]["reason"]
    assert "sent back 3 times" in answers[-1]["systemMessage"]
    assert "decision" not in session("stop", stop_hook_active=False)
    project.write("a.py", "BROKEN again\n")
    assert "decision" not in session("stop", stop_hook_active=True)
    project.write("a.py", "BROKEN in the next turn\n")
    assert session("stop", stop_hook_active=False)["decision"] == "block"
    project.write("a.py")
    assert session("stop", stop_hook_active=True) == {"continue": True}


def test_stop_sees_what_the_session_committed_and_not_what_it_found_or_pulled(project, session):
    project.git("switch", "-qc", "earlier")
    project.commit("earlier.py", "BROKEN\n")
    project.git("switch", "-q", "main")
    session("session-start")
    project.write("pulled.py", "BROKEN\n")
    project.publish()
    project.git("merge", "-q", "earlier")
    project.commit("own.py")
    assert session("stop") == {"continue": True}
    project.commit("own.py", "BROKEN\n")
    assert session("stop")["decision"] == "block"


def test_stop_fails_open_on_a_fault_of_its_own_but_not_on_a_profile_that_was_broken(
    project, session
):
    session("session-start")
    project.write(".hermes/gate.toml", "[")
    assert "restore .hermes/gate.toml" in session("stop")["reason"]
    project.git("checkout", ".hermes")
    project.write("a.py", "BROKEN\n")
    (project.root / ".git/index").write_bytes(b"junk")
    assert session("stop").keys() == {"continue", "systemMessage"}


@pytest.mark.parametrize(
    ("override", "read"), [("Mine.\n", "AGENTS.override.md"), ("", "AGENTS.md")]
)
def test_the_instruction_goes_where_codex_reads_it(project, override, read):
    home = project.at(Path.home() / ".codex")
    project.cli("install-codex")
    path = home.write("AGENTS.override.md", override)
    assert doctor(project)["codex"]["instruction"] == (not override)
    assert json.loads(project.cli("install-codex").stdout)["agents_path"] == str(home.root / read)
    assert "hermes-gate fast" in (home.root / read).read_text()
    assert doctor(project)["codex"]["status"] == "PASS"
    project.cli("uninstall-codex")
    assert path.read_text() == override
