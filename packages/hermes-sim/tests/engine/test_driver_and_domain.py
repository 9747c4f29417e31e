import math

import pytest
from lab import assess, policy, scenario, trace

import hermes_sim
from hermes_evidence import ConfigurationError

OVERRIDE = """
actors: {ego: {speed_mps: 20}}
events:
  - when: {type: time, value_s: 2}
    actions: [{type: driver, pedals: override}]
  - when: {type: time, value_s: 3}
    actions: [{type: driver, steering: override}]
  - when: {type: time, value_s: 9}
    actions: [{type: driver, pedals: scripted, steering: scripted}]
duration_s: 10
"""


def test_an_override_is_shown_to_the_controller_which_may_ignore_it():
    played = trace(OVERRIDE, policy(lambda seen: {"accel_mps2": -1}))
    flags = [played.steps[50 * second].observation.driver[-2:] for second in (1, 2, 3, 9)]
    assert flags == [(False, False), (True, False), (True, True), (False, False)]
    assert played.steps[-1].ego.speed_mps == pytest.approx(10, abs=0.2)


def test_an_overriding_driver_goes_back_to_the_scripted_speed():
    def brake_until(yields):
        return policy(lambda seen: None if yields(seen) else {"accel_mps2": -1})

    early = trace(OVERRIDE, brake_until(lambda seen: seen.time_s >= 1))
    assert early.steps[99].ego.speed_mps == pytest.approx(19, abs=0.05)
    assert early.steps[-1].ego.speed_mps == pytest.approx(20, abs=0.05)


def test_a_run_with_overrides_can_be_verified(tmp_path):
    run = hermes_sim.run(scenario(OVERRIDE), policy="cruise", artifact_root=tmp_path)
    assert hermes_sim.open_run(run.bundle).trace.steps[200].raw.driver[-2:] == (True, True)


def test_with_the_wheel_released_the_car_goes_straight_on():
    played = trace("""
        actors: {ego: {speed_mps: 20, heading_rad: -0.02}}
        init: [{type: driver, steering: released}]
        duration_s: 2
    """)
    drift = played.steps[-1].ego.y_m - played.steps[0].ego.y_m
    assert drift == pytest.approx(-40 * math.sin(0.02))


ROAD = """
actors: {ego: {speed_mps: 20}}
road:
  segments:
    - {length_m: 60}
    - {length_m: 20, marking: false}
    - {length_m: 200, radius_m: -200}
duration_s: 5
"""


@pytest.mark.parametrize(
    ("domain", "left_s", "why"),
    [
        ("{markings: true}", 2, "no markings"),
        ("{min_radius_m: 200}", 3, "radius was below 200 m"),  # The inner lane has 198.25 m.
        ("{max_speed_mps: 60 km/h}", 0, "above 60 km/h"),
        ("{min_speed_mps: 80 km/h}", 0, "below 80 km/h"),
        ("{min_lane_width_m: 3.6}", 0, "narrower than 3.6 m"),
        ("{max_speed_mps: 20, min_radius_m: 198, min_lane_width_m: 3.5}", None, "stayed within"),
    ],
)
def test_a_run_that_leaves_its_domain_says_when_and_why(domain, left_s, why):
    assessment = assess(trace(f"{ROAD}domain: {domain}"))
    finding = next(f for f in assessment.findings if f.id == "scenario.domain")
    assert why in finding.message
    assert assessment.verdict == ("PASS" if left_s is None else "CONDITIONAL")
    assert finding.step == (None if left_s is None else pytest.approx(50 * left_s, abs=1))


def test_an_empty_domain_is_refused():
    with pytest.raises(ConfigurationError, match="no speed is within it"):
        scenario(f"{ROAD}domain: {{min_speed_mps: 9, max_speed_mps: 8}}")
