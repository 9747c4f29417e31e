"""Keeping credentials out of what is stored, shown and sent. Gate masks the same things."""

from __future__ import annotations

import os
import re

from .errors import NerveError
from .text import one_line

_MASK = "[redacted]"
_SHORTEST_SECRET = 6
_SECRET_WORD = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private)[-_]?key)"
)
_SECRET_VARIABLE = re.compile(rf"(?i){_SECRET_WORD}(?:_|$)|(?:^|_)(?:key|pass|pat|auth|dsn)$")
# In each pattern the first group stays and the rest is masked.
_SECRET_SHAPES = (
    r"(://)(?:[^/\s'\"]{1,2000}|[^\s/:@]{1,100}:[^\s/@]{1,200})(?=@)",
    rf"(?i)({_SECRET_WORD}=|\"\w{{0,40}}{_SECRET_WORD}\": ?\")[^\s&'\"]+",
    r"(?i)((?:api_?key|secret|token|password)[\"']?\s{0,3}[=:]\s{0,3}[\"']?)"
    r"(?=[\w/+-]{0,200}\d)[\w/+-]{12,}",
    r"(?i)(authorization: ?(?:bearer |basic |token )?)[^\s'\"]+",
    r"([Bb]earer )[\w.~+/=-]{12,}",
    r"()\b(?:sk-|gh[pousr]_|github_pat_|xox[abprs]-|AKIA|AIza)[\w-]{16,}",
    r"()\b(?:(?:glpat-|npm_|pypi-|hf_)[\w-]{20,}|ASIA[A-Z0-9]{16}\b)",
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]+",
    rf"(?i)((?<!\S)--?[\w-]{{0,40}}{_SECRET_WORD} [\"']?)(?!-)[^\s'\"]{{{_SHORTEST_SECRET},}}",
)
_CONFIDENTIAL = re.compile(r"(?:^|/)(?:\.env[^/]*|\.netrc|\.npmrc|id_\w+|[^/]*\.(?:pem|key|p12))$")


def is_confidential(path: str) -> bool:
    """Whether a file's name says that it holds credentials."""
    return _CONFIDENTIAL.search(path) is not None


def redact(text: str) -> str:
    """Mask what looks like a credential, and the values of variables that are named like one."""
    values = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    lines = {line for v in values for line in v.splitlines() if len(line) >= _SHORTEST_SECRET}
    for secret in sorted(lines, key=len, reverse=True):
        text = text.replace(secret, _MASK)
    for shape in _SECRET_SHAPES:
        text = re.sub(shape, rf"\g<1>{_MASK}", text)
    return text


def describe(error: Exception) -> str:
    """An error as one line that is safe to show to an agent."""
    return redact(one_line(str(error) if isinstance(error, NerveError) else repr(error), 600))
