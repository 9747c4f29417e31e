import contextlib
import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from distributed import LocalCluster
from lab import SHIPPED, edit, reseal

import hermes_evidence as evidence
import hermes_sim
from hermes_evidence.bundle import Bundle
from hermes_evidence.cli import commands
from hermes_sim import Runner
from hermes_sim.cli.suite import main as hermes_suite
from hermes_sim.judging.verifiers import Collision
from hermes_sim.policies.builtin import Cruise
from hermes_sim.scenario.model import Requirement
from hermes_sim.suites import Entry, Suite, count_cases

APPROACH = """\
parameters: {speed: 10, gap: 20, lane: -1}
constraints: ["${$gap > $speed}"]
actors: {ego: {speed_mps: $speed}, car: {gap_m: $gap, lane: $lane}}
duration_s: 0.5
"""
SUITE = """\
name: approaches
requirements: [{id: REQ-7, metric: progress.distance_m, at_least: 1}]
scenarios:
  - path: approach.yaml
    labels: {test: "=rear <b>"}
    grid:
      speed: {min: 10, max: 30, step: 10}
      lane: [-2, -1]
      gap: [25, 45]
"""
POLICY = """\
import os, time
from hermes_sim import Action
class Moody:
    def reset(self, context): self.mood = context.config
    def act(self, observation):
        if observation.time_s == 0 and observation.ego.speed_mps == 20 and observation.lead:
            if self.mood.get("crash"): os._exit(9)
            if self.mood.get("raise"): raise KeyError("mine")
            while self.mood.get("wait_for") and not os.path.exists(self.mood["wait_for"]):
                time.sleep(0.05)
        return Action()
"""


def write_inputs(folder):
    folder.mkdir()
    for name, text in {"approach.yaml": APPROACH, "suite.yaml": SUITE, "moody.py": POLICY}.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def inputs(tmp_path):
    return write_inputs(tmp_path / "inputs")


