import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_adas.controller import AdasConfig
from hermes_adas.controller.prediction import Conflict
from hermes_adas.shipped import CONFIG, PROTOCOL_SCENARIOS, TWINS
from hermes_evidence import ConfigurationError
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import digest_of
from hermes_sim import Faults, Vehicle
from hermes_sim.scenario.faults import Freeze, GhostObject
from hermes_sim.world.vehicle import Brakes, Sensor

REAR = PROTOCOL_SCENARIOS / "rear.yaml"


def stage_starts(trace):
    starts = {}
    for step in trace.steps:
        starts.setdefault(step.candidate.signals.get("stage"), step.time_s)
    return starts


def braked(trace):
    return any(step.executed.accel_mps2 for step in trace.steps)


def test_the_shipped_configuration_is_the_default():
    assert documents.load(CONFIG / "reference.yaml", AdasConfig) == AdasConfig()


@pytest.mark.parametrize("config", [{"aeb": {"partial_at": 0.9}}, {"fcw": {"urgent_lead_s": 2}}])
def test_stages_out_of_order_are_refused(config):
    with pytest.raises(ConfigurationError, match="would come before"):
        documents.structure(config, AdasConfig)


@pytest.mark.parametrize("speed", [10, 50, 90, 120])
def test_it_warns_before_it_brakes_at_any_speed(drive, speed):
    trace = drive(REAR, {"speed_kph": speed, "ttc_s": 5.8})
    starts = stage_starts(trace)
    assert starts["partial"] - starts["advisory"] == pytest.approx(1.3, abs=0.03)
    assert starts["partial"] - starts["urgent"] == pytest.approx(0.9, abs=0.03)
    assert starts["partial"] < starts["full"]
    assert not trace.contact


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    speed=st.floats(5, 35),
    pace=st.floats(0, 30),
    decel=st.just(0.0) | st.floats(0.5, 8),
    gap=st.floats(15, 80),
)
def test_the_required_deceleration_just_keeps_the_standoff(speed, pace, decel, gap):
    required = Conflict(1.0, gap, pace, decel).required_decel(speed, 0.3, 1.0)
    if not required:
        assert speed <= pace
        return

    def travel(speed, decel, time):
        time = min(time, speed / decel) if decel else time
        return speed * time - decel * time**2 / 2

    end = 0.3 + (speed if decel else speed - pace) / required
    gaps = (
        gap + travel(pace, decel, t) - speed * 0.3 - travel(speed, required, t - 0.3)
        for t in (0.3 + (end - 0.3) * n / 2000 for n in range(2001))
    )
    assert min(gaps) == pytest.approx(1.0, abs=0.02)


def test_it_adapts_to_weak_brakes_and_a_slow_sensor(drive):
    brakes = Brakes(delay_s=0.3, jerk_mps3=15)
    vehicle = Vehicle(friction=0.5, brakes=brakes, sensor=Sensor(latency_s=0.4))
    assert not drive(REAR, {"speed_kph": 70}, vehicle=vehicle).contact


def test_old_input_is_moved_on_by_its_age(drive):
    fresh = stage_starts(drive(REAR))
    delayed = stage_starts(drive(REAR, faults=Faults(observation_delay_s=0.4)))
    assert delayed["partial"] == pytest.approx(fresh["partial"], abs=0.021)


def test_stale_input_starts_nothing_and_says_so(drive):
    trace = drive(REAR, faults=Faults(observation_delay_s=0.6))
    assert not braked(trace)
    assert trace.steps[-2].candidate.signals == {"stale": True}


def test_a_stop_that_has_begun_goes_on_when_input_goes_stale(drive):
    full = stage_starts(drive(REAR))["full"]
    trace = drive(REAR, faults=Faults(freeze=(Freeze(start_s=full + 0.02, duration_s=20),)))
    assert any(step.candidate.signals.get("stale") for step in trace.steps)
    assert not trace.contact


def test_a_ghost_of_two_steps_is_ignored(drive):
    ghost = Faults(ghost_objects=(GhostObject(start_s=1, duration_s=0.04, gap_m=8),))
    assert not braked(drive(TWINS / "steady_following.yaml", faults=ghost))


