"""`hermes run`, its verdicts, its policies and its determinism."""

import json
import os
import subprocess
import sys

import pytest
from lab import CONFIG, SAMPLE_POLICY, SHIPPED, failed, policy, trace

import hermes_sim
from hermes_sim.cli.run import main as hermes_run

TEN_FILES = {
    "manifest.json",
    "execution-context.json",
    "scenario.resolved.yaml",
    "gate-config.resolved.yaml",
    "events.jsonl",
    "metrics.json",
    "findings.json",
    "verdict.json",
    "trace.sha256",
    "bundle.sha256",
}


def run(root, scenario, *options):
    return hermes_run(
        ["--scenario", str(SHIPPED / scenario), "--artifact-root", str(root), *map(str, options)]
    )


@pytest.mark.parametrize(
    ("scenario", "options", "code", "why"),
    [
        ("nominal.yaml", [], 0, "PASS: all"),
        ("braking_lead.yaml", [], 10, "CONDITIONAL: deceleration"),
        ("hidden_pedestrian.yaml", [], 20, "HOLD: the ego hit walker"),
        ("braking_lead.yaml", ["--set", "decel=2"], 0, "PASS"),
        ("braking_lead.yaml", ["--policy", "cruise", "--simulator", "fake"], 20, "HOLD"),
        ("braking_lead.yaml", ["--policy", SAMPLE_POLICY], 10, "CONDITIONAL"),
    ],
)
def test_verdicts_follow_from_the_physics(tmp_path, capsys, scenario, options, code, why):
    assert run(tmp_path, scenario, "--run-id", "r", *options) == code
    assert capsys.readouterr().out.startswith(why)
    assert {path.name for path in (tmp_path / "r").iterdir()} == TEN_FILES


def test_json_output(tmp_path, capsys):
    run(tmp_path, "braking_lead.yaml", "--policy", "cruise", "--format", "json")
    printed = json.loads(capsys.readouterr().out)
    speed = 50 / 3.6
    assert printed["verdict"] == "HOLD"
    assert printed["metrics"]["collision.count"] == 1
    assert printed["metrics"]["collision.time_s"] == pytest.approx(1 + (20 + speed**2 / 16) / speed)
    assert printed["metrics"]["collision.relative_speed_mps"] == pytest.approx(speed)
    assert printed["metrics"]["warning.first_s"] is None
    assert printed["unavailable"]["warning.first_s"] == "no warning was given"
    assert (tmp_path / printed["bundle"] / "trace.sha256").read_text().strip() == printed[
        "trace_sha256"
    ]


@pytest.mark.parametrize(
    ("decide", "finding"),
    [
        (lambda o: {"steer_rad": 0.02}, "boundary.road_edge"),
        (lambda o: {"accel_mps2": -1}, "progress.required"),
        (lambda o: {"accel_mps2": 3.5 if o.time_s < 0.6 else 0}, "comfort.acceleration"),
        (lambda o: {"accel_mps2": 2 if o.time_s % 2 < 1 else -2}, "comfort.jerk"),
        (lambda o: {"steer_rad": 0.07 if o.time_s < 0.2 else None}, "comfort.lateral_acceleration"),
    ],
)
def test_each_finding_catches_a_policy_broken_on_purpose(decide, finding):
    nominal = hermes_sim.load_scenario(SHIPPED / "nominal.yaml")
    assert finding in failed(trace(nominal, policy(decide)))


def test_an_old_observation_fails_the_latency_finding():
    nominal = hermes_sim.load_scenario(SHIPPED / "nominal.yaml")
    assert failed(trace(nominal, faults=hermes_sim.Faults(observation_delay_s=0.6))) == {
        "latency.observation_age"
    }


def write_policy(folder, body):
    (folder / "mine.py").write_text(
        "from hermes_sim import Action\n"
        "class Mine:\n"
        "    def reset(self, context): self.config = context.config\n"
        "    def close(self): print('closed')\n"
        f"    def act(self, observation): {body}\n"
    )
    return f"{folder / 'mine.py'}:Mine"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("return 1 / 0", 'mine.py", line 5'),
        ("return Action(accel_mps2=float('nan'))", 'mine.py", line 5'),
        ("return Action(signals={'a': float('inf')})", "must be finite"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return -3.0", "returned float"),
    ],
)
def test_a_failing_policy_is_an_error_and_never_a_verdict(tmp_path, capfd, body, shown):
    assert run(tmp_path / "out", "nominal.yaml", "--policy", write_policy(tmp_path, body)) == 40
    printed = capfd.readouterr()
    assert "[OPERATIONAL_ERROR]" in printed.err
    assert shown in printed.err
    assert "closed" in printed.err
    assert "playing.py" not in printed.err
    assert not printed.out
    assert not list((tmp_path / "out").iterdir())


