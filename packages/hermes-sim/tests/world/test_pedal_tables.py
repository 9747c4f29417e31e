"""A vehicle file with measured brakes and throttle."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import policy, trace

from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim import Vehicle
from hermes_sim.world import Actuators, Ground

G = 9.80665
ROAD = "name: road\nactors: {ego: {speed_mps: 30}}\nduration_s: 8\n"


def table(demands, *rows):
    rows = [{"speed_mps": speed, "measured_mps2": values} for speed, values in rows]
    return {"demands_mps2": demands, "rows": rows}


def car(brakes=None, throttle=None, **more):
    pedals = {"brakes": {"delay_s": 0, "jerk_mps3": 1e6, "table": brakes}}
    pedals |= {"throttle": {"table": throttle}} if throttle else {}
    return documents.structure(documents.Document(pedals | more, "car.yaml"), Vehicle)


def settled(vehicle, demand, speed, ground=None):
    actuators = Actuators(vehicle, 0.02)
    actuators.feel(ground)
    return [actuators.accelerate(demand, speed) for _ in range(20)][-1]


FADING = table([2, 10], (10, [1, 8]), ("108 km/h", [1, 6]))


@pytest.mark.parametrize(
    ("demand", "speed", "gives"),
    [(0, 5, 0), (-1, 5, -0.5), (-6, 10, -4.5), (-6, 20, -4), (-math.inf, -20, -7), (-15, 50, -6)],
)
def test_a_demand_is_looked_up_between_the_measured_points(demand, speed, gives):
    assert settled(car(FADING, table([4], (0, [2]))), demand, speed) == pytest.approx(gives)


def test_brakes_that_fade_with_speed_stop_where_the_integral_says():
    # With a = 9 - v / 10, the distance is the integral of v / a.
    expected = -10 * 30 - 900 * math.log(6 / 9)
    vehicle = car(table([10], (0, [9]), (30, [6])))
    played = trace(ROAD, policy(lambda seen: {"accel_mps2": -20}), vehicle=vehicle)
    assert played.steps[-1].ego.x_m - played.steps[0].ego.x_m == pytest.approx(expected, rel=0.002)


def test_a_throttle_that_weakens_with_speed_follows_the_exponential():
    vehicle = car(throttle=table([5], (0, [5]), (50, [0])))
    played = trace(ROAD, policy(lambda seen: {"accel_mps2": 9}), vehicle=vehicle)
    assert played.steps[-1].ego.speed_mps == pytest.approx(50 - 20 * math.exp(-0.8), abs=0.02)


def test_only_a_limit_that_the_file_states_cuts_a_table():
    strong = table([11], (0, [11]))
    assert settled(car(strong, table([6], (0, [6]))), 9, 10) == 6
    assert settled(car(strong), -20, 10) == pytest.approx(-11)
    assert settled(car(strong, friction=0.5), -20, 10) == pytest.approx(-0.5 * G)
    assert car(FADING).max_decel_mps2 == 8


def test_a_slope_moves_the_measured_limit():
    pull = G * 0.1 / math.hypot(1, 0.1)
    for sign in 1, -1:
        slope = Ground(1, sign * 0.1, 0)
        assert settled(car(FADING), -math.inf, 30, slope) == pytest.approx(-6 - sign * pull)


@given(st.lists(st.floats(-30, 30), max_size=40), st.sampled_from([0, 0.1, 0.13]))
def test_a_table_that_gives_what_is_asked_is_the_car_without_one(demands, delay_s):
    def pedals(**tables):
        data = {"brakes": {"delay_s": delay_s, **tables}}
        return Actuators(documents.structure(data, Vehicle), 0.02)

    plain, measured = pedals(), pedals(table=table([3, 9], (0, [3, 9])))
    for demand in demands:
        assert measured.accelerate(demand, 7) == pytest.approx(plain.accelerate(demand), abs=1e-9)


def test_the_shield_gets_full_braking_from_brakes_that_give_less_than_asked():
    wall = "name: wall\nactors: {ego: {speed_mps: 10}, lead: {gap_m: 4}}\nduration_s: 2\n"
    played = trace(wall, vehicle=car(FADING), shield="deterministic")
    assert played.steps[3].ego.accel_mps2 == pytest.approx(-8)


def test_a_simulator_that_withholds_the_speed_is_told():
    with pytest.raises(ValueError, match="needs its speed"):
        Actuators(car(FADING), 0.02).accelerate(-1)


@pytest.mark.parametrize(
    ("wrong", "why"),
    [
        (table([2, 10], (0, [-1, -8])), "braking positive"),
        (table([2, 10], (0, [1])), "1 values for 2 demands"),
        (table([10, 2], (0, [1, 8])), "each demand must be above"),
        (table([2, 10], (0, [8, 7])), "a higher demand gives less"),
        (table([0, 10], (0, [1, 8])), "a demand of 0 keeps the speed"),
        (table([2], (9, [1]), (9, [2])), "each speed must be above"),
        (table([2], (0, [0])), "no demand gives anything"),
        (table([2]), "1 to 200 entries"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(wrong, why):
    with pytest.raises(ConfigurationError, match=why):
        car(wrong)
