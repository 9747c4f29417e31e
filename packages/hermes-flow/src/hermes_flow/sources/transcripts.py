"""Reading a host that keeps one JSONL file for each session."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..model.values import FlowError, mapping
from .capture import Capture
from .json_files import read_rows
from .reader import Reader
from .rows import folded
from .selection import Selection
from .threads import Thread

_CALL_WORDS = re.compile(r"(?i)call|tool|exec|command")
_CALL_KEYS = re.compile(r"(?i)call_?id|tool_?(?:use_?id|name|input|calls)|arguments")
_KIND = re.compile(r"[\w.:/-]{1,60}")
_DEPTH_SEARCHED = 4


class TranscriptReader(Reader):
    """A subclass reads rows into `threads`, and says which files belong together."""

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self.threads: dict[str, Thread] = {}

    def files(self, folder: Path) -> Iterable[Path]:
        return folder.rglob("*.jsonl")

    def ties(self, file: Path) -> set[str]:
        """Ids from the start of the file: its session's, and those that its relatives have too.

        Empty if the host did not write it.
        """
        raise NotImplementedError

    def owns(self, path: Path) -> bool:
        files = self.files(path) if path.is_dir() else [path] * (path.suffix == ".jsonl")
        return any(map(self.ties, files))

    def read_store(self, path: Path | None, selection: Selection, *, all_profiles: bool) -> None:
        self.capture.sources.append(self.host)
        places = [path] if path else self.places()
        found = (
            file for place in places for file in (self.files(place) if place.is_dir() else [place])
        )
        ends: list[float] = []  # When each family that was read was last active.
        for ids, files in self.families({file.resolve() for file in found if file.is_file()}):
            written = max(map(_written, files))
            enough = selection.last and sum(end > written for end in ends) >= selection.last
            if enough or written < (selection.since or 0):
                break
            if not selection.session_ids or selection.may_name(ids):
                for file in sorted(files, key=_written):
                    self.read_file(file)
                own = (self.threads[each].agent for each in ids & self.threads.keys())
                ends.append(max((agent["last_active_at"] or 0 for agent in own), default=0))

    def families(self, files: Iterable[Path]) -> list[tuple[set[str], list[Path]]]:
        """The files that share an id, with those ids. The last to be written comes first."""
        by_id: dict[str, tuple[set[str], list[Path]]] = {}
        for file in sorted(files):
            family = (self.ties(file) or {str(file)}, [file])
            for other in {id(by_id[tie]): by_id[tie] for tie in family[0] if tie in by_id}.values():
                family[0].update(other[0])
                family[1].extend(other[1])
            by_id |= dict.fromkeys(family[0], family)
        distinct = {id(family): family for family in by_id.values()}.values()
        return sorted(distinct, key=lambda family: -max(map(_written, family[1])))

    def read_file(self, file: Path) -> None:
        self.open_file(file)
        try:
            for line, given in read_rows(file, may_be_empty=True):
                where, row = f"{file.name} {line}", folded(given)
                if not row:
                    self.capture.note("unreadable_row", f"{where}: not a JSON object")
                elif not self.read_row(row, where):
                    self.unknown(row.get("type"), row, where)
        except FlowError:
            self.capture.note("unreadable_file", file.name)

    def unknown(self, kind: Any, row: Mapping[str, Any], where: str) -> None:
        """Count what this version of Flow does not know. If it could be a call, that is a loss."""
        named = kind if isinstance(kind, str) and _KIND.fullmatch(kind) else "no type"
        self.capture.note("unknown_line", named)
        if _CALL_WORDS.search(named) or _holds_call(row, _DEPTH_SEARCHED):
            self.capture.note("undecoded_call", where)


def _holds_call(value: Any, depth: int) -> bool:
    if isinstance(value, Mapping):
        if value.get("type") == "tool_use" or any(map(_CALL_KEYS.fullmatch, map(str, value))):
            return True
        value = list(value.values())
    return depth > 0 and isinstance(value, list) and any(_holds_call(v, depth - 1) for v in value)


def _written(file: Path) -> float:
    with contextlib.suppress(OSError):
        return file.stat().st_mtime
    return 0


def first_rows(file: Path, holding: bytes, lines: int | None) -> Iterator[dict[str, Any]]:
    """A quick look: the rows that hold these bytes, among so many of the file's first lines."""
    with contextlib.suppress(OSError), file.open("rb") as stream:
        yield from (mapping(line) for line in itertools.islice(stream, lines) if holding in line)
