import json
import os

import oven_log
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hermes_evidence as evidence
from hermes_evidence import Finding, Severity, Status, verify
from hermes_evidence._kit.plugins import installed
from hermes_evidence.bundle import BundleWriter, capture, open_bundle
from hermes_evidence.cli import commands
from hermes_evidence.findings import decide


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def assert_invalid(path, why):
    review = verify(path)
    assert (review.verdict, review.exit_code) == ("INVALID_EVIDENCE", 30)
    assert why in review.reason
    assert not any([review.findings, review.metrics, review.gate, review.provenance])


@given(st.lists(st.tuples(st.sampled_from(Severity), st.sampled_from(Status)), min_size=1))
def test_the_worst_finding_decides_however_many_pass(pairs):
    findings = [Finding(id="f", severity=a, status=b, message="") for a, b in pairs]
    rank = max(0 if status == "pass" else 2 if level == "hard" else 1 for level, status in pairs)
    assert decide(findings) == ["PASS", "CONDITIONAL", "HOLD"][rank]


def test_no_findings_do_not_pass():
    assert decide([]) == "HOLD"


@pytest.mark.parametrize(("readings", "code"), [([250.0], 0), ([250.5], 20), ([], 20)])
def test_another_kind_of_evidence_exits_by_its_verdict(tmp_path, capsys, readings, code):
    path = oven_log.record(tmp_path, "bake", readings)
    assert commands.verify_artifact([str(path), "--format", "json"]) == code
    printed = json.loads(capsys.readouterr().out)
    assert printed["metrics"] == {"oven.peak_c": max(readings, default=None)}
    assert printed["gate"]["shipped"] is True
    assert (printed["deployment_permission"], printed["scope"]) == ("NONE", "SIMULATION_ONLY")


def test_a_flipped_byte_in_any_file(bundle):
    for path in bundle.iterdir():
        original = path.read_bytes()
        path.write_bytes(bytes([original[0] ^ 1]) + original[1:])
        assert_invalid(bundle, "digest")
        path.write_bytes(original)
    assert verify(bundle).verdict == "PASS"


@pytest.mark.parametrize(
    ("tamper", "why"),
    [
        (lambda b: (b / "metrics.json").unlink(), "missing"),
        (lambda b: (b / "extra").touch(), "does not list"),
        (lambda b: (b / "folder").mkdir(), "empty folder"),
        (lambda b: os.mkfifo(b / "pipe"), "not a regular file"),
        (lambda b: (b / "root").symlink_to((b / "root").rename(b.parent / "r")), "symbolic link"),
        (lambda b: b.symlink_to(b.rename(b.parent / "moved")), "symbolic link"),
    ],
)
def test_a_changed_layout(bundle, tamper, why):
    tamper(bundle)
    assert_invalid(bundle, why)


def test_a_bundle_that_changes_during_capture(bundle, monkeypatch):
    digest = capture.Folder._digest

    def meddle(folder, name):
        if name == "verdict.json":
            (bundle / "findings.json").write_text("read already, changed since")
        return digest(folder, name)

    monkeypatch.setattr(capture.Folder, "_digest", meddle)
    assert_invalid(bundle, "changed while")


def test_a_bundle_that_changes_after_capture(bundle):
    opened = open_bundle(bundle)
    edit(bundle / "metrics.json", "240", "140")
    with pytest.raises(evidence.InvalidEvidenceError, match="changed while"):
        opened.read("metrics.json")
    with pytest.raises(evidence.InvalidEvidenceError, match="changed while"):
        next(opened.lines("metrics.json"))


def test_a_file_that_changes_while_its_lines_are_read(tmp_path):
    lines = [b"%d\n" % number for number in range(400_000)] + [b"the end"]
    with BundleWriter(tmp_path, "long", kind="any") as writer:
        writer.write({"lines": b"".join(lines)})
        writer.publish()
    opened = open_bundle(writer.path)
    assert list(opened.lines("lines")) == lines
    reading = opened.lines("lines")
    next(reading)
    edit(writer.path / "lines", "399999", "399990")
    with pytest.raises(evidence.InvalidEvidenceError, match="changed while"):
        all(line != b"399990\n" for line in reading)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("verdict.json", "PASS", "HOLD"),
        ("metrics.json", "240", "140"),
        ("findings.json", '"hard"', '"soft"'),
        ("gate-config.resolved.yaml", "250", "260"),
        ("verdict.json", '"verdict": "PASS"', '"verdict": "HOLD", "verdict": "PASS"'),
    ],
)
def test_an_edited_claim_with_every_digest_recomputed(bundle, reseal, file, old, new):
    edit(bundle / file, old, new)
    reseal(bundle)
    assert_invalid(bundle, ".json")


