"""MetaDrive's bundles through the composed `hermes` command."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import hermes_sim
from hermes_sim.simulators.metadrive import doctor_checks

BRAKING_LEAD = Path(__file__).parents[1] / "scenarios" / "sim" / "braking_lead.yaml"


def hermes(*arguments, python=sys.executable):
    command = [python, "-m", "hermes", *map(str, arguments), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    [(_, status, detail)] = doctor_checks()
    if status != "PASS":
        required = os.environ.get("CI") and sys.version_info < (3, 12)
        (pytest.fail if required else pytest.skip)(detail)
    root = tmp_path_factory.mktemp("artifacts")
    for name, choices in {
        "bare": {"policy": "cruise"},
        "shielded": {"policy": "cruise", "shield": "deterministic"},
        "idm": {"policy": "metadrive-idm", "shield": "deterministic"},
        "kinematic": {"policy": "cruise", "shield": "deterministic", "simulator": "kinematic"},
    }.items():
        choices = {"simulator": "metadrive"} | choices
        hermes_sim.run(BRAKING_LEAD, artifact_root=root, run_id=name, **choices)
    return root


@pytest.fixture
def python_without_metadrive(tmp_path):
    """A new environment with all that this one has, but for MetaDrive and Panda3D."""
    venv.create(tmp_path, symlinks=True)
    [packages] = tmp_path.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.lower().startswith(("metadrive", "panda3d")):
            (packages / entry.name).symlink_to(entry)
    return tmp_path / "bin" / "python"


def changes(comparison, outcome):
    return {row["subject"]: (row["baseline"], row["candidate"]) for row in comparison[outcome]}


def test_the_shield_trades_comfort_for_the_crash(bundles):
    code, comparison = hermes("compare", bundles / "bare", bundles / "shielded")
    assert code == 0
    assert changes(comparison, "improved")["collision.count"] == (1, 0)
    assert changes(comparison, "regressed")["finding comfort.deceleration"] == ("pass", "fail")


def test_simulators_compare_only_when_that_is_declared(bundles):
    pair = bundles / "kinematic", bundles / "shielded"
    assert hermes("compare", *pair)[0] == 40
    code, comparison = hermes("compare", *pair, "--variation-axis", "simulator")
    assert code == 0
    assert {"verdict", "finding collision"} <= set(changes(comparison, "unchanged"))


def test_another_process_reproduces_the_run(bundles):
    assert hermes("reproduce", bundles / "idm")[0] == 10


def test_verifying_needs_no_metadrive_but_reproducing_does(bundles, python_without_metadrive):
    verified = hermes("verify-artifact", bundles / "idm", python=python_without_metadrive)
    assert verified[0] == 10
    assert verified == hermes("verify-artifact", bundles / "idm")
    code, error = hermes("reproduce", bundles / "idm", python=python_without_metadrive)
    assert code == 40
    assert error["error"]["problems"][0]["why"] == "MetaDrive is not installed"
