"""Each check of a chain or a bundle's digests says what is wrong, and where."""

import hashlib
import json

import pytest

from hermes_evidence import IncompatibleEvidenceError, InvalidEvidenceError
from hermes_evidence.bundle import open_bundle
from hermes_evidence.chain import ChainWriter, read_chain

GENESIS = "a" * 64


def chained(*events):
    head, lines = GENESIS, []
    for event in events:
        head = hashlib.sha256((head + event).encode()).hexdigest()
        lines.append(f'{{"sha256":"{head}","event":{event}}}\n'.encode())
    return lines, head


def problem_of(read):
    with pytest.raises(InvalidEvidenceError) as caught:
        read()
    (problem,) = caught.value.problems
    return str(problem)


def test_a_writer_needs_no_file_to_give_the_root():
    writer = ChainWriter(GENESIS)
    writer.append(1)
    assert writer.root == chained("1")[1]


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        ([0, 2], "log:2: the hash chain breaks here: an event was changed, moved or removed"),
        ([0], "log: the log does not end at the recorded root"),
        ([0, 1, 2], "log:3: not JSON: unexpected end of data"),
    ],
)
def test_a_broken_log(kept, message):
    lines, root = chained("1", "2", "[")
    events = read_chain([lines[n] for n in kept], genesis=GENESIS, root=root, file="log")
    assert problem_of(lambda: list(events)) == message


def seal(bundle, manifest):
    (bundle / "manifest.json").write_text(manifest)
    (bundle / "bundle.sha256").write_text(hashlib.sha256(manifest.encode()).hexdigest() + "\n")


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda b: (b / "bundle.sha256").unlink(), "bundle.sha256: the file is missing"),
        (
            lambda b: (b / "manifest.json").write_text("{}"),
            "manifest.json: its digest is not the one in bundle.sha256",
        ),
        (lambda b: seal(b, "["), "manifest.json:1: not JSON: unexpected end of data"),
        (lambda b: (b / "extra").touch(), "extra: the manifest does not list this file"),
        (lambda b: (b / "root").unlink(), "root: the file is missing"),
        (lambda b: (b / "root").write_text(""), "root: its digest is not the one in the manifest"),
    ],
)
def test_a_broken_bundle(bundle, tamper, message):
    tamper(bundle)
    assert problem_of(lambda: open_bundle(bundle)) == message


def test_a_manifest_that_is_no_object(bundle):
    seal(bundle, "[2]")
    assert problem_of(lambda: open_bundle(bundle)).startswith("manifest.json")


def test_a_newer_manifest_is_not_damage(bundle):
    seal(bundle, json.dumps({"schema_version": 2}))
    with pytest.raises(IncompatibleEvidenceError) as caught:
        open_bundle(bundle)
    assert str(caught.value) == (
        "cannot open the bundle: manifest version 2 is newer than this release reads "
        "(upgrade Hermes)"
    )
