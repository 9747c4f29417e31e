"""Making text from workers and commands safe to store, show and send."""

from __future__ import annotations

import difflib
import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECRETS = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
    r"|\b(?:sk-|gh[pousr]_|github_pat_|xox[abprs]-|AKIA|AIza)[\w-]{16,}"
    r"|(?<=[Bb]earer )[\w.~+/=-]{12,}"
    r"|(?<=://)[^\s/:@]{1,100}:[^\s/@]{1,200}(?=@)"
)
_ASSIGNED_SECRETS = re.compile(
    r"""(?i)((?:api_?key|secret|token|password)["']?\s{0,3}[=:]\s{0,3}["']?)"""
    r"(?=[\w/+-]{0,200}\d)[\w/+-]{12,}"
)
_CONFIDENTIAL = re.compile(r"(?:^|/)(?:\.env[^/]*|\.netrc|\.npmrc|id_\w+|[^/]*\.(?:pem|key|p12))$")


def is_confidential(path: str) -> bool:
    """Whether a file's name says that it holds credentials."""
    return _CONFIDENTIAL.search(path) is not None


def printable(text: str) -> str:
    """Drop terminal escapes and control characters, keeping tabs and line feeds."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def redact(text: str) -> str:
    """Mask what looks like a credential."""
    return _ASSIGNED_SECRETS.sub(r"\1[redacted]", _SECRETS.sub("[redacted]", text))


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
    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(names)}."


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, spelt one way."""
    spelt = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(spelt.encode()).hexdigest()
