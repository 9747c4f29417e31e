"""Check a bundle's DSSE signatures against the keys that the reviewer trusts."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
from attrs import frozen

from hermes_evidence.bundle import Bundle
from hermes_evidence.bundle.capture import Folder
from hermes_evidence.bundle.manifest import ATTACHMENTS
from hermes_evidence.documents import decode_text, read_file
from hermes_evidence.encoding import sha256
from hermes_evidence.errors import ConfigurationError, OperationalError, invalid
from hermes_evidence.plugins import install_hint

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

__all__ = ["load_trusted_keys", "signer_of"]

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:hermes:evidence-bundle:v1"

_MAX_ENVELOPE_BYTES = 2**20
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


def signatures_folder(bundle: Bundle) -> Folder:
    return Folder(bundle.path.parent, (bundle.path.name + ATTACHMENTS, "signatures"))


def load_trusted_keys(path: str | os.PathLike[str]) -> list[TrustedKey]:
    """Ed25519 public keys: OpenSSH lines, named by their comment, and PEM blocks."""
    require_cryptography()
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text = decode_text(read_file(path, _MAX_ENVELOPE_BYTES), str(path))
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


def authenticate(bundle: Bundle, trusted: Sequence[TrustedKey]) -> str:
    """The name of a trusted signer of exactly this bundle."""
    folder = signatures_folder(bundle)
    files = folder.capture() if folder.path.is_dir() and any(folder.path.iterdir()) else {}
    why = "no signature on it is by a trusted key" if files else "it has no signature"
    for name, entry in files.items():
        if entry.size_bytes > _MAX_ENVELOPE_BYTES:
            continue
        for signer, payload in _valid_signatures(folder.read(name, entry), trusted):
            if _attests(payload, PREDICATE_TYPE, bundle.sha256):
                return f"{signer.name} (key {key_id(signer.key)[:16]})"
            why = f"{signer.name} signed a different bundle"
    raise invalid(f"not authenticated: {why}")


def signer_of(
    envelope: bytes, digest: str, predicate_type: str, trusted: Sequence[TrustedKey]
) -> str | None:
    """The name of a trusted key that signed this digest for this purpose, if any did."""
    signed = _valid_signatures(envelope, trusted)
    return next(
        (k.name for k, payload in signed if _attests(payload, predicate_type, digest)), None
    )


def _valid_signatures(
    data: bytes, trusted: Sequence[TrustedKey]
) -> Iterator[tuple[TrustedKey, bytes]]:
    from cryptography.exceptions import InvalidSignature

    try:
        envelope = orjson.loads(data)
        payload = base64.b64decode(envelope["payload"], validate=True)
        signatures = [base64.b64decode(s["sig"], validate=True) for s in envelope["signatures"]]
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


def _attests(payload: bytes, predicate_type: str, digest: str) -> bool:
    try:
        statement = orjson.loads(payload)
        types = statement["_type"], statement["predicateType"]
        digests = [subject["digest"]["sha256"] for subject in statement["subject"]]
    except (ValueError, KeyError, TypeError):
        return False
    return types == (STATEMENT_TYPE, predicate_type) and digest in digests
