"""Sign a verified bundle: an in-toto statement in a DSSE envelope, stored beside it."""

from __future__ import annotations

import os
from pathlib import Path

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.signatures import (
    PASSPHRASE_VARIABLE,
    STATEMENT_TYPE,
    envelope_for,
    key_id,
    load_private_key,
)
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.review import trust
from hermes_evidence.review.examining import StrPath, verified_bundle


def sign(path: StrPath, key: StrPath, *, passphrase: str | None = None) -> Path:
    """Verify a bundle, and store a signature beside it.

    Args:
        path: The bundle's folder.
        key: The file of an Ed25519 private key, in OpenSSH or PEM form.
        passphrase: For an encrypted key. By default it is read from HERMES_KEY_PASSPHRASE.

    Returns:
        The signature's path.

    Raises:
        hermes_evidence.InvalidEvidenceError: The bundle does not verify.
        hermes_evidence.ConfigurationError: The key cannot be used.
        hermes_evidence.OperationalError: The `sign` extra is missing, or the signature cannot be
            written.
    """
    private = load_private_key(key, passphrase or os.environ.get(PASSPHRASE_VARIABLE))
    review, bundle = verified_bundle(path)
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": bundle.manifest.name, "digest": {"sha256": bundle.sha256}}],
        "predicateType": trust.PREDICATE_TYPE,
        "predicate": {
            "evidence_kind": review.evidence_kind,
            "verdict": str(review.verdict),
            "trace_sha256": review.trace_sha256,
            "gate": to_plain(review.gate),
            "scope": review.scope,
            "deployment_permission": review.deployment_permission,
        },
    }
    envelope, signer = envelope_for(statement, private), key_id(private.public_key())
    target = trust.signatures_folder(bundle).path / f"{signer[:16]}.dsse.json"
    # Ed25519 is deterministic, so signing twice gives the file that is already there.
    if not (target.is_file() and target.read_bytes() == envelope):
        with write_new_file(target) as stream:
            stream.write(envelope)
    return target