@pytest.mark.parametrize("radius", [120, -120])
def test_in_a_bend_it_brakes_only_for_its_own_lane(drive, radius):
    road = {"oncoming_lanes": 1, "segments": [{"length_m": 500, "radius_m": radius}]}
    actors = {
        "ego": {"speed_mps": 16},
        "parked": {"lane": -2, "gap_m": 50},
        "oncoming": {"lane": 1, "gap_m": 120, "speed_mps": 16},
    }
    scenario = {"name": "bend", "road": road, "actors": actors, "duration_s": 7}
    assert not any(step.executed.warning for step in drive(scenario).steps)
    actors["parked"]["lane"] = -1
    trace = drive(scenario)
    assert braked(trace)
    assert not trace.contact


def test_it_stops_for_a_pedestrian_in_a_tight_turn(drive, findings):
    segments = [{"length_m": 40}, {"length_m": 25, "radius_m": 15}, {"length_m": 100}]
    walker = {"kind": "pedestrian", "s_m": 56, "heading_rad": math.pi / 2}
    actors = {"ego": {"speed_mps": 5}, "walker": walker}
    scenario = {"name": "turn", "road": {"segments": segments}, "actors": actors, "duration_s": 10}
    assert drive(scenario, policy="cruise").contact
    found = findings(drive(scenario))
    assert (found["collision"].status, found["no_false_intervention"].status) == ("pass", "pass")


@pytest.mark.parametrize("ahead", [{"s_m": 104.5}, {"gap_m": 0.5, "speed_mps": 9.99}])
def test_it_does_not_brake_for_a_bus_alongside_that_barely_drifts(drive, ahead):
    """At 3.5 cm/s, the 1.3 m between their sides would last over half a minute."""
    box = {"length_m": 13.5, "width_m": 2.5, "height_m": 3.5}
    bus = {"box": box, "speed_mps": 10, "lane": -2, **ahead}
    drift = {
        "type": "lane_change",
        "actor": "bus",
        "lane": -1,
        "duration_s": 100,
        "shape": "linear",
    }
    scenario = {
        "name": "alongside",
        "actors": {"ego": {"speed_mps": 10, "s_m": 100}, "bus": bus},
        "events": [{"when": {"type": "time", "value_s": 0}, "actions": [drift]}],
        "duration_s": 2,
    }
    assert not braked(drive(scenario))


def test_it_leaves_a_driver_who_brakes_in_time_alone(drive):
    stop = {"type": "speed", "actor": "ego", "to_mps": 0, "rate_mps2": 5.5}
    scenario = {
        "name": "attentive",
        "actors": {"ego": {"speed_mps": 20}, "car": {"gap_m": 70}},
        "events": [{"when": {"type": "time", "value_s": 1}, "actions": [stop]}],
        "duration_s": 7,
    }
    trace = drive(scenario)
    assert not braked(trace)
    assert not trace.contact


@pytest.mark.parametrize(
    ("name", "root"),
    [("cut_in_ahead", "0077b9ad8e037e84"), ("pedestrian_crosses", "39b7741b5730c2e6")],
)
def test_its_behaviour_changes_only_with_its_version(drive, name, root):
    trace = drive(TWINS / f"{name}.yaml")
    commands = [(s.candidate.accel_mps2, s.candidate.warning) for s in trace.steps]
    assert (trace.setup.policy.version, digest_of(commands)[:16]) == (2, root)


@pytest.mark.parametrize(
    ("kph", "headway", "decel"), [(85.03, 2.154, 2.417), (81.56, 1.261, 3.708)]
)
def test_it_never_lets_go_so_late_that_the_car_creeps_on(drive, kph, headway, decel):
    speed = kph / 3.6
    scenario = {
        "step_s": 0.05,
        "actors": {
            "ego": {"speed_mps": speed},
            "lead": {"gap_m": speed * headway, "speed_mps": speed},
        },
        "init": [{"type": "speed", "actor": "lead", "to_mps": 0, "rate_mps2": decel}],
        "duration_s": 2,
    }
    last = drive(scenario).steps[-1]
    assert (last.ego.speed_mps, last.time_s < 30) == (0, True)
