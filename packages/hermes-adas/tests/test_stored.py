"""What a release stored must open in every later one. Add folders to stored/; change none."""

import shutil
from pathlib import Path

import pytest

import hermes_adas
import hermes_evidence
import hermes_sim
from hermes_adas import regression
from hermes_adas.agent import Settings, Toolbox
from hermes_adas.demos.fixtures import FixtureIndex
from hermes_adas.failure_search.records import SearchRecord
from hermes_evidence._kit import documents


@pytest.fixture(autouse=True, params=sorted(Path(__file__).with_name("stored").glob("[0-9]*")))
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))


def test_an_assessment_and_its_protocol():
    review = hermes_evidence.verify("assessment")
    assert review.verdict == "HOLD"
    assert (
        review.facts["tables"][0]["headline"]
        == "1 of 2 cases meet every limit; contacts that the limits allow: 1"
    )
    assert hermes_adas.load_protocol("depot.yaml").criteria["impact"].clause == "D.1"


def test_a_search_with_its_failure_triage_and_proposal():
    (failure,) = documents.load("search/search.json", SearchRecord).failures
    run = Path("search", failure.bundle)
    report = hermes_adas.check_citations(run)
    assert (report.valid, len({checked.source for checked in report.citations})) == (True, 2)
    assert hermes_adas.triage(run).proposals[0].agrees


def test_a_draft_and_a_signed_regression_case():
    approval = regression.approve("drafts/parked.yaml", approver="Ada", rationale="Why not")
    assert approval.validation.finding == "adas.aeb.threat_response"
    assert (
        regression.promote("regressions/parked.yaml", regressions="regressions").signer == "sample"
    )
    run = hermes_sim.run("regressions/parked.yaml", policy="cruise", gate="adas-regression")
    assert run.verdict == "HOLD"


def test_settings_an_audit_log_and_an_index_of_examples():
    answer = Toolbox(Settings.load("agent.yaml"), session="sample").call("list_controllers")
    assert answer["budget_left"]["calls"] == 0
    assert len(documents.load("examples/fixtures.json", FixtureIndex).fixtures) == 8
