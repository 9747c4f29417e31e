"""A named test for each way of changing a stored run."""

import shutil
import subprocess
import sys

import pytest
from lab import SHIPPED, edit, key_pair, read_events, rechain, reseal, sha256

import hermes_evidence as evidence
import hermes_sim
from hermes_sim import Action
from hermes_sim.policies.builtin import Cruise


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root = tmp_path_factory.mktemp("originals")
    hermes_sim.run(
        SHIPPED / "braking_lead.yaml", policy="cruise", run_id="crash", artifact_root=root
    )
    hermes_sim.run(
        SHIPPED / "fault_injection.yaml",
        shield="deterministic",
        run_id="guarded",
        artifact_root=root,
    )
    return root


@pytest.fixture
def crash(originals, tmp_path):
    return shutil.copytree(originals / "crash", tmp_path / "crash")


@pytest.fixture
def guarded(originals, tmp_path):
    return shutil.copytree(originals / "guarded", tmp_path / "guarded")


def assert_invalid(bundle, why):
    review = evidence.verify(bundle)
    assert review.exit_code == 30
    assert why in review.reason


def test_rewriting_the_digests_alone_changes_nothing(crash, guarded):
    """Otherwise every forgery below would be caught for the wrong reason."""
    for bundle in crash, guarded:
        before = evidence.verify(bundle).verdict
        rechain(bundle, read_events(bundle))
        assert evidence.verify(bundle).verdict == before != "INVALID_EVIDENCE"


def test_a_flipped_byte_or_a_missing_file_in_any_of_the_ten(crash):
    paths = sorted(crash.iterdir())
    assert len(paths) == 10
    for path in paths:
        data = path.read_bytes()
        middle = len(data) // 2
        path.write_bytes(data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :])
        assert_invalid(crash, "digest")
        path.unlink()
        assert_invalid(crash, "missing")
        path.write_bytes(data)


def test_an_extra_file_even_if_the_manifest_lists_it(crash):
    (crash / "approval.txt").write_text("approved")
    assert_invalid(crash, "does not list")
    reseal(crash)
    assert_invalid(crash, "has no such file")


def test_a_symlink(crash):
    (crash / "verdict.json").symlink_to((crash / "verdict.json").rename(crash.parent / "v"))
    assert_invalid(crash, "symbolic link")


def test_reordered_events(crash):
    events = read_events(crash)
    events[10], events[11] = events[11], events[10]
    rechain(crash, events)
    assert_invalid(crash, "events.jsonl:11")


def test_events_cut_before_the_crash(crash):
    rechain(crash, read_events(crash)[:-5])
    assert_invalid(crash, "incomplete")


@pytest.mark.parametrize("reason", ["stop_trigger", "max_time", "road_end", "contact"])
def test_events_cut_before_the_crash_and_given_an_ending(crash, reason):
    events = read_events(crash)[:-5]
    del events[-1]["candidate"]
    events[-1]["end"] = {"reason": reason, "never_fired": []}
    rechain(crash, events)
    assert_invalid(crash, "end")


def test_events_after_the_end(crash):
    events = read_events(crash)
    rechain(crash, [*events, events[-1]])
    assert_invalid(crash, "follows the end")


def test_an_ego_moved_aside_to_miss(crash):
    events = read_events(crash)
    events[-1]["state"]["ego"]["y_m"] -= 3.5
    rechain(crash, events)
    assert_invalid(crash, "state.ego.y_m")


@pytest.mark.parametrize(
    "junk", [None, [], {"state": 3}, {"state": {"ego": {"x_m": "far"}}}, {"state": {}}]
)
def test_a_malformed_event(crash, junk):
    rechain(crash, [junk])
    assert_invalid(crash, "events.jsonl:1")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("verdict.json", "HOLD", "PASS"),
        ("metrics.json", '"collision.count": 1', '"collision.count": 0'),
        ("findings.json", '"fail"', '"pass"'),
        ("scenario.resolved.yaml", "gap_m: 20.0", "gap_m: 2.0"),
        ("execution-context.json", '"cruise"', '"baseline"'),
        ("gate-config.resolved.yaml", "  collision: {max_impact_speed_mps: 0.0}\n", ""),
    ],
)
def test_an_edited_claim_with_every_digest_recomputed(crash, file, old, new):
    edit(crash / file, old, new)
    reseal(crash)
    assert evidence.verify(crash).exit_code == 30


