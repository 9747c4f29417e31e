import base64
import json
import shutil

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from oven_log import record
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from hermes_evidence import ConfigurationError, InvalidEvidenceError, sign, verify
from hermes_evidence._kit.signatures import load_trusted_keys, sign_digest, signer_of


def make_key(folder, name, *, ssh=True, passphrase=None):
    key = Ed25519PrivateKey.generate()
    form = forms.PrivateFormat.OpenSSH if ssh else forms.PrivateFormat.PKCS8
    lock = forms.BestAvailableEncryption(passphrase) if passphrase else forms.NoEncryption()
    (folder / name).write_bytes(key.private_bytes(forms.Encoding.PEM, form, lock))
    if ssh:
        public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
        public = b"# trusted\r\n\r\n" + public + f" {name}\r\n".encode()
    else:
        info = forms.PublicFormat.SubjectPublicKeyInfo
        public = key.public_key().public_bytes(forms.Encoding.PEM, info)
    (folder / f"{name}.pub").write_bytes(public)
    return key, folder / name, folder / f"{name}.pub"


@pytest.mark.parametrize("ssh", [True, False])
def test_a_trusted_signature_authenticates_and_names_the_signer(bundle, tmp_path, ssh):
    _, private, public = make_key(tmp_path, "release", ssh=ssh)
    assert sign(bundle, private) == sign(bundle, private)
    review = verify(bundle, trust=public)
    assert (review.verdict, review.authenticity) == ("PASS", "AUTHENTICATED")
    assert review.signer.startswith("release")
    assert verify(bundle).authenticity == "NOT_AUTHENTICATED"


def test_securesystemslib_accepts_the_envelope(bundle, tmp_path):
    key, private, _ = make_key(tmp_path, "release")
    envelope = Envelope.from_dict(json.loads(sign(bundle, private).read_text()))
    (key_id,) = envelope.signatures
    assert envelope.verify([SSlibKey.from_crypto(key.public_key(), key_id)], 1)
    (subject,) = json.loads(envelope.payload)["subject"]
    assert subject["digest"]["sha256"] == (bundle / "bundle.sha256").read_text().strip()
    with pytest.raises(VerificationError):
        envelope.verify(
            [SSlibKey.from_crypto(Ed25519PrivateKey.generate().public_key(), key_id)], 1
        )


def test_an_envelope_in_url_safe_base64(bundle, tmp_path):
    envelope = {}
    while not set("-_") <= set(json.dumps(envelope.get("signatures"))):  # Most keys give both.
        _, private, public = make_key(tmp_path, "release")
        path = sign(bundle, private)
        envelope = json.loads(path.read_text())
        for part, key in (envelope, "payload"), (envelope["signatures"][0], "sig"):
            part[key] = base64.urlsafe_b64encode(base64.b64decode(part[key])).decode()
    path.write_text(json.dumps(envelope))
    assert verify(bundle, trust=public).authenticity == "AUTHENTICATED"


def assert_refused(bundle, trust, why):
    review = verify(bundle, trust=trust)
    assert (review.exit_code, review.authenticity) == (30, "NOT_AUTHENTICATED")
    assert why in review.reason
    assert not review.findings


def test_an_absent_signature(bundle, tmp_path):
    assert_refused(bundle, make_key(tmp_path, "release")[2], "no signature")


def test_another_keys_signature(bundle, tmp_path):
    sign(bundle, make_key(tmp_path, "stranger")[1])
    assert_refused(bundle, make_key(tmp_path, "release")[2], "by a trusted key")


def test_a_signature_of_a_bundle_that_was_then_replaced(bundle, tmp_path):
    _, private, public = make_key(tmp_path, "release")
    envelope_path = sign(bundle, private)
    old_digest = (bundle / "bundle.sha256").read_bytes().strip()
    shutil.rmtree(bundle)
    record(bundle.parent, bundle.name, [100.0])
    assert_refused(bundle, public, "signed a different bundle")

    envelope = json.loads(envelope_path.read_text())
    new_digest = (bundle / "bundle.sha256").read_bytes().strip()
    payload = base64.b64decode(envelope["payload"]).replace(old_digest, new_digest)
    envelope_path.write_text(json.dumps(envelope | {"payload": base64.b64encode(payload).decode()}))
    assert_refused(bundle, public, "by a trusted key")


def test_invalid_evidence_is_not_signed(bundle, tmp_path):
    (bundle / "root").write_text("x")
    with pytest.raises(InvalidEvidenceError):
        sign(bundle, make_key(tmp_path, "release")[1])


def test_key_mistakes_are_explained(bundle, tmp_path):
    _, private, public = make_key(tmp_path, "release", ssh=False, passphrase=b"secret")
    with pytest.raises(ConfigurationError, match="HERMES_KEY_PASSPHRASE"):
        sign(bundle, private)
    with pytest.raises(ConfigurationError, match="not an Ed25519 private key"):
        sign(bundle, public)
    with pytest.raises(ConfigurationError, match="this is a private key"):
        verify(bundle, trust=private)
    assert sign(bundle, private, passphrase="secret").exists()


def test_a_signed_digest_holds_only_for_its_file_its_purpose_and_its_key(tmp_path):
    _, private, public = make_key(tmp_path, "ada")
    trusted, strangers = map(load_trusted_keys, (public, make_key(tmp_path, "other")[2]))
    envelope = sign_digest("note.txt", "a" * 64, "urn:test:note", private)
    assert signer_of(envelope, "a" * 64, "urn:test:note", trusted) == "ada"
    assert signer_of(envelope, "b" * 64, "urn:test:note", trusted) is None
    assert signer_of(envelope, "a" * 64, "urn:test:other", trusted) is None
    assert signer_of(envelope, "a" * 64, "urn:test:note", strangers) is None
