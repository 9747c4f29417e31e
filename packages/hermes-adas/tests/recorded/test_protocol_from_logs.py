"""A folder of logs is matched to a protocol's cells, and scored by the rules of its runs."""

import json
import shutil
from pathlib import Path

import pytest
from logged_runs import logs_of, track_map, track_run, write

import hermes_adas
import hermes_evidence
from hermes_adas.cli import main
from hermes_adas.recorded import assess_drives
from hermes_evidence._kit import documents
from hermes_evidence.bundle import BundleWriter
from hermes_sim import Action
from hermes_sim.drives import fit_brakes

STORED = Path(__file__).parents[1] / "stored/format-2"
DERIVED = ("speed_mps", "ego.accel_mps2", "target.accel_mps2", "yaw_rate_radps")


class Late:
    """It avoids the slow cases, and hits in the fast ones."""

    def reset(self, context):
        self.least_s = 99.0

    def act(self, observation):
        self.least_s = min(self.least_s, observation.lead.ttc_s if observation.lead else 99.0)
        braking = -9.0 if self.least_s < 0.65 else None
        return Action(accel_mps2=braking, warning=2 * (self.least_s < 1.8))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outcomes(card):
    return [(test.id, run.cell.parameters, run.passed, bool(run.void)) for test, run in card.runs]


def scores_alike(tmp_path, protocol, tests=(), without=(), impact_kph=0.5, **choices):
    runs = hermes_adas.assess(protocol, tests=tests, keep="none", jobs=1, **choices)
    logs = assess_drives(protocol, logs_of(runs, tmp_path / "logs", without), tests=tests)
    assert outcomes(logs.scorecard) == outcomes(runs.scorecard)
    assert (logs.verdict, logs.points) == (runs.verdict, runs.points)
    impacts = [[c.contact_kph or 0 for _, c in each.scorecard.cells] for each in (logs, runs)]
    assert impacts[0] == pytest.approx(impacts[1], abs=impact_kph)
    return impacts[1]


def test_thinned_and_noisy_runs_score_as_the_originals(tmp_path):
    assert any(scores_alike(tmp_path, "un-r152", ["car-moving"], policy=Late))


@pytest.mark.full
@pytest.mark.parametrize("policy", ["adas", Late])
@pytest.mark.parametrize("without", [(), DERIVED], ids=["all channels", "no speeds"])
def test_so_does_all_of_r152(tmp_path, policy, without):
    scores_alike(tmp_path, "un-r152", (), without, 2.5 if without else 0.5, policy=policy)


@pytest.mark.full
@pytest.mark.parametrize(
    ("protocol", "tests"), [("euro-ncap-2026", ["CCRb", "CPNA"]), ("fmvss-127", [])]
)
def test_so_do_other_protocols(tmp_path, protocol, tests):
    scores_alike(tmp_path, protocol, tests)


@pytest.mark.full
@pytest.mark.parametrize("without", [(), DERIVED], ids=["all channels", "no speeds"])
def test_a_fit_to_them_recovers_the_brakes(tmp_path, without):
    known = {"delay_s": 0.18, "jerk_mps3": 25.0, "max_decel_mps2": 7.5}
    (tmp_path / "car.yaml").write_text(json.dumps({"brakes": known}))
    tests = ["car-stationary", "car-moving", "pedestrian", "bicycle"]
    runs = hermes_adas.assess("un-r152", tests=tests, keep="none", jobs=1, vehicle="car.yaml")
    found = fit_brakes(logs_of(runs, tmp_path / "logs", without)).vehicle.brakes
    assert documents.to_plain(found) == pytest.approx(known, rel=0.05)


def track_day(tmp_path, runs, log_map=None, index=None):
    (tmp_path / "day").mkdir()
    for name, run in runs.items():
        write(tmp_path / f"day/{name}.csv", run)
    if index:
        (tmp_path / "day/drives.yaml").write_text(json.dumps(index))
    return assess_drives("un-r152", "day", tests=["car-stationary"], map=log_map or track_map())


def results(assessment):
    return {row["log"].removesuffix(".csv"): row["result"] for row in assessment.facts["logs"]}


