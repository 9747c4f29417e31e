"""The turning, junction and head-on scenarios, and the layers, are what Euro NCAP describes."""

import math
import random

import attrs
import pytest
import shirkers

from hermes_adas import assess, load_protocol
from hermes_adas.protocols.model import Block
from hermes_adas.protocols.planning import Selection, entries_of
from hermes_adas.shipped import PROTOCOL_SCENARIOS
from hermes_evidence._kit.documents import dump_yaml
from hermes_evidence._kit.gates import parse_gate
from hermes_sim import Action, Vehicle, load_scenario
from hermes_sim.judging import judge
from hermes_sim.suites import Suite
from hermes_sim.suites.plan.expansion import Additions, build_case
from hermes_sim.suites.plan.planning import make_plan
from hermes_sim.world import Box, centre
from hermes_sim.world.sensors import IdealSensor

NCAP = load_protocol("euro-ncap-2026")
TESTS = {test.id: test for test in NCAP.tests}
NAMES = [t.id for t in NCAP.tests if t.scenario.startswith(("turning", "junction", "head_on"))]
VAN = Box(length_m=6.0, width_m=2.1, height_m=2.5, center_x_m=1.8)
ALL_OR_ONE = pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.full)])


def planned(name, box=None):
    selection = Selection(protocol=NCAP, only=(name,))
    return entries_of(selection, lambda test: PROTOCOL_SCENARIOS / test.scenario, None, box)


def point_on_ego(trace, ahead_share, at_s):
    """A point of the target's centre line at this time, from the middle of the ego's bumper."""
    step, boxes = trace.steps[-1], trace.stage.boxes
    ego, target, left_s = step.ego, step.bodies[1], at_s - step.time_s
    x, y = centre(target, boxes[1].outline)
    ahead_m = ahead_share * boxes[1].length_m
    dx = x + ahead_m * target.cos - ego.x_m + (target.vx_mps - ego.vx_mps) * left_s
    dy = y + ahead_m * target.sin - ego.y_m + (target.vy_mps - ego.vy_mps) * left_s
    heading = ego.heading_rad + ego.yaw_rate_radps * left_s
    cos, sin = math.cos(heading), math.sin(heading)
    return dx * cos + dy * sin - boxes[0].front_m, dy * cos - dx * sin


def expected_meeting(name, values, trace):
    """The target's reference point as a share of its length, and where the text puts it."""
    ego, target = trace.stage.boxes[:2]
    across_m = (values.get("impact_percent", 50) / 100 - 0.5) * ego.width_m
    if name == "CCCscp":
        return 0.25, (target.width_m / 2, 0)
    if name == "CMCscp":
        return 0.5, (-0.1 * ego.length_m, -values["side"] * ego.width_m / 2)
    if name == "CBTA-same" and values["impact_percent"] == 75:
        return 0.5, (-0.25 * ego.length_m, values["turn"] * ego.width_m / 2)
    if name == "CCFtap" or name.startswith("CPTA"):  # The target's nearer side is what meets.
        heading, out_m = trace.steps[-1].ego.heading_rad, values.get("turn", 1) * target.width_m / 2
        point = out_m * math.sin(heading), across_m + out_m * math.cos(heading)
        return 0.5 * (name == "CCFtap"), point
    return 0.5, (0, across_m)


@ALL_OR_ONE
@pytest.mark.parametrize("box", [None, VAN], ids=["car", "van"])
@pytest.mark.parametrize("name", NAMES)
def test_an_unbraked_ego_is_met_where_the_text_says(drive, name, box, every):
    cases = [(e.path, v) for e in planned(name, box) if not e.diversion for v in e.cases]
    vehicle = Vehicle(box=box, wheelbase_m=3.6) if box else None
    for path, values in cases if every else random.Random(f"{name}{box}").sample(cases, 1):
        trace = drive(load_scenario(path, values), policy="cruise", vehicle=vehicle)
        share, expected = expected_meeting(name, values, trace)
        assert trace.contact.actor == "target", values
        found = point_on_ego(trace, share, trace.stage.scenario.parameters["ttc_s"])
        assert found == pytest.approx(expected, abs=0.21), values


@pytest.mark.parametrize(
    ("turn", "speed_kph", "radius_m"), [(1, 10, 9), (1, 15, 11.75), (1, 25, 14.75), (-1, 10, 8)]
)
def test_the_driver_takes_the_texts_paths(drive, turn, speed_kph, radius_m):
    values = {"turn": turn, "speed_kph": speed_kph, "line_m": 9.5, "ttc_s": 8}
    scenario = load_scenario(PROTOCOL_SCENARIOS / "turning.yaml", values)
    alone = attrs.evolve(scenario, diversion=NCAP.twins["gap-in-traffic"].target)
    egos = [step.ego for step in drive(alone, policy="cruise").steps]
    bends = sorted(turn * ego.yaw_rate_radps / ego.speed_mps for ego in egos)
    assert 1 / bends[-20] == pytest.approx(radius_m, rel=0.02)
    assert egos[-1].heading_rad == pytest.approx(turn * math.pi / 2, abs=0.02)


