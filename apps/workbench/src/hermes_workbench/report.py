"""Write a bundle's review as one offline file."""

from __future__ import annotations

import os
from pathlib import Path

from hermes_evidence import InvalidEvidenceError, Review, UsageError
from hermes_evidence.bundle import ATTACHMENTS, open_bundle, write_new_file
from hermes_evidence.bundle.sealed import folder_at
from hermes_evidence.review import examine
from hermes_workbench.review.evidence import Evidence
from hermes_workbench.review.offline import render_review

StrPath = str | os.PathLike[str]


def _opened(source: StrPath | Review) -> Evidence:
    """A result that was just made is not judged twice, so long as its bytes are the same."""
    if not isinstance(source, Review):
        return Evidence(*examine(folder_at(source), folder_at(source).path.name))
    if not source.valid:
        return Evidence(source, None)
    bundle = open_bundle(source.bundle)
    same = bundle.sha256 == source.bundle_sha256
    return Evidence(source, bundle) if same else _opened(source.bundle)


def _write(target: Path, page: bytes, *, replace: bool) -> Path:
    if any((folder / "bundle.sha256").exists() for folder in target.resolve().parents):
        why = "a new file inside a bundle would make it invalid"
        raise UsageError(f"cannot write {target}", why, fix="choose a path outside it")
    with write_new_file(target, replace=replace) as stream:
        stream.write(page)
    return target


def write_report(
    evidence: StrPath | Review, out: StrPath | None = None, *, replace: bool = False
) -> Path:
    """Verify a bundle, or take a result that was just made, and return its page's path.

    Without `out` the page goes in the bundle's attachments, where a new one replaces the last.
    Invalid evidence raises InvalidEvidenceError, after writing to `out` a page that says only why.
    """
    path = Path(evidence.bundle if isinstance(evidence, Review) else evidence)
    opened = _opened(evidence)
    if opened.bundle is None:
        if out:
            _write(Path(out), render_review(opened), replace=replace)
        raise InvalidEvidenceError(f"{path} is not valid evidence", opened.review.problems)
    path = opened.bundle.path
    target = Path(out) if out else path.with_name(path.name + ATTACHMENTS) / "report.html"
    return _write(target, render_review(opened), replace=replace or not out)