def test_a_weaker_gate_under_the_shipped_name_shows_as_custom(tmp_path):
    (tmp_path / "lax.yaml").write_text("name: oven\nverifiers: {oven.peak: {limit_c: 900}}\n")
    path = oven_log.record(tmp_path, "bake", [400.0], tmp_path / "lax.yaml")
    assert (verify(path).verdict, verify(path).gate.shipped) == ("PASS", False)
    assert (verify(path, gate="oven").verdict, verify(path, gate="oven").gate.shipped) == (
        "HOLD",
        True,
    )


def test_a_gate_can_change_a_severity_and_names_its_mistakes(tmp_path):
    gate = tmp_path / "gate.yaml"
    gate.write_text("name: g\nverifiers:\n  oven.peak:\nseverity: {oven.peak: soft}\n")
    assert verify(oven_log.record(tmp_path, "a", [400.0], gate)).exit_code == 10
    gate.write_text("name: g\nverifiers:\n  oven.peak: {limit: 1}\n")
    with pytest.raises(evidence.ConfigurationError, match=r"gate.yaml:3.*'limit_c'"):
        oven_log.record(tmp_path, "b", [400.0], gate)


def test_an_older_verifier_is_history_and_buys_no_leniency(tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        judge = oven_log.Peak.judge
        older.setattr(oven_log.Peak, "version", 0)
        older.setattr(oven_log.Peak, "judge", lambda self, readings: judge(self, readings[:1]))
        path = oven_log.record(tmp_path, "bake", [200.0, 400.0])
    review = verify(path)
    assert (review.verdict, review.integrity) == ("HOLD", "INTERNALLY_CONSISTENT")
    assert "The stored verdict was PASS" in review.notes[0]


def test_a_missing_verifier_is_an_error_that_names_its_package(bundle, monkeypatch, capsys):
    monkeypatch.delitem(installed("verifiers"), "oven.peak")
    assert commands.verify_artifact([str(bundle)]) == 40
    printed = capsys.readouterr()
    assert "install oven-log" in printed.err
    assert "PASS" not in printed.out


@pytest.mark.parametrize(("kind", "version"), [("os:system", 1), ("oven.log", 2)])
def test_an_unknown_kind_or_version_is_an_error(tmp_path, kind, version):
    with BundleWriter(tmp_path, "new", kind=kind, version=version) as writer:
        writer.publish()
    assert commands.verify_artifact([str(writer.path)]) == 40


@pytest.mark.parametrize("selection", ["../artifacts/bake", "/etc", "./bake", "", "artifacts/bake"])
def test_a_selection_is_an_exact_path_inside_the_root(bundle, selection):
    with pytest.raises(evidence.UsageError):
        evidence.ArtifactRoot(bundle.parent).review(selection)


def test_a_link_cannot_lead_out_of_the_root(bundle, tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / "out").symlink_to(bundle.parent)
    assert not evidence.ArtifactRoot(tmp_path / "root").review("out/bake").valid


def test_a_review_cannot_be_changed(bundle):
    review = evidence.ArtifactRoot(bundle.parent).review("bake")
    with pytest.raises(TypeError):
        review.metrics["oven.peak_c"] = 0
    with pytest.raises(AttributeError):
        review.verdict = "HOLD"


@pytest.mark.parametrize("argv", [[], ["--nonsense"], ["nowhere"], ["x", "--format", "xml"]])
def test_a_usage_mistake_exits_40_without_a_traceback(capsys, argv):
    assert commands.verify_artifact(argv) == 40
    printed = capsys.readouterr()
    assert printed.err.startswith("[USAGE_ERROR]")
    assert "Traceback" not in printed.err
    assert not printed.out


def test_an_error_is_json_when_json_was_asked_for(bundle, capsys):
    assert commands.reproduce([str(bundle), "--format=json"]) == 40
    assert json.loads(capsys.readouterr().out)["error"]["category"] == "INCOMPATIBLE_EVIDENCE"


def test_stored_text_stays_text(tmp_path):
    gate = tmp_path / "gate.yaml"
    gate.write_text('name: "<b>\\e[2J"\nverifiers: {oven.peak: }\n')
    review = verify(oven_log.record(tmp_path, "bake", [1.0], gate))
    assert "<b>\\x1b[2J" in review.to_text()
    assert "&lt;b&gt;" in review._repr_html_()
