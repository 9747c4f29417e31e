"""What each rule of the shield permits, against values worked out from the kinematics."""

import math

import pytest

from hermes_sim import Action, DetectedObject, Observation, ShieldConfig, Vehicle
from hermes_sim.engine.shield import Shield
from hermes_sim.world.readings import DriverInputs, EgoMotion, LaneState

# Full braking is 9 m/s², the delay 0.25 s, the standoff 2 m and the edge margin 0.3 m.
SHIELD = Shield(ShieldConfig(speed_cap_mps=30), Vehicle(wheelbase_m=2.5))


def car(gap, closing, accel=0.0, height=1.5, in_path=True):
    return DetectedObject(1, "car", 0, 0, 0, 0, 0, 0, accel, 4, 2, height, gap, closing, in_path)


def lane(left=5.0, right=5.0, heading=0.0, curvature=0.0):
    return LaneState(0, heading, curvature, 3.5, left, right, "solid", "solid")


def permit(*objects, speed=18.0, age=0.0, on=None, driver=(0.0, 0.0), shield=SHIELD, **demands):
    inputs = DriverInputs(*driver, 10, True, True)
    observation = Observation(0, age, EgoMotion(speed, 0, 0, 0), inputs, on, objects)
    return shield.permit(observation, Action(**demands))


@pytest.mark.parametrize(
    ("objects", "situation", "accel", "reasons"),
    [
        ([car(19, 10), car(90, 10)], {}, -6, ["TTC_BELOW_THRESHOLD"]),
        ([car(21, 10)], {}, -3, ["ACTUATION_DELAY_COMPENSATION"]),
        (
            [car(9, 10)],
            {"age": 1},
            -9,
            ["TTC_BELOW_THRESHOLD", "EMERGENCY_STOP", "STALE_OBSERVATION"],
        ),
        ([], {"age": 1}, -3, ["STALE_OBSERVATION"]),
        ([], {"speed": 29, "accel_mps2": 2}, 1, ["SPEED_CAP"]),
        ([], {"speed": 29, "driver": (2, 0)}, 1, ["SPEED_CAP"]),
        ([], {"speed": -32}, -2, ["SPEED_CAP"]),
        ([], {"speed": 40}, -3, ["SPEED_CAP"]),
        ([car(19, 10)], {"accel_mps2": -6}, -6, []),
        ([car(19, 10, height=0.12)], {}, -6, ["TTC_BELOW_THRESHOLD"]),
        ([car(1, 10, height=0.11), car(1, 10, in_path=False)], {}, None, []),
    ],
)
def test_the_strictest_broken_rule_sets_the_acceleration(objects, situation, accel, reasons):
    assert permit(*objects, **situation) == (Action(accel_mps2=accel), tuple(reasons))


@pytest.mark.parametrize(
    ("speed", "closing", "accel", "needed"),
    [
        (18, 6, 0, 6 * 0.25 + 6**2 / 18),
        (18, -6, 0, 0),  # Drawing away.
        (18, 6, -8, 18 * 0.25 + 18**2 / 18 - 12**2 / 16),  # Both cars' stopping distances.
        (18, 6, -1, 6 * 0.25 + 6**2 / 18),  # So gently that matching its speed needs more.
        (3, 2.5, -0.5, 3 * 0.25 + 3**2 / 18 - 0.5**2 / 1),
        (18, 17.875, -0.1, 17.875 * 0.25 + 17.875**2 / 18),  # Too little to count as braking.
        (18, 21, -8, 21 * 0.25 + 21**2 / 18),  # Oncoming.
    ],
)
def test_an_emergency_is_when_full_braking_ends_inside_the_standoff(speed, closing, accel, needed):
    for slack, stops in (-1e-6, True), (1e-6, False):
        _, reasons = permit(car(2 + needed + slack, closing, accel), speed=speed)
        assert ("EMERGENCY_STOP" in reasons) == stops


def test_braking_leaves_the_controllers_steering_alone():
    assert permit(age=1, steer_rad=0.1)[0] == Action(accel_mps2=-3, steer_rad=0.1)


def test_ending_exactly_at_the_standoff_is_no_emergency():
    assert "EMERGENCY_STOP" not in permit(car(2 + 3.5, 6))[1]


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("speed", "edge", "heading", "bend", "curvature"),
    [
        # The curvature is bend - 2 heading / reach - intrusion / reach². The reach is 0.6 s of
        # travel and at least 3 m; the intrusion is that after two delays on this heading.
        (10, 0.12, 0, 0, -0.18 / 6**2),
        (0.5, 0.12, 0, 0, -0.18 / 3**2),
        (10, 0.62, 0.1, 0.004, 0.004 - 0.2 / 6 - 0.18 / 6**2),
    ],
)
def test_near_an_edge_the_car_must_steer_away(side, speed, edge, heading, bend, curvature):
    near = lane(*(edge, 5.0)[::side], side * heading, side * bend)
    limit = side * math.atan(2.5 * curvature)
    for demand in {"steer_rad": side * 0.2}, {"driver": (0, side * 0.2)}:
        permitted, reasons = permit(speed=speed, on=near, **demand)
        assert (permitted.steer_rad, reasons) == (pytest.approx(limit), ("BOUNDARY_RISK",))
    for demand in {"steer_rad": -side * 0.2}, {"driver": (0, -side * 0.2)}:
        assert permit(speed=speed, on=near, **demand)[1] == ()


@pytest.mark.parametrize(
    "situation", [{"on": None}, {"speed": 0}, {"speed": -1}, {"on": lane(left=0.3)}]
)
def test_steering_is_free_off_the_map_at_rest_in_reverse_and_on_the_margin(situation):
    permitted = permit(**{"on": lane(left=0), "steer_rad": 0.2} | situation)
    assert permitted == (Action(steer_rad=0.2), ())


def test_both_axes_are_limited_together_and_the_rest_is_kept():
    permitted, reasons = permit(age=1, on=lane(left=0), warning=2)
    assert reasons == ("STALE_OBSERVATION", "BOUNDARY_RISK")
    assert (permitted.accel_mps2, permitted.steer_rad < 0, permitted.warning) == (-3, True, 2)


def test_without_a_wheelbase_the_limit_is_straight_ahead():
    shield = Shield(ShieldConfig(), Vehicle())
    assert permit(on=lane(left=0), shield=shield, steer_rad=0.2)[0].steer_rad == 0
