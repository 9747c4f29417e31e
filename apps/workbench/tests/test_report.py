import pytest

import hermes_evidence
from hermes_workbench import write_report
from hermes_workbench.cli import report


@pytest.mark.parametrize("name", ["pass", "suite"])
def test_the_page_gives_the_verdict_and_the_digest(root, tmp_path, name):
    review = hermes_evidence.verify(root / name)
    page = write_report(root / name, tmp_path / "page.html").read_text()
    assert f"<title>{review.verdict}" in page
    assert review.bundle_sha256 in page


def test_invalid_evidence_gets_no_page(root, tmp_path):
    assert report([str(root / "tampered"), "--out", str(tmp_path / "page.html")]) == 30
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_when_forced(root, tmp_path):
    (out := tmp_path / "page.html").write_text("mine")
    assert report([str(root / "pass"), "--out", str(out)]) == 40
    assert out.read_text() == "mine"
    assert report([str(root / "pass"), "--out", str(out), "--force"]) == 0
    assert out.read_text().startswith("<!doctype html>")


def test_a_page_is_never_written_into_its_bundle(root):
    assert report([str(root / "pass"), "--out", str(root / "pass" / "page.html")]) == 40
    assert hermes_evidence.verify(root / "pass").valid
