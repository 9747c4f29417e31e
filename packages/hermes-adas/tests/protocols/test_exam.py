"""A result names its vehicle, its faults and every departure from the shipped exam."""

import shutil
from xml.etree import ElementTree

import attrs
import pytest

import hermes_evidence
import hermes_sim
from hermes_adas import assess, load_protocol
from hermes_adas.protocols.planning import plan_suite
from hermes_adas.protocols.verifier import ProtocolResult
from hermes_adas.shipped import PROTOCOL_SCENARIOS, PROTOCOLS, STARTER_FILES
from hermes_sim import Action

MY_AEB = f"{STARTER_FILES / 'policies' / 'my_aeb.py'}:MyAeb"
OWN = """\
name: depot
title: Depot rules
edition: "1"
source: Our own
confirmed: unconfirmed
criteria:
  contact: {clause: D.1, measure: contacts, bounds: [{at_most: 0}]}
tests:
  - id: parked
    title: Parked car
    scenario: rear.yaml
    grid: [{parameters: {}}]
    criteria: [contact]
"""


@pytest.fixture
def run(tmp_path):
    def run(protocol="un-r152", tests=("roadworks",), **more):
        return assess(protocol, tests=tests, artifact_root=tmp_path / "out", jobs=1, **more)

    return run


def named_everywhere(result, words):
    """In the summary, and on the verdict's own line when it is verified."""
    verified = hermes_evidence.verify(result.suite.path)
    return words in result.to_text() and words in verified.to_text().splitlines()[0]


@pytest.mark.parametrize("variant", [None, "n1"])
def test_the_shipped_exam_is_called_shipped(run, variant):
    review = hermes_evidence.verify(run(variant=variant).suite.path)
    assert (review.gate.shipped, dict(review.facts["exam"]["departures"])) == (True, {})
    assert "Vehicle: the default car. Faults: none." in review.to_text()


def test_the_vehicle_and_the_faults_are_named(run, tmp_path):
    (car := tmp_path / "car.yaml").write_text("name: dream-car\nfriction: 2\n")
    (faults := tmp_path / "faults.yaml").write_text("observation_delay_s: 0.1\n")
    result = run(vehicle=car, faults=faults)
    assert named_everywhere(result, "Vehicle: dream-car (friction 2)")
    assert named_everywhere(result, "Faults: observation_delay_s 0.1")


@pytest.mark.parametrize(
    ("old", "new", "shipped"), [("\n", "  # mine\r\n", True), ("6 * 40", "9 * 40", False)]
)
def test_a_scenario_beside_the_protocol_is_compared_by_meaning(run, tmp_path, old, new, shipped):
    text = (PROTOCOL_SCENARIOS / "false_roadworks.yaml").read_text()
    (tmp_path / "false_roadworks.yaml").write_text(text.replace(old, new), newline="")
    result = run(shutil.copy(PROTOCOLS / "un-r152.yaml", tmp_path))
    assert result.suite.gate.shipped == shipped
    assert named_everywhere(result, "false_roadworks.yaml is not the shipped one") != shipped


def test_each_edit_of_the_protocol_is_named(run, tmp_path):
    text = (PROTOCOLS / "un-r152.yaml").read_text()
    text = text.replace("[{at_least: 0.8}]", "[{at_least: 0.1}]").replace("[well-clear]", "[]")
    (tmp_path / "edited.yaml").write_text(text)
    result = run(tmp_path / "edited.yaml")
    assert not result.suite.gate.shipped
    assert named_everywhere(result, "shipped un-r152 in criterion car-warning, test bicycle")


def test_a_suite_that_borrows_the_protocols_gate_for_easier_cases_is_named(tmp_path):
    verifier = ProtocolResult(protocol=load_protocol("un-r152").variant(None), only=("tight-bend",))
    suite = plan_suite(verifier, verifier.gate, tmp_path, None, None)
    more = {"policy": "cruise", "jobs": 1, "artifact_root": tmp_path}
    assert hermes_sim.run_suite(suite, **more).gate.shipped
    (entry,) = suite.scenarios
    narrow = attrs.evolve(entry, cases=tuple(case | {"width_m": 0.1} for case in entry.cases))
    result = hermes_sim.run_suite(attrs.evolve(suite, scenarios=(narrow,)), **more)
    assert not result.gate.shipped
    assert "not those that the protocol plans" in result.reason


def test_edited_public_files_are_named(run, public_ncap, tmp_path):
    copy = shutil.copytree(public_ncap, tmp_path / "ncap", copy_function=shutil.copyfile)
    base = copy / "OpenSCENARIO" / "NCAP" / "CA-FC_2026" / "CPNCO.xosc"
    base.write_text(base.read_text().replace('value="0.298"', 'value="0.1"'))
    result = run("euro-ncap-2026", ["CPNCO"], scenarios=copy, keep="none")
    assert named_everywhere(result, "the files of CPNCO are not those")


def test_the_worst_value_is_a_contact_even_if_the_limit_allows_it(run):
    result = run(tests=["pedestrian"], policy=MY_AEB)
    speeds = [row.metrics["collision.ego_speed_mps"] or 0 for row in result.suite.cases]
    impact = result.to_rows()[0]
    assert max(speeds) > 0
    assert (impact["result"], impact["worst value"]) == ("pass", f"{max(speeds) * 3.6:.4g} km/h")
    assert impact["contacts"].startswith(f"{sum(map(bool, speeds))}, at up to")


def test_junit_shows_what_only_the_suite_fails(run, tmp_path):
    root = ElementTree.parse(run().suite.export("junit", tmp_path / "part.xml")).getroot()
    failed = [case.get("name") for case in root.findall(".//testcase[failure]")]
    assert (root.get("failures"), failed) == ("1", ["protocol.selection"])


class Timer:
    def reset(self, context):
        self.from_s = context.config["from_s"]

    def act(self, observation):
        return Action(accel_mps2=-9.0 if observation.time_s >= self.from_s else None)


@pytest.mark.parametrize(("from_s", "why"), [(0.5, "before the test begins"), (3, "harmless twin")])
def test_a_users_protocol_gets_the_general_conditions_and_a_twin(run, tmp_path, from_s, why):
    (path := tmp_path / "depot.yaml").write_text(OWN)
    assert run(path, ()).verdict == "PASS"
    result = run(path, (), policy=Timer, policy_config={"from_s": from_s})
    assert (result.verdict, why in result.suite.reason) == ("HOLD", True)


def test_a_test_without_twins_says_so(run, tmp_path):
    (path := tmp_path / "depot.yaml").write_text(OWN + "    twins: []\n")
    assert named_everywhere(run(path, ()), "Twins: none for parked")
