"""The built-in simulator, contact and sensor against closed forms."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import CONFIG, FRONT, assess, body, policy, trace
from scipy.optimize import linprog

from hermes_sim import Vehicle
from hermes_sim.world.bodies import make_body
from hermes_sim.world.boxes import Box
from hermes_sim.world.outlines import corners, overlap_interval
from hermes_sim.world.vehicle import Brakes, Sensor


def alone(speed, duration=12):
    return f"""
    road: {{lanes: 20, oncoming_lanes: 20, lane_width_m: 20}}
    actors: {{ego: {{speed_mps: {speed}, s_m: 500}}}}
    duration_s: {duration}
    """


@given(st.floats(8, 30), st.floats(3, 9), st.floats(0, 0.4), st.floats(15, 80))
def test_stopping_distance_follows_delay_jerk_and_deceleration(speed, decel, delay, jerk):
    vehicle = Vehicle(brakes=Brakes(delay_s=delay, jerk_mps3=jerk))
    played = trace(alone(speed), policy(lambda _: {"accel_mps2": -decel}), vehicle=vehicle)
    ramp = decel / jerk
    after_ramp = speed - decel * ramp / 2
    expected = speed * (delay + ramp) - jerk * ramp**3 / 6 + after_ramp**2 / (2 * decel)
    assert played.steps[-1].ego.speed_mps == 0
    assert played.steps[-1].ego.x_m - 500 == pytest.approx(expected, abs=0.005)


def test_friction_caps_braking():
    played = trace(alone(20), policy(lambda _: {"accel_mps2": -20}), vehicle=Vehicle(friction=0.3))
    assert body(played, "ego", 2).accel_mps2 == pytest.approx(-0.3 * 9.80665)


@pytest.mark.parametrize(("speed", "radius"), [(5, 2.7 / math.tan(0.1)), (30, 30**2 / 9.80665)])
def test_a_fixed_steering_angle_drives_a_circle_that_grip_allows(speed, radius):
    played = trace(alone(speed), policy(lambda _: {"steer_rad": 0.1}))
    start, end = body(played, "ego", 1), body(played, "ego", 5)
    chord = 2 * radius * math.sin(speed * 4 / radius / 2)
    assert math.dist(start[:2], end[:2]) == pytest.approx(chord, rel=1e-6)


@given(st.floats(3, 60), st.floats(1, 30))
def test_contact_time_is_found_inside_the_step(speed, gap):
    text = f"actors: {{ego: {{speed_mps: {speed}}}, car: {{gap_m: {gap}}}}}\nduration_s: 1"
    contact = trace(text).contact
    assert contact.time_s == pytest.approx(gap / speed, abs=1e-9)
    assert contact.relative_speed_mps == pytest.approx(speed)


def test_impact_speed_under_braking():
    instant = Vehicle(brakes=Brakes(delay_s=0, jerk_mps3=1e6))
    text = "actors: {ego: {speed_mps: 20}, car: {gap_m: 30}}\nduration_s: 5"
    contact = trace(text, policy(lambda _: {"accel_mps2": -5}), vehicle=instant).contact
    assert contact.relative_speed_mps == pytest.approx(math.sqrt(20**2 - 2 * 5 * 30), abs=0.005)


def test_a_fast_crossing_actor_cannot_jump_through_the_ego():
    played = trace("""
    step_s: 0.1
    actors:
      ego: {speed_mps: 0}
      dart: {kind: pedestrian, s_m: 21, offset_m: -15, heading_rad: 90 deg, speed_mps: 100}
    duration_s: 1
    """)
    assert played.contact.time_s == pytest.approx((15 - 0.9 - 0.25) / 100)


def test_a_plate_lower_than_the_car_is_seen_and_driven_over():
    played = trace("""
    actors:
      ego: {speed_mps: 20}
      plate: {kind: obstacle, gap_m: 20, box: {length_m: 3.7, width_m: 2.4, height_m: 0.025}}
    duration_s: 3
    """)
    assert played.steps[0].observation.lead.height_m == 0.025
    assert assess(played).verdict == "PASS"


poses = st.tuples(st.floats(-4, 4), st.floats(-4, 4), st.floats(-3.14, 3.14))


@given(poses, poses)
def test_boxes_overlap_exactly_when_a_linear_program_finds_a_common_point(first, second):
    box = Box(length_m=4, width_m=1.5, height_m=1, center_x_m=1)
    a, b = make_body(*first, 0), make_body(*second, 0)
    rows, limits = [], []
    for points in corners(a, box.outline), corners(b, box.outline):
        for (x0, y0), (x1, y1) in zip(points, points[1:] + points[:1], strict=True):
            rows.append([y1 - y0, x0 - x1, 1])
            limits.append((y1 - y0) * x0 + (x0 - x1) * y0)
    depth = -linprog([0, 0, -1], A_ub=rows, b_ub=limits, bounds=(None, None)).fun
    if abs(depth) > 1e-6:
        assert (overlap_interval(a, box.outline, b, box.outline) is not None) == (depth > 0)


def seen(others, **sensor):
    text = f"actors: {{ego: {{s_m: 100}}, {others}}}\nduration_s: 0.1"
    played = trace(text, vehicle=Vehicle(sensor=Sensor(**sensor)))
    return [played.stage.names[o.id] for o in played.steps[0].observation.objects]


def test_the_sensor_has_a_range_and_a_field_of_view():
    assert seen("a: {gap_m: 49}", range_m=50) == ["a"]
    assert seen("a: {gap_m: 51}", range_m=50) == []
    beside = "a: {kind: pedestrian, gap_m: 10, offset_m: 10}"
    assert seen(beside, field_of_view_rad=math.radians(92)) == ["a"]
    assert seen(beside, field_of_view_rad=math.radians(80)) == []
    assert seen("a: {gap_m: -10}") == []
    assert seen("a: {gap_m: -10}", yaw_rad=math.pi) == ["a"]


def test_a_tall_actor_hides_another_and_a_low_one_does_not():
    walker = "walker: {kind: pedestrian, gap_m: 30}"
    assert seen(f"van: {{kind: truck, gap_m: 10}}, {walker}") == ["van"]
    assert seen(f"crate: {{kind: obstacle, gap_m: 20}}, {walker}") == ["crate", "walker"]
    assert seen(f"van: {{kind: truck, gap_m: 10, lane: -2}}, {walker}") == ["van", "walker"]


def test_a_vehicle_file_sets_the_box_brakes_and_latency():
    text = "actors: {ego: {speed_mps: 10}, car: {s_m: 60}}\nduration_s: 2"
    played = trace(text, policy(lambda _: {"accel_mps2": -9}), vehicle=CONFIG / "vehicle.yaml")
    assert played.steps[0].lead.gap_m == pytest.approx(40 - 0.9 - (1.65 + 5.3 / 2))
    assert body(played, "ego", 0.2).speed_mps == 10
    assert body(played, "ego", 1).accel_mps2 == -8
    late = played.steps[10]
    assert late.observation.age_s == 0.06
    assert late.observation.lead.gap_m == played.steps[7].lead.gap_m


def test_on_a_bend_the_path_is_the_arc_that_the_ego_drives():
    played = trace("""
    road: {segments: [{length_m: 900, radius_m: 150}]}
    actors:
      ego: {speed_mps: 15}
      beside: {gap_m: 32, lane: -2, speed_mps: 15}
      lead: {gap_m: 50, speed_mps: 15}
    duration_s: 5
    """)
    last = played.steps[-1]
    assert played.stage.names[last.lead.id] == "lead"
    assert last.lead.gap_m == pytest.approx(50, abs=0.1)
    assert last.lead.closing_mps == pytest.approx(0, abs=0.01)
    assert last.place.lane.offset_m == pytest.approx(0, abs=0.001)


def test_the_edge_margin_is_that_of_the_nearest_corner():
    text = "actors: {ego: {heading_rad: 0.2}}\nduration_s: 0.1"
    corner = FRONT * math.sin(0.2) + 0.9 * math.cos(0.2)
    assert trace(text).steps[0].place.edge_margin_m == pytest.approx(1.75 - corner)
