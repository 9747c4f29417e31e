import math

import pytest
from lab import assess, body, failed, policy, scenario, start_time, trace

from hermes_evidence import ConfigurationError


def with_car(events, *, car="gap_m: 50, lane: -2, speed_mps: 10", ego="speed_mps: 10", end=10):
    return f"""
    road: {{lanes: 3}}
    actors: {{ego: {{{ego}}}, car: {{{car}}}}}
    variables: {{count: 0}}
    events: [{events}]
    duration_s: {end}
    """


def acting(action, when="{type: time, value_s: 1}", name="act"):
    return f"{{name: {name}, when: {when}, actions: [{{{action}}}]}}"


@pytest.mark.parametrize(
    ("shape", "quarter", "peak"),
    [("linear", 0.25, 1), ("cubic", 0.15625, 1.5), ("sinusoidal", (1 - 0.5**0.5) / 2, math.pi / 2)],
)
@pytest.mark.parametrize("dimension", ["duration_s: 4", "distance_m: 56", "rate_mps2: {rate}"])
def test_every_shape_and_dimension_of_a_speed_change(shape, quarter, peak, dimension):
    dynamics = dimension.format(rate=2 * peak)
    played = trace(
        with_car(acting(f"type: speed, actor: car, to_mps: 18, shape: {shape}, {dynamics}"))
    )
    assert body(played, "car", 2).speed_mps == pytest.approx(10 + 8 * quarter)
    assert body(played, "car", 5).speed_mps == pytest.approx(18)
    assert body(played, "car", 5).x_m - body(played, "car", 1).x_m == pytest.approx(56)


@pytest.mark.parametrize(
    "dynamics",
    [
        "duration_s: 4",
        "distance_m: 40",
        f"rate_mps: {3.5 * math.pi / 8}",
        f"accel_mps2: {3.5 * math.pi**2 / 32}",
    ],
)
def test_a_lane_change_is_a_half_cosine_at_unchanged_speed(dynamics):
    played = trace(with_car(acting(f"type: lane_change, actor: car, lane: -3, {dynamics}")))
    assert body(played, "car", 2).y_m == pytest.approx(-5.25 - 1.75 * (1 - 0.5**0.5))
    assert body(played, "car", 3).vy_mps == pytest.approx(-3.5 * math.pi / 8, rel=1e-3)
    assert math.dist(body(played, "car", 3)[:2], body(played, "car", 3.02)[:2]) == pytest.approx(
        0.2
    )
    assert body(played, "car", 6)[1:3] == (-8.75, 0)


def test_the_scripted_driver_follows_a_lane_change_and_a_speed_ramp():
    change = acting("type: lane_change, actor: ego, lane: -2, duration_s: 4")
    slow = acting("type: speed, actor: ego, to_mps: 5, rate_mps2: 1", name="slow")
    played = trace(with_car(f"{change}, {slow}", end=12))
    assert body(played, "ego", 3).y_m == pytest.approx(-3.5, abs=0.1)
    assert body(played, "ego", 4).speed_mps == pytest.approx(7, abs=0.05)
    assert body(played, "ego", 12).y_m == pytest.approx(-5.25, abs=0.005)
    assert body(played, "ego", 12).speed_mps == pytest.approx(5, abs=0.005)


def test_the_driver_keeps_the_speed_that_the_controller_hands_back():
    played = trace(with_car(""), policy(lambda o: {"accel_mps2": -2} if 1 <= o.time_s < 3 else {}))
    assert body(played, "ego", 10).speed_mps == pytest.approx(6)


def test_a_speed_profile():
    entries = "[{speed_mps: 20, after_s: 2}, {speed_mps: 20, after_s: 1}, {speed_mps: 0}]"
    profile = f"type: speed_profile, actor: car, entries: {entries}, max_decel_mps2: 5"
    played = trace(with_car(acting(profile)))
    assert [body(played, "car", t).speed_mps for t in (2, 3.5, 6, 9)] == pytest.approx(
        [15, 20, 10, 0]
    )
    assert body(played, "car", 9).x_m - body(played, "car", 1).x_m == pytest.approx(30 + 20 + 40)


