"""A person's approval of a draft's exact bytes. No agent tool makes one."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from attrs import frozen

from hermes_adas.errors import RefusedError
from hermes_adas.regression.records import (
    APPROVAL_FILE,
    DEFAULT_REGRESSIONS,
    SIGNATURE_FILE,
    VALIDATION_FILE,
    StrPath,
    Validation,
    attachments_of,
)
from hermes_evidence import ConfigurationError, UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import encode_document, sha256
from hermes_evidence._kit.signatures import load_trusted_keys, sign_digest, signer_of
from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import html_table, printable

APPROVERS_FILE = "approvers.pub"
PREDICATE_TYPE = "urn:hermes:regression-approval:v1"


@frozen(kw_only=True)
class Approval:
    """It holds the validation that the approver relied on, and through it the draft's digest."""

    kind: Literal["hermes.regression-approval"] = "hermes.regression-approval"
    schema_version: Literal[1] = 1
    draft: str
    approver: str
    rationale: str
    approved_at: str
    validation: Validation

    def to_rows(self) -> list[dict[str, Any]]:
        digest = self.validation.draft_sha256
        return [{"draft": self.draft, "sha256": digest, "approver": self.approver}]

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = documents.to_plain(self)
        return plain

    def to_text(self) -> str:
        digest = self.validation.draft_sha256
        return printable(f"APPROVED by {self.approver}: {self.draft} (sha256 {digest})")

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), "APPROVED")


class Warrant(NamedTuple):
    """An approval that was checked, the files that hold it, and who signed it."""

    approval: Approval
    files: dict[str, bytes]
    signer: str | None


def approve(
    draft: StrPath,
    *,
    approver: str,
    rationale: str,
    key: StrPath | None = None,
    trust: StrPath | None = None,
    regressions: StrPath = DEFAULT_REGRESSIONS,
) -> Approval:
    """Approve a valid draft as it is now. `key` signs it, as any trust file demands."""
    path, digest = Path(draft), sha256(documents.read_file(draft))
    what, folder = f"cannot approve {path.name}", attachments_of(path)
    if not approver.strip() or not rationale.strip():
        raise UsageError(what, "it needs an approver and a rationale", fix="say who, and why")
    again = "run hermes regression validate"
    if (folder / VALIDATION_FILE).is_file():
        validation = documents.load(folder / VALIDATION_FILE, Validation)
    elif (folder / APPROVAL_FILE).is_file():  # A promoted case, approved again under another key.
        validation = documents.load(folder / APPROVAL_FILE, Approval).validation
    else:
        raise RefusedError(what, "it has not been validated", fix=again)
    if validation.draft_sha256 != digest:
        raise RefusedError(what, "it has changed since it was validated", fix=again)
    if validation.objection:
        raise RefusedError(what, f"it is not valid: {validation.objection}")
    approval = Approval(
        draft=path.name,
        approver=approver.strip(),
        rationale=rationale.strip(),
        approved_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        validation=validation,
    )
    files = {APPROVAL_FILE: encode_document(approval.to_dict())}
    if key is not None:
        signed = sha256(files[APPROVAL_FILE])
        files[SIGNATURE_FILE] = sign_digest(APPROVAL_FILE, signed, PREDICATE_TYPE, key)
    _signer(files, _trust_files(trust, regressions), what)
    (folder / SIGNATURE_FILE).unlink(missing_ok=True)
    for name, data in files.items():
        with write_new_file(folder / name, replace=True) as stream:
            stream.write(data)
    return approval


def require_approval(
    path: Path, data: bytes, trust: StrPath | None, regressions: StrPath
) -> Warrant:
    """The one check behind every way to promote. Its messages hold no folder of this machine."""
    what, folder = f"cannot promote {path.name}", attachments_of(path)
    fix = "a person must validate and approve it: hermes regression approve"
    files = {
        name: documents.read_file(folder / name)
        for name in (APPROVAL_FILE, SIGNATURE_FILE)
        if (folder / name).is_file()
    }
    if APPROVAL_FILE not in files:
        raise RefusedError(what, "it has no approval", fix=fix)
    try:
        approval = documents.structure(
            documents.parse(files[APPROVAL_FILE], APPROVAL_FILE), Approval
        )
    except ConfigurationError as error:
        why = f"its approval cannot be read: {error.problems[0]}"
        raise RefusedError(what, why, fix=fix) from None
    if (approved := approval.validation.draft_sha256) != (digest := sha256(data)):
        cause = "it has changed since it was approved"
        if approval.draft != path.name:
            cause = f"its approval is for another draft, {approval.draft}"
        why = f"{cause} (sha256 {approved[:12]} was approved, and this is {digest[:12]})"
        raise RefusedError(what, why, fix=fix)
    if objection := approval.validation.objection:
        raise RefusedError(what, f"it is not valid: {objection}", fix=fix)
    return Warrant(approval, files, _signer(files, _trust_files(trust, regressions), what))


def _trust_files(trust: StrPath | None, regressions: StrPath) -> list[Path]:
    """The folder's own file always applies, so that leaving out an option avoids nothing."""
    own = Path(regressions) / APPROVERS_FILE
    return [*([own] if own.is_symlink() or own.exists() else []), *([Path(trust)] if trust else [])]


def _signer(files: dict[str, bytes], trust_files: list[Path], what: str) -> str | None:
    signer, digest = None, sha256(files[APPROVAL_FILE])
    for file in trust_files:
        trusted, fix = load_trusted_keys(file), f"approve it with --key, by a key in {file.name}"
        if SIGNATURE_FILE not in files:
            raise RefusedError(what, "its approval must be signed, and is not", fix=fix)
        signer = signer_of(files[SIGNATURE_FILE], digest, PREDICATE_TYPE, trusted)
        if signer is None:
            raise RefusedError(what, "no trusted key signed this approval", fix=fix)
    return signer
