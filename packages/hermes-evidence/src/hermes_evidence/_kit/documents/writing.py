"""Objects to plain data, and plain data to YAML whose bytes never depend on a library version."""

from __future__ import annotations

import enum
import functools
import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from hermes_evidence._kit.documents.syntax import parse_scalar

_WIDTH = 100
_PLAIN = frozenset([type(None), float, str, int, bool])
_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*( [A-Za-z0-9_./-]+)*")
_BOOLEAN_IN_OLD_YAML = {"y", "n", "yes", "no", "on", "off"}
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


# Each item's key or dash, its text on one line, and its own items.
_Parts = list[tuple[str, str, "_Parts | None"]]


@functools.cache
def _stored_fields(cls: type) -> tuple[tuple[str, bool], ...] | None:
    if not attrs.has(cls):
        return None
    fields = [a for a in attrs.fields(cls) if a.init]
    fields.sort(key=lambda a: a.name not in ("kind", "schema_version", "type"))
    return tuple((a.name, a.default is None) for a in fields)


def _members(value: Any) -> Mapping[str, Any] | None:
    """Of an attrs instance or a mapping. A field left at a default of None is omitted."""
    cls: type = type(value)
    if (fields := _stored_fields(cls)) is None:
        return value if isinstance(value, Mapping) else None
    return {
        name: item
        for name, optional in fields
        if (item := getattr(value, name)) is not None or not optional
    }


def to_plain(value: Any) -> Any:
    """Dicts, lists and scalars. A field left at a default of None is omitted."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, (list, tuple)):
        return [to_plain(item) for item in value]
    if (members := _members(value)) is not None:
        return {k: item if type(item) in _PLAIN else to_plain(item) for k, item in members.items()}
    if isinstance(value, enum.Enum):
        return value.value
    raise TypeError(f"{type(value).__name__} cannot be stored")


def dump_yaml(value: Any) -> bytes:
    """YAML that `parse` reads back to exactly `to_plain(value)`."""
    parts: _Parts = []
    flow = _flow(value, parts)
    return ("\n".join(_block(parts, "") if parts else [flow]) + "\n").encode()


def _block(parts: _Parts, indent: str) -> list[str]:
    lines = []
    for lead, flow, inner in parts:
        if not inner or len(indent) + len(lead) + len(flow) < _WIDTH:
            lines.append(f"{indent}{lead} {flow}")
            continue
        below = _block(inner, indent + "  ")
        if lead == "-":
            below[0] = f"{indent}- {below[0].lstrip(' ')}"
        else:
            lines.append(indent + lead)
        lines += below
    return lines


def _flow(value: Any, parts: _Parts) -> str:
    """The value on one line. Its items are added to `parts`, in case that line is too long."""
    inner: _Parts | None
    if isinstance(value, (list, tuple)):
        for item in value:
            parts.append(("-", _flow(item, inner := []), inner))
        return f"[{', '.join([part[1] for part in parts])}]"
    if (members := _members(value)) is None:
        value = to_plain(value)
        return _SPELLINGS[type(value)](value)
    pairs = []
    for key, item in members.items():
        if spell := _SPELLINGS.get(type(item)):
            flow, inner = spell(item), None
        else:
            flow = _flow(item, inner := [])
        parts.append((lead := _text(key) + ":", flow, inner))
        pairs.append(f"{lead} {flow}")
    return f"{{{', '.join(pairs)}}}"


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise ValueError(f"{value} cannot be stored: numbers must be finite")
    return repr(value)


@functools.lru_cache(maxsize=4096)
def _text(text: str) -> str:
    bare = _BARE.fullmatch(text) and text.lower() not in _BOOLEAN_IN_OLD_YAML
    if bare and parse_scalar(text) == text:
        return text
    return _UNPRINTABLE.sub(lambda m: f"\\u{ord(m[0]):04x}", json.dumps(text, ensure_ascii=False))


_SPELLINGS: dict[type, Callable[[Any], str]] = {
    str: _text,
    float: _number,
    int: str,
    bool: {True: "true", False: "false"}.__getitem__,
    type(None): lambda _: "null",
}
