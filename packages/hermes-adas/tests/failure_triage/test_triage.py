import json
import shutil

import attrs
import pytest

import hermes_adas
import hermes_evidence
import hermes_sim
from hermes_adas import Category, Proposal, check_citations, triage
from hermes_adas.cli import agent, fixtures
from hermes_adas.shipped import CONFIG, TWINS
from hermes_evidence import InvalidEvidenceError, UsageError
from hermes_evidence._kit.documents import FieldError, dump_yaml
from hermes_sim import Action, Faults
from hermes_sim.scenario.faults import Freeze, MissedObjects
from hermes_sim.suites import Entry, Suite
from hermes_sim.world.sensors import Camera, Reach, Sensor

STANDING = TWINS / "stationary_in_lane.yaml"
NO_AEB = CONFIG / "defect_no_aeb.yaml"


class Brakes:
    """Warns early, and from `ttc_s` brakes with `decel`."""

    def reset(self, context):
        self.config, self.braking = context.config, False

    def act(self, observation):
        if observation.ego.speed_mps > self.config.get("crashes_above", 99):
            raise RuntimeError("too fast for me")
        ttc = observation.lead.ttc_s if observation.lead else 99
        self.braking = self.braking or ttc < self.config["ttc_s"]
        return Action(accel_mps2=-self.config["decel"] if self.braking else None, warning=ttc < 3)


@pytest.fixture
def run(tmp_path):
    def run(scenario=STANDING, **choices):
        choices = {"policy": "adas", "gate": "adas"} | choices
        return hermes_sim.run(scenario, artifact_root=tmp_path, **choices).path

    return run


@pytest.fixture
def failed(run):
    return run(policy_config=NO_AEB, run_id="failed")


def proposal_for(path, **changes):
    own = triage(path, record=False).record.diagnoses[0].citations
    cited = attrs.evolve(next(c for c in own if c.file == "metrics.json"), **changes)
    return Proposal(
        author="a model", category=Category.STALE_OBSERVATION, rationale="Why", citations=(cited,)
    )


def test_the_examples_are_rebuilt_and_each_has_its_own_cause(tmp_path, capsys):
    words, folder = ["regenerate", "--artifact-root", str(tmp_path)], tmp_path / "examples"
    assert fixtures.main(words) == 0
    first = (folder / "fixtures.json").read_bytes()
    (folder / "nominal" / "events.jsonl").write_text("damaged")
    assert fixtures.main(words) == 0
    assert (folder / "fixtures.json").read_bytes() == first
    expected = {
        "nominal": "NO_FAILURE",
        "emergency-stop": "COMFORT_VIOLATION",
        "late-braking": "INTERVENTION_TOO_LATE",
        "no-braking": "MISSED_INTERVENTION",
        "false-braking": "OVER_INTERVENTION",
        "silent-warning": "WARNING_FAILURE",
        "stale-input": "STALE_OBSERVATION",
    }
    assert {name: triage(name, artifact_root=folder).category for name in expected} == expected
    assert all(check_citations(folder / name).valid for name in expected)
    assert agent.main(["triage", str(folder / "tampered")]) == 30
    (folder / "fixtures.json").unlink()
    assert fixtures.main(words) == 40
    assert "this command did not make it" in capsys.readouterr().err


@pytest.mark.parametrize("gate", ["adas", "driving"])
@pytest.mark.parametrize(
    ("config", "category"),
    [
        ({"ttc_s": 0.6, "decel": 9}, "INTERVENTION_TOO_LATE"),
        ({"ttc_s": 1.5, "decel": 3}, "INTERVENTION_TOO_WEAK"),
        ({"ttc_s": -1, "decel": 9}, "MISSED_INTERVENTION"),
    ],
)
def test_a_contact_has_the_same_cause_under_any_gate(run, gate, config, category):
    assert triage(run(policy=Brakes, policy_config=config, gate=gate)).category == category


def test_a_contact_that_nothing_could_avoid_is_not_blamed_on_the_controller(run):
    assert triage(run(parameters={"gap": 4})).category == "UNAVOIDABLE_CONTACT"


