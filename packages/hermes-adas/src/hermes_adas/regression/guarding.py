"""A regression case runs only as it was approved."""

from __future__ import annotations

from pathlib import Path

from hermes_adas.errors import RefusedError
from hermes_adas.regression.approval import APPROVERS_FILE, require_approval
from hermes_adas.regression.records import APPROVAL_FILE, VALIDATION_FILE, attachments_of
from hermes_evidence import ConfigurationError
from hermes_evidence._kit.layout import ATTACHMENTS


def _is_promoted(case: Path) -> bool:
    """A draft, which may still be edited, has its validation beside its approval."""
    folder = attachments_of(case)
    return (folder / APPROVAL_FILE).is_file() and not (folder / VALIDATION_FILE).exists()


def check_cases(folder: Path, scenarios: dict[str, bytes]) -> None:
    """Refuse scenarios, given by file name, that a folder's approvals do not cover."""
    signed = (folder / APPROVERS_FILE).exists()
    for name, data in scenarios.items():
        if signed or _is_promoted(folder / name):
            try:
                require_approval(folder / name, data, None, folder)
            except RefusedError as refusal:
                why = refusal.problems[0].why
                why += f"; {APPROVERS_FILE} asks for a signed approval of each case" * signed
                fix = "restore the approved case, or have a person approve and promote it"
                raise ConfigurationError(
                    f"cannot run the regression case {name}", why, fix=fix
                ) from None
    for attachments in sorted(folder.glob(f"*{ATTACHMENTS}")):
        case = attachments.with_suffix("")
        if not case.exists() and _is_promoted(case):
            raise ConfigurationError(
                "cannot run the regression cases",
                f"{case.name} was approved, and is missing",
                fix=f"restore it, or retire it by removing {attachments.name} too",
            )
