"""Concurrent runs, kills and damaged state never leave a receipt that is wrongly trusted."""

import itertools
import json
import os
import shutil
import signal
import sys

import pytest
from gate_project import LINT, STAGE, stage, wait_until

from hermes_gate import boundary, fast

# Kills the gate just before its Nth file, lock or process operation, counted by an audit hook.
KILLED_AT = """
import os, sys
import hermes_gate.judging.checking, hermes_gate.judging.earning, hermes_gate.cli, shutil, tempfile
left = int(sys.argv[1])
def count(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir",
                           "os.posix_spawn", "subprocess.Popen", "fcntl.flock"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
sys.exit(hermes_gate.cli.main(sys.argv[2:]))
"""


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize("case", ["second stage fails", "content changes", "staged export"])
def test_a_kill_at_any_point_leaves_nothing_wrongly_trusted(project, monkeypatch, case, stride):
    monkeypatch.setenv("TMPDIR", str(project.outside))
    project.profile(stage("true"), STAGE)
    if case == "content changes":  # The tool passes, but on bytes that it put there itself.
        project.tool("lint", f'[ -z "$TAMPER" ] || echo ok > a.py\n{LINT}')
    project.write("a.py", "BROKEN\n", add=True)
    words = ["fast", "--staged"] if case == "staged export" else ["fast"]
    program = ("env", "TAMPER=1", sys.executable, "-c", KILLED_AT)
    index, kills = (project.root / ".git/index").read_bytes(), 0
    for point in itertools.count(1, stride):
        shutil.rmtree(project.root / ".git/hermes-gate", ignore_errors=True)
        project.write("a.py", "fine\n" if case == "staged export" else "BROKEN\n")
        if project.cli(str(point), *words, program=program).returncode != -signal.SIGKILL:
            break
        kills += 1
        assert boundary("commit", project).status == "FAIL"
        project.write("a.py", "BROKEN\n")
        assert fast(project).reason == "check failed"
    print(f"{case}: {kills} kills")
    assert kills * stride > 40
    assert (project.root / ".git/index").read_bytes() == index
    assert not list((project.root / ".git").glob("*.lock"))


def test_concurrent_runs_in_worktrees_each_get_their_own_verdict(project):
    project.profile("[gate]\nfast_budget_seconds = 60", STAGE + "timeout_seconds = 60")
    linked = project.worktree()
    project.write("a.py", add=True)
    linked.write("a.py", "BROKEN\n", add=True)
    runs = [tree.start("fast") for tree in (project, linked) * 4]
    assert [json.loads(run.communicate()[0])["status"] for run in runs] == ["PASS", "FAIL"] * 4
    assert [boundary("commit", tree).status for tree in (project, linked)] == ["PASS", "FAIL"]


def test_a_slow_run_cannot_vouch_for_bytes_that_another_run_checked(project):
    gate_open = project.outside / "open"
    project.tool("lint", f'[ -z "$SLOW" ] || until [ -e {gate_open} ]; do sleep 0.02; done\n{LINT}')
    project.write("a.py", "BROKEN\n", add=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLOW", "1")
        slow = project.start("fast")
    wait_until(project.calls)
    project.write("a.py")
    assert fast(project).status == "PASS"
    gate_open.touch()
    assert json.loads(slow.communicate()[0])["status"] == "ERROR"
    assert boundary("commit", project).status == "FAIL"
    assert fast(project).cached


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: b"[]",
        lambda data: data.replace(b"a.py", b"b.py"),
    ],
)
def test_damaged_state_is_ignored_and_rebuilt(project, damage):
    project.write("a.py", add=True)
    fast(project)
    for path in (project.root / ".git/hermes-gate").rglob("*.json"):
        path.write_bytes(damage(path.read_bytes()))
    assert boundary("commit", project).status == "FAIL"
    assert fast(project).status == boundary("commit", project).status == "PASS"


def test_a_pass_copied_to_another_key_is_not_trusted(project):
    passes = project.root / ".git/hermes-gate/passes"
    for text in ("first\n", "second\n"):
        project.write("a.py", text, add=True)
        fast(project)
    one, other = passes.iterdir()
    contents = one.read_bytes(), other.read_bytes()
    one.write_bytes(contents[1])
    other.write_bytes(contents[0])
    assert boundary("commit", project).status == "FAIL"


def test_old_passes_are_pruned(project):
    state = project.root / ".git/hermes-gate"
    project.write("a.py", "first\n")
    fast(project)
    (old,) = (state / "passes").iterdir()
    for path in (old, state / "pruned"):
        os.utime(path, (0, 0))
    project.write("a.py", "second\n")
    fast(project)
    assert not old.exists()
    assert fast(project).cached
