"""Verify and compare bundles. Nothing here runs, writes or signs."""

from hermes_evidence.bundle import Bundle
from hermes_evidence.review.examining import (
    ArtifactRoot,
    compare_examined,
    examine,
    review_of,
    verified_bundle,
)
from hermes_evidence.review.results import Review

__all__ = [
    "ArtifactRoot",
    "Bundle",
    "Review",
    "compare_examined",
    "examine",
    "review_of",
    "verified_bundle",
]
