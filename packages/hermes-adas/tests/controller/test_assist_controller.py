import cmath
import itertools
import math
import random

import pytest
from assist_lab import ASSIST, REFERENCE, at, judged, modes, shipped, unmet

from hermes_adas.controller import AdasConfig
from hermes_adas.demos.assist import DEFECTS, assist_demo
from hermes_adas.shipped import ASSIST_SCENARIOS
from hermes_evidence import ConfigurationError
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import encode, sha256
from hermes_sim import Faults, Vehicle
from hermes_sim.world.vehicle import Sensor

ACC, KEEPING = {"acc": {}}, {"lane": {"function": "keeping"}}


def test_the_reference_file_lists_the_defaults():
    assert documents.load(REFERENCE, AdasConfig) == documents.structure(ASSIST, AdasConfig)


@pytest.mark.parametrize(
    ("config", "why"),
    [
        ({"combined": {}, "lane": {}}, "needs ACC"),
        ({"combined": {}, "acc": {}} | KEEPING, "needs lane centring"),
        ({"acc": {"time_gap_s": -1}}, "time_gap_s"),
    ],
)
def test_a_configuration_that_cannot_work_is_refused(config, why):
    with pytest.raises(ConfigurationError, match=why):
        documents.structure(config, AdasConfig)


@pytest.mark.parametrize("path", sorted(ASSIST_SCENARIOS.iterdir()), ids=lambda path: path.stem)
def test_the_reference_meets_every_finding_of_every_shipped_scenario(drive, path):
    assert unmet(drive(path, policy_config=REFERENCE)) == set()


def test_each_defect_fails_its_own_criterion_and_passes_its_twin(tmp_path):
    result = assist_demo(artifact_root=tmp_path)
    held = {row["controller"]: row["failed_findings"] for row in result.to_rows()[1::3]}
    assert held == {name: [defect.criterion] for name, defect in DEFECTS.items()}
    assert [run.verdict == "HOLD" for run in result.runs] == [False, True, False] * 5
    assert result.exit_code == 0
    assert "UNEXPECTED" not in result.to_text()


@pytest.mark.parametrize("time_gap_s", [1.0, 2.2])
def test_acc_settles_at_its_time_gap_and_leaves_the_wheel(drive, time_gap_s):
    trace = drive(shipped("slower_lead"), policy_config={"acc": {"time_gap_s": time_gap_s}})
    assert trace.steps[-1].lead.gap_m == pytest.approx(3 + time_gap_s * 60 / 3.6, abs=0.3)
    assert all(step.executed.steer_rad is None for step in trace.steps)


def test_acc_stops_behind_its_lead_waits_and_drives_off(drive):
    trace = drive(shipped("stop_and_go"), policy_config=ACC)
    waiting = trace.steps[50 * 21]
    assert waiting.ego.speed_mps == 0
    assert 2.5 < waiting.lead.gap_m < 4
    assert trace.steps[-1].ego.speed_mps == pytest.approx(50 / 3.6, abs=0.1)


@pytest.mark.parametrize("radius", [250, -250])
def test_in_a_bend_acc_follows_its_own_lane_and_not_the_next(drive, radius):
    passing = drive(shipped("bend_with_traffic"), {"radius": radius}, policy_config=ACC)
    assert min(step.ego.speed_mps for step in passing.steps) > 75 / 3.6 - 0.3
    behind = drive(shipped("slower_lead"), {"radius": radius}, policy_config=ACC)
    assert {step.executed.signals.get("acc_target") for step in behind.steps[150:-1]} == {1}


@pytest.mark.parametrize("radius", [1e9, 250, -250])
@pytest.mark.parametrize(("kind", "offset_m"), [("car", 1.8), ("truck", 1.8), ("truck", -2.1)])
def test_acc_follows_a_lead_that_straddles_the_lane_line(drive, radius, kind, offset_m):
    lead = {"kind": kind, "gap_m": 70, "offset_m": offset_m, "speed_mps": 11}
    scenario = {
        "road": {"segments": [{"length_m": 700, "radius_m": radius}]},
        "actors": {"ego": {"speed_mps": 16}, "lead": lead},
        "duration_s": 16,
    }
    trace = drive(scenario, policy_config=ACC)
    assert judged(trace, "adas-acc")["headway"].value > 1.6


