"""Sign a verified bundle: an in-toto statement in a DSSE envelope, stored beside it."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_evidence import trust
from hermes_evidence.bundle import write_new_file
from hermes_evidence.documents import read_file, to_plain
from hermes_evidence.encoding import encode, encode_document
from hermes_evidence.errors import ConfigurationError
from hermes_evidence.review import StrPath, verified_bundle

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

PASSPHRASE_VARIABLE = "HERMES_KEY_PASSPHRASE"


def sign(path: StrPath, key: StrPath, *, passphrase: str | None = None) -> Path:
    """Sign with an Ed25519 private key in OpenSSH or PEM form. Returns the envelope's path."""
    private = _load_private_key(key, passphrase or os.environ.get(PASSPHRASE_VARIABLE))
    review, bundle = verified_bundle(path)
    statement = {
        "_type": trust.STATEMENT_TYPE,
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
    payload = encode(statement)
    key_id = trust.key_id(private.public_key())
    signature = base64.b64encode(private.sign(trust.signed_bytes(payload))).decode()
    envelope = encode_document(
        {
            "payloadType": trust.PAYLOAD_TYPE,
            "payload": base64.b64encode(payload).decode(),
            "signatures": [{"keyid": key_id, "sig": signature}],
        }
    )
    target = trust.signatures_folder(bundle).path / f"{key_id[:16]}.dsse.json"
    # Ed25519 is deterministic, so signing twice gives the file that is already there.
    if not (target.is_file() and target.read_bytes() == envelope):
        with write_new_file(target) as stream:
            stream.write(envelope)
    return target


def _load_private_key(path: StrPath, passphrase: str | None) -> Ed25519PrivateKey:
    trust.require_cryptography()
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    data, what = read_file(path, 2**20), f"cannot sign with {path}"
    is_ssh = b"OPENSSH PRIVATE KEY" in data
    load = serialization.load_ssh_private_key if is_ssh else serialization.load_pem_private_key
    key: object
    try:
        key = load(data, None)
    except TypeError:
        try:
            key = load(data, passphrase.encode() if passphrase else None)
        except (TypeError, ValueError):
            why = "the key is encrypted, and its passphrase is missing or wrong"
            raise ConfigurationError(what, why, fix=f"set {PASSPHRASE_VARIABLE}") from None
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        fix = "make one with: ssh-keygen -t ed25519 -f KEY"
        raise ConfigurationError(what, "it is not an Ed25519 private key", fix=fix)
    return key