def test_a_weakened_gate_shows_as_custom_and_holds_under_the_original(tmp_path):
    (tmp_path / "lax.yaml").write_text("name: driving\nverifiers: {comfort: }\n")
    lax = hermes_sim.run(
        SHIPPED / "braking_lead.yaml",
        policy="cruise",
        gate=tmp_path / "lax.yaml",
        artifact_root=tmp_path,
    )
    review = evidence.verify(lax.path)
    assert (review.verdict, review.gate.shipped) == ("PASS", False)
    assert "driving (custom" in review.to_text()
    assert evidence.verify(lax.path, gate="driving").verdict == "HOLD"


def test_a_gate_cannot_soften_a_mandatory_finding(tmp_path):
    (tmp_path / "lax.yaml").write_text(
        "name: g\nverifiers: {}\nseverity: {faults.coverage: soft}\n"
    )
    with pytest.raises(evidence.ConfigurationError, match="none of this gate's verifiers"):
        hermes_sim.run(SHIPPED / "nominal.yaml", gate=tmp_path / "lax.yaml", artifact_root=tmp_path)


@pytest.mark.parametrize(
    ("key", "forged"),
    [
        ("shield_reasons", ["SPEED_CAP"]),
        ("permitted", {"accel_mps2": -0.5}),
        ("executed", {"accel_mps2": -0.5}),
        ("faults", ["noise"]),
        ("raw_observation", None),
    ],
)
def test_a_forged_shield_decision_or_fault(guarded, key, forged):
    events = read_events(guarded)
    event = next(event for event in events if key in event and "shield_reasons" in event)
    event[key] = forged or event["observation"]
    rechain(guarded, events)
    assert_invalid(guarded, key)


def test_a_fault_dropped_from_the_scenario_with_its_digest_rebound(guarded):
    scenario = guarded / "scenario.resolved.yaml"
    old = sha256(scenario.read_bytes())
    edit(scenario, "  range_noise_m: 0.3\n", "")
    edit(guarded / "execution-context.json", old, sha256(scenario.read_bytes()))
    rechain(guarded, read_events(guarded))
    assert_invalid(guarded, "observation")


def test_a_wholly_consistent_forgery_is_caught_by_reproduce_and_by_trust(
    crash, tmp_path, monkeypatch
):
    key_pair(tmp_path / "key")
    evidence.sign(crash, tmp_path / "key")
    shutil.rmtree(crash)
    with monkeypatch.context() as forger:
        forger.setattr(
            Cruise, "act", lambda _, o: Action(accel_mps2=-3.0 if o.time_s >= 0.5 else None)
        )
        hermes_sim.run(
            SHIPPED / "braking_lead.yaml", policy="cruise", run_id="crash", artifact_root=tmp_path
        )

    assert evidence.verify(crash).verdict == "PASS"
    reproduction = evidence.reproduce(crash)
    assert (reproduction.exit_code, reproduction.rerun.facts["first_differing_step"]) == (30, 25)
    assert "candidate.accel_mps2" in reproduction.review.reason
    assert evidence.verify(crash, trust=tmp_path / "key.pub").exit_code == 30


def test_verifying_imports_no_other_simulator_and_no_policy(guarded):
    script = "import sys, hermes_evidence as e; e.verify(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, guarded], text=True).split()
    assert "hermes_sim.runs.replay" in modules
    assert not [
        name
        for name in modules
        if name.startswith(("hermes_sim.simulators.metadrive", "hermes_sim.policies.builtin"))
    ]
