"""Each finding against a controller scripted to break it, with values worked out by hand."""

import math
from pathlib import Path

import pytest
from assist_lab import ASSIST, at, judged, scripted, shipped, unmet

import hermes_sim
from hermes_adas.controller import AdasConfig
from hermes_adas.oracle.assist.acc import CruiseControlOracle
from hermes_adas.oracle.assist.findings import turning_points
from hermes_evidence import Status
from hermes_evidence._kit import documents

COAST = scripted(lambda seen: {"accel_mps2": 0})


def road(duration_s, speed=20, **more):
    actors = {"ego": {"speed_mps": speed} | more.pop("ego", {})} | more.pop("actors", {})
    return {"actors": actors, "duration_s": duration_s, **more}


def behind(gap_m, duration_s=12):
    return road(duration_s, actors={"lead": {"gap_m": gap_m, "speed_mps": 20}})


def test_turning_points_ignore_ripples_and_the_ends():
    assert turning_points([0, 2, 1.8, 3, 0, 0.2, -1, 2, 2.1], 1) == [3, 6]
    assert turning_points([0, 0.4, 0, 0.4], 1) == []


@pytest.mark.parametrize(("gap_m", "passes"), [(15.9, False), (16.1, True)])
def test_headway_is_the_gap_over_the_speed(drive, gap_m, passes):
    found = judged(drive(behind(gap_m), policy=COAST), "adas-acc")["headway"]
    assert found.value == pytest.approx(gap_m / 20)
    assert (found.status is Status.PASS) == passes


def test_letting_go_of_the_pedals_does_not_excuse_tailgating(drive):
    once = scripted(lambda seen: {} if seen.time_s else {"accel_mps2": 0})
    assert "headway" in unmet(drive(behind(10), policy=once), "adas-acc")


def test_in_a_bend_headway_is_measured_along_the_lane(drive):
    bend = {"road": {"segments": [{"length_m": 600, "radius_m": 100}]}}
    found = judged(drive(behind(60, 3) | bend, policy=COAST), "adas-acc")["headway"]
    assert found.value == pytest.approx(3, rel=0.02)


def test_the_headway_error_is_judged_against_the_gap_that_the_gate_names(drive):
    trace = drive(shipped("slower_lead"), policy_config=ASSIST)
    for wanted, status in (1.8, Status.PASS), (1.2, Status.FAIL):
        found = CruiseControlOracle(time_gap_s=wanted).judge(trace).findings[3]
        assert found.status is status
        assert found.value == pytest.approx(abs(1.6 + 3 / (60 / 3.6) - wanted), abs=0.02)


def test_a_controller_that_never_has_the_pedals_or_a_mode_does_not_pass(drive):
    found = judged(drive(behind(40, 1), policy="cruise"))
    assert found["headway"].status is found["legal_changes"].status is Status.UNAVAILABLE


@pytest.mark.parametrize(("accel", "passes"), [(0, True), (0.5, False), (-0.5, False)])
def test_the_speed_must_keep_to_the_set_speed(drive, accel, passes):
    trace = drive(road(6), policy=scripted(lambda seen: {"accel_mps2": accel}))
    found = judged(trace, "adas-acc")["speed_error"]
    assert found.value == pytest.approx(abs(accel) * 5.8, abs=0.06)
    assert (found.status is Status.PASS) == passes


def test_braking_for_the_next_lane_is_a_speed_error_and_for_a_lead_is_not(drive):
    slows = scripted(lambda seen: {"accel_mps2": -1 if seen.ego.speed_mps > 15 else 0})
    for lane, expected in (-1, set()), (-2, {"speed_error"}):
        other = {"other": {"lane": lane, "gap_m": 50, "speed_mps": 15}}
        assert unmet(drive(road(8, actors=other), policy=slows), "adas-acc") == expected


def test_a_follower_that_never_drives_off_again_has_a_speed_error(drive):
    stays = scripted(lambda seen: {"accel_mps2": -2 if seen.time_s > 3 else 0})
    assert unmet(drive(shipped("stop_and_go"), policy=stays), "adas-acc") == {"speed_error"}


