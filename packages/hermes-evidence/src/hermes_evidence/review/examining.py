"""The read-only facade: verify and compare bundles. It never runs, writes or signs anything."""

from __future__ import annotations

import os
from pathlib import Path

from attrs import field, frozen

from hermes_evidence._kit.errors import (
    IncompatibleEvidenceError,
    InvalidEvidenceError,
    Problem,
    UsageError,
)
from hermes_evidence._kit.signatures import load_trusted_keys
from hermes_evidence.bundle import Bundle
from hermes_evidence.bundle.capture import Folder
from hermes_evidence.bundle.listing import Listed, claimed_kind, list_bundles
from hermes_evidence.bundle.sealed import folder_at, open_folder
from hermes_evidence.judging import Gate, load_gate
from hermes_evidence.kinds import Conclusion, kind_of
from hermes_evidence.review.results import Comparison, Review
from hermes_evidence.review.trust import authenticate

StrPath = str | os.PathLike[str]

_UNSIGNED = (
    "Digests show that the bundle agrees with itself. Whoever can rewrite all of it can "
    "recompute them; only a trusted signature or a reproduction rules that out."
)


def verify(
    path: StrPath, *, gate: StrPath | Gate | None = None, trust: StrPath | None = None
) -> Review:
    """Check a bundle of any registered kind, and judge it again from its stored bytes.

    `gate` judges by the reviewer's gate. `trust` names a file of public keys, one of which must
    have signed the bundle. Damage is a result, INVALID_EVIDENCE, rather than an exception.
    """
    return examine(folder_at(path), str(path), gate, trust)[0]


def compare(baseline: StrPath, candidate: StrPath, *, axis: str | None = None) -> Comparison:
    """Verify two bundles that differ only along `axis`, and list what changed."""
    return compare_examined(
        *(examine(folder_at(p), str(p)) for p in (baseline, candidate)), axis=axis
    )


@frozen
class ArtifactRoot:
    """Reviews by exact relative path. No selection can lead outside `path`."""

    path: Path = field(converter=Path)

    def review(
        self, selection: str, *, gate: StrPath | Gate | None = None, trust: StrPath | None = None
    ) -> Review:
        return examine(self._select(selection), selection, gate, trust)[0]

    def compare(self, baseline: str, candidate: str, *, axis: str | None = None) -> Comparison:
        return compare_examined(
            *(examine(self._select(s), s) for s in (baseline, candidate)), axis=axis
        )

    def examine(self, selection: str) -> tuple[Review, Bundle | None]:
        """A review, and the bundle if it may be relied on."""
        return examine(self._select(selection), selection)

    def digest(self, selection: str) -> str | None:
        """The bundle's digest, if each of its files is as sealed. Its claims are not checked."""
        try:
            return open_folder(self._select(selection)).sha256
        except InvalidEvidenceError:
            return None

    def listing(self) -> list[Listed]:
        """The folders that look like bundles, by name. None is verified."""
        return list_bundles(self.path)

    def claimed_kind(self, selection: str) -> str | None:
        """What an unverified bundle says that it is."""
        return claimed_kind(self._select(selection))

    def _select(self, selection: str) -> Folder:
        parts = tuple(selection.removesuffix("/").split("/"))
        folder = Folder(self.path, parts)
        what = f"cannot select {selection!r}"
        if {"", ".", ".."} & set(parts) or "\0" in selection:
            fix = "write a relative path without '.' or '..'"
            raise UsageError(what, f"it is not an exact path below {self.path}", fix=fix)
        if parts[0] == self.path.name and not os.path.lexists(folder.path):
            why = f"selections are relative to {self.path}"
            raise UsageError(what, why, fix=f"leave out '{parts[0]}/'")
        return folder


def examine(
    folder: Folder, label: str, gate: StrPath | Gate | None = None, trust: StrPath | None = None
) -> tuple[Review, Bundle | None]:
    """A review, and the bundle if it may be relied on."""
    own_gate = None if gate is None else load_gate(gate)
    trusted = None if trust is None else load_trusted_keys(trust)
    try:
        bundle = open_folder(folder)
        conclusion = kind_of(bundle).verify(bundle, own_gate)
    except InvalidEvidenceError as error:
        return Review.quarantined(label, error.problems), None
    try:
        signer = None if trusted is None else authenticate(bundle, trusted)
    except InvalidEvidenceError as error:
        return Review.quarantined(label, error.problems, integrity="INTERNALLY_CONSISTENT"), None
    return review_of(bundle, conclusion, label=label, signer=signer), bundle


def review_of(
    bundle: Bundle, conclusion: Conclusion, *, label: str | None = None, signer: str | None = None
) -> Review:
    """The envelope for a conclusion drawn from `bundle`."""
    kind, manifest = kind_of(bundle), bundle.manifest
    return Review.of(
        conclusion,
        bundle=label or str(bundle.path),
        authenticity="AUTHENTICATED" if signer else "NOT_AUTHENTICATED",
        signer=signer,
        scope=kind.scope,
        evidence_kind=manifest.evidence_kind,
        bundle_sha256=bundle.sha256,
        provenance={"name": manifest.name, "created_at": manifest.created_at} | manifest.provenance,
        limitations=kind.limitations + (() if signer else (_UNSIGNED,)),
    )


def verified_bundle(path: StrPath) -> tuple[Review, Bundle]:
    """Verify a bundle that is about to be used, raising InvalidEvidenceError if it is not sound."""
    review, bundle = examine(folder_at(path), str(path))
    if bundle is None:
        raise InvalidEvidenceError(f"{path} is not valid evidence", review.problems)
    return review, bundle


def compare_examined(*sides: tuple[Review, Bundle | None], axis: str | None) -> Comparison:
    """Compare two results of `examine`, the baseline first."""
    (baseline, old), (candidate, new) = sides
    if old is None or new is None:
        problems = tuple(Problem(f"{r.bundle}: {r.reason}") for r, _ in sides if not r.valid)
        return Comparison(
            status="INVALID_EVIDENCE", baseline=baseline, candidate=candidate, problems=problems
        )
    try:
        if baseline.evidence_kind != candidate.evidence_kind:
            why = f"one is a {baseline.evidence_kind} and the other a {candidate.evidence_kind}"
            raise IncompatibleEvidenceError("cannot compare", why)
        changes = tuple(kind_of(old).compare(old, new, axis))
    except IncompatibleEvidenceError as error:
        return Comparison(
            status="INCOMPATIBLE_EVIDENCE",
            baseline=baseline,
            candidate=candidate,
            problems=error.problems,
        )
    return Comparison(status="COMPATIBLE", baseline=baseline, candidate=candidate, changes=changes)
