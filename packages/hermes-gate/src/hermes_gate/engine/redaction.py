"""Take credentials out of anything that is about to be stored or printed."""

import os
import re
from typing import Any

MASK = "[REDACTED]"
SHORTEST_SECRET = 6
SECRET_WORD = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private)[-_]?key)"
)
SECRET_VARIABLE = rf"(?i){SECRET_WORD}(?:_|$)|(?:^|_)(?:key|pass|pat|auth|dsn)$"
SECRET_OPTION = rf"(?i)--?[\w-]{{0,40}}{SECRET_WORD}"
SECRET_HINTS = ("token", "secret", "passw", "passphrase", "credential", "key")
# In each pattern the first group stays and the rest is masked. Nerve masks the same shapes.
# Compiling them takes longer than a quick check, so each is tried only on text with a hint of it.
SECRET_SHAPES = {
    r"(://)(?:[^/\s'\"]{1,2000}|[^\s/:@]{1,100}:[^\s/@]{1,200})(?=@)": ("://",),
    rf"(?i)({SECRET_WORD}=|\"\w{{0,40}}{SECRET_WORD}\": ?\")[^\s&'\"]+": SECRET_HINTS,
    r"(?i)((?:api_?key|secret|token|password)[\"']?\s{0,3}[=:]\s{0,3}[\"']?)"
    r"(?=[\w/+-]{0,200}\d)[\w/+-]{12,}": ("key", "secret", "token", "password"),
    r"(?i)(authorization: ?(?:bearer |basic |token )?)[^\s'\"]+": ("authorization",),
    r"([Bb]earer )[\w.~+/=-]{12,}": ("bearer",),
    r"()\b(?:sk-|gh[pousr]_|github_pat_|xox[abprs]-|AKIA|AIza)[\w-]{16,}": (
        *("sk-", "gh", "github_pat_", "xox", "akia", "aiza"),
    ),
    r"()\b(?:(?:glpat-|npm_|pypi-|hf_)[\w-]{20,}|ASIA[A-Z0-9]{16}\b)": (
        *("glpat-", "npm_", "pypi-", "hf_", "asia"),
    ),
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]+": ("-----begin",),
}


def redact(value: Any, argv: tuple[str, ...] = ()) -> Any:
    """A copy of a JSON value without known secrets, those in `argv` included."""
    values = [text for name, text in os.environ.items() if re.search(SECRET_VARIABLE, name)]
    for word, following in zip(argv, (*argv[1:], ""), strict=False):
        option, has_value, attached = word.partition("=")
        if re.fullmatch(SECRET_OPTION, option):
            values.append(attached if has_value else following)
    lines = {line for text in values for line in text.splitlines() if len(line) >= SHORTEST_SECRET}
    return _masked(value, sorted(lines, key=len, reverse=True))


def _masked(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    if isinstance(value, str) and len(value) >= SHORTEST_SECRET:
        for secret in secrets:
            value = value.replace(secret, MASK)
        folded = value.casefold()
        for shape, hints in SECRET_SHAPES.items():
            if any(hint in folded for hint in hints):
                value = re.sub(shape, rf"\g<1>{MASK}", value)
    return value