def test_cut_in_recovery_is_the_time_for_which_the_gap_is_short(drive):
    def cut_in(speed, duration_s):
        scenario = road(duration_s, actors={"other": {"gap_m": 10, "speed_mps": speed}})
        return judged(drive(scenario, policy=COAST), "adas-acc")["cut_in_recovery"]

    assert cut_in(22, 12).value == pytest.approx((16 - 10) / 2, abs=0.11)
    assert cut_in(22, 12).status is Status.PASS
    assert cut_in(20.6, 12).status is Status.FAIL
    assert cut_in(20.6, 4).status is Status.UNAVAILABLE


@pytest.mark.parametrize(
    ("accel", "speed", "expected"),
    [
        (2.2, 25, {"acceleration"}),
        (2.2, 5, set()),
        (-2.4, 30, set()),
        (-3, 30, {"jerk"}),
        (-4, 30, {"jerk", "deceleration"}),
    ],
)
def test_acceleration_and_jerk_have_limits_that_depend_on_speed(drive, accel, speed, expected):
    policy = scripted(lambda seen: {"accel_mps2": accel if seen.time_s > 1 else 0})
    assert unmet(drive(road(4, speed), policy=policy), "adas-acc") - {"speed_error"} == expected


def test_hard_braking_in_an_emergency_is_not_held_against_acc(drive):
    trace = drive(shipped("stop_and_go"), {"decel": 9}, policy_config=ASSIST)
    assert min(step.ego.accel_mps2 for step in trace.steps) < -4
    assert unmet(trace) == set()


def drifting(duration_s, **more):
    released = [{"type": "driver", "steering": "released"}]
    return road(duration_s, ego={"heading_rad": -0.025}, init=released, **more)


@pytest.mark.parametrize("duration_s", [1, 2, 6])
def test_the_edge_distance_is_from_the_lane_that_the_car_left(drive, duration_s):
    found = judged(drive(drifting(duration_s), policy="cruise"), "adas-lane")
    expected = 1.75 - 0.9 * math.cos(0.025) - (20 * duration_s + 2.7) * math.sin(0.025)
    assert found["edge_distance"].value == pytest.approx(expected, abs=1e-4)
    assert found["crossings"].value == (expected < 0)


def test_nobody_answers_for_a_drift_across_an_unmarked_road(drive):
    segments = [{"length_m": 30}, {"length_m": 500, "marking": False}]
    trace = drive(drifting(4, road={"segments": segments}), policy="cruise")
    assert unmet(trace, "adas-lane") == set()


@pytest.mark.parametrize(
    ("warns_s", "why"), [(9, "with no warning"), (1, "warned of every"), (1.7, "with no warning")]
)
def test_the_warning_must_come_before_the_crossing(drive, warns_s, why):
    policy = scripted(lambda seen: {"signals": {"lane_warning": seen.time_s >= warns_s}})
    found = judged(drive(drifting(2), policy=policy), "adas-lane")["departure_warning"]
    assert why in found.message


def test_a_warning_in_the_middle_of_the_lane_is_needless(drive):
    policy = scripted(lambda seen: {"signals": {"lane_warning": "left"}})
    assert unmet(drive(road(1), policy=policy), "adas-lane") == {"departure_warning"}


@pytest.mark.parametrize(
    ("period_s", "peak", "reversals", "expected"),
    [
        (5.1, 0.5, 4, set()),
        (4.1, 0.5, 5, {"steering_oscillation"}),
        (2.1, 0.5, 10, {"steering_oscillation"}),
        (2.1, 0.2, 0, set()),
        (1.9, 3.6, 11, {"steering_oscillation", "lateral_acceleration"}),
    ],
)
def test_weaving_is_counted_in_reversals(drive, period_s, peak, reversals, expected):
    def weave(seen):
        return {"steer_rad": 2.7 * peak / 400 * math.cos(2 * math.pi * seen.time_s / period_s)}

    trace = drive(road(14, road={"lane_width_m": 6}), policy=scripted(weave))
    assert judged(trace, "adas-lane")["steering_oscillation"].value == reversals
    assert unmet(trace, "adas-lane") == expected