def test_acc_slows_for_a_bend(drive):
    trace = drive(shipped("winding_road"), {"speed": "100 km/h"}, policy_config=ACC)
    assert min(step.ego.speed_mps for step in trace.steps) == pytest.approx(25, abs=0.3)


@pytest.mark.parametrize(
    ("gap_gain", "speed_gain", "time_gap_s"), [(0.2, 0.6, 1.6), (0.1, 0.15, 1.4), (0.3, 0.2, 1.0)]
)
def test_the_string_gain_is_that_of_the_transfer_function(drive, gap_gain, speed_gain, time_gap_s):
    settings = {"gap_gain": gap_gain, "speed_gain": speed_gain, "time_gap_s": time_gap_s}
    trace = drive(shipped("oscillating_lead"), {"swing": 0.5}, policy_config={"acc": settings})
    s = 2j * math.pi / 12
    lagged = s * s * cmath.exp(0.11 * s)  # The brakes' delay, and half a step.
    gain = (speed_gain * s + gap_gain) / (
        lagged + (speed_gain + gap_gain * time_gap_s) * s + gap_gain
    )
    assert judged(trace, "adas-acc")["string_stability"].value == pytest.approx(abs(gain), rel=0.04)


@pytest.mark.parametrize("seed", range(12))
def test_in_any_traffic_acc_keeps_its_bounds_and_touches_nothing(drive, seed):
    draw = random.Random(seed).uniform
    speed = draw(8, 33)
    scenario = {
        "actors": {
            "ego": {"speed_mps": speed},
            "lead": {"gap_m": 5 + speed * draw(1.5, 4), "speed_mps": speed * draw(0.7, 1.1)},
        },
        "events": [
            at(
                t,
                {"type": "speed", "actor": "lead", "to_mps": draw(0, 30), "rate_mps2": draw(1, 5)},
            )
            for t in (3, 9)
        ],
        "duration_s": 15,
    }
    trace = drive(scenario, policy_config=ACC, max_time_s=30)
    own = [None if "stage" in s.executed.signals else s.executed.accel_mps2 for s in trace.steps]
    assert trace.contact is None
    assert all(-3.4 <= accel <= 1.5 for accel in own if accel is not None)
    pairs = [(a, b) for a, b in itertools.pairwise(own) if None not in (a, b)]
    assert max(abs(b - a) for a, b in pairs) <= 2.4 * 0.02 + 1e-9


@pytest.mark.parametrize(("lateral_speed", "side"), [(0.5, "right"), (-0.5, "left")])
def test_the_warning_names_the_side_before_a_wheel_crosses(drive, lateral_speed, side):
    config = {"lane": {"function": "warning"}}
    trace = drive(shipped("drift"), {"lateral_speed": lateral_speed}, policy_config=config)
    first = next(step for step in trace.steps if step.executed.signals)
    # 0.85 m of room, less the front axle's lead of 2.7 m at this angle, the margin and the preview.
    assert first.time_s == pytest.approx((0.85 - 0.061 - 0.1) / 0.5 - 0.5, abs=0.021)
    assert first.executed.signals == {"lane_warning": side}
    assert all(step.executed.steer_rad is None for step in trace.steps)


def test_lane_keeping_steers_back_and_lets_go(drive):
    trace = drive(shipped("drift"), policy_config=KEEPING)
    steered = [step.time_s for step in trace.steps if step.executed.steer_rad is not None]
    assert 0 < steered[0] < steered[-1] < 10
    assert unmet(trace, "adas-lane") == set()


def test_lane_keeping_returns_to_its_own_lane_from_the_next(drive):
    late = {"lane": {"function": "keeping", "keeping_preview_s": 0, "keeping_margin_m": -0.3}}
    trace = drive(shipped("drift"), {"lateral_speed": 2.8}, policy_config=late)
    assert {step.place.lane_id for step in trace.steps} == {-1, -2}
    assert trace.steps[-1].place.lane_id == -1


def test_lane_keeping_lets_the_driver_change_lane(drive):
    trace = drive(shipped("driver_changes_lane"), policy_config=KEEPING)
    assert not any(s.executed.signals or s.executed.steer_rad is not None for s in trace.steps)


def test_centring_alone_bridges_lost_markings_and_then_lets_go(drive):
    trace = drive(shipped("markings_end"), policy_config={"lane": {}})
    last = max(step.time_s for step in trace.steps if step.executed.steer_rad is not None)
    assert last == pytest.approx(60 / (60 / 3.6) + 1.5, abs=0.05)


