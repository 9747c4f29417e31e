"""Errors that a user can act on: what failed, why, how to fix it, and where."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from typing import ClassVar

from attrs import frozen

__all__ = [
    "ConfigurationError",
    "HermesError",
    "IncompatibleEvidenceError",
    "InvalidEvidenceError",
    "OperationalError",
    "Problem",
    "UsageError",
    "invalid",
    "suggest",
]


@frozen
class Problem:
    """One cause of an error, placed as exactly as is known."""

    why: str
    fix: str | None = None
    file: str | None = None
    line: int | None = None
    field: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        located = ": ".join(part for part in (place, self.field, self.why) if part)
        return f"{located} ({self.fix})" if self.fix else located


class HermesError(Exception):
    """The base of every expected failure.

    Args:
        what: What failed, such as "cannot read a.yaml".
        why: The cause, or several problems.
        fix: What the user can do about it.
        file: The file at fault.
        line: The line in that file.
        field: The field in that file.
        details: A traceback of the user's own code.

    Attributes:
        problems: Each cause, with its `why`, `fix`, `file`, `line` and `field`.
    """

    category: ClassVar[str] = "OPERATIONAL_ERROR"

    def __init__(
        self,
        what: str,
        why: str | Sequence[Problem] = (),
        *,
        fix: str | None = None,
        file: str | None = None,
        line: int | None = None,
        field: str | None = None,
        details: str | None = None,
    ) -> None:
        super().__init__(what)
        self.what = what
        self.problems: tuple[Problem, ...] = (
            (Problem(why, fix, file, line, field),) if isinstance(why, str) else tuple(why)
        )
        self.details = details

    def __str__(self) -> str:
        return f"{self.what}: {'; '.join(map(str, self.problems))}"


class UsageError(HermesError):
    """The command line or the call is wrong."""

    category = "USAGE_ERROR"


class ConfigurationError(HermesError):
    """A file or value that the user wrote is wrong."""

    category = "CONFIGURATION_ERROR"


class OperationalError(HermesError):
    """The work could not be done, so there is no verdict."""


class InvalidEvidenceError(HermesError):
    """Stored evidence is damaged or contradicts itself."""

    category = "INVALID_EVIDENCE"


class IncompatibleEvidenceError(HermesError):
    """The evidence is sound, but does not support what was asked of it."""

    category = "INCOMPATIBLE_EVIDENCE"


def invalid(why: str, *, file: str | None = None, line: int | None = None) -> InvalidEvidenceError:
    return InvalidEvidenceError("the evidence is not valid", why, file=file, line=line)


def suggest(given: object, choices: Iterable[object]) -> str:
    """The nearest valid name, or else the list of them."""
    names = {str(choice).lower(): str(choice) for choice in choices}
    word = str(given).lower()[:200]
    # A name written without its unit, such as `speed` for `speed_mps`, is the commonest slip.
    close = [name for name in names if word in (name, name.rpartition("_")[0])]
    close = close or difflib.get_close_matches(word, names, n=1)
    if close:
        return f"did you mean '{names[close[0]]}'?"
    listed = sorted(names.values())
    if not listed:
        return "there are none to choose from"
    return "use one of: " + ", ".join(listed[:40]) + (", ..." if len(listed) > 40 else "")
