"""A crash is passed off as a PASS, with every digest recomputed. No such bundle may exit 0.

Each forger runs easier inputs, and then puts the real inputs in their place.
"""

import json
import shutil

import pytest
from lab import edit, key_pair, packed_root, policy, read_events, rechain, reseal, sha256

import hermes_evidence as evidence
import hermes_sim
from hermes_evidence.cli import commands
from hermes_evidence.judging import load_gate
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.judging import judge_suite

REAL = """\
parameters: {speed: 20}
actors: {ego: {speed_mps: $speed}, car: {gap_m: 40, lane: -1}}
stop: {type: time, value_s: 6}
"""
SUITE = "scenarios: [{path: real.yaml, grid: {speed: [5, 20]}}]"
GATE = "name: contact\nverifiers: {collision: }\n"
WEAK = "brakes: {max_decel_mps2: 4}"
CONTEXT = "execution-context.json"

Brake = policy(lambda seen: {"accel_mps2": -9.0} if seen.time_s >= 0.2 else None)


def event(time_s, action):
    return f"events: [{{name: e, when: {{type: time, value_s: {time_s}}}, actions: [{action}]}}]"


class Other(Kinematic):
    name = "other"


@pytest.fixture(autouse=True)
def other_simulator(monkeypatch):
    known = {"kinematic": Kinematic, "other": Other}
    monkeypatch.setattr("hermes_sim.evaluation.simulating.simulator_class", known.get)


def store(folder, shape, scenario=REAL, vehicle=WEAK, simulator="kinematic"):
    folder.mkdir()
    files = {"real.yaml": scenario, "suite.yaml": SUITE, "gate.yaml": GATE, "car.yaml": vehicle}
    for name, text in files.items():
        (folder / name).write_text(text)
    choices = {"gate": folder / "gate.yaml", "vehicle": folder / "car.yaml", "policy": Brake}
    choices |= {"run_id": "result", "artifact_root": folder, "simulator": simulator}
    if shape == "run":
        return hermes_sim.run(folder / "real.yaml", **choices)
    return hermes_sim.run_suite(folder / "suite.yaml", keep="all", **choices)


def relabel(bundle, label):
    context = json.loads((bundle / CONTEXT).read_text())
    if label in context["behaviour"]:
        context["behaviour"][label] -= 1
    elif label == "simulator":
        context["simulator"]["version"] -= 1
    (bundle / CONTEXT).write_text(json.dumps(context, indent=2, sort_keys=True) + "\n")
    if label == "format":
        edit(bundle / "manifest.json", '"evidence_version": 2', '"evidence_version": 1')


def rows_of(bundle):
    return [json.loads(line) for line in (bundle / "cases.jsonl").read_text().splitlines()]


