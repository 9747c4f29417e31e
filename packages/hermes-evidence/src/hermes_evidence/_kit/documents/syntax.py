"""YAML and JSON text to plain data, remembering the line of every value."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.errors import ConfigurationError, Problem

MAX_DEPTH = 64
MAX_VALUES = 1_000_000

FieldPath = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)
_WORDS: dict[str, bool | None] = {"true": True, "false": False, "null": None, "~": None, "": None}


@frozen
class Document:
    """Parsed data with the name of its source. `lines` is asked only when there is an error."""

    data: Any
    file: str | None = None
    lines: Callable[[], dict[FieldPath, int]] = field(default=dict, eq=False, repr=False)

    def line_of(self, path: FieldPath) -> int | None:
        """The line of the value at `path`, or of its nearest ancestor that was written."""
        lines = self.lines()
        return next((lines[path[:n]] for n in range(len(path), -1, -1) if path[:n] in lines), None)

    def problem(self, path: FieldPath, why: str, fix: str | None = None) -> Problem:
        return Problem(why, fix, self.file, self.line_of(path), field_name(path))


def field_name(path: FieldPath) -> str | None:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(parts).lstrip(".") or None


def _unreadable(
    file: str, why: str, fix: str, line: int | None = None, path: FieldPath = ()
) -> ConfigurationError:
    return ConfigurationError(
        f"cannot read {file}", why, fix=fix, file=file, line=line, field=field_name(path)
    )


def decode_text(data: bytes, file: str) -> str:
    """UTF-8, UTF-16 or UTF-32. Stored fleet records hold traces in each, so all must stay."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        why = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        line = data.count(b"\n", 0, error.start) + 1
        raise _unreadable(file, why, "save the file as UTF-8", line) from None
    if "\0" in text:
        raise _unreadable(file, "it holds NUL bytes", "save the file as UTF-8 text")
    return text


def parse_scalar(text: str) -> str | int | float | bool | None:
    """An unquoted value as YAML 1.2 reads it: `no` and `2026-01-01` stay text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return text


def parse_yaml(text: str, file: str) -> Document:
    builder = _YamlBuilder(text, file)
    return Document(builder.build(), file, lambda: builder.lines)


class _RepeatedKeyError(Exception):
    pass


def parse_json(text: str, file: str) -> Document:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) != len(pairs):
            raise _RepeatedKeyError
        return mapping

    def as_yaml() -> Document:
        # JSON is YAML but for tabs, and the slower YAML parser knows about lines.
        return parse_yaml(text.replace("\t", " "), file)

    @functools.cache
    def lines() -> dict[FieldPath, int]:
        try:
            # A longer file was written by a program, and would take many seconds.
            return as_yaml().lines() if len(text) < 2**20 else {}
        except ConfigurationError:
            return {}

    try:
        data = json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise _unreadable(file, f"not JSON: {error.msg}", "mend the syntax", error.lineno) from None
    except (_RepeatedKeyError, RecursionError):
        as_yaml()
        raise _unreadable(file, "a key is repeated", "keep one of them") from None
    except ValueError:
        raise _unreadable(file, "a number has too many digits", "shorten it") from None
    if _depth(data) > MAX_DEPTH:
        raise _unreadable(file, f"it nests deeper than {MAX_DEPTH} levels", "flatten it")
    return Document(data, file, lines)


def _depth(data: Any) -> int:
    depth, level = 0, [data]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [c for item in level for c in (item.values() if isinstance(item, dict) else item)]
    return depth


class _YamlBuilder:
    """Builds data from parser events, so that limits apply before anything is expanded."""

    def __init__(self, text: str, file: str) -> None:
        self.lines: dict[FieldPath, int] = {}
        self._text = text
        self._file = file
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._events: Iterator[Any] = iter(())

    def build(self) -> Any:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        self._events = events = YAML(typ="safe", pure=True).parse(self._text)
        documents: list[Any] = []
        try:
            for event in self._events:
                if type(event).__name__ != "DocumentStartEvent":
                    continue
                document = self._value(next(self._events), ())
                if document is not None and documents:
                    raise self._refuse("it holds a second document", "remove the ---", event, ())
                if document is not None:
                    documents.append(document)
        except (YAMLError, AssertionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            line = mark.line + 1 if mark else None
            raise _unreadable(
                self._file, f"not YAML: {problem}", self._fix(problem), line
            ) from None
        finally:
            events.close()  # Left to the collector, it may be closed where no stack is free.
        return documents[0] if documents else None

    def _fix(self, problem: str) -> str:
        if "\\t" in problem:
            return "indent with spaces, not tabs"
        if "`" in problem:
            return "remove the Markdown fence, or put the text in quotes"
        if ":\N{NO-BREAK SPACE}" in self._text:
            return "a no-break space follows a colon; make it a plain space"
        return "mend the syntax"

    def _refuse(self, why: str, fix: str, event: Any, path: FieldPath) -> ConfigurationError:
        return _unreadable(self._file, why, fix, event.start_mark.line + 1, path[:8])

    def _value(self, event: Any, path: FieldPath) -> Any:
        self.lines.setdefault(path, event.start_mark.line + 1)
        kind, before = type(event).__name__, self._values
        if kind == "AliasEvent":
            return self._alias(event, path)
        self._count(1, 0, event, path)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(f"the tag {event.tag} is not supported", "remove it", event, path)
        value: Any
        if kind == "ScalarEvent":
            value = event.value if event.style or event.tag else parse_scalar(event.value)
        elif kind == "SequenceStartEvent":
            items = self._until("SequenceEndEvent")
            value = [self._value(item, (*path, index)) for index, item in enumerate(items)]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _alias(self, event: Any, path: FieldPath) -> Any:
        if event.anchor not in self._anchors:
            why = f"the alias *{event.anchor} refers to nothing complete"
            raise self._refuse(why, "define its anchor above it", event, path)
        value, size = self._anchors[event.anchor]
        self._count(size, 0, event, path)
        self._count(0, _depth(value), event, path)
        return value

    def _count(self, values: int, depth: int, event: Any, path: FieldPath) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            why, fix = f"it holds more than {MAX_VALUES:,} values", "split the file"
            if self._anchors:
                why, fix = f"with its aliases expanded {why}", f"use fewer aliases, or {fix}"
            raise self._refuse(why, fix, event, path)
        if len(path) + depth > MAX_DEPTH:
            raise self._refuse(
                f"it nests deeper than {MAX_DEPTH} levels", "flatten it", event, path
            )

    def _until(self, end: str) -> Iterator[Any]:
        while type(event := next(self._events)).__name__ != end:
            yield event

    def _mapping(self, path: FieldPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._until("MappingEndEvent"):
            if type(event).__name__ != "ScalarEvent":
                raise self._refuse("a key must be plain text", "quote it", event, path)
            key = event.value
            if key in own:
                why = f"the key is repeated; it is also on line {self.lines[(*path, key)]}"
                raise self._refuse(why, "keep one of them", event, (*path, key))
            self.lines[(*path, key)] = event.start_mark.line + 1
            own[key] = value = self._value(next(self._events), (*path, key))
            if key == "<<":
                own[key] = value if isinstance(value, list) else [value]
                if not all(isinstance(source, dict) for source in own[key]):
                    raise self._refuse("<< merges only mappings", "alias a mapping", event, path)
        merged: dict[str, Any] = {}
        for source in reversed(own.pop("<<", [])):
            merged |= source
        return merged | own