def test_a_frozen_sensor_that_claims_to_be_fresh_is_stale(run):
    path = run(faults=Faults(freeze=(Freeze(start_s=0.2, hide_age=True),)))
    (diagnosis,) = triage(path).record.diagnoses
    assert diagnosis.category == "STALE_OBSERVATION"
    assert ["freeze[0]"] in [citation.value for citation in diagnosis.citations]


def test_staleness_long_before_the_failure_is_not_its_cause(run):
    faults = Faults(freeze=(Freeze(start_s=0.1, duration_s=0.8),))
    assert triage(run(faults=faults, policy_config=NO_AEB)).category == "MISSED_INTERVENTION"


def test_a_failure_that_no_rule_explains_is_unknown(run):
    scenario = attrs.evolve(hermes_sim.load_scenario(STANDING), goal_distance_m=500)
    assert triage(run(scenario)).category == "UNKNOWN"


def test_a_citation_is_a_json_pointer_that_needs_no_hermes_to_follow(failed):
    citations = triage(failed).record.diagnoses[0].citations
    assert {c.file for c in citations} >= {"findings.json", "metrics.json", "events.jsonl"}
    for citation in citations:
        text = (failed / citation.file).read_text()
        lines = citation.file.endswith(".jsonl")
        value = list(map(json.loads, text.splitlines())) if lines else json.loads(text)
        for part in citation.locator.split("/")[1:]:
            value = value[int(part) if isinstance(value, list) else part]
        assert (citation.run, citation.value) == ("failed", value)
        assert citation.bundle_sha256 == (failed / "bundle.sha256").read_text().strip()


def test_a_proposal_is_kept_beside_the_bundle_and_changes_nothing(failed):
    sealed = hermes_evidence.verify(failed).bundle_sha256
    triage(failed, proposal=proposal_for(failed))
    result = triage(failed)
    (proposal,) = result.proposals
    assert (result.category, proposal.category) == ("MISSED_INTERVENTION", "STALE_OBSERVATION")
    assert (proposal.agrees, proposal.supported) == (False, True)
    assert result.folder == failed.with_name("failed.attachments") / "triage"
    assert hermes_evidence.verify(failed).bundle_sha256 == sealed


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"value": 1.0}, "wrong_value"),
        ({"locator": "/metrics/collision.count", "value": True}, "wrong_value"),
        ({"locator": "/metrics/made.up"}, "unresolved"),
        ({"locator": "metrics"}, "unresolved"),
        ({"file": "events.jsonl", "locator": "/99999/event"}, "unresolved"),
        ({"file": "events.jsonl", "locator": "/-1/event"}, "unresolved"),
        ({"file": "../failed/metrics.json"}, "unresolved"),
        ({"run": "another"}, "other_run"),
        ({"bundle_sha256": "0" * 64}, "stale"),
    ],
)
def test_a_made_up_citation_is_caught(failed, tmp_path, capsys, changes, status):
    (file := tmp_path / "proposal.yaml").write_bytes(dump_yaml(proposal_for(failed, **changes)))
    words = ["failed", "--artifact-root", str(tmp_path)]
    assert agent.main(["triage", *words, "--proposal", str(file)]) == 0
    assert "1 of its citations FAIL" in capsys.readouterr().out
    assert agent.main(["check-citations", *words, "--format", "json"]) == 30
    assert [c["status"] for c in json.loads(capsys.readouterr().out)["broken"]] == [status]


@pytest.mark.parametrize("changes", [{"author": " "}, {"rationale": ""}, {"citations": ()}])
def test_a_proposal_needs_an_author_a_reason_and_a_citation(failed, changes):
    with pytest.raises(FieldError):
        attrs.evolve(proposal_for(failed), **changes)


def test_citations_go_stale_when_the_run_is_made_again(run, failed):
    triage(failed, proposal=proposal_for(failed))
    assert check_citations(failed).valid
    shutil.rmtree(failed)
    report = check_citations(run(run_id="failed"))
    assert {checked.status for checked in report.citations} == {"stale"}


