"""Estimates through the real engine: their results, their evidence and the command."""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from rate_lab import SCENARIO, Lab
from scipy.stats import binomtest, norm

import hermes_adas
import hermes_evidence
import hermes_sim
from hermes_adas.cli import main
from hermes_evidence import OperationalError, UsageError
from hermes_evidence.bundle import BundleWriter

TESTS = Path(__file__).parents[1]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="module")
def common(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("common"))
    return lab, hermes_adas.estimate(lab.normal_suite(0.3, 2), max_runs=60, **lab.choices())


def test_a_common_rate_has_the_exact_interval_of_its_runs(common):
    lab, result = common
    rows = result.to_rows()
    short = [row["parameter.gap"] + row["parameter.a"] < lab.stop_m for row in rows]
    assert [row["outcome"] == "fail" for row in rows] == short
    assert (result.verdict, result.exit_code, result.runs) == ("ESTIMATED", 0, 60)
    exact = (sum(short) / 60, *binomtest(sum(short), 60).proportion_ci())
    assert (result.probability, result.ci_low, result.ci_high) == pytest.approx(exact, rel=1e-5)
    assert "not a rate on the road" in result.to_text()


def test_it_verifies_and_reproduces(common):
    lab, result = common
    review = hermes_evidence.verify(result.path)
    assert (review.verdict, review.reason) == (result.verdict, result.reason)
    assert review.facts == result.facts
    assert hermes_evidence.reproduce(result.path, policy=lab.policy, sample=5).reproduced


def test_the_likeliest_failure_is_the_least_unusual_and_can_be_replayed(common):
    lab, result = common
    mean = lab.stop_m + 0.5 * norm.isf(0.3)
    failed = [row for row in result.to_rows() if row["outcome"] == "fail"]
    best = min(failed, key=lambda r: (r["parameter.gap"] - mean) ** 2 + r["parameter.a"] ** 2)
    first = result.likeliest[0]
    assert (first.case, first.seed) == (best["case"], best["seed"])
    assert hermes_sim.open_run(first.path).trace.contact
    again = hermes_sim.evaluate(
        lab.scenario, parameters=first.parameters, policy=lab.policy, seed=first.seed
    )
    assert again.trace.sha256 == best["trace_sha256"]


def test_any_run_is_exported_and_so_are_the_rows(common, tmp_path):
    result = common[1]
    steps = hermes_evidence.export(result.path, "csv", tmp_path / "steps.csv", case=59)
    assert len(steps.read_text().splitlines()) > 5
    with hermes_evidence.export(result.path, "csv", tmp_path / "rows.csv").open() as stream:
        weights = [float(r["weight"]) for r in csv.DictReader(stream) if r["outcome"] == "fail"]
    assert sum(weights) == pytest.approx(result.probability, rel=1e-5)
    with pytest.raises(UsageError, match="0 to 59"):
        hermes_evidence.export(result.path, "csv", tmp_path / "none.csv", case=60)
    with pytest.raises(UsageError, match="--case ID"):
        hermes_evidence.export(result.path, "osi", tmp_path / "all.osi")


@pytest.mark.parametrize(
    ("settings", "verdict", "status"),
    [
        ({"max_probability": 0.6}, "PASS", "pass"),
        ({"max_probability": 0.35}, "HOLD", "unavailable"),
        ({"max_probability": 0.05}, "HOLD", "fail"),
        ({"max_probability": 0.6, "finding": "boundary.road_edge"}, "HOLD", "unavailable"),
    ],
)
def test_a_reviewer_holds_it_to_a_limit(common, settings, verdict, status):
    lab, result = common
    gate = lab.write("limit.yaml", {"name": "mine", "verifiers": {"adas.rate": settings}})
    review = hermes_evidence.verify(result.path, gate=gate)
    assert (review.verdict, review.findings[-1].status) == (verdict, status)


def once(old, new):
    return lambda text: text.replace(old, new, 1)


def without_last_line(text):
    return "".join(text.splitlines(keepends=True)[:-1])


