"""A log in memory: each actor's samples as they were logged, in SI units."""

from __future__ import annotations

import mmap
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from attrs import define, field, frozen
from numpy.typing import NDArray

from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence._kit.plugins import install_hint
from hermes_sim.formats.logs.maps import ActorMap, LogMap

Floats = NDArray[np.float64]
MAX_VALUES = 100_000_000
MAX_TRACKS = 20_000
_BLOCK_BYTES = 2**18


def unreadable(
    file: str, why: str, fix: str | None = None, line: int | None = None
) -> ConfigurationError:
    return ConfigurationError("cannot read the log", why, fix=fix, file=file, line=line)


def needs_extra(file: str, package: str, extra: str) -> OperationalError:
    why, fix = f"the {package} package is not installed", install_hint("hermes-sim", extra)
    return OperationalError(f"cannot read {file}", why, fix=fix)


class Signal(NamedTuple):
    times: Floats
    values: Floats


class _Blocks:
    """A table that grows. Its memory is mapped, since the heap would not give it back."""

    def __init__(self) -> None:
        self.count = 0
        self._full: list[Floats] = []
        self._loose: list[Floats] = []

    def add(self, rows: Floats) -> None:
        self.count += rows.size
        self._loose.append(rows)
        if (size := sum(each.nbytes for each in self._loose)) >= _BLOCK_BYTES:
            block = np.frombuffer(mmap.mmap(-1, size)).reshape(len(rows), -1)
            self._full.append(np.concatenate(self._loose, axis=1, out=block))
            self._loose.clear()

    def row(self, number: int) -> Floats:
        return np.concatenate([block[number] for block in (*self._full, *self._loose)])


@define
class Track:
    """One actor. `sizes` are those of `maps.SIZES` that the log itself gives.

    One that is `listed` has rows only while it is there. One that is `fixed` is there throughout.
    """

    name: str
    described: ActorMap
    listed: bool = False
    fixed: bool = False
    kind: str | None = None
    sizes: dict[str, list[float]] = field(factory=dict)
    _parts: dict[tuple[str, ...], _Blocks] = field(factory=dict)

    def add(self, times: Floats, channels: Mapping[str, Floats]) -> None:
        """Channels that come together share their times."""
        rows = np.stack([times, *channels.values()])
        self._parts.setdefault(tuple(channels), _Blocks()).add(rows)

    @property
    def count(self) -> int:
        return sum(part.count for part in self._parts.values())

    @property
    def span_s(self) -> float:
        return max((float(np.ptp(part.row(0))) for part in self._parts.values()), default=0.0)

    def signals(self, file: str) -> dict[str, Signal]:
        """In order of time, and without blanks. A channel that is all blank is left out."""
        found = {}
        for names, part in self._parts.items():
            times = part.row(0)
            for number, name in enumerate(names, 1):
                if len((signal := self._tidied(file, name, times, part.row(number))).times):
                    found[name] = signal
        return found

    def _tidied(self, file: str, name: str, times: Floats, values: Floats) -> Signal:
        if not (known := ~np.isnan(values)).all():
            times, values = times[known], values[known]
        if (np.diff(times) <= 0).any():
            order = np.argsort(times, kind="stable")
            times, values = times[order], values[order]
            again = np.flatnonzero(np.diff(times) == 0)
            if len(other := again[values[again] != values[again + 1]]):
                why = f"{self.name} has two values of {name} at {times[other[0]]:.15g} s"
                fix = "log the time with more digits, and keep one drive in a file"
                raise unreadable(file, why, fix)
            times, values = np.delete(times, again), np.delete(values, again)
        return Signal(times, values)

    def forget(self) -> None:
        """Free the samples."""
        self._parts.clear()


def require_room(file: str, tracks: Mapping[str, Track]) -> None:
    if len(tracks) > MAX_TRACKS:
        why = f"it has more than {MAX_TRACKS:,} actors"
        raise unreadable(file, why, "check the map's id column, or split the log")
    if sum(track.count for track in tracks.values()) > MAX_VALUES:
        raise unreadable(file, f"it holds more than {MAX_VALUES:,} mapped values", "split it")


@frozen(kw_only=True)
class Log:
    """`map` is complete, and names the ego. `usual` says that it is the format's own."""

    file: str
    format: str
    map: LogMap
    usual: bool
    ego: Track
    others: list[Track]
