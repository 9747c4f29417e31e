"""Compare, reproduce and export, on single runs."""

import csv
import json

import pytest
from lab import SHIPPED, edit
from mcap.reader import make_reader

import hermes_evidence as evidence
import hermes_sim
from hermes_evidence.cli import commands
from hermes_sim.shipped import STARTER_FILES
from hermes_sim.simulators.kinematic import Kinematic


@pytest.fixture
def run(tmp_path):
    def run(name, scenario="braking_lead.yaml", **choices):
        choices.setdefault("policy", "cruise")
        return hermes_sim.run(
            SHIPPED / scenario, run_id=name, artifact_root=tmp_path, **choices
        ).path

    return run


def test_compare_shows_the_trade_off_and_names_no_winner(run, tmp_path, capsys):
    run("bare"), run("shielded", shield="deterministic")
    arguments = ["bare", "shielded", "--artifact-root", str(tmp_path), "--format", "json"]
    assert commands.review_compare(arguments) == 0
    printed = json.loads(capsys.readouterr().out)
    subjects = {
        key: {c["subject"] for c in printed[key]}
        for key in ("improved", "regressed", "unchanged", "became_unavailable", "changed")
    }
    assert {"verdict", "finding collision", "collision.count", "ttc.min_s"} <= subjects["improved"]
    assert {"finding comfort.deceleration", "comfort.max_jerk_mps3"} <= subjects["regressed"]
    assert "boundary.min_margin_m" in subjects["unchanged"]
    assert "collision.time_s" in subjects["became_unavailable"]
    assert "shield.override_steps" in subjects["changed"]
    assert commands.compare([*arguments, "--fail-on-regression"]) == 20


@pytest.mark.parametrize(
    ("choices", "axis", "named"),
    [
        ({"policy": "baseline"}, "policy", "policy.name: cruise against baseline"),
        ({"faults": hermes_sim.Faults(range_noise_m=1)}, "faults", "faults: none against set"),
        ({"vehicle": hermes_sim.Vehicle(friction=0.5)}, "vehicle", "vehicle"),
        ({"seed": 1}, None, "seed: 0 against 1"),
        ({"parameters": {"gap": 25}}, None, "scenario.parameters.gap: 20 against 25"),
    ],
)
def test_an_undeclared_difference_is_refused_by_name(run, choices, axis, named):
    pair = run("a"), run("b", **choices)
    refused = evidence.compare(*pair)
    assert (refused.exit_code, refused.changes) == (40, ())
    assert named in refused.to_text()
    assert evidence.compare(*pair, axis=axis or "policy").exit_code == (0 if axis else 40)


def test_invalid_evidence_is_not_compared(run):
    pair = run("a"), run("b")
    edit(pair[1] / "verdict.json", "HOLD", "PASS")
    comparison = evidence.compare(*pair)
    assert (comparison.exit_code, comparison.changes, comparison.candidate.findings) == (30, (), ())
    assert "PASS" not in comparison.to_text()


def test_a_reproduction_exits_by_the_verdict(run):
    guarded = run("a", "fault_injection.yaml", policy="baseline", shield="deterministic", seed=3)
    assert evidence.reproduce(guarded).reproduced
    assert commands.reproduce([str(run("b"))]) == 20


def test_a_users_policy_must_be_named_again_and_be_unchanged(run, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text((STARTER_FILES / "policies" / "my_policy.py").read_text())
    bundle = run("a", policy=f"{file}:BrakeOnTtc", policy_config={"brake_ttc_s": 2.5})
    with pytest.raises(evidence.UsageError, match="name it with --policy"):
        evidence.reproduce(bundle)
    moved = file.rename(tmp_path / "moved.py")
    assert evidence.reproduce(bundle, policy=f"{moved}:BrakeOnTtc").reproduced
    edit(moved, "-8.0", "-7.0")
    with pytest.raises(evidence.IncompatibleEvidenceError, match="sha256"):
        evidence.reproduce(bundle, policy=f"{moved}:BrakeOnTtc")


def test_across_behaviour_versions_reproduce_explains_and_verify_still_works(
    run, monkeypatch, capsys
):
    bundle = run("a")
    monkeypatch.setattr(Kinematic, "version", 2)
    assert commands.reproduce([str(bundle)]) == 40
    assert "version 1 of the simulator kinematic, and this is 2" in capsys.readouterr().err
    assert evidence.verify(bundle).verdict == "HOLD"


def test_csv_has_a_row_a_step_and_leaves_the_bundle_whole(run):
    class Claims:
        def reset(self, context):
            pass

        def act(self, observation):
            return hermes_sim.Action(signals={"note": "=1+1"})

    bundle = run("a", policy=Claims, faults=hermes_sim.Faults(observation_delay_s=0.1))
    with evidence.export(bundle, "csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == len((bundle / "events.jsonl").read_text().splitlines())
    assert float(rows[50]["ego.x_m"]) == pytest.approx(20 + 50 / 3.6)
    assert rows[100]["delivered.gap_m"] == rows[95]["raw.gap_m"] == rows[94]["result.gap_m"]
    assert (rows[0]["lead.ttc_s"], rows[0]["signal.note"]) == ("", "'=1+1")
    with pytest.raises(evidence.UsageError, match="inside a bundle"):
        evidence.export(bundle, "csv", bundle / "steps.csv")
    assert evidence.verify(bundle).valid


def test_mcap_reads_back_with_the_official_reader(run, tmp_path):
    with evidence.export(run("a"), "mcap", tmp_path / "a.mcap").open("rb") as stream:
        messages = [
            (s.name, m.log_time, json.loads(m.data))
            for s, _, m in make_reader(stream, validate_crcs=True).iter_messages()
        ]
    at_one_second = {name: data for name, time_ns, data in messages if time_ns == 10**9}
    assert at_one_second["hermes.Step"]["lead"]["gap_m"] == pytest.approx(20)
    assert len(at_one_second["foxglove.SceneUpdate"]["entities"][0]["cubes"]) == 2