@pytest.mark.parametrize(
    ("name", "edit", "complaint"),
    [
        ("draws.jsonl", once('"fail"', '"pass"'), "another outcome"),
        ("draws.jsonl", once('"margin":0.', '"margin":9.'), "another outcome or margin"),
        ("draws.jsonl", once('"seed":', '"seed":1'), "not the runs that its seed gives"),
        ("draws.jsonl", without_last_line, "ends before the method does"),
        ("cases.jsonl", without_last_line, "does not have 60 rows"),
        ("cases.jsonl", once('"gap":', '"gap":1'), "it is not the row of case"),
        ("estimate.json", once('"max_runs": 60', '"max_runs": 59'), "not the runs"),
        ("estimate.json", once('"max_runs": 60', '"max_runs": 61'), "ends before"),
        ("metrics.json", once('"estimate.ci_high": 0.', '"estimate.ci_high": 0.0'), "ci_high"),
    ],
)
def test_a_change_that_is_sealed_again_is_found(common, tmp_path, name, edit, complaint):
    with BundleWriter(tmp_path, "forged", kind="hermes.failure-rate") as writer:
        shutil.copytree(common[1].path, writer.staging, dirs_exist_ok=True)
        for seal in ("manifest.json", "bundle.sha256"):
            (writer.staging / seal).unlink()
        (writer.staging / name).write_text(edit((writer.staging / name).read_text()))
        writer.publish()
    review = hermes_evidence.verify(writer.path)
    assert (review.verdict, complaint in review.reason) == ("INVALID_EVIDENCE", True), review.reason


def test_each_run_has_its_own_seed_whatever_the_workers(lab):
    suite, sleepy = lab.suite({}, set={"gap": 12}), {"sleeps": 0.25}
    one, two = (
        hermes_adas.estimate(suite, max_runs=80, policy_config=sleepy, **lab.choices(jobs=jobs))
        for jobs in (1, 2)
    )
    assert 0.1 < one.ci_low < 0.25 < one.ci_high
    assert one.trace_sha256 == two.trace_sha256


def test_a_table_car_with_noisy_sensors_verifies_under_an_entrys_seed_offset(lab):
    table = {"demands_mps2": [8], "rows": [{"speed_mps": 10, "measured_mps2": [4]}]}
    sensors = [{"type": "radar"}, {"type": "camera"}]
    car = lab.write("car.yaml", {"name": "mine", "brakes": {"table": table}, "sensors": sensors})
    # From 10 m/s, the usual car stops within 9 m, and one that gives 4 m/s2 needs 12.5 m.
    suite = lab.suite({"gap": {"uniform": [9, 11]}}, seed_offset=3)
    result = hermes_adas.estimate(suite, max_runs=4, vehicle=car, **lab.choices())
    assert result.probability == 1
    assert "fewer than 10 runs failed" in result.reason
    assert "Its sensors: radar, camera." in result.to_text()
    assert hermes_evidence.verify(result.path).reason == result.reason
    assert hermes_evidence.reproduce(result.path, policy=lab.policy).reproduced


def test_a_named_finding_is_counted(lab):
    requirement = {"id": "REQ-1", "metric": "gap.min_m", "at_least": 2}
    suite = lab.suite(
        {"gap": {"uniform": [lab.stop_m + 1, lab.stop_m + 3]}}, requirements=[requirement]
    )
    result = hermes_adas.estimate(suite, finding="REQ-1", max_runs=50, **lab.choices())
    assert 0.2 < result.ci_low < 0.5 < result.ci_high
    with pytest.raises(UsageError, match=r"(?s)no run has the finding REQ1.*REQ-1"):
        hermes_adas.estimate(suite, finding="REQ1", max_runs=5, **lab.choices())


def test_a_controller_cannot_lower_its_rate_by_raising(lab):
    suite = lab.suite({"gap": {"uniform": [20, 30]}})
    choices = lab.choices(max_runs=30, limit=0.2)
    result = hermes_adas.estimate(suite, policy_config={"breaks_beyond": 25}, **choices)
    assert (result.verdict, result.ci_low, result.ci_high > 0.5) == ("HOLD", 0, True)
    assert hermes_evidence.verify(result.path).reason == result.reason
    with pytest.raises(OperationalError, match="too far"):
        hermes_adas.estimate(suite, policy_config={"breaks_beyond": 0}, **choices)


def test_runs_that_test_nothing_do_not_pass(lab):
    lab.write("idle.yaml", SCENARIO | {"actors": SCENARIO["actors"] | {"ego": {"speed_mps": 0}}})
    suite = lab.suite({"gap": {"uniform": [80, 90]}}, "idle.yaml")
    result = hermes_adas.estimate(suite, max_runs=10, limit=0.9, **lab.choices())
    assert (result.verdict, "were no full test" in result.reason) == ("CONDITIONAL", True)


