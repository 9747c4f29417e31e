"""Turn untrusted values into plain names, numbers and times. What cannot be read becomes None."""

import functools
import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

MAX_NAME_LENGTH = 200
LATEST_TIME = 9e9  # The year 2255. A larger epoch is in milliseconds or finer.
LARGEST_NUMBER = 1e15
_WORD = re.compile(r"[\w.:-]{1,60}")


class FlowError(ValueError):
    """A mistake in the input or the request, with a message meant for the user."""


def printable(text: str) -> str:
    """Spell out control, direction and invisible characters, so that text stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def name(value: Any) -> str | None:
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        return None
    value = value.strip()
    text = printable(value[: MAX_NAME_LENGTH + 1])
    if len(text) > MAX_NAME_LENGTH:
        # The digest keeps apart two long names that start alike.
        digest = hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()[:12]
        return f"{text[: MAX_NAME_LENGTH - 13]}…{digest}"
    return text or None


def number(value: Any, limit: float = LARGEST_NUMBER) -> float | None:
    """A finite amount, zero or more."""
    if isinstance(value, bool):
        return None
    try:
        amount = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 <= amount < limit else None


def count(value: Any) -> int | None:
    amount = number(value)
    return None if amount is None else int(amount)


def moment(value: Any) -> float | None:
    """Epoch seconds, from an epoch in s, ms, µs or ns, or from ISO 8601 (UTC if it has no zone)."""
    if type(value) is float and 0 <= value < LATEST_TIME:
        return value  # As the host stores it, millions of times.
    if (epoch := number(value, math.inf)) is not None:
        return epoch if epoch < LATEST_TIME else _rescaled(epoch)
    try:
        when = datetime.fromisoformat(str(value).strip().upper().removesuffix(" UTC"))
        return number(when.replace(tzinfo=when.tzinfo or UTC).timestamp(), LATEST_TIME)
    except (ValueError, OverflowError):
        return None


def _rescaled(epoch: float) -> float | None:
    return next((epoch / unit for unit in (1e3, 1e6, 1e9) if epoch / unit < LATEST_TIME), None)


def decoded(value: Any) -> Any:
    """JSON text parsed, or None if it is torn. Anything else is already parsed."""
    if not isinstance(value, str | bytes):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return None


def mapping(value: Any) -> dict[str, Any]:
    parsed = decoded(value)
    return parsed if isinstance(parsed, dict) else {}


def part(row: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """The object under that key, or an empty one."""
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def items(row: Mapping[str, Any], *keys: str) -> list[Mapping[str, Any]]:
    """The objects in the list under any of these keys."""
    lists = (row[key] for key in keys if isinstance(row.get(key), list))
    return [item for found in lists for item in found if isinstance(item, dict)]


def word(value: Any) -> str | None:
    """A code or an id. A field that holds a sentence instead may hold content, and is dropped."""
    return value if isinstance(value, str) and _WORD.fullmatch(value) else None


@functools.lru_cache(maxsize=16_384, typed=True)
def shared(value: Any) -> Any:
    """One object for equal values, so that a million calls hold few names and durations."""
    return value


def total(amounts: Iterable[float | None]) -> Any:
    """The sum of what was measured, or None if nothing was."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 9) if known else None