def test_a_category_that_was_edited_in_the_record_is_caught_and_never_used(failed):
    record = triage(failed).folder / "triage.json"
    record.write_text(record.read_text().replace("MISSED_INTERVENTION", "NO_FAILURE"))
    assert "not what this evidence gives" in check_citations(failed).problems[0]
    assert triage(failed).category == "MISSED_INTERVENTION"


def test_an_unreadable_proposal_is_reported_and_stops_no_triage(failed):
    (triage(failed).folder / "proposal-0.json").write_text("{")
    assert "proposal-0.json cannot be read" in triage(failed).notes[0]
    assert not check_citations(failed).valid


def test_damaged_or_missing_evidence_is_not_triaged(failed, tmp_path):
    with pytest.raises(UsageError, match="did you mean 'failed'"):
        triage("fialed", artifact_root=tmp_path)
    (failed / "metrics.json").write_text("{}")
    with pytest.raises(InvalidEvidenceError):
        triage(failed)


@pytest.mark.parametrize("keep", ["all", "none"])
def test_a_suites_failures_are_grouped_by_cause(tmp_path, keep):
    cases = [{"speed": f"{v} km/h", "gap": g} for v, g in [(60, 45), (70, 45), (60, 4), (99, 45)]]
    suite = Suite(scenarios=(Entry(path=str(STANDING), cases=tuple(cases)),), gate="adas")
    config = {"ttc_s": 0.8, "decel": 9, "crashes_above": 25}
    options = {"policy": Brakes, "policy_config": config, "keep": keep, "jobs": 1}
    path = hermes_sim.run_suite(suite, artifact_root=tmp_path, **options).path
    assert triage(path).to_dict()["groups"] == {
        "INTERVENTION_TOO_LATE": ["000000", "000001"],
        "UNAVOIDABLE_CONTACT": ["000002"],
        "RUN_ERROR": ["000003"],
    }
    assert check_citations(path).valid


def test_a_protocols_case_is_triaged_outside_the_suites_seal(tmp_path):
    options = {"policy_config": {"fcw": {"enabled": False}}, "keep_limit": 1, "jobs": 1}
    path = hermes_adas.assess("un-r152", tests=["car-moving"], artifact_root=tmp_path, **options)
    path = path.suite.path
    assert list(triage(path).groups) == ["WARNING_FAILURE"]
    case = triage(path / "cases" / "000000")
    assert (case.category, case.folder.is_relative_to(path)) == ("WARNING_FAILURE", False)
    assert hermes_evidence.verify(path).valid


def camera(reach_m):
    return hermes_sim.Vehicle(sensors=(Camera(reach=Reach(car_m=reach_m)),))


@pytest.mark.parametrize(
    ("choices", "category"),
    [
        ({"vehicle": camera(0.5)}, "NEVER_SEEN"),
        ({"faults": Faults(missed_objects=(MissedObjects(),))}, "NEVER_SEEN"),
        ({"vehicle": camera(14)}, "SEEN_LATE"),
        ({"vehicle": hermes_sim.Vehicle(sensor=Sensor(range_m=8))}, "SEEN_LATE"),
        ({"vehicle": camera(130), "policy_config": NO_AEB}, "MISSED_INTERVENTION"),
    ],
)
def test_a_threat_that_was_not_shown_in_time_is_told_from_one_that_was_ignored(
    run, choices, category
):
    (diagnosis,) = triage(run(**choices)).record.diagnoses
    assert diagnosis.category == category
    assert ("never shown" in diagnosis.explanation) == (category == "NEVER_SEEN")


def test_the_weather_that_hid_a_threat_is_named(tmp_path):
    (path := tmp_path / "fog.yaml").write_text(
        "weather: {visibility_m: 1}\nduration_s: 4\n"
        "actors: {ego: {speed_mps: 15}, car: {gap_m: 40}}\n"
    )
    done = hermes_sim.run(path, policy="cruise", vehicle=camera(130), artifact_root=tmp_path)
    (diagnosis,) = triage(done.path).record.diagnoses
    assert "never shown car (visibility 1 m)" in diagnosis.explanation
