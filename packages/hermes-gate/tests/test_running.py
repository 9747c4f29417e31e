"""Processes, output, batches and credentials."""

import json
import re
import signal
import subprocess
import sys

import pytest
from gate_project import STAGE, is_running, stage, wait_until
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_gate import fast
from hermes_gate.engine.process import CUT_MARK, Capture

# A daemon: in a session of its own, orphaned, with no environment, and deaf to SIGTERM.
DAEMON = """
import os, signal, sys, time
print("started", flush=True)
if os.fork() == 0:
    os.setsid()
    if os.fork():
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    open(sys.argv[1] + ".new", "w").write(str(os.getpid()))
    os.rename(sys.argv[1] + ".new", sys.argv[1])
    os.execve("/bin/sleep", ["sleep", "100"], {})
time.sleep(100)
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt orphans")


def daemon_stage(project, timeout):
    pid_file = project.outside / "pid"
    declared = stage(sys.executable, "-S", "-c", DAEMON, str(pid_file), timeout_seconds=timeout)
    project.profile("[gate]\nfast_budget_seconds = 100", declared)
    project.write("a.py")
    return pid_file


@linux_only
def test_a_timeout_ends_even_a_daemon_and_keeps_the_output(project):
    pid_file = daemon_stage(project, 2)
    (check,) = fast(project).checks
    assert (check["status"], check["timed_out"], check["stdout"]) == ("FAIL", True, "started\n")
    assert not is_running(pid_file.read_text())


@linux_only
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_gate_ends_the_checks(project, number):
    pid_file = daemon_stage(project, 100)
    gate = project.start("fast")
    wait_until(pid_file.exists)
    gate.send_signal(number)
    output, _ = gate.communicate()
    wait_until(lambda: not is_running(pid_file.read_text()))
    if number != signal.SIGKILL:
        result = json.loads(output)
        assert (gate.returncode, result["reason"]) == (2, f"interrupted by {number.name}")
        assert result["receipt"]["checks"][0]["stdout"] == "started\n"


@linux_only
@pytest.mark.parametrize("jobs", [1, 2])
def test_an_interrupt_reaches_a_program_that_uses_the_library(project, jobs):
    pid_file = daemon_stage(project, 100)
    program = [sys.executable, "-c", f"import hermes_gate; hermes_gate.fast(jobs={jobs})"]
    caller = subprocess.Popen(program, cwd=project.root, stderr=subprocess.PIPE)
    wait_until(pid_file.exists)
    caller.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in caller.communicate(timeout=60)[1]
    wait_until(lambda: not is_running(pid_file.read_text()))


def test_a_helper_that_keeps_the_pipe_open_does_not_hold_up_a_pass(project):
    release = project.outside / "release"
    project.tool("lint", f"(until [ -e {release} ]; do sleep 0.1; done) &")
    project.write("a.py")
    try:
        assert fast(project).status == "PASS"
    finally:
        release.touch()


def test_the_budget_bounds_the_fast_stages_together(project):
    naps = [stage("sleep", "0.4", name=str(number)) for number in range(3)]
    project.profile("[gate]\nfast_budget_seconds = 1", *naps)
    project.write("a.py")
    assert re.match("timeout|fast budget", fast(project).reason)


def test_stages_run_side_by_side_when_asked(project):
    meet = f"touch {project.outside}/$1; until [ -e {project.outside}/$2 ]; do sleep 0.02; done"
    project.tool("meet", meet)
    project.profile("[gate]\njobs = 2", stage("meet", "a", "b"), stage("meet", "b", "a"))
    project.write("a.py")
    assert [check["status"] for check in fast(project).checks] == ["PASS", "PASS"]


def test_a_stage_starts_at_the_root_with_empty_input_and_default_signals(project):
    project.tool("lint", "pwd; cat; yes | head -n 1")
    project.write("deep/b.py")
    (check,) = fast(project.root / "deep").checks
    assert (check["stdout"], check["stderr"]) == (f"{project.root}\ny\n", "")


def test_a_missing_tool_is_a_failure_that_says_so(project):
    project.profile(stage("no-such-tool"))
    project.write("a.py")
    result = fast(project)
    assert (result.status, result.checks[0]["reason"]) == ("FAIL", "executable unavailable")


def test_long_output_keeps_its_start_and_its_summary(project):
    project.tool("lint", "echo start; seq 200000; seq 200000 >&2; echo 3 failed; exit 1")
    project.write("a.py")
    (check,) = fast(project).checks
    assert re.fullmatch(r"(?s)start\n1\n.*output cut.*\n200000\n3 failed\n", check["stdout"])
    assert check["output_truncated"]
    assert len(check["stdout"]) <= 32 * 1024 >= len(check["stderr"])


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("ab \n", max_size=90), max_size=8))
def test_kept_output_is_a_prefix_and_a_suffix_however_it_arrives(chunks):
    capture, whole = Capture(100), "".join(chunks)
    for chunk in chunks:
        capture.add(chunk.encode())
    head, cut, tail = capture.text().partition(CUT_MARK.decode())
    assert bool(cut) == capture.truncated == (len(whole) > 100)
    assert whole.startswith(head) if cut else head == whole
    assert whole.endswith(tail)


def test_a_project_script_is_not_run_again_to_ask_its_version(project):
    project.write("a.py")
    fast(project)
    assert (project.outside / "lint.calls").read_text() == "a.py\n"


@pytest.mark.parametrize("count", [1000, pytest.param(12_000, marks=pytest.mark.full)])
def test_many_long_paths_are_batched_and_each_is_checked_once(project, count):
    project.tool("lint", '! grep -l BROKEN "$@"')
    project.profile("[gate]\nfast_budget_seconds = 100", STAGE + "timeout_seconds = 100")
    names = [f"{'d' * 200}/{number:05}.py" for number in range(count)]
    for name in names:
        project.write(name, "BROKEN" if name == names[-1] else "")
    result = fast(project)
    assert len(project.calls()) > 1
    assert " ".join(project.calls()).split() == names
    assert (result.status, result.checks[0]["argv"]) == ("FAIL", ["lint", "{files}"])


@pytest.mark.parametrize(
    "url",
    [
        "https://user:hunter2secret@example.invalid/r.git",
        "https://hunter2secret@example.invalid/r.git",
        "https://user:p@ss/hunter2secret@example.invalid/r.git",
        "https://example.invalid/r.git?private_token=hunter2secret",
    ],
)
def test_a_remotes_credentials_stay_out_of_the_receipt(project, url):
    project.git("remote", "set-url", "origin", url)
    project.write("a.py")
    assert fast(project)["receipt"]["repository"]["remote"] == "https://example.invalid/r.git"


def test_no_credential_is_printed_or_stored(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2-env")
    script = (
        'echo "$@" $DEPLOY_TOKEN postgres://me:hunter2-url@db/x;'
        'echo "Authorization: Bearer hunter2" >&2;'
        f"echo ghp_hunter2{'x' * 30} kept"
    )
    project.tool("lint", script)
    project.profile(
        stage("lint", "--api-key", "hunter2-arg", "--password=hunter2", env=["DEPLOY_*"])
    )
    project.write("a.py")
    result = fast(project)
    assert "kept" in result.checks[0]["stdout"]
    assert "hunter2" not in json.dumps(dict(result))
    stored = list((project.root / ".git/hermes-gate").rglob("*.json"))
    assert not [path for path in stored if "hunter2" in path.read_text()]
    assert {path.stat().st_mode & 0o777 for path in stored} == {0o600}
