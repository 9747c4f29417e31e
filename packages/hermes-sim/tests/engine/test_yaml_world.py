"""Signals, objects, slopes and reactive traffic in a YAML scenario."""

import pytest
from lab import assess, body, failed, policy, scenario, trace

import hermes_sim
from hermes_evidence import ConfigurationError
from hermes_sim.formats.loading import parse_scenario
from hermes_sim.scenario import dump_scenario

TOWN = """
road:
  segments: [{length_m: 50}, {length_m: 400, gradient: -0.05, friction: 0.5}]
  signals: [{id: main, s_m: 150}, {id: sign, kind: stop_sign, s_m: 60}]
  objects: [{name: skip, s_m: 300, t_m: -5.25, length_m: 3, width_m: 2, height_m: 1.5}]
signal_controllers:
  crossing:
    phases:
      - {name: stop, duration_s: 20, states: {main: red}}
      - {name: go, duration_s: 99, states: {main: green}}
actors:
  ego: {speed_mps: 5}
  van: {lane: -2, s_m: 20, speed_mps: 15, reactive: true}
duration_s: 60
requirements: [{id: stops, metric: rules.stop_signs_run, at_most: 0}]
"""


def test_reactive_traffic_waits_for_the_light_and_stops_short_of_an_object():
    played = trace(TOWN)
    waiting, last = body(played, "van", 19), body(played, "van", 60)
    assert (waiting.x_m + 3.6, waiting.speed_mps) == pytest.approx((149, 0), abs=0.3)
    assert (last.x_m + 3.6, last.speed_mps) == pytest.approx((296.5, 0), abs=0.3)
    assert min(step.bodies[1].accel_mps2 for step in played.steps) > -4.5
    assert failed(played) == {"stops"}


def test_a_full_stop_before_a_sign_meets_the_requirement():
    def decide(o):
        return (
            {"accel_mps2": -2}
            if 5.5 < o.time_s < 9
            else {"accel_mps2": 1}
            if 9 <= o.time_s < 12
            else {}
        )

    assert (
        assess(trace(TOWN.replace("duration_s: 60", "duration_s: 20"), policy(decide))).verdict
        == "PASS"
    )


def test_such_a_run_is_stored_whole_and_names_its_driver(tmp_path):
    loaded = scenario(TOWN.replace("duration_s: 60", "duration_s: 8"))
    assert parse_scenario(dump_scenario(loaded)) == loaded
    opened = hermes_sim.open_run(hermes_sim.run(loaded, artifact_root=tmp_path).path)
    assert "The built-in driver drove van." in opened.notes
    assert opened.trace.steps[-1].ground == pytest.approx((0.5, -0.05, 0))


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("{main: red}", "{mian: red}", "no signal mian"),
        ("ego: {", "ego: {reactive: true, ", "the policy drives the ego"),
        ("reactive: true", "trailer: cart", "no actor is called 'cart'"),
    ],
)
def test_mistakes_are_named(old, new, why):
    with pytest.raises(ConfigurationError, match=why):
        scenario(TOWN.replace(old, new))
