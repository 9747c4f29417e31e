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

__all__ = ["sign_digest"]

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
    envelope, key_id = _envelope(statement, private), trust.key_id(private.public_key())
    target = trust.signatures_folder(bundle).path / f"{key_id[:16]}.dsse.json"
    # Ed25519 is deterministic, so signing twice gives the file that is already there.
    if not (target.is_file() and target.read_bytes() == envelope):
        with write_new_file(target) as stream:
            stream.write(envelope)
    return target


def sign_digest(name: str, digest: str, predicate_type: str, key: StrPath) -> bytes:
    """An envelope for any file, which `trust.signer_of` accepts only for `predicate_type`."""
    statement: dict[str, object] = {
        "_type": trust.STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": digest}}],
        "predicateType": predicate_type,
    }
    return _envelope(statement, _load_private_key(key, os.environ.get(PASSPHRASE_VARIABLE)))


def _envelope(statement: object, private: Ed25519PrivateKey) -> bytes:
    payload = encode(statement)
    signature = base64.b64encode(private.sign(trust.signed_bytes(payload))).decode()
    return encode_document(
        {
            "payloadType": trust.PAYLOAD_TYPE,
            "payload": base64.b64encode(payload).decode(),
            "signatures": [{"keyid": trust.key_id(private.public_key()), "sig": signature}],
        }
    )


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
