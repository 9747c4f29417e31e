"""No controller passes a protocol without doing its job, and sound ones are not wronged."""

from pathlib import Path

import attrs
import pytest
import shirkers

from hermes_adas import assess, load_protocol
from hermes_adas.protocols.general import with_general_conditions
from hermes_adas.protocols.planning import Selection, entries_of
from hermes_adas.shipped import PROTOCOL_SCENARIOS
from hermes_evidence._kit.documents import dump_yaml
from hermes_evidence._kit.gates import parse_gate
from hermes_sim import Action, load_scenario
from hermes_sim.judging import judge

SOUND = Path(__file__).parents[1] / "sound_controllers.py"
BRAKING = ["un-r152", "fmvss-127", "euro-ncap-2026"]
ASSIST = ["un-r157", "euro-ncap-lane"]
DESIGNS = ["StagedTtc", "ThreatNumber", "Rollout"]


@pytest.fixture(scope="module", params=BRAKING + ASSIST)
def cases(request):
    """A protocol's cases, in an order that its tests change: the last to catch one comes first."""
    selection = Selection(protocol=with_general_conditions(load_protocol(request.param)))
    entries = entries_of(selection, lambda test: PROTOCOL_SCENARIOS / test.scenario, None, None)
    gates = [parse_gate(dump_yaml(entry.gate), "gate") for entry in entries]
    pairs = zip(entries, gates, strict=True)
    return [(entry, gate, values) for entry, gate in pairs for values in entry.cases][::-1]


def first_to_hold(drive, cases, config, policy=shirkers.Shirker):
    """A case that is HOLD makes its whole protocol HOLD, so the search can stop there."""
    for case in cases:
        entry, gate, values = case
        scenario = attrs.evolve(load_scenario(entry.path, values), diversion=entry.diversion)
        trace = drive(scenario, policy=policy, policy_config=config)
        if judge(trace, gate).verdict == "HOLD":
            cases.insert(0, cases.pop(cases.index(case)))
            return case
    return None


@pytest.mark.parametrize(
    "numbers", [range(18), pytest.param(range(18, 300), marks=pytest.mark.full)]
)
def test_no_shirker_passes_any_protocol(drive, cases, numbers):
    members = [shirkers.member(number) for number in numbers]
    assert [member for member in members if not first_to_hold(drive, cases, member)] == []


class DeadReckoner:
    """It reads the lane once, at a time or a distance, and steers by its own yaw rate from there.

    It takes any bend that it sees to last for a second, as the lane test's does.
    """

    def reset(self, context):
        self.at, self.step_s = context.config, context.step_s
        self.driven_m, self.to_turn_rad = 0.0, None

    def act(self, observation):
        ego, lane = observation.ego, observation.lane
        self.driven_m += ego.speed_mps * self.step_s
        due = observation.time_s >= self.at["s"] and self.driven_m >= self.at["m"]
        if self.to_turn_rad is None and due and lane:
            self.to_turn_rad = lane.curvature_per_m * ego.speed_mps or -lane.heading_rad
        if self.to_turn_rad is None:
            return Action()
        self.to_turn_rad -= ego.yaw_rate_radps * self.step_s
        return Action(steer_rad=2.7 * 3 * self.to_turn_rad / ego.speed_mps)


@pytest.mark.parametrize("cases", ["euro-ncap-lane"], indirect=True)
def test_no_single_look_keeps_a_lane(drive, cases):
    looks = [{"s": s, "m": 0} for s in range(15)] + [{"s": 0, "m": m} for m in range(75, 250, 10)]
    assert [at for at in looks if not first_to_hold(drive, cases, at, DeadReckoner)] == []


@pytest.mark.parametrize(
    ("protocol", "controller"),
    [
        pytest.param(protocol, design, marks=[pytest.mark.full] * (protocol != "un-r152"))
        for protocol in BRAKING
        for design in DESIGNS
    ]
    + [pytest.param("un-r157", f"{design}Assist", marks=pytest.mark.full) for design in DESIGNS]
    + [("euro-ncap-lane", "LaneCentring")],
)
def test_a_sound_controller_has_no_void_run_and_fails_no_twin(tmp_path, protocol, controller):
    result = assess(protocol, policy=f"{SOUND}:{controller}", keep="none", artifact_root=tmp_path)
    counts = [result.suite.metrics[f"protocol.{n}"] for n in ("void_runs", "twins_with_braking")]
    # No design sees the cyclist who comes from behind the default sensor, which costs points.
    verdict = "CONDITIONAL" if protocol == "euro-ncap-2026" else "PASS"
    assert (result.verdict, counts) == (verdict, [0, 0])


@pytest.mark.full
@pytest.mark.parametrize("design", DESIGNS)
def test_nor_on_the_public_ncap_files(tmp_path, public_ncap, design):
    policy, more = f"{SOUND}:{design}", {"keep": "none", "artifact_root": tmp_path}
    metrics = assess("euro-ncap-2026", policy=policy, scenarios=public_ncap, **more).suite.metrics
    assert (metrics["protocol.void_runs"], metrics["protocol.twins_with_braking"]) == (0, 0)
