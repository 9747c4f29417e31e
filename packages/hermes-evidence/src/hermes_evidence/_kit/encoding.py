"""The bytes of stored JSON, and their digests."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from hermes_evidence._kit.errors import ConfigurationError, invalid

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
    try:
        data = orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:
        # Python reads a file name that is not UTF-8 as text with lone surrogates.
        for text in _leaves(value):
            if isinstance(text, str) and text.encode(errors="replace").decode() != text:
                what = f"cannot store the name {text!a}"
                raise ConfigurationError(what, "it is not UTF-8", fix="rename the file") from None
        raise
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


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value
