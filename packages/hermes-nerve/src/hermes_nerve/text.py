"""Making text from workers and commands safe to store, show and send."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Drop terminal escapes and control characters, keeping tabs and line feeds."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def one_line(text: str, limit: int = 160) -> str:
    return clip(" ".join(printable(text[: limit * 8]).split()), limit)


def listing(items: Iterable[str], limit: int = 8, separator: str = ", ") -> str:
    """Join the first few items and count the rest."""
    every = list(items)
    rest = [f"and {len(every) - limit} more"] if len(every) > limit else []
    return separator.join(every[:limit] + rest)


def suggestion(word: object, known: Iterable[str]) -> str:
    """The end of an error message about an unknown name."""
    import difflib  # Late: hooks load this module at every tool call.

    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(names)}."


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, spelt one way."""
    spelt = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(spelt.encode()).hexdigest()
