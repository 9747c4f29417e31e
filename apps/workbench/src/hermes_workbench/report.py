"""Write a bundle's review as one offline file."""

from __future__ import annotations

import os
from pathlib import Path

from hermes_evidence import InvalidEvidenceError, Review, UsageError
from hermes_evidence.bundle import ATTACHMENTS, write_new_file
from hermes_workbench.rendering import render_report
from hermes_workbench.views import open_review, view_of

StrPath = str | os.PathLike[str]


def write_report(
    evidence: StrPath | Review, out: StrPath | None = None, *, replace: bool = False
) -> Path:
    """Verify a bundle, or take a result that was just made, and return its page's path.

    Without `out` the page goes in the bundle's attachments, where a new one replaces the last.
    """
    review = evidence if isinstance(evidence, Review) else open_review(evidence)
    if not review.valid:
        raise InvalidEvidenceError(f"{review.bundle} is not valid evidence", review.problems)
    bundle = Path(review.bundle).resolve()
    target = Path(out) if out else bundle.with_name(bundle.name + ATTACHMENTS) / "report.html"
    if target.resolve().is_relative_to(bundle):
        why = "a new file inside a bundle would make it invalid"
        raise UsageError(f"cannot write {target}", why, fix="choose a path outside it")
    with write_new_file(target, replace=replace or not out) as stream:
        stream.write(render_report(view_of(review)).encode())
    return target
