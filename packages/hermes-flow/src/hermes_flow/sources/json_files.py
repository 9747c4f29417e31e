"""Read JSON and JSONL files as people save them. Errors give a place, never the text there."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ..model.values import FlowError, decoded

MAX_CHARACTERS = 1 << 30  # Of one JSON value. A JSONL file may hold any number of them.
MAX_SETTINGS_CHARACTERS = 1 << 26
LIST_KEYS = ("events", "sessions", "rows")
REMARKS = ("#", "//", "```")
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
SPACE = re.compile(r"\s*")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.expanduser().open("rb") as raw:
            start = raw.peek(16)
            if start.startswith(b"SQLite format 3"):
                raise FlowError(f"{path} is a database, not JSON; pass it with --db")
            with io.TextIOWrapper(raw, json.detect_encoding(start), "surrogateescape") as text:
                yield text
    except OSError as error:
        raise FlowError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise FlowError(f"{path} is not valid UTF-16; save it as UTF-8") from None
    except RecursionError:
        raise FlowError(f"{path} is nested too deeply to read") from None


def _within(text: str, limit: int, path: Path) -> str:
    if len(text) > limit:
        raise FlowError(
            f"{path} holds a JSON value of over {limit:,} characters, which is the limit"
        )
    return text


def _require_utf8(text: str, path: Path, first_line: int = 1) -> None:
    if not text.isascii() and (stray := UNDECODED_BYTE.search(text)):
        line = first_line + text.count("\n", 0, stray.start())
        raise FlowError(f"{path} is not UTF-8 (line {line}); save it as UTF-8")


def _syntax_error(path: Path, error: ValueError) -> FlowError:
    if isinstance(error, json.JSONDecodeError):
        place = f"line {error.lineno}, column {error.colno}"
        return FlowError(f"{path} is not valid JSON: {error.msg} ({place})")
    return FlowError(f"{path}: {error}")


def read_settings(path: Path) -> Any:
    """A file that people edit. A key given twice is refused, as one of the two would be lost."""

    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f"the key {key!r} appears twice in one object")
            found[key] = value
        return found

    with _opened(path) as stream:
        text = _within(stream.read(MAX_SETTINGS_CHARACTERS + 1), MAX_SETTINGS_CHARACTERS, path)
        _require_utf8(text, path)
        try:
            return json.loads(text, object_pairs_hook=refuse_repeats)
        except ValueError as error:
            raise _syntax_error(path, error) from None


def read_rows(path: Path, *, may_be_empty: bool = False) -> Iterator[tuple[str, Any]]:
    """Each row with its place. A line that is not JSON comes as None."""
    with _opened(path) as stream:
        started = False
        for number, raw in enumerate(iter(lambda: stream.readline(MAX_CHARACTERS + 1), ""), 1):
            where = f"line {number}"
            line = _within(raw, MAX_CHARACTERS, path).strip().lstrip("\ufeff")
            if not line or line.startswith(REMARKS):
                continue
            value = decoded(line)
            if value is None and not started and _opens_document(line):
                whole = "\n" * (number - 1) + raw + stream.read(MAX_CHARACTERS + 1)
                _require_utf8(_within(whole, MAX_CHARACTERS, path), path)
                for document in _documents(whole, path):
                    yield from _unwrapped(document, "a value")
                return
            if value is not None:  # A torn row may end inside a character.
                _require_utf8(line, path, number)
            started = True
            yield from _unwrapped(value, where)
    if not (started or may_be_empty):
        raise FlowError(f"{path} is empty")


def _opens_document(line: str) -> bool:
    """Whether a first line that does not parse starts indented JSON, or is a torn JSONL row."""
    return line.startswith("[") or (line.startswith("{") and line.endswith(("{", "[", ",")))


def _documents(text: str, path: Path) -> Iterator[Any]:
    """Indented JSON values, one after another, as jq prints them."""
    decoder, position = json.JSONDecoder(), 0
    while (space := SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except ValueError as error:
            raise _syntax_error(path, error) from None
        yield value


def _unwrapped(value: Any, where: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and not value.keys() & {
        "agents",
        "session_id",
        "sessionId",
        "messages",
    }:
        value = next((value[key] for key in LIST_KEYS if isinstance(value.get(key), list)), value)
    if isinstance(value, list):
        yield from ((f"item {place}", row) for place, row in enumerate(value, 1))
    else:
        yield where, value