@pytest.mark.parametrize("limits", ["", ", max_accel_mps2: 2, max_decel_mps2: 2"])
def test_keeping_a_time_gap(limits):
    keep = f"type: distance, actor: car, other: ego, time_gap_s: 2, continuous: true{limits}"
    played = trace(with_car(acting(keep), car="gap_m: 50, speed_mps: 12", end=25))
    assert played.steps[-1].lead.gap_m == pytest.approx(20, abs=0.05)
    if limits:
        assert max(abs(step.bodies[1].accel_mps2) for step in played.steps) <= 2 + 1e-9


def test_a_timed_polyline_sets_place_and_speed():
    points = [(100, -20, 0), (100, -14, 2), (108, -14, 4)]
    vertices = ", ".join(
        f"{{position: {{type: world, x_m: {x}, y_m: {y}}}, time_s: {t}}}" for x, y, t in points
    )
    line = f"{{type: polyline, vertices: [{vertices}]}}"
    follow = f"type: trajectory, actor: car, timing: relative, trajectory: {line}"
    played = trace(with_car(acting(follow)))
    assert body(played, "car", 2)[:4] == pytest.approx((100, -17, math.pi / 2, 3))
    assert body(played, "car", 4)[:4] == pytest.approx((104, -14, 0, 4))


SYNCHRONISED = """
synchronize: $mode
parameters: {mode: unbraked}
actors:
  ego: {speed_mps: 10}
  walker: {kind: pedestrian, s_m: 100, offset_m: -22, heading_rad: 90 deg}
events:
  - actions:
      - type: synchronize
        actor: walker
        position: {type: lane, s_m: 100, offset_m: -16}
        master: ego
        master_position: {type: lane, s_m: 100}
        final_speed_mps: 1.5
        steady_m: 3
duration_s: 16
"""


@pytest.mark.parametrize(("mode", "follows_the_ego"), [("unbraked", False), ("live", True)])
def test_braking_slows_a_synchronised_target_only_in_live_mode(mode, follows_the_ego):
    braking = policy(lambda o: {"accel_mps2": -4} if o.time_s < 1 else {})
    played = trace(scenario(SYNCHRONISED, mode=mode), braking)
    ego_arrives = next(step.time_s for step in played.steps if step.ego.x_m >= 100)
    assert ego_arrives > 12
    walker = body(played, "walker", ego_arrives if follows_the_ego else 8)
    assert (walker.y_m, walker.speed_mps) == pytest.approx((-17.75, 1.5), abs=0.04)


MARK = "type: variable, name: count, value: 1, operation: add"


@pytest.mark.parametrize(
    ("when", "time_s"),
    [
        ("type: time, value_s: 0.7", 0.7),
        ("type: time, value_s: 0.7, rule: above", 0.72),
        ("type: time, value_s: 1, delay_s: 2", 3),
        ("type: time, value_s: 0, edge: rising", None),
        ("type: time, value_s: 2, rule: below, edge: falling", 2),
        ("type: distance, actor: ego, other: car, value_m: 30.05", 4),
        ("type: distance, actor: ego, other: car, value_m: 34.55, freespace: false", 4),
        ("type: distance, actor: ego, other: car, value_m: 30.05, axes: road", 4),
        ("type: distance, actor: ego, other: car, value_m: 1.69, direction: lateral", None),
        ("type: distance, actor: ego, other: car, value_m: 1.71, direction: lateral", 0),
        (
            "type: distance, actor: ego, position: {type: lane, s_m: 70}, value_m: 6.5",
            4,
        ),
        ("type: headway, actor: ego, other: car, value_s: 4.005", 2),
        ("type: ttc, actor: ego, other: car, value_s: 3.01", 7),
        ("type: travelled, actor: car, value_m: 25", 5),
        ("type: speed, actor: ego, other: car, rule: above, value_mps: 4.9", 0),
        ("type: speed, actor: ego, other: car, rule: above, value_mps: 5.1", None),
        ("type: has_been, actor: car, state: still", None),
        ("type: heading, actor: car, value_rad: 360 deg, tolerance_rad: 0.01", 0),
        ("type: collision, actor: ego", None),
        ("type: warning, value: 2", 3.02),
        ("type: all, of: [{type: time, value_s: 1}, {type: time, value_s: 2}]", 2),
        ("type: any, of: [{type: time, value_s: 1}, {type: time, value_s: 2}]", 1),
    ],
)
def test_when_a_condition_first_holds(when, time_s):
    text = with_car(acting(MARK, f"{{{when}}}"), car="gap_m: 50, lane: -2, speed_mps: 5")
    played = trace(text, policy(lambda o: {"warning": 2 if o.time_s >= 3 else 1}))
    assert start_time(played, "act") == time_s
    assert played.never_fired == (("act",) if time_s is None else ())


