"""Write evidence or a fleet day as one offline file, or several as a folder for a static host."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import attrs

from hermes_evidence import InvalidEvidenceError, Review, UsageError
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.bundle import open_bundle
from hermes_evidence.review import examine
from hermes_workbench.review.evidence import Evidence
from hermes_workbench.review.offline import review_page
from hermes_workbench.web.rendering import Page, render_file, render_site

if TYPE_CHECKING:
    from hermes_fleet import Day, Record

StrPath = str | os.PathLike[str]
Source: TypeAlias = "StrPath | Review | Day | Record"

_FLEET_RECORD = "hermes.fleet-decision"


def _opened(source: StrPath | Review) -> Evidence:
    """A result that was just made is not judged twice, so long as its bytes are the same."""
    if not isinstance(source, Review):
        review, found = examine(source)
        # A report may be published, so it shows the bundle's name and none of the folders above it.
        name = Path(os.path.normpath(Path(source).absolute())).name
        return Evidence(attrs.evolve(review, bundle=name), found)
    if not source.valid:
        return Evidence(source, None)
    bundle = open_bundle(source.bundle)
    same = bundle.sha256 == source.bundle_sha256
    return Evidence(source, bundle) if same else _opened(source.bundle)


def _page_of(source: Source) -> tuple[Page, Path | None, InvalidEvidenceError | None]:
    """The page, where it goes by default, and the error if it says only why it is invalid.

    The fleet's views are imported late, since a driving report should not wait for them.
    """
    if not isinstance(source, str | os.PathLike | Review):
        from hermes_fleet import Day
        from hermes_workbench.fleet.sources import page_of_day

        if isinstance(source, Day):
            return page_of_day(source), None, None
        source = source.path
    path = Path(source.bundle if isinstance(source, Review) else source)
    if (path / "day.json").is_file() and not (path / "manifest.json").exists():
        from hermes_workbench.fleet.sources import page_of_day, saved_day

        return page_of_day(saved_day(path)), path / "report.html", None
    opened = _opened(source)
    if opened.bundle is None:
        error = InvalidEvidenceError(f"{path} is not valid evidence", opened.review.problems)
        return review_page(opened), None, error
    path = opened.bundle.path
    beside = path.with_name(path.name + ATTACHMENTS) / "report.html"
    if opened.review.evidence_kind == _FLEET_RECORD:
        from hermes_workbench.fleet.sources import page_of_record

        return page_of_record(opened.bundle, opened.review), beside, None
    return review_page(opened), beside, None


def _write(target: Path, page: bytes, *, replace: bool) -> Path:
    if any((folder / "bundle.sha256").exists() for folder in target.resolve().parents):
        why = "a new file inside a bundle would make it invalid"
        raise UsageError(f"cannot write {target}", why, fix="choose a path outside it")
    with write_new_file(target, replace=replace) as stream:
        stream.write(page)
    return target


def write_report(evidence: Source, out: StrPath | None = None, *, replace: bool = False) -> Path:
    """Write evidence or a fleet day as one HTML file that needs no server.

    Args:
        evidence: A bundle's folder, which is verified, or a result that was just made.
        out: The file. By default it goes in the bundle's attachments, and replaces the last one.
        replace: Whether a file at `out` may be replaced.

    Returns:
        The page's path.

    Raises:
        InvalidEvidenceError: The bundle does not verify. `out` then gets a page that says only why.
        UsageError: `out` is inside a bundle, or is missing for a day that has no folder.
        OperationalError: The file exists, or cannot be written.
    """
    page, usual, error = _page_of(evidence)
    if target := Path(out) if out else usual:
        _write(target, render_file(page), replace=replace or not out)
    if error or not target:
        raise error or UsageError(
            "cannot write the day", "it has no folder", fix="name a file with --out"
        )
    return target


def write_site(sources: Iterable[Source], folder: StrPath, *, replace: bool = False) -> Path:
    """Write several pages with shared assets, for a static host.

    Args:
        sources: What `write_report` takes, for each page.
        folder: A new or empty folder.
        replace: Whether the pages of a folder that is not empty may be replaced.

    Returns:
        The path of their index.

    Raises:
        InvalidEvidenceError: A source does not verify. Nothing is written.
        UsageError: The folder is not empty, or is inside a bundle.
    """
    folder, pages = Path(folder), []
    if not replace and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        fix = "name a new or empty folder, or replace its pages with --force"
        raise UsageError(f"cannot write into {folder}", "it is not empty", fix=fix)
    for page, _, error in map(_page_of, sources):
        if error:
            raise error
        pages.append(page)
    for name, data in render_site(pages).items():
        _write(folder / name, data, replace=replace)
    return folder / "index.html"