def claiming(*timeline, **always):
    """A controller that enters each mode at its time, and acts as that mode should."""

    def decide(seen):
        mode = [name for time_s, name in timeline if time_s <= seen.time_s][-1]
        action = {"signals": {"mode": mode}}
        if mode not in ("off", "standby"):
            action |= {"steer_rad": 0, "accel_mps2": -2 if mode == "minimum_risk_stop" else 0}
        return action | {"warning": 3 * (mode in (ASK, STOP))} | always

    return scripted(decide)


ASK, STOP, ACTIVE = "takeover_request", "minimum_risk_stop", (0, "active")
# The markings end after 1 s.
LOST = {"road": {"segments": [{"length_m": 40}, {"length_m": 900, "marking": False}]}}
HANDS_ON = {"events": [at(2, {"type": "driver", "steering": "override"})]}


@pytest.mark.parametrize(
    ("setting", "policy", "expected"),
    [
        (LOST, claiming(ACTIVE, (2.9, ASK), (13, STOP)), None),
        (LOST, claiming(ACTIVE, (3.2, ASK), (14, STOP)), "takeover_timing"),
        (LOST, claiming(ACTIVE, (2, ASK), (11, STOP)), "minimum_risk_stop"),
        (LOST, claiming(ACTIVE, (2, ASK)), "minimum_risk_stop"),
        (LOST, claiming(ACTIVE, (2, ASK), (12, STOP), accel_mps2=0), "minimum_risk_stop"),
        (LOST, claiming(ACTIVE, (2, "standby")), "legal_changes"),
        (LOST, claiming((0, "standby"), (3, "active"), (4, ASK), (14, STOP)), "legal_changes"),
        ({}, claiming((0, "off"), (1, "active")), "legal_changes"),
        ({}, claiming(ACTIVE, (2, ASK), (12, STOP)), "no_needless_takeover"),
        ({}, claiming(ACTIVE, warning=3), "matches_actions"),
        ({}, claiming(ACTIVE, steer_rad=None), "matches_actions"),
        ({}, claiming((0, "standby"), (1, "active"), steer_rad=0), "matches_actions"),
        (HANDS_ON, claiming(ACTIVE, (2.2, "standby")), None),
        (HANDS_ON, claiming(ACTIVE, (2.4, "standby")), "override"),
    ],
)
def test_each_mode_rule_catches_its_own_breach(drive, setting, policy, expected):
    assert unmet(drive(road(18, **setting), policy=policy)) == {expected} - {None}


def test_a_harsh_minimum_risk_stop_fails(drive):
    harsh = ASSIST | {"acc": {"max_decel_mps2": 6}, "combined": {"stop_decel_mps2": 5}}
    found = judged(drive(shipped("markings_end"), policy_config=harsh))["minimum_risk_stop"]
    assert "over 4 m/s2" in found.message


def test_a_takeover_is_due_outside_the_domain_that_the_scenario_declares(drive):
    trace = drive(road(4, domain={"max_speed_mps": "60 km/h"}), policy=claiming(ACTIVE))
    assert "above 60 km/h" in judged(trace)["takeover_timing"].message
    assert "takeover_timing" in unmet(trace)


@pytest.mark.parametrize(("signal", "known"), [(2, True), ("ACTIVE", True), ("cruising", False)])
def test_a_mode_may_be_a_name_or_a_number(drive, signal, known):
    trace = drive(road(1), policy=claiming(ACTIVE, signals={"mode": signal}))
    assert judged(trace)["legal_changes"].status is (Status.PASS if known else Status.UNAVAILABLE)


def test_a_stored_run_is_judged_the_same_again(tmp_path):
    run = hermes_sim.run(
        shipped("takeover"),
        policy="adas",
        policy_config=ASSIST,
        gate="adas-assist",
        artifact_root=tmp_path,
    )
    assert hermes_sim.open_run(run.bundle).findings == run.findings
    assert run.verdict == "CONDITIONAL"
    assert "left its operating domain at 3.62 s" in run.reason


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[1].glob("stored/*/assist-run")))
def test_what_a_release_stored_of_an_assist_run_still_opens(path):
    run = hermes_sim.open_run(path)
    assert (run.verdict, run.metrics["adas.modes.changes"]) == ("PASS", 1)
    assert documents.structure(run.trace.setup.policy.config, AdasConfig).acc.time_gap_s == 1.6
