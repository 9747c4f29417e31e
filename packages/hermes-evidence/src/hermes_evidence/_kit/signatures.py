"""Ed25519 keys, and in-toto statements in DSSE envelopes: make them and check them."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
from attrs import frozen

from hermes_evidence._kit.documents import decode_text, read_file
from hermes_evidence._kit.encoding import encode, encode_document, sha256
from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence._kit.plugins import install_hint

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import (
        Ed25519PrivateKey,
        Ed25519PublicKey,
    )

PASSPHRASE_VARIABLE = "HERMES_KEY_PASSPHRASE"
PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"

MAX_ENVELOPE_BYTES = 2**20
_KEY = re.compile(
    r"^[ \t]*(?:(?P<pem>-----BEGIN (?P<label>[A-Z ]+)-----[^-]+-----END [A-Z ]+-----)"
    r"|#.*|(?P<line>\S.*))",
    re.MULTILINE,
)


@frozen
class TrustedKey:
    name: str
    key: Ed25519PublicKey


def require_cryptography() -> None:
    try:
        import cryptography  # noqa: F401
    except ImportError:
        why = "the cryptography package is not installed"
        fix = install_hint("hermes-evidence", "sign")
        raise OperationalError("cannot use signatures", why, fix=fix) from None


def key_id(key: Ed25519PublicKey) -> str:
    return sha256(key.public_bytes_raw())


def signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = PAYLOAD_TYPE.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def load_trusted_keys(path: str | os.PathLike[str]) -> list[TrustedKey]:
    """Ed25519 public keys: OpenSSH lines, named by their comment, and PEM blocks."""
    require_cryptography()
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text = decode_text(read_file(path, MAX_ENVELOPE_BYTES), str(path))
    what, fix = f"cannot trust {path}", "list ssh-ed25519 lines or PEM public keys"
    keys = []
    for match in _KEY.finditer(text):
        if not (match["pem"] or match["line"]):
            continue
        words = (match["line"] or "").split()
        key: object
        try:
            if match["pem"]:
                key = serialization.load_pem_public_key(match["pem"].encode())
            else:
                key = serialization.load_ssh_public_key(" ".join(words[:2]).encode())
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PublicKey):
            private = "PRIVATE" in (match["label"] or "")
            why = "this is a private key" if private else "this is not an Ed25519 public key"
            line = text.count("\n", 0, match.start()) + 1
            raise ConfigurationError(what, why, fix=fix, file=str(path), line=line)
        keys.append(TrustedKey(" ".join(words[2:]) or Path(path).name, key))
    if not keys:
        raise ConfigurationError(what, "it holds no key", fix=fix)
    return keys


def signer_of(
    envelope: bytes, digest: str, predicate_type: str, trusted: Sequence[TrustedKey]
) -> str | None:
    """The name of a trusted key that signed this digest for this purpose, if any did."""
    signed = valid_signatures(envelope, trusted)
    return next((k.name for k, payload in signed if attests(payload, predicate_type, digest)), None)


def _from_base64(text: str) -> bytes:
    """DSSE allows the standard alphabet and the URL-safe one."""
    return base64.b64decode(text, altchars=b"-_", validate=True)


def valid_signatures(
    data: bytes, trusted: Sequence[TrustedKey]
) -> Iterator[tuple[TrustedKey, bytes]]:
    from cryptography.exceptions import InvalidSignature

    try:
        envelope = orjson.loads(data)
        payload = _from_base64(envelope["payload"])
        signatures = [_from_base64(s["sig"]) for s in envelope["signatures"]]
        if envelope["payloadType"] != PAYLOAD_TYPE:
            return
    except (ValueError, KeyError, TypeError):
        return
    for signer in trusted:
        for signature in signatures:
            try:
                signer.key.verify(signature, signed_bytes(payload))
            except InvalidSignature:
                continue
            yield signer, payload


def attests(payload: bytes, predicate_type: str, digest: str) -> bool:
    try:
        statement = orjson.loads(payload)
        types = statement["_type"], statement["predicateType"]
        digests = [subject["digest"]["sha256"] for subject in statement["subject"]]
    except (ValueError, KeyError, TypeError):
        return False
    return types == (STATEMENT_TYPE, predicate_type) and digest in digests


def sign_digest(name: str, digest: str, predicate_type: str, key: str | os.PathLike[str]) -> bytes:
    """An envelope for any file, which `signer_of` accepts only for `predicate_type`."""
    statement: dict[str, object] = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": digest}}],
        "predicateType": predicate_type,
    }
    return envelope_for(statement, load_private_key(key, os.environ.get(PASSPHRASE_VARIABLE)))


def envelope_for(statement: object, private: Ed25519PrivateKey) -> bytes:
    payload = encode(statement)
    signature = base64.b64encode(private.sign(signed_bytes(payload))).decode()
    return encode_document(
        {
            "payloadType": PAYLOAD_TYPE,
            "payload": base64.b64encode(payload).decode(),
            "signatures": [{"keyid": key_id(private.public_key()), "sig": signature}],
        }
    )


def load_private_key(path: str | os.PathLike[str], passphrase: str | None) -> Ed25519PrivateKey:
    require_cryptography()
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
