"""Regression cases, searches and comparisons exit 0 only for a controller that was tested."""

import json
import shutil
from pathlib import Path

import attrs
import pytest

import hermes_adas
import hermes_evidence
import hermes_sim
from hermes_adas import regression
from hermes_adas.agent import Settings, Toolbox
from hermes_adas.shipped import CONFIG, TWINS
from hermes_evidence import ConfigurationError, OperationalError
from hermes_evidence._kit.encoding import sha256
from hermes_evidence.kinds import Outcome

STORED = Path(__file__).parents[1] / "stored" / "0.1.0" / "regressions"
CASE = Path("cases/parked.yaml")
APPROVAL = Path("cases/parked.yaml.attachments/approval.json")
TRUST = Path("cases/approvers.pub")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED, "cases")


def run_cases(folder="cases", **choices):
    return hermes_sim.run_suite(folder, **{"gate": "adas-regression", "jobs": 1} | choices)


def edit_case():
    CASE.write_text(CASE.read_text() + "# edited\n")


def edit_unsigned_case():
    TRUST.unlink()
    edit_case()


def edit_case_and_approval():
    edit_case()
    approval = json.loads(APPROVAL.read_text())
    approval["validation"]["draft_sha256"] = sha256(CASE.read_bytes())
    APPROVAL.write_text(json.dumps(approval))


def swap_the_case():
    TRUST.unlink()
    CASE.rename("cases/easier.yaml")


@pytest.mark.parametrize(
    ("tamper", "why"),
    [
        (edit_case, "changed since it was approved"),
        (edit_unsigned_case, "changed since it was approved"),
        (edit_case_and_approval, "no trusted key signed"),
        (lambda: shutil.rmtree(APPROVAL.parent), "it has no approval"),
        (swap_the_case, "parked.yaml was approved, and is missing"),
    ],
)
def test_a_case_runs_only_as_it_was_approved(tamper, why):
    assert run_cases(policy="cruise").verdict == "HOLD"
    tamper()
    (case,) = Path("cases").glob("*.yaml")
    arguments = {"controller": "reference", "scenario": str(case)}
    for attempt in (
        run_cases,
        lambda: hermes_sim.run(case),
        lambda: Toolbox(Settings()).call("run_scenario", arguments),
    ):
        with pytest.raises(ConfigurationError, match=why):
            attempt()


def test_an_approved_draft_may_still_be_edited_and_tried():
    shutil.copytree(STORED.with_name("drafts"), "drafts")
    regression.approve("drafts/parked.yaml", approver="Ada", rationale="Real")
    with Path("drafts/parked.yaml").open("a") as draft:
        draft.write("# edited\n")
    assert hermes_sim.run("drafts/parked.yaml", policy="cruise").verdict == "HOLD"


def test_a_promoted_case_can_be_approved_again_only_as_it_is():
    TRUST.unlink()
    assert regression.approve(CASE, approver="Bo", rationale="Still real").approver == "Bo"
    edit_case()
    with pytest.raises(hermes_adas.RefusedError, match="changed"):
        regression.approve(CASE, approver="Bo", rationale="Still real")


def test_a_case_found_with_another_car_does_not_pass_with_the_default_one():
    usual = hermes_sim.Vehicle()
    van = attrs.evolve(usual, name="van", brakes=attrs.evolve(usual.brakes, max_decel_mps2=4))
    timed = f"{Path(__file__).parents[1] / 'files' / 'timed.py'}:Timed"
    failed = hermes_sim.run(
        TWINS / "stationary_far.yaml",
        parameters={"speed": "40 km/h"},
        policy=timed,
        vehicle=van,
        gate="adas",
    )
    assert regression.draft(failed.path, "new/van.yaml", policy=timed).valid
    assert run_cases("new", policy=timed, vehicle=van).verdict == "HOLD"
    (row,) = run_cases("new", policy=timed).cases
    assert "the scenario needs the vehicle van" in [f.message for f in row.failed_findings]
    (row,) = run_cases("new", policy="adas", vehicle=van, gate="driving").cases
    assert any("the verifier adas.aeb" in finding.message for finding in row.failed_findings)


def search(text, vary, **more):
    Path("s.yaml").write_text(text)
    return hermes_adas.search("s.yaml", vary, **{"budget": 8, "jobs": 1, "plot": False} | more)


def test_a_search_does_not_count_a_point_whose_hazard_never_started():
    result = search(
        "parameters: {at: 0.5}\nduration_s: 1\n"
        "actors: {ego: {speed_mps: 10}, lead: {gap_m: 90, speed_mps: 10}}\n"
        "events: [{name: go, when: {type: time, value_s: $at},"
        " actions: [{type: speed, actor: lead, to_mps: 11}]}]",
        {"at": (0, 2)},
    )
    late = sum(row["at"] > 1 for row in result.to_rows())
    assert (result.exit_code, result.counts["not judged"]) == (10, late)
    assert f"{late} could not be judged" in result.headline


HOPELESS = "parameters: {gap: 1}\nduration_s: 1\nactors: {ego: {speed_mps: 30}, car: {gap_m: $gap}}"


def test_a_search_in_which_every_point_crashes_does_not_exit_0():
    result = search(HOPELESS, {"gap": (4, 6)})
    assert (result.counts["unavoidable"], result.exit_code) == (8, 10)


def test_a_search_that_cannot_be_stored_is_not_run():
    Path("file").touch()
    tried = []
    with pytest.raises(OperationalError, match="cannot write"):
        search(HOPELESS, {"gap": (4, 6)}, artifact_root="file", progress=lambda *n: tried.append(n))
    assert not tried


SCORED = """\
name: scored
title: One cell for one point
edition: "1"
source: Our own
confirmed: unconfirmed
scoring: {total_points: 1, shares: {green: 1, red: 0}, extended_steps: [1]}
criteria:
  impact: {clause: D.1, measure: impact_speed_kph, bounds: [{at_most: 0}]}
tests:
  - id: parked
    title: Parked car
    scenario: rear.yaml
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [30]}}]
    criteria: [impact]
    points: {standard: 1, extended: 0}
"""


def test_lost_points_are_a_regression():
    Path("scored.yaml").write_text(SCORED)
    good, bad = (
        hermes_adas.assess("scored.yaml", jobs=1, policy="adas", **more).suite
        for more in ({}, {"policy_config": CONFIG / "defect_no_aeb.yaml"})
    )
    lost = hermes_evidence.compare(good.path, bad.path, axis="policy").having(Outcome.REGRESSED)
    points = {c.subject: (c.baseline, c.candidate) for c in lost}["protocol.points"]
    assert points == (1, 0)
