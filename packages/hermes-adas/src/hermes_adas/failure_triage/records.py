"""Triage and proposals, kept beside a bundle and checked against it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from attrs import frozen

from hermes_adas.failure_triage.categories import Category
from hermes_adas.failure_triage.citations import Citation, Sources
from hermes_adas.failure_triage.diagnosis import TriageRecord, diagnose
from hermes_adas.failure_triage.results import (
    CheckedCitation,
    CitationReport,
    JudgedProposal,
    Triage,
)
from hermes_evidence import ConfigurationError, Review, UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.cli.options import locate
from hermes_evidence._kit.documents import FieldError, to_plain
from hermes_evidence._kit.encoding import encode_document, sha256
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.layout import ATTACHMENTS, SEAL
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.bundle import Bundle
from hermes_evidence.review import verified_bundle

StrPath = str | os.PathLike[str]

RECORD_FILE = "triage.json"
MAX_CITATIONS = 200
_MAX_RECORD_BYTES = 2**29


@frozen(kw_only=True)
class Proposal:
    """Somebody's own view of a failure. In a suite, `case` says which one it is about."""

    kind: Literal["hermes.triage-proposal"] = "hermes.triage-proposal"
    schema_version: Literal[1] = 1
    author: str
    case: str | None = None
    category: Category
    rationale: str
    citations: tuple[Citation, ...]

    def __attrs_post_init__(self) -> None:
        for name in "author", "rationale":
            if not getattr(self, name).strip():
                raise FieldError("it is empty", name, fix="say who proposes this, and why")
        if not 1 <= len(self.citations) <= MAX_CITATIONS:
            fix = "copy the form of those that triage gives"
            raise FieldError(f"a proposal needs 1 to {MAX_CITATIONS}", "citations", fix=fix)


def open_evidence(run: StrPath, artifact_root: StrPath) -> tuple[Review, Bundle]:
    """Verify a bundle that is named by its path, or by its id in the artifact root."""
    path = locate(Path(run), Path(artifact_root))
    if not path.exists():
        beside = (seal.parent.name for seal in Path(artifact_root).glob(f"*/{SEAL}"))
        raise UsageError(f"cannot open {run}", "there is no such run", fix=suggest(run, beside))
    return verified_bundle(path)


def triage_folder(bundle: Path) -> Path:
    """Beside the outermost bundle, since a file inside a suite would break its seal."""
    path = bundle.resolve()
    outer = next(p for p in [*reversed(path.parents), path] if p == path or (p / SEAL).is_file())
    return outer.with_name(outer.name + ATTACHMENTS) / path.relative_to(outer) / "triage"


def triage(
    run: StrPath,
    *,
    proposal: StrPath | Proposal | None = None,
    record: bool = True,
    artifact_root: StrPath = "artifacts",
) -> Triage:
    """Verify a run or a suite, and name the cause of each failure.

    Args:
        run: The bundle's path, or its id in `artifact_root`.
        proposal: Somebody's own view, to be checked. It cannot change the category.
        record: Whether the result and the proposal are written beside the bundle.

    Returns:
        A diagnosis of each failure, always derived from the evidence, with its citations.

    Raises:
        InvalidEvidenceError: The bundle does not verify.
        UsageError: It is missing or of another kind, or the proposal names no failed case.
    """
    review, bundle = open_evidence(run, artifact_root)
    derived, folder = diagnose(review, bundle), triage_folder(bundle.path)
    proposals, unreadable = _stored_proposals(folder)
    files = {RECORD_FILE: encode_document(to_plain(derived))}
    if proposal is not None:
        given = _loaded(proposal)
        cases = [diagnosis.case for diagnosis in derived.diagnoses]
        if given.case not in cases:
            why = f"{derived.run} has no failed case {given.case}"
            why = why if given.case else "it must name one case of the suite"
            fix = "leave out case" if None in cases else suggest(given.case, cases)
            raise UsageError("cannot use the proposal", why, fix=fix)
        data = encode_document(to_plain(given))
        name = f"proposal-{sha256(data)[:12]}.json"
        proposals[name], files[name] = given, data
    for name, data in files.items() if record else ():
        with write_new_file(folder / name, replace=True) as stream:
            stream.write(data)
    sources = Sources(bundle)
    categories = {diagnosis.case: diagnosis.category for diagnosis in derived.diagnoses}
    judged = tuple(
        JudgedProposal(
            file=name,
            author=each.author,
            case=each.case,
            category=each.category,
            rationale=each.rationale,
            agrees=categories.get(each.case) is each.category,
            citations=_checked(name, each.citations, sources),
        )
        for name, each in proposals.items()
    )
    return Triage(
        record=derived, proposals=judged, notes=unreadable, folder=folder if record else None
    )


def check_citations(
    run: StrPath,
    *,
    proposal: StrPath | Proposal | None = None,
    artifact_root: StrPath = "artifacts",
) -> CitationReport:
    """Resolve every recorded citation again, or only those of `proposal`. It writes nothing.

    The arguments and errors are those of `triage`.

    Returns:
        Each citation with its outcome. The report is `valid` if all of them hold.
    """
    review, bundle = open_evidence(run, artifact_root)
    sources, folder = Sources(bundle), triage_folder(bundle.path)
    if proposal is not None:
        checked = _checked("the proposal", _loaded(proposal).citations, sources)
        return CitationReport(run=bundle.manifest.name, citations=checked)
    stored = derived = diagnose(review, bundle)
    proposals, problems = _stored_proposals(folder)
    if (path := folder / RECORD_FILE).exists():
        try:
            data = documents.read_file(path, _MAX_RECORD_BYTES)
            stored = documents.structure(documents.parse(data, RECORD_FILE), TriageRecord)
        except ConfigurationError as error:
            problems += (str(error),)
    by_older_rules = 0 < stored.rules_version < derived.rules_version
    if not by_older_rules and _claims(stored) != _claims(derived):
        problems += (f"{RECORD_FILE} is not what this evidence gives; run triage again",)
    own = tuple(citation for each in stored.diagnoses for citation in each.citations)
    checked = _checked(RECORD_FILE, own, sources)
    for name, each in proposals.items():
        checked += _checked(name, each.citations, sources)
    return CitationReport(run=bundle.manifest.name, citations=checked, problems=problems)


def _claims(record: TriageRecord) -> object:
    return record.bundle_sha256, [(each.case, each.category) for each in record.diagnoses]


def _loaded(proposal: StrPath | Proposal) -> Proposal:
    return proposal if isinstance(proposal, Proposal) else documents.load(proposal, Proposal)


def _stored_proposals(folder: Path) -> tuple[dict[str, Proposal], tuple[str, ...]]:
    """Those that can be read, and why the others cannot: none may keep triage from running."""
    proposals, problems = {}, []
    for path in sorted(folder.glob("proposal-*.json")):
        try:
            proposals[path.name] = documents.load(path, Proposal)
        except ConfigurationError as error:
            problems.append(f"{path.name} cannot be read: {error.problems[0].why}")
    return proposals, tuple(problems)


def _checked(
    source: str, citations: tuple[Citation, ...], sources: Sources
) -> tuple[CheckedCitation, ...]:
    return tuple(CheckedCitation(source, each, *sources.check(each)) for each in citations)
