"""Tests in the dark need a sensor that light affects, and repeats follow the protocol's rule."""

from pathlib import Path

import attrs
import pytest

import hermes_evidence
import hermes_sim
from hermes_adas import assess, load_protocol
from hermes_adas.protocols.model import Block
from hermes_adas.protocols.planning import Selection, plan_suite
from hermes_adas.protocols.scoring import score
from hermes_adas.protocols.verifier import ProtocolResult
from hermes_sim import Action
from hermes_sim.suites import CaseRow, CaseRows

SENSORS = Path(__file__).parents[4] / "config" / "sim" / "vehicle-radar-camera.yaml"
R152, FMVSS, NCAP = map(load_protocol, ("un-r152", "fmvss-127", "euro-ncap-2026"))


def cut_down(protocol, ids, **parameters):
    grid = (Block(parameters=parameters),)
    tests = (attrs.evolve(t, grid=grid, twins=()) for t in protocol.tests if t.id in ids)
    return attrs.evolve(protocol, tests=tuple(tests), variants={})


@pytest.fixture
def run(tmp_path):
    return lambda protocol, **more: assess(protocol, jobs=1, artifact_root=tmp_path, **more)


def test_darkness_is_listed_as_not_run_for_a_sensor_that_ignores_light(run):
    protocol = cut_down(FMVSS, {"pedestrian-standing", "pedestrian-standing-dark"}, speed_kph=40)
    result = run(protocol)
    assert (result.verdict, result.suite.metrics["cases.total"]) == ("PASS", 1)
    dark = result.scorecard.not_run[0]
    assert ("darkness" in dark.what, SENSORS.name in dark.why) == (True, True)


def test_a_camera_that_is_blind_at_night_fails_only_there(run, tmp_path):
    (car := tmp_path / "car.yaml").write_text(
        "sensors: [{type: camera, dark_reach: {pedestrian_m: 3}}]\n"
    )
    protocol = cut_down(FMVSS, {"pedestrian-standing", "pedestrian-standing-dark"}, speed_kph=40)
    result = run(protocol, vehicle=car)
    assert [cell.contact for _, cell in result.scorecard.cells] == [False, True]
    assert hermes_evidence.verify(result.suite.path).verdict == "HOLD"


@pytest.mark.parametrize("protocol", [FMVSS, NCAP], ids=["fmvss", "ncap"])
def test_each_dark_test_is_dark_and_no_other_is(protocol):
    for test in protocol.tests:
        assert (test.set.get("light_lux", 100_000) <= 5) == bool(test.dark), test.id


def test_claiming_a_camera_that_is_not_there_is_named(tmp_path):
    only = ("pedestrian-right-dark",)
    verifier = ProtocolResult(protocol=FMVSS.variant(None), only=only, senses_light=True)
    suite = plan_suite(verifier, verifier.gate, tmp_path, None, None)
    result = hermes_sim.run_suite(suite, policy="cruise", sample=1, jobs=1, artifact_root=tmp_path)
    assert "not those that the protocol plans" in result.reason


def rows_for(protocol, test_id, impacts_kph):
    """The fastest cell has these impacts, one a seed. Every other run is faultless."""
    (test,) = (test for test in protocol.tests if test.id == test_id)
    cells = list(test.cells())
    for seed, impact_kph in enumerate(impacts_kph, 1):
        for cell in cells:
            hit = impact_kph * (cell is cells[-1])
            measures = {"impact_speed_kph": hit, "contacts": int(hit > 0)}
            measures |= {"warning_lead_s": 1, "peak_demand_mps2": 9}
            yield CaseRow(
                case=str(seed),
                source="",
                scenario="",
                gate_sha256="",
                parameters=cell.parameters,
                labels={"test": test_id, "repeat": seed},
                metrics={f"protocol.{name}": value for name, value in measures.items()},
            )


def last_cell(protocol, test_id, impacts_kph, repeat=None):
    selection = Selection(protocol=protocol, only=(test_id,), repeat=repeat or len(impacts_kph))
    return score(selection, rows_for(protocol, test_id, impacts_kph)).tests[0].cells[-1]