def test_a_track_day_lists_what_is_missing_void_and_unmatched(tmp_path):
    runs = {
        "good": track_run(40.4),
        "late": track_run(30, brakes_ttc_s=0.4),
        "slow": track_run(57.6),
        "weaves": track_run(20, wobble_m=0.3),
        "early": track_run(50, warns_ttc_s=4.6),
        "too-fast": track_run(80, brakes_ttc_s=2),
        "twin": track_run(35, warns_ttc_s=0.5, target_y_m=3.5),
    }
    day = track_day(tmp_path, runs)
    assert results(day) == {
        "good": "pass", "late": "FAIL", "slow": "void", "weaves": "void", "early": "void",
        "too-fast": "no cell", "twin": "FAIL",
    }  # fmt: skip
    assert [row["cell"] for row in day.void] == [f"speed {kph} km/h" for kph in (20, 50, 60)]
    assert (len(day.missing), day.verdict, day.scope) == (12 - 5, "HOLD", "RECORDED_DATA")
    late = next(row for row in day.facts["logs"] if row["log"] == "late.csv")
    assert late["impact km/h"] == pytest.approx(3.6 * ((30 / 3.6) ** 2 - 16 * 2.5) ** 0.5, abs=0.2)
    assert hermes_evidence.verify(day.bundle).findings == day.findings


def test_a_void_run_is_driven_again_but_a_failed_one_stays(tmp_path):
    runs = {"a": track_run(40, wobble_m=0.3), "b": track_run(40)}
    runs |= {"c": track_run(30, brakes_ttc_s=0.4), "d": track_run(30)}
    cells = {
        c.cell.parameters["speed_kph"]: c for _, c in track_day(tmp_path, runs).scorecard.cells
    }
    assert (cells[40].passed, cells[30].passed, cells[30].contact) == (True, False, True)


@pytest.mark.parametrize("channel", ["warning", "demand"])
def test_a_limit_whose_channel_is_missing_leaves_its_cell_open(tmp_path, channel):
    day = track_day(tmp_path, {"a": track_run()}, track_map(channel))
    assert results(day) == {"a": "not judged"}
    assert channel in day.facts["logs"][0]["why"]
    assert not any(cell.passed for _, cell in day.scorecard.cells)


def test_the_index_narrows_and_skips_but_hides_nothing(tmp_path):
    logs = [{"file": "a.csv", "parameters": {"speed_kph": 60}}, {"file": "b.csv", "skip": "rain"}]
    day = track_day(tmp_path, {"a": track_run(), "b": track_run()}, index={"logs": logs})
    assert results(day) == {"a": "no cell", "b": "skipped"}
    assert next(f for f in day.findings if f.id == "logs.matched").status == "fail"
    assert hermes_evidence.verify(day.bundle).valid


def test_a_log_that_is_swapped_in_the_bundle_does_not_verify(tmp_path):
    day = Path(track_day(tmp_path, {"a": track_run(30, brakes_ttc_s=0.4)}).bundle)
    write(day / "logs/000000/original.csv", track_run(30))
    with BundleWriter(tmp_path, "forged", kind="hermes.recorded-assessment") as writer:
        kept = shutil.ignore_patterns("manifest.json", "bundle.sha256")
        shutil.copytree(day, writer.staging, ignore=kept, dirs_exist_ok=True)
        writer.publish()
    assert hermes_evidence.verify(tmp_path / "forged").verdict == "INVALID_EVIDENCE"


def test_the_command_refuses_options_that_would_do_nothing(capsys):
    assert main(["assess", "--protocol", "un-r152", "--drives", ".", "--policy", "cruise"]) == 40
    assert "cannot use --policy with --drives" in capsys.readouterr().err
    assert main(["assess", "--protocol", "un-r152", "--ego", "a"]) == 40


def test_the_stored_sample_and_index_open(tmp_path):
    assert results(hermes_evidence.verify(STORED / "recorded-assessment")) == {"40": "pass"}
    (tmp_path / "day").mkdir()
    shutil.copy(STORED / "drives.yaml", tmp_path / "day")
    for stored, name in ("original.csv", "40.csv"), ("map.yaml", "map.yaml"):
        shutil.copy(STORED / "recorded-assessment/logs/000000" / stored, tmp_path / "day" / name)
    assert results(assess_drives("un-r152", "day", tests=["car-stationary"])) == {"40": "pass"}
