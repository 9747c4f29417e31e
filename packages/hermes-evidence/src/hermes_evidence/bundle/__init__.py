"""Sealed bundles: publish them atomically, capture them safely and check their digests."""

from hermes_evidence.bundle.manifest import Manifest
from hermes_evidence.bundle.publish import BundleWriter, new_name
from hermes_evidence.bundle.sealed import Bundle, open_bundle

__all__ = ["Bundle", "BundleWriter", "Manifest", "new_name", "open_bundle"]