SLOW = "type: speed, actor: car, to_mps: 6, rate_mps2: 2"


@pytest.mark.parametrize(
    ("state", "time_s"),
    [("running", 1), ("started", 1), ("complete", 3), ("ended", 3), ("stopped", None)],
)
def test_one_event_can_wait_for_another(state, time_s):
    waiting = acting(MARK, f"{{type: state, event: act, state: {state}}}", "next")
    assert start_time(trace(with_car(f"{acting(SLOW)}, {waiting}")), "next") == time_s


@pytest.mark.parametrize(
    ("priority", "started", "speed"), [("override", 2, 8), ("skip", 3, 6), ("parallel", 2, 6)]
)
def test_priorities(priority, started, speed):
    second = acting(MARK, f"{{type: time, value_s: 2}}, priority: {priority}", "second")
    played = trace(with_car(f"{acting(SLOW)}, {second}"))
    assert start_time(played, "second") == started
    assert body(played, "car", 9).speed_mps == pytest.approx(speed)


def test_an_event_repeats_up_to_its_limit():
    played = trace(with_car(acting(MARK, "{type: time, value_s: 1}, max_runs: 3")))
    assert [step.time_s for step in played.steps if step.started] == [1, 1.02, 1.04]


def test_actors_can_come_and_go():
    arrive = acting("type: teleport, actor: car, position: {type: relative, actor: ego, dx_m: 40}")
    leave = acting("type: remove, actor: car", "{type: time, value_s: 2}", "leave")
    played = trace(with_car(f"{arrive}, {leave}", car="speed_mps: 10"))
    assert (body(played, "car", 0.5), body(played, "car", 2)) == (None, None)
    assert body(played, "car", 1.5).x_m == pytest.approx(75)


def test_the_controller_has_no_axis_until_it_is_handed_over():
    text = (
        with_car(acting("type: engage, longitudinal: true", "{type: time, value_s: 3}"))
        + "engaged: false"
    )
    played = trace(text, policy(lambda _: {"accel_mps2": -1, "steer_rad": 0.1}))
    assert body(played, "ego", 3).speed_mps == 10
    assert body(played, "ego", 5).speed_mps < 8.2
    assert body(played, "ego", 9).y_m == -1.75


def test_a_stop_does_not_hide_a_crash():
    played = trace(with_car("", car="gap_m: 50", end=1))
    assert played.contact.time_s == pytest.approx(5)


def test_a_stop_waits_for_a_delayed_action_and_for_what_it_causes():
    brake = acting(
        "type: speed, actor: car, to_mps: 0, rate_mps2: 8", "{type: time, value_s: 0, delay_s: 3}"
    )
    played = trace(with_car(brake, car="gap_m: 20, speed_mps: 11", end=1))
    assert played.contact.time_s == pytest.approx((20 + 33 + 11**2 / 16) / 10)


def test_a_stop_does_not_hide_a_crossing_crash():
    walker = "kind: pedestrian, gap_m: 50, offset_m: -7.5, heading_rad: 90 deg, speed_mps: 1.5"
    assert trace(with_car("", car=walker, end=1)).end == "contact"


def test_a_stop_with_nothing_ahead_is_on_time():
    assert trace(with_car("", end=1)).steps[-1].time_s == 1


