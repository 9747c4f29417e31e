"""From a table's columns to each actor's samples, as a map says."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hermes_sim.formats.logs import units
from hermes_sim.formats.logs.maps import SIZES, ActorMap, Channel, LogMap
from hermes_sim.formats.logs.samples import Floats, Track, require_room, unreadable
from hermes_sim.formats.logs.tables import BLANKS, OWN_TIME, Batch, Table, Wanted
from hermes_sim.world.action import MAX_WARNING

_WORDS = {"true": 1.0, "on": 1.0, "yes": 1.0, "false": 0.0, "off": 0.0, "no": 0.0}
_CLOCK = re.compile(r"(\d{1,3}):(\d\d):(\d\d(?:[.,]\d+)?)")
_WHOLE = re.compile(r"(-?\d+)[.,]0*")
_MAX_MAGNITUDE = 1e11


def _label(cell: str) -> str:
    """A spreadsheet or a data frame may have turned the id 7 into 7.0."""
    text = cell.strip()
    return match[1] if (match := _WHOLE.fullmatch(text)) else text


def _each(cells: NDArray[Any], convert: Callable[[str], float]) -> Floats:
    texts = cells.tolist()
    numbers = {text: convert(text) for text in dict.fromkeys(texts)}
    return np.fromiter(map(numbers.__getitem__, texts), float, len(texts))


class _Source:
    """One channel of a map, bound to its column."""

    def __init__(self, table: Table, name: str, channel: Channel) -> None:
        self._file, self._channel, self._factor = table.file, channel, 1.0
        self._is_warning, dimension = name == "warning", units.DIMENSIONS[name]
        text = not dimension or channel.values is not None or channel.unit == units.DATE
        self.wanted = None if channel.column is None else Wanted(table.find(channel.column), text)
        self._words = {_label(k).casefold(): v for k, v in (channel.values or {}).items()}
        if dimension and channel.unit != units.DATE:
            self._factor = units.factor(channel.unit or "", dimension) or 1.0
            stated = table.unit_of(self.wanted.column) if self.wanted else None
            if stated and units.factor(stated, dimension) not in (None, self._factor):
                why = f"it gives {channel.column} in {stated}, and the map in {channel.unit}"
                raise unreadable(table.file, why, "correct the one that is wrong")
        self._factor *= 1.0 if channel.scale is None else channel.scale

    def values(self, batch: Batch, count: int) -> Floats:
        channel = self._channel
        if self.wanted is None:
            return np.full(count, (channel.value or 0.0) * self._factor)
        values = _each(batch[self.wanted], self._number) if self.wanted.text else batch[self.wanted]
        if channel.missing:
            values = np.where(np.isin(values, channel.missing), np.nan, values)
        if channel.blank is not None:
            values = np.where(np.isnan(values), channel.blank, values)
        scaled: Floats = values * self._factor
        if (np.abs(scaled) > _MAX_MAGNITUDE).any():
            why = f"{channel.column} holds {np.nanmax(np.abs(values)):g}, which is no measurement"
            raise unreadable(self._file, why, "check its unit, or list the value under missing")
        if self._is_warning and len(odd := values[(scaled < 0) | (scaled > MAX_WARNING)]):
            why = f"{channel.column} holds {odd[0]:g}, and a warning is from 0 to {MAX_WARNING}"
            fix = "list it under missing if it means not available, or give it a level with values"
            raise unreadable(self._file, why, fix)
        return scaled

    def _number(self, cell: str) -> float:
        word = _label(cell).casefold()
        if word in self._words:
            return self._words[word]
        if word in BLANKS:
            return math.nan
        if self._channel.unit == units.DATE:
            return self._seconds(cell.strip())
        if "*" in self._words:
            return self._words["*"]
        if not self._words:
            with contextlib.suppress(ValueError):
                return _WORDS[word] if word in _WORDS else float(word.replace(",", "."))
        why = f"{cell.strip()[:40]!r} in {self._channel.column} has no number"
        raise unreadable(self._file, why, "give each text a number, with values in the map")

    def _seconds(self, text: str) -> float:
        if clock := _CLOCK.fullmatch(text):
            return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            why = f"{text[:40]!r} in {self._channel.column} is not a time"
            fix = "write it as 2026-03-01T14:05:09.25, or as 14:05:09.25"
            raise unreadable(self._file, why, fix) from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class _Actor:
    """One entry of a map's actors, bound to its columns."""

    def __init__(self, table: Table, name: str, described: ActorMap) -> None:
        self._name, self._described, self._file = name, described, table.file
        self._sources = {n: _Source(table, n, each) for n, each in described.channels.items()}
        self.id, self._kind = (
            None if column is None else Wanted(table.find(column), text=True)
            for column in (described.id, described.kind_column)
        )
        own = (self.id, self._kind, *(source.wanted for source in self._sources.values()))
        self.wanted = [each for each in own if each]

    def collect(self, batch: Batch, times: Floats, tracks: dict[str, Track]) -> None:
        here = {n: s for n, s in self._sources.items() if s.wanted is None or s.wanted in batch}
        surveyed = bool(here) and not self.wanted
        if not (surveyed or any(source.wanted for source in here.values())):
            return
        if self.id and self.id not in batch:
            raise unreadable(self._file, f"{self.id.column} is not sampled with its channels")
        values = {name: source.values(batch, len(times)) for name, source in here.items()}
        for name, rows in self._rows(batch, len(times)):
            track = tracks.setdefault(name, Track(name, self._described, listed=bool(self.id)))
            track.add(times[rows], {n: v[rows] for n, v in values.items() if n not in SIZES})
            for size in values.keys() & SIZES:
                if len(known := values[size][rows][~np.isnan(values[size][rows])]):
                    track.sizes.setdefault(size, []).append(float(np.median(known)))
            if track.kind is None and self._kind and self._kind in batch:
                kinds = {k.casefold(): v for k, v in (self._described.kinds or {}).items()}
                labels = (_label(cell).casefold() for cell in batch[self._kind][rows][:9])
                track.kind = next((kinds[label] for label in labels if label in kinds), None)

    def _rows(self, batch: Batch, count: int) -> Iterator[tuple[str, NDArray[np.intp]]]:
        if self.id is None:
            yield self._name, np.arange(count)
            return
        names: dict[str, int] = {}
        codes = _each(batch[self.id], lambda cell: names.setdefault(_label(cell), len(names)))
        order = np.argsort(codes.astype(np.int32), kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        for name, rows in zip(names, groups, strict=True):
            if name.casefold() not in BLANKS:
                yield name, rows
            elif self._has_position(batch, rows):
                raise unreadable(self._file, f"a row has values, but no {self.id.column}", "add it")

    def _has_position(self, batch: Batch, rows: NDArray[np.intp]) -> bool:
        sources = (self._sources.get(name) for name in ("x", "latitude", "gap"))
        count = len(next(iter(batch.values())))
        return any(s and not np.isnan(s.values(batch, count)[rows]).all() for s in sources)


def read_table(table: Table, log_map: LogMap) -> dict[str, Track]:
    """Each actor by its name."""
    if (log_map.time is None) != table.has_own_time:
        why, fix = "the map names no time column", "add time: {column: NAME, unit: s}"
        if table.has_own_time:
            why, fix = "its channels have their own times", "remove time from the map"
        raise unreadable(table.file, why, fix)
    clock = log_map.time and _Source(table, "time", log_map.time)
    actors = [_Actor(table, name, described) for name, described in log_map.actors.items()]
    wanted = [clock.wanted] if clock and clock.wanted else []
    wanted += [each for actor in actors for each in actor.wanted]
    tracks: dict[str, Track] = {}
    last_s, listed = -math.inf, any(actor.id for actor in actors)
    for batch in table.batches(list(dict.fromkeys(wanted))) if wanted else ():
        if not (count := len(next(iter(batch.values())))):
            continue
        times = clock.values(batch, count) if clock else batch[OWN_TIME]
        if np.isnan(times).any():
            before = times[: np.isnan(times).argmax()]
            place = f"after {before[-1]:.15g} s" if len(before) else "among the first"
            raise unreadable(table.file, f"a row {place} has no time", "add it, or remove the row")
        if not listed:
            _require_order(table.file, np.append(last_s if clock else -math.inf, times))
            last_s = float(times[-1])
        for actor in actors:
            actor.collect(batch, times, tracks)
        require_room(table.file, tracks)
    return tracks


def _require_order(file: str, times: Floats) -> None:
    """A clock that was reset cannot be told from rows that were shuffled."""
    if len(back := np.flatnonzero(np.diff(times) < 0)):
        why = f"its time goes back from {times[back[0]]:.15g} s to {times[back[0] + 1]:.15g} s"
        raise unreadable(file, why, "sort the rows by time, and keep one drive in a file")
