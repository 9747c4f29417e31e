"""Write verified evidence in another program's format."""

from __future__ import annotations

from pathlib import Path

from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.bundle import Bundle, open_bundle
from hermes_evidence.kinds import kind_of
from hermes_evidence.review.examining import StrPath, verified_bundle


def export(
    path: StrPath,
    to: str,
    out: StrPath | None = None,
    *,
    replace: bool = False,
    case: str | int | None = None,
) -> Path:
    """Verify a bundle, and write it in another program's format.

    Args:
        path: The bundle's folder.
        to: A format that its kind offers, such as `csv`.
        out: The file to write. By default it goes in the bundle's attachments.
        replace: Whether a file that is there may be replaced.
        case: One case of a suite to write, in place of its rows. Only that case is derived.

    Returns:
        The new file's path.

    Raises:
        hermes_evidence.InvalidEvidenceError: The bundle does not verify.
        hermes_evidence.UsageError: There is no such format, or `out` is inside the bundle.
        hermes_evidence.IncompatibleEvidenceError: Its kind has no export.
        hermes_evidence.OperationalError: The file exists, or cannot be written.
    """
    bundle = verified_bundle(path)[1] if case is None else open_bundle(path)
    return export_bundle(bundle, to, out, replace=replace, case=case)


def export_bundle(
    bundle: Bundle, to: str, out: StrPath | None, *, replace: bool, case: str | int | None = None
) -> Path:
    """Export a bundle without verifying it a second time.

    Args:
        bundle: A bundle that has been verified.
        to: A format that its kind offers, such as `csv`.
        out: The file to write. By default it goes in the bundle's attachments.
        replace: Whether a file that is there may be replaced.
        case: One case of a suite to write, in place of its rows. Only that case is derived.

    Returns:
        The new file's path.

    Raises:
        hermes_evidence.UsageError: There is no such format, or `out` is inside the bundle.
        hermes_evidence.IncompatibleEvidenceError: Its kind has no export.
        hermes_evidence.OperationalError: The file exists, or cannot be written.
    """
    to, name = to.lower(), bundle.path.name
    suffix = "xml" if to == "junit" else "".join(filter(str.isalnum, to))
    case = None if case is None else str(case)
    stem = name if case is None else f"{name}-case-{''.join(filter(str.isalnum, case))}"
    target = Path(out) if out else bundle.path.with_name(name + ATTACHMENTS) / f"{stem}.{suffix}"
    if target.resolve().is_relative_to(bundle.path.resolve()):
        why = "a new file inside a bundle would make it invalid"
        raise UsageError(f"cannot write {target}", why, fix="choose a path outside it")
    with write_new_file(target, replace=replace) as stream:
        if case is None:
            kind_of(bundle).export(bundle, to, stream)
        else:
            kind_of(bundle).export_case(bundle, case, to, stream)
    return target
