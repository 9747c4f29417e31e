"""Names that a scenario gives, and references to them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from hermes_evidence._kit.documents import FieldError
from hermes_evidence._kit.errors import suggest

_RESERVED = ".,*=[]"  # They have a meaning in parameter paths and metric scopes.


def check_names(names: Iterable[str], *path: str) -> None:
    for name in names:
        plain = name.isprintable() and name == name.strip() and not set(name) & set(_RESERVED)
        if not (plain and 0 < len(name) <= 80):
            fix = f"use up to 80 printable characters, none of them {' '.join(_RESERVED)}"
            raise FieldError("this is not a usable name", *path, name, fix=fix)


def require_known(name: str, known: Collection[str], noun: str, *path: str | int) -> None:
    if name not in known:
        raise FieldError(f"there is no {noun} {name!r}", *path, fix=suggest(name, known))
