import json

import attrs
import pytest

import hermes_adas
import hermes_evidence
from hermes_adas.cli import main
from hermes_adas.demos.braking import PAIRS

THREATS = {pair.threat for pair in PAIRS.values()}
NOMINALS = {pair.nominal for pair in PAIRS.values()}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    return hermes_adas.demo(artifact_root=tmp_path_factory.mktemp("demo"))


def runs_of(shown, controller):
    return {run.scenario: run for run in shown.runs if run.controller == controller}


def test_the_reference_passes_nominals_and_stops_uncomfortably_for_threats(shown):
    runs = runs_of(shown, "reference")
    assert {runs[name].verdict for name in NOMINALS} == {"PASS"}
    assert {runs[name].verdict for name in THREATS} == {"CONDITIONAL"}
    assert {finding for name in THREATS for finding in runs[name].failed} == {
        "comfort.deceleration",
        "comfort.jerk",
    }


@pytest.mark.parametrize(
    ("defect", "criterion", "exposing", "verdict"),
    [
        ("defect_late_braking", "adas.aeb.brake_onset_margin", THREATS, "CONDITIONAL"),
        ("defect_no_aeb", "adas.aeb.threat_response", THREATS, "HOLD"),
        ("defect_silent_warning", "adas.fcw.warning_timing", THREATS, "CONDITIONAL"),
        ("defect_actor_presence", "adas.aeb.no_false_intervention", NOMINALS, "HOLD"),
        (
            "defect_over_braking",
            "adas.aeb.no_false_intervention",
            NOMINALS - {"steady_following", "lead_slows_gently"},
            "HOLD",
        ),
    ],
)
def test_each_defect_fails_its_own_criterion_and_passes_the_twin(
    shown, defect, criterion, exposing, verdict
):
    runs = runs_of(shown, defect)
    assert {name for name, run in runs.items() if criterion in run.failed} == exposing
    assert {runs[name].verdict for name in exposing} == {verdict}
    twins = [run for name, run in runs.items() if name not in exposing]
    assert not [name for run in twins for name in run.failed if not name.startswith("comfort.")]


def test_an_eager_controller_gains_ttc_on_the_threat_and_is_held_on_the_twin(shown):
    def changes(scenario):
        sides = (runs_of(shown, c)[scenario].bundle for c in ("reference", "defect_over_braking"))
        return {c.subject: c for c in hermes_evidence.compare(*sides, axis="policy").changes}

    assert changes("stationary_in_lane")["ttc.min_s"].outcome == "IMPROVED"
    nominal = changes("stationary_adjacent")
    assert (nominal["verdict"].baseline, nominal["verdict"].candidate) == ("PASS", "HOLD")
    assert nominal["finding adas.aeb.no_false_intervention"].outcome == "REGRESSED"


def test_a_defect_that_slips_through_fails_the_demo(shown):
    assert shown.exit_code == 0
    runs = [
        attrs.evolve(r, failed=()) if r.controller == "defect_no_aeb" else r for r in shown.runs
    ]
    broken = attrs.evolve(shown, runs=tuple(runs))
    assert broken.exit_code == 20
    assert "UNEXPECTED" in broken.to_text()


def test_the_command_runs_one_pair_and_names_a_misspelt_one(tmp_path, capsys):
    assert main(["demo", "Cut-In", "--artifact-root", str(tmp_path), "--format", "json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["runs"]) == 12
    assert main(["demo", "cutin", "--artifact-root", str(tmp_path)]) == 40
    assert "did you mean 'cut-in'" in capsys.readouterr().err
