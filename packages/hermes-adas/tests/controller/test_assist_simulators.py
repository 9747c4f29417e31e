"""ACC and lane keeping get the same hard findings on the built-in simulator and on MetaDrive."""

import os
import sys

import pytest
from assist_lab import judged, shipped

from hermes_adas.shipped import ASSIST_CONFIG
from hermes_evidence import Severity, Status
from hermes_sim.simulators.metadrive import doctor_checks

full = pytest.mark.full


@pytest.fixture(scope="module", autouse=True)
def metadrive():
    [(_, status, detail)] = doctor_checks()
    if status != "PASS":
        required = os.environ.get("CI") and sys.version_info < (3, 12)
        (pytest.fail if required else pytest.skip)(detail)


@pytest.mark.parametrize("radius", [1e9, 250], ids=["straight", "250m"])
@pytest.mark.parametrize(
    ("scenario", "config", "gate", "fails"),
    [
        ("cut_in", "reference", "adas-assist", set()),
        ("drift", "lane_keeping", "adas-lane", set()),
        ("drift", "defect_late_lane_keeping", "adas-lane", {"edge_distance"}),
        pytest.param("slower_lead", "defect_tailgating", "adas-assist", {"headway"}, marks=full),
        pytest.param("slower_lead", "reference", "adas-assist", set(), marks=full),
        pytest.param("stop_and_go", "reference", "adas-assist", set(), marks=full),
        pytest.param("cut_out", "reference", "adas-assist", set(), marks=full),
        pytest.param("oscillating_lead", "reference", "adas-assist", set(), marks=full),
        pytest.param(
            "oscillating_lead",
            "defect_unstable_follower",
            "adas-assist",
            {"string_stability"},
            marks=full,
        ),
    ],
)
def test_both_simulators_agree(drive, radius, scenario, config, gate, fails):
    for simulator in "kinematic", "metadrive":
        trace = drive(
            shipped(scenario),
            {"radius": radius},
            policy_config=ASSIST_CONFIG / f"{config}.yaml",
            simulator=simulator,
        )
        hard = {name: f for name, f in judged(trace, gate).items() if f.severity is Severity.HARD}
        assert {name for name, f in hard.items() if f.status is not Status.PASS} == fails, simulator


@full
@pytest.mark.parametrize("radius", [1e9, 250], ids=["straight", "250m"])
@pytest.mark.parametrize("simulator", ["kinematic", "metadrive"])
def test_oscillating_steering_is_caught_on_both(drive, radius, simulator):
    # Tyre slip makes its swings grow on MetaDrive, where in the bend it also leaves the lane.
    config = ASSIST_CONFIG / "defect_oscillating_steering.yaml"
    trace = drive(shipped("drift"), {"radius": radius}, policy_config=config, simulator=simulator)
    assert judged(trace)["steering_oscillation"].status is Status.FAIL