def test_centring_copes_with_a_slow_noisy_sensor(drive):
    faults = documents.structure(
        {"noise": {"lane_offset_m": 0.05, "lane_heading_rad": 0.001}}, Faults
    )
    slow = Vehicle(sensor=Sensor(latency_s=0.2))
    trace = drive(shipped("winding_road"), policy_config=ASSIST, faults=faults, vehicle=slow)
    assert unmet(trace) == set()


def test_lost_markings_lead_through_every_mode_to_a_standstill(drive):
    trace = drive(shipped("markings_end"), policy_config=ASSIST)
    names, times = zip(*modes(trace), strict=True)
    assert names == ("standby", "active", "degraded", "takeover_request", "minimum_risk_stop")
    assert times == pytest.approx((0, 0.02, 3.6, 5.1, 15.1), abs=0.03)
    assert trace.steps[-1].ego.speed_mps == 0


@pytest.mark.parametrize(
    ("scenario", "then"),
    [
        ("markings_gap", ["degraded", "active"]),
        ("takeover", ["degraded", "takeover_request", "standby"]),
        ("driver_changes_lane", ["standby", "active"]),
        ("accelerator_override", []),
    ],
)
def test_the_modes_follow_the_road_and_the_driver(drive, scenario, then):
    trace = drive(shipped(scenario), policy_config=ASSIST)
    assert [mode for mode, _ in modes(trace)] == ["standby", "active", *then]


def test_the_brake_pedal_and_the_main_switch_end_the_assist(drive):
    slow = {"type": "speed", "actor": "ego", "to_mps": 10, "rate_mps2": 3}
    events = [
        at(1, {"type": "driver", "pedals": "override"}, slow),
        at(3, {"type": "engage", "longitudinal": False, "lateral": False}),
    ]
    scenario = {"actors": {"ego": {"speed_mps": 20}}, "events": events, "duration_s": 4}
    trace = drive(scenario, policy_config=ASSIST)
    assert modes(trace)[2:] == [("standby", 1), ("off", 3)]
    assert unmet(trace) == set()


def test_it_does_not_become_active_outside_its_domain(drive):
    scenario = {"actors": {"ego": {"speed_mps": 40}}, "duration_s": 1}
    assert modes(drive(scenario, policy_config=ASSIST)) == [("standby", 0)]


def test_when_it_goes_blind_it_stops_without_waiting(drive):
    faults = documents.structure({"dropout": [{"start_s": 2}]}, Faults)
    scenario = {"actors": {"ego": {"speed_mps": 15}}, "duration_s": 14}
    trace = drive(scenario, policy_config=ASSIST, faults=faults)
    assert modes(trace)[-1] == ("minimum_risk_stop", pytest.approx(4, abs=0.05))
    assert trace.steps[-1].ego.speed_mps == 0
    assert unmet(trace) == set()


def test_emergency_braking_comes_before_the_accelerator_and_before_acc(drive):
    lead_brakes = {
        "actors": {"ego": {"speed_mps": 25}, "lead": {"gap_m": 43, "speed_mps": 25}},
        "events": [at(1, {"type": "speed", "actor": "lead", "to_mps": 0, "rate_mps2": 8})],
        "duration_s": 8,
    }
    for scenario in shipped("accelerator_override"), lead_brakes:
        assert drive(scenario, policy_config=ASSIST).contact is None
        assert drive(scenario, policy_config=ASSIST | {"aeb": {"enabled": False}}).contact


@pytest.mark.parametrize(
    ("policy", "config", "version", "digest"),
    [
        ("adas", ASSIST, 2, "f833c48a55a88c1c"),
        ("careful-driver", None, 1, "bd7844c0742f9926"),
        ("fuzzy-safety", None, 1, "2f1d6160504315db"),
        ("rss", None, 1, "888cea8ac139fc2b"),
    ],
)
def test_a_change_of_behaviour_needs_a_new_version(drive, policy, config, version, digest):
    trace = drive(shipped("cut_out"), {"radius": 250}, policy=policy, policy_config=config)
    actions = [(step.executed.accel_mps2, step.executed.steer_rad) for step in trace.steps]
    assert (trace.setup.policy.version, sha256(encode(actions))[:16]) == (version, digest)