def store_rows(bundle, rows, label="today"):
    """With the suite's own findings to match, and no kept case to give them away."""
    shutil.rmtree(bundle / "cases", ignore_errors=True)
    if label == "format":
        shutil.rmtree(bundle / "actions")
    (bundle / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    reseal(bundle)
    suite = StoredSuite(evidence.bundle.open_bundle(bundle))
    for name, data in judge_suite(suite.rows, load_gate("suite"), suite.plan).files().items():
        (bundle / name).write_bytes(data)
    reseal(bundle)


def pass_off(easy, real, label):
    """`easy` gets the inputs of `real`, and digests to match."""
    for path in real.path, *real.path.glob("cases/*"):
        relabel(path, label)
    for path in *real.path.glob("sources/*"), *real.path.glob("scenario.*"), real.path / CONTEXT:
        shutil.copy(path, easy.path / path.relative_to(real.path))
    shutil.copy(real.path / "manifest.json", easy.path)
    if isinstance(easy, hermes_sim.Run):
        rechain(easy.path, read_events(easy.path))
        return easy.path
    rows = rows_of(easy.path)
    for row, true in zip(rows, rows_of(real.path), strict=True):
        case = f"cases/{row['case']}"
        genesis = sha256((real.path / case / CONTEXT).read_bytes())
        row["trace_sha256"] = packed_root(genesis, read_events(easy.path / case))
        row["scenario_sha256"] = true["scenario_sha256"]
    store_rows(easy.path, rows, label)
    return easy.path


SHAPES = pytest.mark.parametrize("shape", ["run", "suite"])
LABELS = pytest.mark.parametrize(
    "label", ["today", "storyboard", "sensor", "shield", "faults", "simulator", "format"]
)


def forged(tmp_path, shape, label, simulator="kinematic", **easier):
    real = store(tmp_path / "real", shape, simulator=simulator)
    easy = store(tmp_path / "easy", shape, simulator=simulator, **easier)
    assert (real.verdict, easy.verdict) == ("HOLD", "PASS")
    return evidence.verify(pass_off(easy, real, label))


def assert_refused(review, label):
    assert review.exit_code == (30 if label == "today" else 10)
    assert label == "today" or "it is not proved" in review.reason


@SHAPES
@LABELS
def test_the_forgers_tools_alone_change_nothing(tmp_path, shape, label):
    """Otherwise every forgery below would be caught for the wrong reason."""
    one, same = (store(tmp_path / name, shape, vehicle="{}") for name in "ab")
    unprovable = (shape, label) == ("suite", "format")
    assert evidence.verify(pass_off(one, same, label)).exit_code == (10 if unprovable else 0)


@SHAPES
@LABELS
def test_a_target_moved_out_of_the_way(tmp_path, shape, label):
    assert_refused(forged(tmp_path, shape, label, scenario=REAL.replace("-1", "-2")), label)


@SHAPES
@LABELS
def test_brakes_made_stronger(tmp_path, shape, label):
    assert_refused(forged(tmp_path, shape, label, vehicle="{}"), label)


@SHAPES
@LABELS
def test_an_early_stop(tmp_path, shape, label):
    following = REAL.replace("gap_m: 40", "gap_m: 10, speed_mps: 20")
    reversing = event(3, "{type: speed, actor: car, to_mps: -40}")
    real = store(tmp_path / "real", shape, scenario=following + reversing)
    easy = store(tmp_path / "easy", shape, scenario=following.replace("_s: 6", "_s: 2"))
    assert (real.verdict, easy.verdict) == ("HOLD", "PASS")
    assert_refused(evidence.verify(pass_off(easy, real, label)), label)


@SHAPES
def test_brakes_made_stronger_under_the_name_of_another_simulator(tmp_path, shape):
    review = forged(tmp_path, shape, "today", simulator="other", vehicle="{}")
    assert review.exit_code == 10
    assert "on the built-in simulator the same actions give HOLD" in review.reason


@SHAPES
def test_a_target_moved_under_the_name_of_another_simulator(tmp_path, shape):
    easier = REAL.replace("-1", "-2")
    assert forged(tmp_path, shape, "today", simulator="other", scenario=easier).exit_code == 30


@SHAPES
def test_another_simulators_honest_result_is_judged_from_its_states(tmp_path, shape):
    nudge = event(0.1, "{type: speed, actor: ego, to_mps: 12}")
    result = store(tmp_path / "a", shape, REAL + nudge, vehicle="{}", simulator="other")
    review = evidence.verify(result.path)
    assert (review.verdict, review.facts["physics_derived"]) == ("PASS", False)
    assert "physics was not derived" in review.to_text()


@pytest.fixture
def held(tmp_path):
    return store(tmp_path / "real", "suite").path


def relabelled(bundle, label):
    """The rows, with the roots that they would have under this label."""
    rows = rows_of(bundle)
    for row in rows:
        relabel(case := bundle / "cases" / row["case"], label)
        row["trace_sha256"] = packed_root(sha256((case / CONTEXT).read_bytes()), read_events(case))
    relabel(bundle, label)
    return rows


@LABELS
def test_a_row_that_contradicts_itself(held, label):
    rows = relabelled(held, label)
    rows[1] |= {"verdict": "PASS", "failed_findings": []}
    store_rows(held, rows, label)
    review = evidence.verify(held)
    assert (review.exit_code, "collision has not failed" in review.reason) == (30, True)


@LABELS
def test_a_row_rewritten_as_a_pass(held, label):
    rows = relabelled(held, label)
    rows[1] |= {name: rows[0][name] for name in ("verdict", "failed_findings", "metrics")}
    store_rows(held, rows, label)
    assert evidence.verify(held).exit_code == {"today": 30, "format": 10}.get(label, 20)


def test_rows_that_cannot_be_derived_do_not_pass_a_comparison(held, tmp_path):
    baseline = shutil.copytree(held, tmp_path / "baseline")
    rows = relabelled(held, "format")
    rows[1] |= {name: rows[0][name] for name in ("verdict", "failed_findings", "metrics")}
    store_rows(held, rows, "format")
    assert commands.compare([str(baseline), str(held), "--fail-on-regression"]) == 20


def test_a_metric(held):
    rows = rows_of(held)
    rows[1]["metrics"]["collision.relative_speed_mps"] = 0.1
    store_rows(held, rows)
    assert "relative_speed_mps stored as 0.1, but its actions give" in evidence.verify(held).reason


def test_a_lowered_verifier_version(held):
    rows = rows_of(held)
    rows[1] |= {name: rows[0][name] for name in ("verdict", "failed_findings", "metrics")}
    edit(held / "suite.resolved.json", '"collision": 1', '"collision": 0')
    store_rows(held, rows)
    assert evidence.verify(held).exit_code == 20
    assert "1 rows of cases.jsonl are history" in evidence.verify(held).to_text()
    assert hermes_sim.open_suite(held).cases.counts == {"PASS": 1, "HOLD": 1}


@LABELS
@pytest.mark.parametrize("recounted", [False, True])
def test_a_dropped_case(held, label, recounted):
    rows = relabelled(held, label)
    if recounted:
        edit(held / "suite.resolved.json", '"admitted": 2', '"admitted": 1')
    first = (held / "actions" / "000000.bin").read_bytes()
    (held / "actions" / "000000.bin").write_bytes(first[: 4 + int.from_bytes(first[:4], "little")])
    store_rows(held, rows[:1], label)
    assert evidence.verify(held).exit_code == 30


@pytest.mark.parametrize("damage", [b"", b"\3\0\0\0abc" * 2, b"\0" * 8])
def test_actions_that_are_missing_or_malformed(held, damage):
    (held / "actions" / "000000.bin").write_bytes(damage)
    reseal(held)
    assert "actions/000000.bin" in evidence.verify(held).reason


@SHAPES
def test_only_a_trusted_signature_stands_in_for_deriving(tmp_path, shape):
    easier = REAL.replace("-1", "-2")
    path = forged(tmp_path, shape, "storyboard", scenario=easier).bundle
    private, public = key_pair(tmp_path / "mine")
    evidence.sign(path, private)
    assert commands.verify_artifact([path, "--jobs", "1"]) == 10
    assert evidence.verify(path, trust=key_pair(tmp_path / "stranger")[1]).exit_code == 30
    trusted = evidence.verify(path, trust=public)
    assert trusted.exit_code == 0
    assert "accepted on the signature" in trusted.to_text()
