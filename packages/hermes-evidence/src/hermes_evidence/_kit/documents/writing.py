"""Objects to plain data, and plain data to YAML whose bytes never depend on a library version."""

from __future__ import annotations

import enum
import functools
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from hermes_evidence._kit.documents.syntax import parse_scalar

_WIDTH = 100
_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*( [A-Za-z0-9_./-]+)*")
_BOOLEAN_IN_OLD_YAML = {"y", "n", "yes", "no", "on", "off"}
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@functools.cache
def _stored_fields(cls: type) -> tuple[tuple[str, bool], ...]:
    fields = [a for a in attrs.fields(cls) if a.init]
    fields.sort(key=lambda a: a.name not in ("kind", "schema_version", "type"))
    return tuple((a.name, a.default is None) for a in fields)


def to_plain(value: Any) -> Any:
    """Dicts, lists and scalars. A field left at a default of None is omitted."""
    if value is None or type(value) in (float, str, int, bool):
        return value
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if attrs.has(cls := type(value)):
        fields = ((name, getattr(value, name), optional) for name, optional in _stored_fields(cls))
        return {
            n: to_plain(item) for n, item, optional in fields if not (optional and item is None)
        }
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, enum.Enum):
        return value.value
    raise TypeError(f"{cls.__name__} cannot be stored")


def dump_yaml(value: Any) -> bytes:
    """YAML that `parse` reads back to exactly `to_plain(value)`."""
    plain = to_plain(value)
    lines = _block(plain, "") if plain and isinstance(plain, dict | list) else [_flow(plain)]
    return "".join(f"{line}\n" for line in lines).encode()


def _block(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    is_mapping = isinstance(value, dict)
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        lead = f"{indent}{_flow(key)}:" if is_mapping else f"{indent}-"
        flow = _flow(item)
        if not (item and isinstance(item, dict | list)) or len(lead) + len(flow) < _WIDTH:
            yield f"{lead} {flow}"
            continue
        lines = _block(item, indent + "  ")
        yield lead if is_mapping else f"{lead} {next(lines).lstrip(' ')}"
        yield from lines


def _flow(value: Any) -> str:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{value} cannot be stored: numbers must be finite")
        return repr(value)
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_text(k)}: {_flow(item)}" for k, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_flow(item) for item in value]) + "]"
    return json.dumps(value)


@functools.lru_cache(maxsize=4096)
def _text(text: str) -> str:
    bare = _BARE.fullmatch(text) and text.lower() not in _BOOLEAN_IN_OLD_YAML
    if bare and parse_scalar(text) == text:
        return text
    return _UNPRINTABLE.sub(lambda m: f"\\u{ord(m[0]):04x}", json.dumps(text, ensure_ascii=False))
