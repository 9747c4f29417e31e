"""Sealed bundles: publish them atomically, capture them safely and check their digests."""

from hermes_evidence.bundle.manifest import ATTACHMENTS, PARTIAL, SEAL, Manifest
from hermes_evidence.bundle.publish import BundleWriter, new_name, write_new_file
from hermes_evidence.bundle.sealed import Bundle, folder_at, open_bundle

__all__ = [
    "ATTACHMENTS",
    "PARTIAL",
    "SEAL",
    "Bundle",
    "BundleWriter",
    "Manifest",
    "folder_at",
    "new_name",
    "open_bundle",
    "write_new_file",
]
