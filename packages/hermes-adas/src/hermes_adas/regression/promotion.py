"""Copy an approved draft into the regression folder. It runs no controller."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from hermes_adas.errors import RefusedError
from hermes_adas.regression.approval import Approval, require_approval
from hermes_adas.regression.records import (
    APPROVAL_FILE,
    DEFAULT_REGRESSIONS,
    StrPath,
    Validation,
    attachments_of,
)
from hermes_adas.regression.validation import cases_in
from hermes_evidence._kit import documents
from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import html_table, printable

Outcome = Literal["DRY_RUN", "PROMOTED", "ALREADY_PROMOTED"]


@frozen(kw_only=True)
class Promotion:
    """`signer` is the trusted key's name; without a trust file, `approver` is only a claim."""

    outcome: Outcome
    case: Path
    sha256: str
    approver: str
    signer: str | None

    def to_rows(self) -> list[dict[str, Any]]:
        who = {"approver": self.approver, "signer": self.signer}
        return [{"outcome": self.outcome, "case": str(self.case), "sha256": self.sha256, **who}]

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "hermes.regression-promotion", "schema_version": 1, **self.to_rows()[0]}

    def to_text(self) -> str:
        signed = f"signed by {self.signer}" if self.signer else "not authenticated"
        lines = [f"{self.outcome}: {self.case}", f"Approved by {self.approver} ({signed})"]
        if self.outcome == "DRY_RUN":
            lines.append("Nothing was written. Add --execute to promote it.")
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        return html_table(self.to_rows())


def promote(
    draft: StrPath,
    *,
    execute: bool = False,
    trust: StrPath | None = None,
    regressions: StrPath = DEFAULT_REGRESSIONS,
) -> Promotion:
    """Check the approval, and only with `execute` add the case. Raises RefusedError."""
    path, data = Path(draft), documents.read_file(draft)
    approval, files, signer = require_approval(path, data, trust, regressions)
    what, target = f"cannot promote {path.name}", Path(regressions) / path.name
    outcome: Outcome = "PROMOTED" if execute else "DRY_RUN"
    if target.exists():
        if documents.read_file(target) != data:
            raise RefusedError(what, "another regression case has its name", fix="rename it")
        outcome = "ALREADY_PROMOTED"
    elif twin := _promoted_twin(approval.validation, Path(regressions)):
        raise RefusedError(what, f"{twin.name}, promoted since it was validated, covers it")
    if outcome == "PROMOTED":
        # The approval first, so that an interruption cannot leave a case without one.
        for name, content in files.items():
            with write_new_file(attachments_of(target) / name, replace=True) as stream:
                stream.write(content)
        with write_new_file(target) as stream:
            stream.write(data)
    return Promotion(
        outcome=outcome,
        case=target,
        sha256=approval.validation.draft_sha256,
        approver=approval.approver,
        signer=signer,
    )


def _promoted_twin(ours: Validation, regressions: Path) -> Path | None:
    for case in cases_in(regressions):
        if (file := attachments_of(case) / APPROVAL_FILE).is_file():
            theirs = documents.load(file, Approval).validation
            same = (theirs.finding, theirs.controller) == (ours.finding, ours.controller)
            if (
                same
                and ours.situation
                and theirs.situation
                and ours.situation.is_like(theirs.situation)
            ):
                return case
    return None
