import math
import os
from pathlib import Path

import pytest

import hermes_sim
from hermes_adas import assess, load_protocol
from hermes_adas.oracle.assist.r157 import min_following_distance_m
from hermes_adas.protocols.conduct import Conduct
from hermes_adas.protocols.measures import measure
from hermes_adas.shipped import ASSIST_CONFIG, PROTOCOL_SCENARIOS
from hermes_evidence import ConfigurationError, UsageError

# An open set of four cases: at 10 m nobody can stop, and the slow ego runs out of time.
OPEN_SET = """
kind: hermes.suite
scenarios:
  - path: stopped.yaml
    cases: [{gap: 10}, {gap: 60}, {gap: 80}, {gap: 60, lane: -2, duration: 100}]
"""
STOPPED = """
parameters: {gap: 60.0, lane: -1, duration: 8.0}
actors: {ego: {speed_mps: 16}, other: {gap_m: $gap, lane: $lane}}
stop: {type: has_been, actor: ego, state: still, for_s: 0.1}
duration_s: $duration
"""
OPEN_PROTOCOL = """
name: open
title: An open set
edition: "1"
source: This test
confirmed: primary
external: {source: this test, folders: [set], cases: 4, max_time_s: 20}
criteria:
  preventable: {clause: A, measure: preventable_contacts, bounds: [{at_most: 0}]}
tests:
  - id: stopped
    title: Stopped car
    grid: [{parameters: {}}]
    criteria: [preventable]
    external: [{name: cases.yaml}]
"""


@pytest.fixture
def run(tmp_path):
    def run(protocol, keep="none", **more):
        return assess(protocol, artifact_root=tmp_path / "out", jobs=1, keep=keep, **more)

    return run


@pytest.fixture
def open_set(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "cases.yaml").write_text(OPEN_SET)
    (tmp_path / "set" / "stopped.yaml").write_text(STOPPED)
    (tmp_path / "open.yaml").write_text(OPEN_PROTOCOL)
    return {"protocol": tmp_path / "open.yaml", "scenarios": tmp_path}


@pytest.fixture(scope="session")
def public_alks():
    default = Path(__file__).resolve().parents[5] / "shared" / "data"
    folder = Path(os.environ.get("HERMES_PUBLIC_DATA", default)) / "driving" / "alks"
    if not folder.is_dir():
        pytest.skip("set HERMES_PUBLIC_DATA to a folder that holds driving/alks")
    return folder


def unmet(result):
    return {f.id.removeprefix("protocol.") for f in result.suite.findings if f.status != "pass"}


def test_the_reference_keeps_to_the_road_in_every_cell(run):
    result = run("euro-ncap-lane")
    assert (result.verdict, result.suite.metrics["cases.pass"]) == ("PASS", 36)


def test_a_late_lane_keeper_goes_over_the_edge(run):
    result = run("euro-ncap-lane", policy_config=ASSIST_CONFIG / "defect_late_lane_keeping.yaml")
    assert (result.verdict, unmet(result)) == ("HOLD", {"road-edge.road-edge"})


@pytest.mark.parametrize(("speed_kph", "lateral_mps"), [(50, 0.2), (100, 0.7)])
def test_the_road_edge_scenario_drifts_as_its_cell_says(drive, speed_kph, lateral_mps):
    parameters = {"speed_kph": speed_kph, "lateral_mps": lateral_mps}
    trace = drive(PROTOCOL_SCENARIOS / "road_edge.yaml", parameters, policy="cruise")
    bend_end_m = 60 + 200 * lateral_mps + speed_kph / 3.6 + 1
    steady, drifting = (
        next(step.place.lane for step in trace.steps if step.ego.x_m > x_m)
        for x_m in (90, bend_end_m)
    )
    assert (steady.heading_rad, steady.offset_m) == (0, pytest.approx(0.3))
    assert speed_kph / 3.6 * math.sin(drifting.heading_rad) == pytest.approx(-lateral_mps)
    assert drifting.right_marking == "none"
    assert trace.steps[-1].place.edge_margin_m < -0.5


@pytest.mark.full
def test_the_reference_assist_passes_r157(run):
    result = run("un-r157")
    assert (result.verdict, result.suite.metrics["cases.pass"]) == ("PASS", 85)
    assert result.suite.metrics["protocol.contacts"] > 0
    assert result.suite.metrics["protocol.preventable_contacts"] == 0


