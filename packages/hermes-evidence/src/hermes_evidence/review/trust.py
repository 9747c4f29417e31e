"""Check a bundle's signatures against the keys that the reviewer trusts."""

from __future__ import annotations

from collections.abc import Sequence

from hermes_evidence._kit.errors import invalid
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.signatures import (
    MAX_ENVELOPE_BYTES,
    TrustedKey,
    attests,
    key_id,
    valid_signatures,
)
from hermes_evidence.bundle import Bundle
from hermes_evidence.bundle.capture import Folder

PREDICATE_TYPE = "urn:hermes:evidence-bundle:v1"


def signatures_folder(bundle: Bundle) -> Folder:
    return Folder(bundle.path.parent, (bundle.path.name + ATTACHMENTS, "signatures"))


def authenticate(bundle: Bundle, trusted: Sequence[TrustedKey]) -> str:
    """The name of a trusted signer of exactly this bundle."""
    folder = signatures_folder(bundle)
    files = folder.capture() if folder.path.is_dir() and any(folder.path.iterdir()) else {}
    why = "no signature on it is by a trusted key" if files else "it has no signature"
    for name, entry in files.items():
        if entry.size_bytes > MAX_ENVELOPE_BYTES:
            continue
        for signer, payload in valid_signatures(folder.read(name, entry), trusted):
            if attests(payload, PREDICATE_TYPE, bundle.sha256):
                return f"{signer.name} (key {key_id(signer.key)[:16]})"
            why = f"{signer.name} signed a different bundle"
    raise invalid(f"not authenticated: {why}")