@pytest.fixture
def run(inputs, tmp_path):
    def run(name="s", **choices):
        choices = {"policy": "cruise", "jobs": 1} | choices
        return hermes_sim.run_suite(
            inputs / "suite.yaml", run_id=name, artifact_root=tmp_path, **choices
        )

    return run


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Ten cases, of which five crash and two are kept. Its inputs are gone."""
    root = tmp_path_factory.mktemp("original")
    inputs = write_inputs(root / "inputs")
    hermes_sim.run_suite(
        inputs, policy="cruise", keep_limit=2, jobs=2, run_id="s", artifact_root=root
    )
    shutil.rmtree(inputs)
    return root / "s"


@pytest.fixture
def suite(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def rows_of(bundle):
    return [json.loads(line) for line in (bundle / "cases.jsonl").read_text().splitlines()]


def test_a_row_for_each_case_that_its_constraints_admit(suite):
    rows = rows_of(suite)
    grid = [(s, lane, g) for s in (10, 20, 30) for lane in (-2, -1) for g in (25, 45) if g > s]
    assert [tuple(row["parameters"].values()) for row in rows] == grid
    for row, (speed, lane, gap) in zip(rows, grid, strict=True):
        assert (row["source"], row["verdict"]) == (
            "approach.yaml",
            "HOLD" if lane == -1 else "PASS",
        )
        assert row["metrics"]["collision.time_s"] == (
            pytest.approx(gap / speed) if lane == -1 else None
        )
    review = evidence.verify(suite)
    assert (review.verdict, review.facts["rejected"], review.gate.name) == ("HOLD", 2, "driving")
    assert (review.facts["kept"], review.facts["derived"]) == (("000002", "000003"), 10)


def test_a_dry_run_only_counts(inputs, tmp_path, capsys):
    assert (
        hermes_suite(
            [
                "run",
                str(inputs),
                "--dry-run",
                "--format",
                "json",
                "--artifact-root",
                str(tmp_path / "out"),
            ]
        )
        == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert (printed["cases"], printed["rejected"]) == (10, 2)
    assert not (tmp_path / "out").exists()
    assert count_cases(inputs, parameters={"lane": "-1"}).cases == 5
    assert count_cases(SHIPPED / "braking_suite.yaml").cases == 4 * 3 * 2 + 12


def test_a_sample_is_drawn_by_seed_and_verifies(run):
    ids = [
        [row.case for row in run(f"s{n}", sample=4, seed=seed).cases]
        for n, seed in enumerate([1, 1, 2])
    ]
    assert ids[0] == ids[1] != ids[2]
    assert evidence.verify(run(sample=4).path).metrics["cases.total"] == 4


@pytest.mark.parametrize(("keep", "count"), [("all", 10), ("failures", 5), ("none", 0)])
def test_keep_changes_no_row(run, original, keep, count):
    result = run(keep=keep)
    assert (len(result.kept), rows_of(result.path)) == (count, rows_of(original))


def test_a_suites_requirement_fails_under_its_own_id(run, inputs):
    edit(inputs / "suite.yaml", "at_least: 1", "at_least: 6")
    assert [finding.id for finding in next(iter(run().cases)).failed_findings] == ["REQ-7"]


def test_any_case_is_rebuilt_bit_for_bit_from_the_bundle_alone(suite, tmp_path):
    opened = hermes_sim.open_suite(suite)
    assert (
        opened.rebuild("9", artifact_root=tmp_path).trace_sha256
        == rows_of(suite)[9]["trace_sha256"]
    )
    rebuilt = opened.rebuild("000002", artifact_root=tmp_path).path
    for path in (suite / "cases" / "000002").iterdir():
        if path.name not in ("manifest.json", "bundle.sha256"):
            assert (rebuilt / path.name).read_bytes() == path.read_bytes()


def test_the_same_rows_on_a_dask_cluster_whose_workers_lack_the_files(inputs, original, tmp_path):
    from hermes_evidence._kit.parallel import open_executor

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        open_executor(scheduler=cluster.scheduler_address) as dask,
    ):
        submit = dask.submit
        dask.submit = lambda *job: shutil.rmtree(inputs, ignore_errors=True) or submit(*job)
        moody = f"{inputs / 'moody.py'}:Moody"
        result = hermes_sim.run_suite(inputs, policy=moody, executor=dask, artifact_root=tmp_path)
    local = hermes_sim.run_suite(write_inputs(inputs), policy=moody, jobs=1, artifact_root=tmp_path)
    assert result.trace_sha256 == local.trace_sha256
    assert [row.verdict for row in result.cases] == [row["verdict"] for row in rows_of(original)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_loses_no_finished_case(run, inputs, tmp_path, stop):
    moody, go = f"{inputs / 'moody.py'}:Moody", tmp_path / "go"
    (inputs / "mood.json").write_text(json.dumps({"wait_for": str(go)}))
    arguments = [
        "run",
        inputs / "suite.yaml",
        "--policy",
        moody,
        "--policy-config",
        inputs / "mood.json",
        "--jobs",
        "1",
        "--artifact-root",
        tmp_path / "out",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "hermes_sim", "suite", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while (
            sum(len(path.read_bytes().splitlines()) for path in tmp_path.glob("out/*/rows.jsonl"))
            < 6
        ):
            assert process.poll() is None
            time.sleep(0.05)
    finally:
        process.send_signal(stop)
    assert process.wait() in (-signal.SIGKILL, 130)
    (partial,) = (tmp_path / "out").iterdir()
    assert not evidence.verify(partial).valid
    with (partial / "rows.jsonl").open("ab") as torn:
        torn.write(b'{"case":"0000')
    go.touch()
    done = []
    choices = {"policy": moody, "policy_config": inputs / "mood.json"}
    resumed = hermes_sim.run_suite(
        inputs / "suite.yaml",
        resume=True,
        artifact_root=tmp_path / "out",
        progress=lambda n, _: done.append(n),
        **choices,
    )
    assert done == [7, 8, 9, 10]
    assert list((tmp_path / "out").iterdir()) == [resumed.path]
    whole = run(**choices)
    assert (resumed.trace_sha256, resumed.kept) == (whole.trace_sha256, whole.kept)


def test_unfinished_work_is_resumed_only_with_the_same_inputs(run):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    with pytest.raises(evidence.UsageError, match="add --resume"):
        run()
    with pytest.raises(evidence.UsageError, match="not those that it began with"):
        run(resume=True, policy="baseline")


@pytest.mark.parametrize(
    ("mood", "why"),
    [("crash", "exit status 9"), ("raise", "KeyError"), ("wait_for", "did not finish")],
)
def test_a_case_that_crashes_or_hangs_is_an_error_and_the_rest_go_on(
    run, inputs, tmp_path, mood, why
):
    (inputs / "lax.yaml").write_text("name: lax\nverifiers: {}\n")
    choices = {"policy_config": {mood: "never"}, "gate": inputs / "lax.yaml", "jobs": 2}
    result = run(
        policy=f"{inputs / 'moody.py'}:Moody",
        case_timeout_s=4 if mood == "wait_for" else None,
        **choices,
    )
    assert [row.case for row in result.cases if row.verdict != "PASS"] == ["000006", "000007"]
    assert why in list(result.cases)[6].error
    assert evidence.verify(result.path).verdict == "HOLD"
    assert (tmp_path / "s.attachments" / "logs" / "000006.error.txt").exists() == (mood == "raise")


def forge(bundle, change):
    rows = rows_of(bundle)
    change(rows)
    (bundle / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    reseal(bundle)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda rows: rows.pop(), "row of case 000009 is missing"),
        (lambda rows: rows.pop(6), "not the row of case 000006"),
        (lambda rows: rows.append(rows[0]), "no case for this row"),
        (lambda rows: rows[9]["parameters"].update(speed=90), "not the row"),
        (lambda rows: rows[9].update(verdict="PASS"), "does not follow"),
        (
            lambda rows: rows[9].update(verdict="PASS", failed_findings=[]),
            "and yet collision has not failed",
        ),
        (
            lambda rows: rows[2]["metrics"].update({"collision.time_s": 9}),
            "collision.time_s stored as 9, but its actions give 2.5",
        ),
    ],
)
def test_a_forged_row_with_every_digest_recomputed(suite, change, why):
    forge(suite, change)
    review = evidence.verify(suite)
    assert review.exit_code == 30
    assert why in review.reason


def test_a_forged_source_or_kept_case(suite, original):
    edit(next(suite.glob("sources/*approach.yaml")), "duration_s: 0.5", "duration_s: 0.1")
    reseal(suite)
    assert "not the one that the suite's sources give" in evidence.verify(suite).reason
    shutil.copytree(original, suite, dirs_exist_ok=True)
    shutil.copytree(suite / "cases" / "000002", suite / "cases" / "000003", dirs_exist_ok=True)
    reseal(suite)
    assert "cases/000003" in evidence.verify(suite).reason


def test_a_kept_scenario_that_the_sources_give_is_not_parsed_again(original, monkeypatch):
    loaded, load = [], Bundle.load
    monkeypatch.setattr(Bundle, "load", lambda *given: loaded.append(given[1]) or load(*given))
    assert evidence.verify(original).valid
    assert "execution-context.json" in loaded
    assert "scenario.resolved.yaml" not in loaded


def test_reproduce_shows_which_controller_gave_the_actions(suite, inputs, tmp_path, monkeypatch):
    assert commands.reproduce([str(suite), "--sample", "3", "--jobs", "1"]) == 20
    assert evidence.reproduce(suite).reproduced

    def brake_at_speed(_, seen):
        return hermes_sim.Action(accel_mps2=-1.0 if seen.driver.set_speed_mps > 25 else None)

    with monkeypatch.context() as forger:
        forger.setattr(Runner, "workers", lambda runner, *_: contextlib.nullcontext((None, runner)))
        forger.setattr(Cruise, "act", brake_at_speed)
        forged = hermes_sim.run_suite(inputs, policy="cruise", artifact_root=tmp_path).path
    assert evidence.verify(forged).valid
    assert evidence.reproduce(forged, cases=["7"]).reproduced
    assert evidence.reproduce(forged).rerun.facts["differing_cases"] == ("000008", "000009")
    assert evidence.reproduce(forged, cases=["9"]).exit_code == 30


def test_a_pass_by_another_gate_or_verifier_version_is_not_todays(run, inputs, monkeypatch):
    (inputs / "lax.yaml").write_text("name: driving\nverifiers: {}\n")
    lax = run("lax", gate=inputs / "lax.yaml", keep="none")
    assert (lax.verdict, lax.gate.shipped) == ("PASS", False)
    assert evidence.verify(lax.path, gate="driving").metrics["cases.hold"] == 5
    passed = run(parameters={"lane": -2}, keep="none")
    assert evidence.verify(passed.path, gate="driving").verdict == "PASS"
    monkeypatch.setattr(Collision, "version", 2)
    review = evidence.verify(passed.path)
    assert (review.verdict, review.facts["derived"]) == ("PASS", 5)


def test_any_case_opens_and_exports_without_its_controller(run, inputs, tmp_path):
    kept = run("kept", policy=f"{inputs / 'moody.py'}:Moody", keep="all")
    bare = run("bare", policy=f"{inputs / 'moody.py'}:Moody", keep="none")
    shutil.rmtree(inputs)
    whole = kept.path / "cases" / "000009"
    assert bare.open_case("9").step_rows() == hermes_sim.open_run(whole).step_rows()
    assert bare.open_case(9).findings == hermes_sim.open_run(whole).findings
    assert commands.export([str(bare.path), "--case", "9", "--to", "csv"]) == 0
    exported = tmp_path / "bare.attachments" / "bare-case-9.csv"
    assert exported.read_bytes() == evidence.export(whole, "csv", tmp_path / "a.csv").read_bytes()
    arguments = ["rebuild", bare.path, "--case", "9", "--run-id", "b", "--artifact-root", tmp_path]
    assert hermes_suite(list(map(str, arguments))) == 20
    assert (tmp_path / "b" / "events.jsonl").read_bytes() == (whole / "events.jsonl").read_bytes()
    with pytest.raises(evidence.UsageError, match="no such row"):
        bare.open_case("10")


def test_a_suite_built_in_code_with_whole_numbers_verifies(inputs, tmp_path):
    needs = (Requirement(id="far", metric="progress.distance_m", at_least=1),)
    suite = Suite(scenarios=(Entry(path=str(inputs / "approach.yaml")),), requirements=needs)
    choices = {"vehicle": hermes_sim.Vehicle(max_accel_mps2=2), "max_time_s": 9}
    result = hermes_sim.run_suite(suite, artifact_root=tmp_path, jobs=1, **choices)
    assert evidence.verify(result.path).findings == result.findings


def test_a_large_suite_is_verified_by_workers_with_progress(inputs, tmp_path, capsys):
    edit(inputs / "suite.yaml", "step: 10", "step: 0.25")
    edit(inputs / "suite.yaml", "[-2, -1]", "[-2]")
    edit(inputs / "suite.yaml", "[25, 45]", "[35, 45, 55, 65]")
    result = hermes_sim.run_suite(inputs, policy="cruise", artifact_root=tmp_path)
    assert len(list(result.path.glob("actions/*"))) == 2
    assert commands.verify_artifact([str(result.path), "--jobs", "2"]) == 0
    assert "Verified: 324/324" in capsys.readouterr().err
    assert result.open_case("323").trace_sha256 == list(result.cases)[-1].trace_sha256


def test_compare_fails_only_when_a_case_got_worse(run, original, capsys):
    better = run(policy="baseline").path
    flags = ["--variation-axis", "policy", "--fail-on-regression", "--format", "json"]
    assert commands.compare([str(original), str(original), *flags]) == 0
    capsys.readouterr()
    assert commands.compare([str(original), str(better), *flags]) == 0
    assert len(json.loads(capsys.readouterr().out)["improved"]) == 5
    assert commands.compare([str(better), str(original), *flags]) == 20
    assert len(evidence.compare(better, original, axis="policy").having("REGRESSED")) >= 5
    assert evidence.compare(original, better).exit_code == 40


def test_compare_refuses_a_suite_that_dropped_or_changed_a_case(run, inputs, original):
    assert "lacks 6" in evidence.compare(original, run("few", sample=4).path).to_text()
    edit(inputs / "approach.yaml", "0.5", "0.4")
    assert "the scenario of case" in evidence.compare(original, run().path).to_text()


def test_csv_and_junit(inputs, tmp_path):
    table, report = tmp_path / "cases.csv", tmp_path / "junit.xml"
    arguments = [
        "run",
        inputs,
        "--policy",
        "cruise",
        "--csv",
        table,
        "--junit",
        report,
        "--artifact-root",
        tmp_path / "out",
    ]
    assert hermes_suite(list(map(str, arguments))) == 20
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert (len(rows), rows[2]["failed_findings"], rows[0]["label.test"]) == (
        10,
        "collision",
        "'=rear <b>",
    )
    root = ElementTree.parse(report).getroot()
    cases, whole = root.findall("testsuite")
    assert (cases.get("tests"), len(cases.findall("testcase/failure"))) == ("10", 5)
    assert [case.get("name") for case in whole.findall("testcase[failure]")] == ["suite.held_cases"]
    assert (root.get("tests"), root.get("failures")) == (str(10 + len(whole)), "6")
    assert hermes_suite(list(map(str, arguments))) == 40


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("approach.yaml", "aproach.yaml", r"suite.yaml:4.*no scenario is at"),
        ("approach.yaml", "suite.yaml", "include each other"),
        ("lane:", "lanes:", "did you mean 'lane'"),
        ("step: 10", "step: 0", r"suite.yaml:7.*empty or endless"),
        ("step: 10", "step: 0.000001", "the limit is 10,000,000"),
        ("min: 10,", "min: 10 km/h,", "same unit"),
        ("[25, 45]", "[]", "lists no value"),
    ],
)
def test_a_mistake_in_a_suite_is_explained_before_anything_runs(inputs, old, new, why):
    edit(inputs / "suite.yaml", old, new)
    with pytest.raises(evidence.ConfigurationError, match=why):
        count_cases(inputs / "suite.yaml")


def test_a_suite_whose_cases_are_all_rejected_does_not_pass(run):
    assert run(parameters={"gap": 1}).verdict == "HOLD"