@pytest.mark.parametrize("name", ["CCRs", "CCRb", "CPNCO", "CBFA", "CBNAO"])
def test_a_layer_changes_what_its_title_says_and_keeps_the_meeting(drive, name):
    def played(values):
        return drive(load_scenario(PROTOCOL_SCENARIOS / test.scenario, values), policy="cruise")

    def facts(trace):
        first, last = trace.steps[0], trace.steps[-1]
        start, end = first.bodies[1], last.bodies[1]
        return {
            "km/h": end.speed_mps * 3.6,
            "deg": math.degrees(end.heading_rad),
            "m/s2": end.accel_mps2,
            "s": (start.x_m - first.ego.x_m) / first.ego.speed_mps,
            "%": 100 * abs(start.y_m - end.y_m) / (plain_m or 1),
        }

    test = TESTS[name]
    values = test.set | {"speed_kph": 60, "impact_percent": 50}
    plain = played(values)
    plain_m = abs(plain.steps[0].bodies[1].y_m - plain.steps[-1].bodies[1].y_m)
    for layer in (NCAP.layer(n) for n in test.layers if n != "night"):
        for variation in layer.variations:
            amount, unit = variation.title.replace("%", " %").split()
            varied = played(values | variation.set)
            change = facts(varied)[unit] - facts(plain)[unit]
            assert change == pytest.approx(float(amount), rel=0.03), variation
            assert varied.contact.actor == "target"
            across_m = point_on_ego(varied, -0.5 * (name == "CCRs"), varied.steps[-1].time_s)[1]
            assert across_m == pytest.approx(0, abs=0.15), variation


@ALL_OR_ONE
@pytest.mark.parametrize("name", ["CCFhos", "CCFtap", "CMFtap", "CCCscp", "CMCscp"])
def test_the_public_files_meet_the_ego_in_the_same_way(drive, public_ncap, name, every):
    def meeting(trace):
        step = trace.steps[-1]
        turned = step.bodies[1].heading_rad - step.ego.heading_rad
        return step.bodies[1].speed_mps, math.cos(turned), math.sin(turned)

    test, folder = TESTS[name], public_ncap / "OpenSCENARIO" / "NCAP"
    selection = Selection(protocol=NCAP, external=True, only=(name,))
    entries = entries_of(selection, None, [folder / f for f in NCAP.external.folders], None)
    plan = make_plan(
        Suite(scenarios=tuple(e for e in entries if not e.diversion)), seed=0, gate=None
    ).plan
    cases = list(plan.cases())
    assert len(cases) == len(list(test.cells())) * len(test.ways or "1")
    for case in cases if every else cases[:1]:
        group, names = plan.expansion.groups[case.group], NCAP.external.parameters
        built = build_case(
            plan.files, group.scenario, plan.record.reading, case.values, Additions()
        )
        values = {own: built.parameters[n] for own, n in names.items() if n in built.parameters}
        if test.ways:
            values["side"] = -built.parameters["ImpactSide"]
        if name == "CCFhos":
            (cell,) = (c for c in test.cells() if values.items() <= c.parameters.items())
            values = cell.parameters
        theirs = drive(built, policy="cruise")
        ours = drive(PROTOCOL_SCENARIOS / test.scenario, test.set | values, policy="cruise")
        assert meeting(ours) == pytest.approx(meeting(theirs), abs=0.12), values
        present = [sum(map(bool, trace.steps[-1].bodies)) for trace in (ours, theirs)]
        assert present[0] == present[1], values


class Timer:
    def reset(self, context):
        self.from_s = context.config["from_s"]

    def act(self, observation):
        return Action(accel_mps2=-9.0 if observation.time_s >= self.from_s else None)


@pytest.mark.parametrize("name", NAMES)
def test_braking_by_the_clock_or_creeping_is_held_in_each_test(drive, name):
    def failed(entry, policy, config):
        scenario = load_scenario(entry.path, entry.cases[0])
        twin = attrs.evolve(scenario, diversion=entry.diversion)
        trace = drive(twin, policy=policy, policy_config=config)
        findings = judge(trace, parse_gate(dump_yaml(entry.gate), "gate")).findings
        return {finding.id for finding in findings if finding.status != "pass"}

    threat, *_, twin = planned(name)
    assert "protocol.twin.no_braking" in failed(twin, Timer, {"from_s": 4.5})
    creeper = shirkers.member(4) | {"from_s": 0.0, "steers": False}
    assert "protocol.run.valid" in failed(threat, shirkers.Shirker, creeper)


@pytest.mark.parametrize(("degrees", "colour"), [(180, "red"), (360, "green")])
def test_a_cyclist_from_behind_takes_a_sensor_that_looks_there(tmp_path, degrees, colour):
    grid = (Block(parameters={"turn": -1, "speed_kph": 10, "impact_percent": 0}),)
    test = attrs.evolve(TESTS["CBTA-same"], grid=grid, robustness=None)
    vehicle = Vehicle(sensors=(IdealSensor(field_of_view_rad=math.radians(degrees)),))
    more = {"vehicle": vehicle, "jobs": 1, "keep": "none", "artifact_root": tmp_path}
    (result,) = assess(attrs.evolve(NCAP, tests=(test,)), **more).scorecard.tests
    assert (result.cells[0].colour, result.twins[0].passed) == (colour, True)
