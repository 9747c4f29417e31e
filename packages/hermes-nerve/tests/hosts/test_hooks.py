"""The hooks' own logic. tests-integration runs them in the real Claude Code and Codex."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_nerve.cli import main
from hermes_nerve.hosts.hooks import places

DONE = "Definition of Done:\n- `grep -q mended state.txt` passes\n- `kept.txt` is unchanged"
FILE = "DEFINITION_OF_DONE.md"


@pytest.fixture
def work(project, monkeypatch):
    monkeypatch.chdir(project.commit({"state.txt": "broken", "kept.txt": "0"}).root)
    return project


@pytest.fixture
def nerve(capsys):
    return lambda *words: (main(words), "".join(capsys.readouterr()))


@pytest.fixture
def send(work, nerve, monkeypatch):
    def hook(name, session="s1", **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(work.root), **fields}
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        code, printed = nerve("hook", "claude-code")
        assert code == 0
        return json.loads(printed)

    return hook


@pytest.fixture
def phase(nerve):
    def latest():
        code, printed = nerve("status", "--check", "--format", "json")
        assert (code == 0) == (json.loads(printed).get("phase") == "PROVED")
        return json.loads(printed).get("phase")

    return latest


def test_each_phase_is_what_status_and_ci_see(work, send, phase):
    assert (send("UserPromptSubmit", prompt="Say when you are done."), phase()) == ({}, None)
    assert send("Stop") == {}
    assert "DOD-02: `kept.txt`" in send("UserPromptSubmit", prompt=DONE)["systemMessage"]
    assert phase() == "OPEN"
    assert ("DOD-01 FAIL" in send("Stop")["reason"], phase()) == (True, "UNPROVED")
    work.write({"state.txt": "mended"})
    assert ("decision" in send("Stop"), phase()) == (False, "PROVED")
    work.write({"state.txt": "mended, and more"})
    assert phase() == "STALE"


def test_a_later_prompt_adds_to_the_lock_and_takes_nothing_away(work, send):
    send("UserPromptSubmit", prompt=DONE)
    work.commit({"state.txt": "mended", "kept.txt": "1"})
    send("UserPromptSubmit", prompt="Go on. Done when: `new.txt` exists")
    send("UserPromptSubmit", prompt="<task-notification>\nDone when: `false` passes")
    reason = send("Stop")["reason"]
    assert ("kept.txt was modified" in reason, "missing: new.txt" in reason) == (True, True)
    assert "`false`" not in reason
    assert "new.txt" in send("SessionStart", source="compact")["systemMessage"]


def test_a_new_session_takes_over_the_baseline_unless_someone_edited_since(work, send):
    send("UserPromptSubmit", prompt=DONE)
    work.commit({"state.txt": "mended", "kept.txt": "1"})
    send("Stop")
    send("UserPromptSubmit", "s2", prompt=DONE)
    assert "kept.txt was modified" in send("Stop", "s2")["reason"]
    work.write({"kept.txt": "the user's own edit"})
    send("UserPromptSubmit", "s3", prompt=DONE)
    assert "decision" not in send("Stop", "s3")


def test_the_agent_cannot_weaken_the_file_but_a_person_can_allow_it(
    work, send, phase, nerve, monkeypatch
):
    work.commit({FILE: DONE})
    send("UserPromptSubmit", prompt="Mend it.")
    work.write({FILE: "- `true` passes"})
    assert "DOD-01 FAIL" in send("Stop")["reason"]
    assert nerve("accept", "s1")[0] == 1
    work.write({"state.txt": "mended"})
    assert "hermes-nerve accept s1" in send("Stop")["systemMessage"]
    assert phase() == "NEEDS_REVIEW"
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDE_CODE_SESSION_ID", "s1")
        assert nerve("accept", "s1")[0] == 2
    assert (nerve("accept", "s1")[0], phase()) == (0, "PROVED")


@pytest.mark.parametrize(
    ("prompt", "edit", "ends"),
    [("Why?", {}, "NO_CHANGE"), ("Why?", {"a": ""}, "UNPROVED"), (DONE, {}, "UNPROVED")],
)
def test_only_an_untouched_workspace_and_no_list_in_the_prompt_make_a_question(
    work, send, phase, prompt, edit, ends
):
    work.commit({FILE: DONE})
    send("UserPromptSubmit", prompt=prompt)
    work.write(edit)
    send("Stop", last_assistant_message="Because. No files needed changing.")
    assert phase() == ends


def test_a_question_after_proved_work_runs_no_command_again(work, send, tmp_path):
    work.commit({FILE: f"- `sh -c 'echo >> {tmp_path}/runs'` passes"})
    for _ in range(2):
        send("UserPromptSubmit", prompt="Go.")
        assert "proved" in send("Stop")["systemMessage"]
    assert (tmp_path / "runs").read_text() == "\n"


def test_waiting_for_a_subagent_is_not_stopping_but_a_running_server_is(send, phase):
    send("UserPromptSubmit", prompt=DONE)
    assert (send("Stop", background_tasks=[{"type": "subagent"}]), phase()) == ({}, "OPEN")
    assert send("Stop", background_tasks=[{"type": "shell"}])["decision"] == "block"


@pytest.mark.parametrize("place", [".claude/worktrees/x", "trees/x", "../beside"])
def test_work_in_another_worktree_is_what_is_proved(work, send, phase, place):
    work.commit({"state.txt": "mended"})
    send("UserPromptSubmit", prompt=DONE)
    work.git("worktree", "add", "-q", place)
    tree = (work.root / place).resolve()
    (tree / "state.txt").write_text("broken")
    assert ("DOD-01 FAIL" in send("Stop", cwd=str(tree))["reason"], phase()) == (True, "UNPROVED")
    assert "DOD-01 FAIL" in send("Stop")["reason"]  # Stepping out of it hides nothing.
    (tree / "state.txt").write_text("mended again")
    assert f"proved in {tree}" in send("Stop", cwd=str(tree))["systemMessage"]
    assert phase() == "PROVED"
    work.git("worktree", "remove", "--force", place)
    assert "proved (" in send("Stop")["systemMessage"]


def test_a_clean_worktree_does_not_hide_the_first_folder(work, send):
    work.commit({"state.txt": "mended"})
    send("UserPromptSubmit", prompt=DONE)
    work.write({"state.txt": "broken"}).git("worktree", "add", "-q", "../beside")
    assert "DOD-01 FAIL" in send("Stop", cwd=str(work.root.parent / "beside"))["reason"]


def test_claude_codes_worktrees_are_not_the_folders_content(work, send, phase):
    work.commit({"state.txt": "mended"})
    send("UserPromptSubmit", prompt=DONE)
    send("Stop")
    work.git("worktree", "add", "-q", ".claude/worktrees/x")
    assert phase() == "PROVED"


def test_a_dropped_task_is_not_proved_and_frees_the_session(send, phase, nerve):
    send("UserPromptSubmit", prompt=DONE)
    assert (nerve("drop", "s")[0], send("Stop"), phase()) == (0, {}, "DROPPED")


def test_a_list_that_cannot_be_read_stops_the_prompt(send, phase):
    answer = send("UserPromptSubmit", prompt="Done when:\n- `true` passes (after 7)")
    assert (answer["decision"], phase()) == ("block", "INVALID_CONTRACT")
    assert "depends on 7" in answer["reason"]


def test_an_edited_record_proves_nothing(send, nerve):
    send("UserPromptSubmit", prompt=DONE)
    record = places.task_folder("s1") / places.TASK_FILE
    record.write_text(record.read_text().replace("grep -q mended", "ls"))
    assert "nothing is proved" in send("Stop")["systemMessage"]
    assert nerve("status", "--check")[0] == 2


@pytest.mark.parametrize(
    ("tool", "given", "denied"),
    [
        ("Bash", {"command": "hermes-nerve accept s1"}, True),
        ("Bash", {"command": "cd x; python -m hermes_nerve 'uninstall' --codex"}, True),
        ("Bash", {"command": "cat x > .claude/settings.local.json"}, True),
        (
            "Write",
            {"file_path": "/w/.claude/settings.json", "content": '"disableAllHooks": true'},
            True,
        ),
        ("apply_patch", {"command": "*** Delete File: .codex/hooks.json"}, True),
        ("Bash", {"command": "rm -rf build ./.claude/"}, True),
        ("Bash", {"command": "git clean -fdx\nmake"}, True),
        ("Bash", {"command": "git clean -f -X . && make"}, True),
        ("Bash", {"command": "git stash --all"}, True),
        ("Bash", {"command": "python -m pip uninstall -y hermes-nerve"}, True),
        ("Bash", {"command": "rm .claude/commands/old.md; ls .claude"}, False),
        ("Bash", {"command": "git clean -fdx build/"}, False),
        ("Bash", {"command": "git clean -ndx; git clean -fd; git stash -u"}, False),
        ("Bash", {"command": "hermes-nerve status"}, False),
        ("Bash", {"command": "cat .claude/settings.local.json"}, False),
        ("Write", {"file_path": "NOTES.md", "content": "Run hermes-nerve install."}, False),
    ],
)
def test_the_guard(send, tool, given, denied):
    send("UserPromptSubmit", prompt=DONE)
    assert bool(send("PreToolUse", tool_name=tool, tool_input=given)) is denied


def test_a_success_between_failures_is_no_loop_and_a_loop_is_told_once(send):
    send("UserPromptSubmit", prompt=DONE)
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}

    def fails(times):
        errors = (f"Exit code 2\nValueError after {n}.5 s" for n in range(times))
        return [bool(send("PostToolUseFailure", **call, error=error)) for error in errors]

    assert fails(2) == [False, False]
    send("PostToolUse", **call, tool_response={"stdout": ""})
    assert fails(7) == [False, False, True, False, False, False, False]


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"])
def test_a_hook_with_nothing_to_prove_loads_no_prover(work, event):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": ".", "prompt": "Hello"}
    command = [sys.executable, "-X", "importtime", "-m", "hermes_nerve", "hook", "codex"]
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    assert (done.stdout, "hermes_nerve.contract" in done.stderr) == ("{}\n", False)


OTHERS = {
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "hermes-gate hook stop ✓"}]}]},
}


@pytest.mark.parametrize("client", places.CLIENTS)
def test_install_leaves_all_else_alone_and_uninstall_undoes_it(work, nerve, client, tmp_path):
    real, path = tmp_path / "dotfiles.json", places.hooks_file(client, work.root)
    real.write_text("\ufeff" + json.dumps(OTHERS))
    path.parent.mkdir()
    path.symlink_to(real)
    assert nerve("install", f"--{client}")[0] == 0
    once = real.read_text()
    assert json.loads(once)["hooks"]["Stop"][0] == OTHERS["hooks"]["Stop"][0]
    assert (nerve("install", f"--{client}")[0], real.read_text()) == (0, once)
    assert (work.git("status", "--porcelain"), nerve("doctor")[0]) == ("", 0)
    nerve("uninstall", f"--{client}")
    assert json.loads(real.read_text()) == OTHERS


def test_doctor_fails_when_claude_code_runs_no_hooks(work, nerve):
    nerve("install", "--claude-code", "--user")
    work.write({".claude/settings.json": '{"disableAllHooks": true}'})
    code, printed = nerve("doctor")
    assert (code, "settings.json sets disableAllHooks" in printed) == (1, True)
    work.write({".claude/settings.local.json": '{"disableAllHooks": false}'})
    assert nerve("doctor")[0] == 0


def test_doctor_fails_when_the_hooks_python_is_gone(work, nerve):
    nerve("install", "--codex", "--user")
    path = Path.home() / ".codex" / "hooks.json"
    path.write_text(path.read_text().replace(sys.executable, "/gone/python"))
    code, printed = nerve("doctor")
    assert (code, "/gone/python" in printed) == (1, True)


@pytest.mark.parametrize(
    "text", ["{oops", "[]", '{"hooks": {"Stop": {}}}', '{"hooks": {"Stop": [1]}}']
)
def test_settings_that_cannot_be_read_are_not_replaced(work, nerve, text):
    work.write({".codex/hooks.json": text})
    assert nerve("install", "--codex")[0] == 2
    assert (work.root / ".codex/hooks.json").read_text() == text
