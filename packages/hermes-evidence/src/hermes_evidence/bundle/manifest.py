"""The manifest: what a bundle is, and the digest of each of its files."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen


@frozen
class FileEntry:
    sha256: str
    size_bytes: int


@frozen(kw_only=True)
class Manifest:
    """`created_at` and `provenance` describe the occasion; no verdict depends on them."""

    kind: Literal["hermes.manifest"] = "hermes.manifest"
    schema_version: Literal[1] = 1
    evidence_kind: str
    evidence_version: int
    name: str
    created_at: str
    provenance: dict[str, str] = field(factory=dict)
    files: dict[str, FileEntry]