@pytest.mark.parametrize(
    ("impacts_kph", "passes", "runs_made"),
    [
        ([0, 0, 50], True, 2),  # No third run is called for.
        ([50, 0, 0], True, 3),
        ([0, 50, 0], True, 3),
        ([50, 0, 50], False, 3),
        ([50, 50, 0], False, 2),
        ([0, 50], False, 2),  # No seed is left for the retry.
        ([0, 0, 0, 50, 50, 0], False, 4),
        ([0, 0, 0, 50], False, 3),
    ],
)
def test_r152_asks_for_two_good_runs_of_three(impacts_kph, passes, runs_made):
    cell = last_cell(R152, "car-stationary", impacts_kph)
    assert (cell.passed, len(cell.counted)) == (passes, runs_made)


@pytest.mark.parametrize(
    ("impacts_kph", "colour"),
    [
        ([0, 50, 50], "green"),
        ([50, 0, 0], "green"),
        ([50, 0, 15], "orange"),
        ([5, 0, 50], "yellow"),
    ],
)
def test_ncap_replaces_a_run_only_if_both_further_ones_do_better(impacts_kph, colour):
    assert last_cell(NCAP, "CCRs", impacts_kph).colour == colour


def test_without_a_rule_the_worst_run_counts():
    assert last_cell(attrs.evolve(NCAP, repeats=None), "CCRs", [0, 0, 50]).colour == "red"


def test_a_missing_seed_leaves_its_cell_unjudged():
    assert last_cell(R152, "bicycle", [0, 0], repeat=3).problem == "no case was run for it"


@pytest.mark.parametrize(("test_id", "status"), [("pedestrian", "fail"), ("bicycle", "pass")])
def test_r152_caps_the_share_of_failed_runs(test_id, status):
    """One run of five fails: 20%, where a pedestrian may have 10% and a bicycle 20%."""
    protocol = cut_down(R152, {test_id}, speed_kph=(50, 60))
    rows = CaseRows(lambda: rows_for(protocol, test_id, [55, 0, 0]))
    findings = {f.id: f for f in ProtocolResult(protocol=protocol, repeat=3).judge(rows).findings}
    share = findings.pop(f"protocol.repeats.{test_id}")
    assert (share.value, share.status, share.severity) == (20, status, "hard")
    assert {finding.status for finding in findings.values()} == {"pass"}


class FailsUnderSeedEight:
    def reset(self, context):
        self.works, self.braking = context.seed != 8, False

    def act(self, observation):
        ttc = min((seen.ttc_s for seen in observation.objects), default=9)
        self.braking = self.braking or (self.works and ttc < 1.5)
        return Action(
            accel_mps2=-9.0 if self.braking else None, warning=int(self.braking or ttc < 3)
        )


def test_each_repeat_has_its_own_seed_and_verifies(run):
    protocol = cut_down(R152, {"car-stationary"}, speed_kph=40)
    result = run(protocol, policy=FailsUnderSeedEight, repeat=3, seed=7, keep="failures")
    (cell,) = result.scorecard.tests[0].cells
    assert (cell.seeds, cell.passed) == ((True, False, True), True)
    assert "1 of 3 car runs miss a limit" in result.suite.reason
    assert hermes_evidence.verify(result.suite.path).verdict == "HOLD"


def test_a_sensors_noise_differs_between_repeats(run):
    protocol = cut_down(FMVSS, {"pedestrian-right-dark"}, speed_kph=40)
    result = run(protocol, vehicle=SENSORS, repeat=2, keep="none")
    alone = run(protocol, vehicle=SENSORS, seed=1, keep="none")
    first, second = result.suite.cases
    assert first.metrics != second.metrics
    assert [second.trace_sha256] == [row.trace_sha256 for row in alone.suite.cases]
    assert hermes_evidence.verify(result.suite.path).verdict == result.verdict