def test_the_time_limit_ends_any_run_and_is_never_a_pass():
    late = acting(MARK, "{type: time, value_s: 50}")
    clear = trace(with_car(late, end=60), max_time_s=2)
    assert (clear.end, clear.never_fired, assess(clear).verdict) == (
        "max_time",
        ("act",),
        "CONDITIONAL",
    )
    closing = trace(with_car(late, car="gap_m: 50"), max_time_s=2)
    assert (closing.unresolved, assess(closing).verdict) == ("car", "HOLD")


@pytest.mark.parametrize(("changes_lane", "unresolved"), [(False, None), (True, "truck")])
def test_a_truck_alongside_in_a_bend_looms_only_if_it_comes_over(changes_lane, unresolved):
    """Going straight on, their sides would meet within 3 s."""
    change = "{type: lane_change, actor: truck, lane: -1, duration_s: 25, shape: linear}"
    played = trace(
        f"""
road: {{segments: [{{length_m: 400, radius_m: -250}}]}}
actors:
  ego: {{speed_mps: 10, s_m: 100}}
  truck:
    box: {{length_m: 18, width_m: 2.5, height_m: 3.5, center_x_m: 6}}
    speed_mps: 10
    lane: -2
    s_m: 88
init: [{change if changes_lane else ""}]
duration_s: 60
""",
        max_time_s=2,
    )
    assert (played.end, played.unresolved) == ("max_time", unresolved)


def test_running_out_of_road_is_not_a_pass():
    played = trace("road: {length_m: 50}\nactors: {ego: {speed_mps: 10}}\nduration_s: 9")
    assert (played.end, failed(played)) == ("road_end", {"episode.complete"})


@pytest.mark.parametrize(
    ("car", "why"),
    [
        ("s_m: 9000", "off road 0"),
        ("s_m: 50, lane: -7", "has no lane -7"),
        ("position: {type: relative, actor: car}", "no position"),
    ],
)
def test_a_place_that_does_not_exist_is_explained(car, why):
    with pytest.raises(ConfigurationError, match=why):
        trace(with_car("", car=car))


def test_until_stops_an_action_where_it_is():
    speed_up = "{type: speed, actor: car, to_mps: 30, rate_mps2: 2}"
    played = trace(with_car(f"{{until: {{type: time, value_s: 3}}, actions: [{speed_up}]}}"))
    assert body(played, "car", 9).speed_mps == pytest.approx(10 + 2 * 3)


def test_a_lane_change_without_dynamics_is_a_jump():
    played = trace(with_car(acting("type: lane_change, actor: car, lane: -3")))
    assert [body(played, "car", t).y_m for t in (0.98, 1, 5)] == pytest.approx(
        [-5.25, -8.75, -8.75]
    )


def test_a_speed_condition_can_look_along_the_other_actors_axis():
    # The car turns out at 1 s, and so gains speed across the ego but never along it.
    change = acting("type: lane_change, actor: car, lane: -3, duration_s: 2", name="change")
    watch = "{{type: speed, actor: ego, other: car, direction: {}, rule: above, value_mps: 1}}"
    count = "type: variable, name: count, value: 1"
    events = [acting(count, watch.format(axis), axis) for axis in ("lateral", "longitudinal")]
    played = trace(with_car(", ".join([change, *events])))
    assert 1 < start_time(played, "lateral") < 2
    assert start_time(played, "longitudinal") is None


@pytest.mark.parametrize(("s_m", "final_mps"), [(150, 2 * 70 / 5 - 10), (90, 0)])
def test_synchronize_without_a_final_speed_changes_speed_evenly(s_m, final_mps):
    # From 1 s, the ego needs 5 s to reach 80 m. The car is then at 80 m too.
    places = (
        f"position: {{type: lane, lane: -2, s_m: {s_m}}}, master_position: {{type: lane, s_m: 80}}"
    )
    action = acting(f"type: synchronize, actor: car, master: ego, {places}")
    played = trace(with_car(action, car="s_m: 70, lane: -2, speed_mps: 10"))
    arrived = body(played, "car", 6)
    assert (arrived.x_m, arrived.speed_mps) == pytest.approx((s_m, final_mps), abs=0.05)
