"""The oracle on slopes, on ice, and among a road's own objects."""

import math

import pytest

from hermes_adas import find_threats
from hermes_sim import Vehicle, evaluate
from hermes_sim.world.vehicle import Brakes

G, SPEED, GAP = 9.80665, 20, 120
INSTANT = Vehicle(brakes=Brakes(delay_s=0, jerk_mps3=1e6))


def threats(tmp_path, road, others=""):
    actors = f"{{ego: {{speed_mps: {SPEED}}}, {others}}}"
    (path := tmp_path / "road.yaml").write_text(f"road: {road}\nactors: {actors}\nduration_s: 8")
    return find_threats(evaluate(path, policy="cruise", vehicle=INSTANT).trace)


@pytest.mark.parametrize(("gradient", "friction"), [(-0.1, 1), (0.1, 1), (0, 0.3), (-0.08, 0.4)])
def test_the_last_chance_follows_the_ground(tmp_path, gradient, friction):
    angle = math.atan(gradient)
    decel = min(9, friction * G * math.cos(angle)) + G * math.sin(angle)
    hill = f"{{length_m: 400, gradient: {gradient}, friction: {friction}}}"
    road = f"{{segments: [{{length_m: 30}}, {hill}]}}"
    (threat,) = threats(tmp_path, road, f"car: {{gap_m: {GAP}}}")
    assert threat.last_chance_s == pytest.approx(GAP / SPEED - SPEED / (2 * decel), abs=0.021)


@pytest.mark.parametrize(("bottom_m", "last_chances"), [(0, [GAP / SPEED - SPEED / 18]), (4, [])])
def test_an_object_in_the_lane_is_a_threat_unless_it_hangs_above(tmp_path, bottom_m, last_chances):
    size = f"length_m: 2, width_m: 2, height_m: 1, bottom_m: {bottom_m}"
    found = threats(tmp_path, f"{{objects: [{{s_m: {20 + 3.6 + GAP + 1}, t_m: -1.75, {size}}}]}}")
    assert [threat.last_chance_s for threat in found] == pytest.approx(last_chances, abs=0.021)
