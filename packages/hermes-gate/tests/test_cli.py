import json
import subprocess
import sys

import pytest
from gate_project import GATE

import hermes_gate
from hermes_gate.cli import main
from hermes_gate.setup.diagnosis import installation_checks


def test_output_is_sorted_json_unless_text_is_asked_for(project):
    project.write("a.py", "BROKEN\n")
    done = project.cli("fast")
    assert done.returncode == 1
    assert done.stdout == json.dumps(json.loads(done.stdout), indent=2, sort_keys=True) + "\n"
    for words in (["fast", "--format", "text"], ["--format=text", "fast"]):
        lines = project.cli(*words).stdout.splitlines()
        assert lines[0].startswith("FAIL  lint (1 file, ")
        assert lines[1:] == ["    a.py is broken", "fast FAIL: check failed"]


@pytest.mark.parametrize("command", ["init", "fast", "full", "review", "doctor", "boundary push"])
def test_outside_a_repository_nothing_applies(capsys, command):
    assert main(command.split()) == 0
    assert json.loads(capsys.readouterr().out)["status"] == "NOT_APPLICABLE"


@pytest.mark.parametrize(
    "words", ["", "bogus", "boundary merge", "fast --jobs 0", "fast --staged --commit HEAD"]
)
def test_a_usage_mistake_is_an_error_with_exit_code_2(project, capsys, monkeypatch, words):
    monkeypatch.chdir(project)
    assert main(words.split()) == 2
    assert json.loads(capsys.readouterr().out)["status"] == "ERROR"


def test_version_and_module(empty):
    done = empty.cli("--version", program=(sys.executable, "-m", "hermes_gate"))
    assert done.stdout == f"hermes-gate {hermes_gate.__version__}\n"


def test_a_missing_git_is_an_error(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Git 2.31" in hermes_gate.boundary("commit", project).reason
    assert installation_checks()[0][1] == "FAIL"


def test_a_closed_pipe_leaves_the_exit_code_and_no_traceback(project):
    project.write("a.py", "BROKEN\n")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([GATE, "fast"], cwd=project.root, **pipes) as gate:
        gate.stdout.close()
        assert (gate.stderr.read(), gate.wait()) == (b"", 1)


def test_a_tools_output_stays_text_in_terminals_and_notebooks(project):
    project.tool("lint", r"printf '<b>\033]0;title\007\033[31mred'; exit 1")
    project.write("a.py")
    result = hermes_gate.fast(project)
    assert r"    <b>\x1b]0;title\x07red" in str(result).splitlines()
    assert "&lt;b&gt;" in result._repr_html_()
    assert not result


def test_a_cached_run_imports_nothing_heavy(project):
    project.write("a.py")
    hermes_gate.fast(project)
    done = project.cli("fast", program=(sys.executable, "-X", "importtime", GATE))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hermes_gate.judging.checking" in imported
    assert not imported & {"argparse", "subprocess", "dataclasses", "tempfile", "difflib"}
