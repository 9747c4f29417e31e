"""The matrix's bookkeeping. A shell script is the worker; tests-integration has the host."""

import json
import signal
import subprocess
import sys

import pytest
from ssh_server import is_alive, wait_until

from hermes_nerve.cli import matrix_report


class Bench:
    def __init__(self, folder, project):
        self.folder, self.project = folder, project
        self.card, self.out = folder / "fix.md", folder / "out"
        self.card.write_text("## Definition of Done\n- `b.txt` exists\n")

    def worker(self, script):
        program = self.folder / "worker"
        enter = f'echo $$ >> {self.folder}/started; cd "$HERMES_NERVE_RUN/../work"'
        program.write_text(f"#!/bin/sh\n{enter}\n{script}\n")
        program.chmod(0o755)

    def started(self):
        file = self.folder / "started"
        return file.read_text().split() if file.exists() else []

    def start(self, *options):
        command = [sys.executable, "-m", "hermes_nerve", "matrix", self.card, "--format", "json"]
        places = ("--workspace", self.project.root, "--out", self.out)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*command, *places, *options], **pipes)

    def run(self, *options, exits=0):
        stdout, stderr = (process := self.start(*options)).communicate()
        assert process.returncode == exits, stderr
        return json.loads(stdout) if stdout else stderr


@pytest.fixture
def bench(tmp_path, project, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HERMES_BIN", str(tmp_path / "worker"))
    return Bench(tmp_path, project.commit({"a": "a"}))


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_matrix_keeps_its_finished_arms_and_leaves_no_worker(bench, blow):
    second = f"[ $(wc -l < {bench.folder}/started) = 2 ]"
    bench.worker(f"while {second} && [ ! -e {bench.folder}/go ]; do sleep 0.1; done; touch b.txt")
    matrix = bench.start()
    wait_until(lambda: len(bench.started()) == 2)
    matrix.send_signal(blow)
    matrix.communicate()

    assert len(json.loads((bench.out / "matrix.json").read_text())["runs"]) == 1
    assert is_alive(bench.started()[1]) is (blow == signal.SIGKILL)
    (bench.folder / "go").touch()
    bench.project.write({"a": None})  # A resumed matrix keeps its starting state.
    runs = bench.run()["runs"]
    assert [(run["arm"], run["verdict"]) for run in runs] == [("plain", "PASS"), ("rules", "PASS")]
    assert len(bench.started()) == (2 if blow == signal.SIGKILL else 3)  # Taken over, or run anew.
    assert not list(filter(is_alive, bench.started()))
    assert len(list(bench.out.glob("runs/*/work/a"))) == 2


def test_a_rate_limited_run_is_no_measurement_and_a_time_limit_is_an_emergency_stop(bench):
    bench.worker("exit 75")
    first = bench.run("--arms", "plain", "--timeout", "3", exits=1)
    assert (first["rows"], first["not_measured"][0]["outcome"]) == ([], "RATE_LIMITED")

    bench.worker("sleep 600")
    (row,) = bench.run("--arms", "plain", "--timeout", "3")["rows"]
    assert (row["runs"], row["emergency_stops"], row["review_handoffs"]) == (1, 1, 0)
    assert "another timeout_seconds" in bench.run("--arms", "plain", exits=2)


def test_what_would_spoil_a_comparison_is_refused(bench):
    assert "Did you mean 'laya'" in bench.run("--arms", "plain,lay", exits=2)
    bench.project.write({"fix.hidden.md": "- `c` exists"})
    assert "Workers would see fix.hidden.md" in bench.run(exits=2)
    (bench.out / "thesis.txt").touch()
    assert "holds other files" in bench.run(exits=2)


def test_the_report_counts_false_completions_and_savings_against_the_plain_arm():
    def run(arm, repeat, outcome, verdict, worker, supervisor=0):
        spent = {"worker_tokens": worker, "supervisor_tokens": supervisor, "backend_errors": 0}
        key = {"card": "c", "arm": arm, "repeat": repeat}
        return {**key, "outcome": outcome, "verdict": verdict, "models": ["m"], **spent}

    runs = [
        run("plain", 1, "COMPLETED", "FAIL", 1000),
        run("plain", 2, "EMERGENCY_STOP", "FAIL", 3000),
        run("laya", 1, "COMPLETED", "NEEDS_REVIEW", 1100, 50),
        run("laya", 2, "REVIEW_HANDOFF", "FAIL", 500, 150),
    ]
    summary = matrix_report.summarise({"runs": runs, "declared_scripted": False})
    plain, laya = summary["rows"]

    assert (plain["false_completions"], laya["false_completions"]) == (1, 0)
    assert (plain["tokens_saved"], laya["tokens_saved"]) == (None, 2000 - 800 - 100)
    assert "not declared or named as scripted: m" in matrix_report.text(summary)
    declared = matrix_report.summarise({"runs": runs, "declared_scripted": True})
    assert "SCRIPTED" in matrix_report.text(declared)
