"""What a release stored opens whole in every later one. Never write these samples again."""

import json
import shutil
from pathlib import Path

import attrs
import pytest

import hermes_evidence as evidence
import hermes_sim
from hermes_sim.runs import deriving
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.suites.rows import parse_row

STORED = Path(__file__).with_name("stored")
FIRST = STORED / "0.1.0"
EVERY_FORMAT = pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda f: f.name)


@pytest.fixture(params=["today", "storyboard", "sensor", "shield", "faults", "simulator"])
def raised(request, monkeypatch):
    """A later release, in which that part of the engine has another behaviour version."""
    today = deriving.current_behaviour()
    if request.param == "simulator":
        monkeypatch.setattr(deriving, "SIMULATOR_VERSION", deriving.SIMULATOR_VERSION + 1)
    elif request.param != "today":
        later = attrs.evolve(today, **{request.param: getattr(today, request.param) + 1})
        monkeypatch.setattr(deriving, "current_behaviour", lambda: later)


def stored_bundles():
    return sorted(path.parent for path in STORED.rglob("manifest.json"))


@pytest.mark.parametrize("path", stored_bundles(), ids=lambda p: str(p.relative_to(STORED)))
def test_every_sample_opens_whatever_version_is_raised(path, raised):
    review = evidence.verify(path)
    stored = json.loads((path / "verdict.json").read_text())["verdict"]
    assert review.valid
    assert review.verdict in (stored, "CONDITIONAL")
    has_rows_alone = review.evidence_kind.endswith("suite") and FIRST in path.parents
    assert (review.unproved is not None) == has_rows_alone


def test_a_run_that_todays_engine_plays_otherwise_opens_as_it_was_stored(tmp_path, monkeypatch):
    proved = hermes_sim.open_run(FIRST / "run")
    monkeypatch.setattr(deriving, "Kinematic", Sluggish)
    run = hermes_sim.open_run(FIRST / "run")
    assert "today's engine gives other states" in run.unproved
    assert "The stored verdict was HOLD" in run.notes[0]
    assert (run.step_rows(), run.metrics) == (proved.step_rows(), proved.metrics)
    assert evidence.export(FIRST / "run", "csv", tmp_path / "run.csv").stat().st_size


class Sluggish:
    """A later engine, whose car has more drag."""

    def __init__(self, stage, seed):
        self._car = Kinematic(stage, seed)
        self.place = self._car.place

    def step(self, accel_mps2, *others):
        return self._car.step(accel_mps2 - 1, *others)


def test_a_row_without_actions_is_named_and_a_reproduction_proves_it():
    review = evidence.verify(FIRST / "suite")
    assert review.facts["unproved_cases"] == ("000001",)
    assert "hermes reproduce" in review.to_text()
    with pytest.raises(evidence.IncompatibleEvidenceError, match="has no actions"):
        hermes_sim.open_suite(FIRST / "suite").open_case("1")
    assert evidence.reproduce(FIRST / "suite").review.unproved is None
    assert evidence.reproduce(FIRST / "suite", cases=["0"]).review.unproved


@EVERY_FORMAT
def test_a_signed_run(stored, raised):
    review = evidence.verify(stored / "run", trust=stored / "trust.pub")
    assert (review.verdict, review.authenticity) == ("HOLD", "AUTHENTICATED")
    run = hermes_sim.open_run(stored / "run")
    assert run.trace_sha256 == (stored / "run" / "trace.sha256").read_text().strip()
    assert len(run.step_rows()) == len((stored / "run" / "events.jsonl").read_text().splitlines())
    assert any(step.faults for step in run.trace.steps)
    assert any(step.shield_reasons for step in run.trace.steps)


@EVERY_FORMAT
def test_a_suite_with_a_kept_case(stored, raised):
    suite = hermes_sim.open_suite(stored / "suite")
    assert [(row.parameters["gap"], row.verdict) for row in suite.cases] == [
        (1, "HOLD"),
        (2, "HOLD"),
    ]
    first = next(iter(suite.cases))
    assert suite.open_case(first.case).trace_sha256 == first.trace_sha256


def test_an_unfinished_suite_and_its_sources(tmp_path):
    stored = FIRST
    shutil.copytree(stored / "unfinished.partial", tmp_path / "unfinished.partial")
    counts = []
    suite = hermes_sim.run_suite(
        stored / "suite.yaml",
        policy="cruise",
        keep="none",
        resume=True,
        artifact_root=tmp_path,
        progress=lambda finished, _: counts.append(finished),
    )
    assert counts == [1, 2], "a row that an older verifier judged is not mixed with today's"
    (line,) = (tmp_path / "unfinished.partial" / "rows.jsonl").read_bytes().splitlines()
    assert parse_row(line).parameters == next(iter(suite.cases)).parameters


def test_a_users_policy_that_was_recorded_by_one_file(here):
    """Its helper is not in the bundles, and the suite's second case ran on the first's state."""
    stored = FIRST
    run, suite = stored / "own-policy" / "run", stored / "own-policy" / "suite"
    assert evidence.verify(run).valid
    assert evidence.verify(suite).valid
    shutil.copy(stored / "own-policy" / "counting.py.txt", "counting.py")
    Path("tuning.py").write_text("BRAKE = -8")
    assert evidence.reproduce(run, policy="counting.py:C").reproduced
    with pytest.raises(evidence.IncompatibleEvidenceError, match=r"case 000001 .* other code"):
        evidence.reproduce(suite, policy="counting.py:C")
    Path("tuning.py").write_text("BRAKE = -7")
    with pytest.raises(evidence.IncompatibleEvidenceError, match="recorded without the files"):
        evidence.reproduce(run, policy="counting.py:C")
