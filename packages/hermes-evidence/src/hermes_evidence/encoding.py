"""The bytes of stored JSON, and their digests."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from typing import Any

import orjson

from hermes_evidence.errors import invalid

__all__ = ["decode", "digest_of", "encode", "encode_document", "sha256"]


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def encode(value: object) -> bytes:
    """Compact JSON in the value's own key order. NaN and infinity raise ValueError."""
    return _dump(value, 0)


def encode_document(value: object, *, sort_keys: bool = True) -> bytes:
    """Indented JSON with a final newline."""
    return _dump(
        value, orjson.OPT_SORT_KEYS * sort_keys | orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    )


def digest_of(value: object) -> str:
    """A digest of plain data that does not depend on key order."""
    return sha256(_dump(value, orjson.OPT_SORT_KEYS))


def decode(data: bytes, *, file: str, line: int | None = None) -> Any:
    """Parse stored JSON; what does not parse is invalid evidence."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise invalid(f"not JSON: {error.msg}", file=file, line=line or error.lineno) from None


def _dump(value: object, option: int) -> bytes:
    data = orjson.dumps(value, option=option)
    # orjson spells NaN as null, so only output that holds a null needs the slow walk.
    if b"null" in data:
        _require_finite(value)
    return data


def _require_finite(value: object) -> None:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{value} cannot be stored: numbers must be finite")
    elif isinstance(value, Mapping):
        for item in value.values():
            _require_finite(item)
    elif isinstance(value, list | tuple):
        for item in value:
            _require_finite(item)