def test_a_map_that_only_a_rare_choice_names_is_stored(lab):
    text = (TESTS / "files" / "braking_lead.xosc").read_text()
    declared = '<ParameterDeclaration name="Map" parameterType="string" value="usual.xodr"/>'
    text = text.replace("<ParameterDeclarations>", f"<ParameterDeclarations>{declared}", 1)
    (lab.folder / "lead.xosc").write_text(text.replace("bend.xodr", "$Map"))
    for name in ("usual.xodr", "rare.xodr"):
        shutil.copy(TESTS / "files" / "bend.xodr", lab.folder / name)
    draw = {"choice": ["usual.xodr", "rare.xodr"], "weights": [1e9, 1]}
    suite = lab.suite({"Map": draw}, "lead.xosc")
    result = hermes_adas.estimate(suite, max_runs=1, **lab.choices(policy="adas"))
    assert len(list(result.path.glob("sources/*.xodr"))) == 2


def test_the_command_gives_an_upper_bound_where_nothing_fails(lab, capsys, monkeypatch):
    monkeypatch.chdir(lab.folder)
    suite = lab.suite({"gap": {"uniform": [20, 30]}})
    words = ["estimate", str(suite), "--policy", lab.policy, "--max-runs", "20", "--no-report"]
    assert main([*words, "--format", "json"]) == 0
    shown, bound = json.loads(capsys.readouterr().out), pytest.approx(1 - 0.025 ** (1 / 20), 1e-5)
    assert [shown[k] for k in ("probability", "ci_low", "ci_high", "runs")] == [bound, 0, bound, 20]
    assert main([*words, "--limit", "0.01"]) == 20
    for wrong in (["--limit", "5"], ["--limit", "nan"], ["--precision", "20"]):
        assert main([*words, *wrong]) == 40


def test_a_stored_estimate_is_drawn_and_derived_again(tmp_path):
    """A change to the method or to a margin would give other draws, and make it invalid."""
    with tarfile.open(TESTS / "stored" / "estimate-1" / "rare.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    review = hermes_evidence.verify(tmp_path / "rare", jobs=1)
    assert review.valid, review.reason
    stored = review.facts["estimate"]
    assert (stored["method"], stored["runs"], stored["limit"]) == ("importance", 1000, 0.01)
    assert stored["ci_low"] < 1e-3 < stored["ci_high"] < 2e-3


def two_regions(lab, chance):
    """Half is a gap too short. The other half is one so long that the controller speeds up."""
    lab.write("long.yaml", SCENARIO | {"duration_s": 3})
    reach = 0.5 * float(norm.isf(chance / 2))
    suite = lab.suite({"gap": {"normal": [lab.stop_m + reach, 0.5]}}, "long.yaml")
    return suite, {"blind_beyond": lab.stop_m + 2 * reach}


def test_a_rare_rate_with_two_regions_shows_a_failure_from_each(lab):
    suite, config = two_regions(lab, 1e-4)
    result = hermes_adas.estimate(suite, max_runs=1000, policy_config=config, **lab.choices())
    assert (result.method, result.trusted) == ("importance", True)
    assert 5e-5 < result.ci_low < 1e-4 < result.ci_high < 2e-4
    assert {f.parameters["gap"] < lab.stop_m for f in result.likeliest} == {True, False}
    weights = [row["weight"] for row in result.to_rows() if row["outcome"] == "fail"]
    assert sum(weights) == pytest.approx(result.probability, rel=1e-5)


@pytest.mark.full
@pytest.mark.parametrize(("chance", "size"), [(1e-3, 2), (1e-4, 4), (1e-6, 3), (2e-5, None)])
def test_known_rates_through_the_engine(lab, chance, size):
    suite, config = (lab.normal_suite(chance, size), {}) if size else two_regions(lab, chance)
    held = 0
    for seed in range(3):
        result = hermes_adas.estimate(suite, seed=seed, policy_config=config, **lab.choices())
        print(f"{chance:g}, seed {seed}, {result.runs} runs: {result.headline}")
        held += result.ci_low <= chance <= result.ci_high
        assert result.probability == pytest.approx(chance, rel=0.3)
        assert result.ci_high <= 1.3 * result.probability
        assert result.runs <= 8500
    assert held >= 2
