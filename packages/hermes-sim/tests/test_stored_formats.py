"""What a release stored opens whole in every later one. Never write these samples again."""

import shutil
from pathlib import Path

import pytest

import hermes_evidence as evidence
import hermes_sim
from hermes_sim.suites.rows import parse_row

RELEASES = sorted(Path(__file__).with_name("stored").iterdir())
pytestmark = pytest.mark.parametrize("stored", RELEASES, ids=lambda folder: folder.name)


def test_a_signed_run(stored):
    review = evidence.verify(stored / "run", trust=stored / "trust.pub")
    assert (review.verdict, review.authenticity) == ("HOLD", "AUTHENTICATED")
    run = hermes_sim.open_run(stored / "run")
    assert run.trace_sha256 == (stored / "run" / "trace.sha256").read_text().strip()
    assert len(run.step_rows()) == len((stored / "run" / "events.jsonl").read_text().splitlines())
    assert any(step.faults for step in run.trace.steps)
    assert any(step.shield_reasons for step in run.trace.steps)


def test_a_suite_with_a_kept_case(stored):
    suite = hermes_sim.open_suite(stored / "suite")
    assert [(row.parameters["gap"], row.verdict) for row in suite.cases] == [
        (1, "HOLD"),
        (2, "HOLD"),
    ]
    first = next(iter(suite.cases))
    assert suite.open_case(first.case).trace_sha256 == first.trace_sha256


def test_an_unfinished_suite_and_its_sources(stored, tmp_path):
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


def test_a_users_policy_that_was_recorded_by_one_file(stored, here):
    """Its helper is not in the bundles, and the suite's second case ran on the first's state."""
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