def test_the_reference_assist_keeps_the_distance_and_has_no_preventable_cut_in(run):
    result = run("un-r157", tests=["following-distance", "cut-in"])
    assert unmet(result) == {"selection"}
    assert result.suite.metrics["protocol.contacts"] > 0


def test_the_protocols_table_is_the_rule_that_the_oracle_applies():
    for bound in load_protocol("un-r157").criteria["table"].bounds:
        assert bound.at_least == round(min_following_distance_m(bound.up_to / 3.6), 1)


@pytest.mark.parametrize(
    ("test", "choices", "expected"),
    [
        (
            "following-distance",
            {"policy_config": ASSIST_CONFIG / "defect_tailgating.yaml"},
            {"table", "following"},
        ),
        ("lane-keeping", {"policy": "cruise"}, {"lane", "preventable"}),
        ("cut-in", {"policy": "cruise"}, {"cut-in", "preventable"}),
        ("cut-out", {"policy": "cruise"}, {"preventable", "following"}),
        ("lead-brakes", {"policy": "cruise"}, {"braking-lead", "preventable"}),
        ("pedestrian", {"policy": "cruise"}, {"pedestrian", "preventable"}),
        ("blocked-lane", {"policy": "cruise"}, {"stationary", "preventable"}),
    ],
)
def test_each_clause_of_r157_can_fail(run, test, choices, expected):
    result = run("un-r157", tests=[test], **choices)
    assert result.verdict == "HOLD"
    assert unmet(result) >= {f"{test}.{name}" for name in expected}


def test_an_open_set_is_judged_case_by_case_and_can_be_verified(run, open_set):
    result = run(**open_set, policy="cruise", keep="all")
    assert unmet(result) == {"stopped.preventable", "complete"}
    metrics = result.suite.metrics
    assert (metrics["protocol.contacts"], metrics["protocol.preventable_contacts"]) == (3, 2)
    assert "4 of 4; 1 ran out of time" in result.to_text()
    assert "000001  contacts that a careful driver prevents 1" in result.to_text()
    assert hermes_sim.open_suite(result.suite.bundle).findings == result.suite.findings


def test_a_sample_is_conditional_at_best(run, open_set):
    result = run(**open_set, sample=2)
    assert result.verdict == "CONDITIONAL"
    assert "2 of 4 cases" in result.suite.reason


def test_a_grid_cannot_be_sampled(run):
    with pytest.raises(UsageError, match="a grid is run whole"):
        run("un-r157", sample=5)


def test_a_contrast_lists_where_only_the_controller_crashed(run, open_set):
    result = run(**open_set, policy="cruise", against="careful-driver")
    assert [row["case"] for row in result.against.to_rows()] == ["000001", "000002"]
    assert (result.against.better, result.against.both) == (0, 1)
    assert "you crashed and careful-driver did not: 2" in result.to_text()
    assert run(**open_set, policy="rss", against="cruise").to_dict()["against"]["better"] == 2


def test_mistakes_are_named_before_anything_runs(run, open_set, tmp_path):
    with pytest.raises(ConfigurationError, match="careful-driver"):
        run(**open_set, against="carefull-driver")
    open_set["protocol"].write_text(OPEN_PROTOCOL + "reference_config: refrence.yaml")
    with pytest.raises(ConfigurationError, match="neither beside the protocol"):
        run(**open_set)
    assert not (tmp_path / "out").exists()


@pytest.mark.full
def test_a_sample_of_the_public_set_has_no_preventable_contact(run, public_alks):
    result = run("un-r157", scenarios=public_alks, sample=40)
    assert unmet(result) <= {"suite.selection", "selection", "complete"}
    assert "40 of 93,935" in result.to_text()


@pytest.mark.parametrize(("short_m", "shortfall_m"), [(0.001, 0), (0.03, 0.03)])
def test_the_following_distance_is_measured_to_the_centimetre(drive, short_m, shortfall_m):
    """Clause 5.2.3.3 asks for 1.6 s at 60 km/h. A gap that begins short has 10 s to recover."""
    speed_mps = 60 / 3.6
    lead = {"speed_mps": speed_mps, "gap_m": 1.6 * speed_mps - short_m}
    actors = {"ego": {"speed_mps": speed_mps}, "lead": lead}
    trace = drive({"actors": actors, "duration_s": 12}, policy="cruise")
    values = measure(Conduct(trace), ["following_shortfall_m"])
    assert values["following_shortfall_m"] == shortfall_m