def test_a_policy_gets_its_config_and_its_prints_stay_out_of_the_result(tmp_path, capsys):
    (tmp_path / "config.yaml").write_text("mode: eco\n")
    mine = write_policy(tmp_path, "print('hi'); return Action(signals=self.config)")
    run(
        tmp_path,
        "nominal.yaml",
        "--policy",
        mine,
        "--policy-config",
        tmp_path / "config.yaml",
        "--format",
        "json",
    )
    opened = hermes_sim.open_run(json.loads(capsys.readouterr().out)["bundle"])
    assert opened.step_rows()[0]["signal.mode"] == "eco"
    assert str(tmp_path) not in (opened.path / "execution-context.json").read_text()


def test_a_policy_can_come_from_a_module(tmp_path, monkeypatch):
    write_policy(tmp_path, "return Action()")
    monkeypatch.syspath_prepend(tmp_path)
    assert run(tmp_path, "nominal.yaml", "--policy", "mine:Mine") == 0


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        (["--policy", "basline"], "did you mean 'baseline'"),
        (["--policy", "nowhere.py:X"], "no such file"),
        (["--simulator", "carla"], "kinematic"),
        (["--set", "speed"], "NAME=VALUE"),
        (["--shield", "none", "--shield-config", CONFIG / "shield.yaml"], "--shield deterministic"),
        (["--vehicle", CONFIG / "shield.yaml"], "expected 'hermes.vehicle'"),
        (["--policy-config", CONFIG / "shield.yaml"], "unknown key"),
        (["--gate-config", "suite"], "judges a hermes.driving-suite"),
        (["--max-time", "1e9"], "lower --max-time"),
        (["--max-time", "nan"], "time limit"),
    ],
)
def test_a_mistake_exits_40_with_a_fix(tmp_path, capsys, options, fix):
    assert run(tmp_path, "nominal.yaml", *options) == 40
    printed = capsys.readouterr().err
    assert fix in printed
    assert "Traceback" not in printed


def test_a_run_shows_itself_in_a_notebook(tmp_path):
    result = hermes_sim.run(SHIPPED / "braking_lead.yaml", artifact_root=tmp_path)
    assert "CONDITIONAL" in result._repr_html_()
    assert result.to_rows()[0]["severity"] == "hard"
    assert result.plot().data[0].y[0] == pytest.approx(50)


# A change to one of these is a change of behaviour: raise the version of the part that changed.
# The trace root covers states and actions; the event log's last link also covers observations.
GOLDEN_ROOTS = {
    "nominal.yaml": "4be3a007217df35ee8ca25c4588531fcb2f1c547fc55c99950f88cb5aef910b7",
    "near_cut_in.yaml": "579cb5d4fa897c6e67e830c59271709bf415ed81bf420dc629ead7a4a66aa7da",
    "fault_injection.yaml": "534e85d338f57573247993fd7840e9f56cef8255c474ec632b7934c1049a4def",
}
GOLDEN_LINKS = {
    "nominal.yaml": "279a10ed4e894a71c172e48c68954bf1a5993e34a4eedd068dfbecc5884fc2f9",
    "near_cut_in.yaml": "16af773521ecc26640b5f07c5d861e9b22fd18865df5817be5c7d660ccecceb6",
    "fault_injection.yaml": "fc94c122f7afc82e8dd4729bf45d78c58505f69f1eed18671b61c8ba12fff707",
}
PRINT_ROOTS = """
import json, sys, hermes_sim
for path in sys.argv[2:]:
    run = hermes_sim.run(path, shield="deterministic", seed=7, artifact_root=sys.argv[1])
    last = (run.path / "events.jsonl").read_text().splitlines()[-1]
    print(run.trace_sha256, json.loads(last)["sha256"])
"""


@pytest.mark.parametrize(
    "environment",
    [
        {"PYTHONHASHSEED": "1"},
        {"PYTHONHASHSEED": "2", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX"},
    ],
)
def test_one_trace_root_in_any_process_on_any_cpu(tmp_path, environment):
    command = [
        sys.executable,
        "-c",
        PRINT_ROOTS,
        tmp_path,
        *(SHIPPED / name for name in GOLDEN_ROOTS),
    ]
    roots = subprocess.check_output(command, env=os.environ | environment, text=True).split()
    assert dict(zip(GOLDEN_ROOTS, roots[::2], strict=True)) == GOLDEN_ROOTS
    assert dict(zip(GOLDEN_LINKS, roots[1::2], strict=True)) == GOLDEN_LINKS
