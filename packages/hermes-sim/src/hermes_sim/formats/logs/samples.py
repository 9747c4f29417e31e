"""A log in memory: each actor's samples as they were logged, in SI units."""

from __future__ import annotations

from array import array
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
    _parts: dict[tuple[str, ...], list[array[float]]] = field(factory=dict)

    def add(self, times: Floats, channels: Mapping[str, Floats]) -> None:
        """Channels that come together share their times."""
        new = (times, *channels.values())
        kept = self._parts.setdefault(tuple(channels), [array("d") for _ in new])
        for column, values in zip(kept, new, strict=True):
            column.frombytes(values.tobytes())

    @property
    def count(self) -> int:
        return sum(len(column) for part in self._parts.values() for column in part)

    @property
    def span_s(self) -> float:
        times = [np.frombuffer(part[0]) for part in self._parts.values() if part[0]]
        return max((float(np.ptp(each)) for each in times), default=0.0)

    def signals(self, file: str) -> dict[str, Signal]:
        """In order of time, and without blanks. A channel that is all blank is left out."""
        found = {}
        for names, (times, *columns) in self._parts.items():
            for name, column in zip(names, columns, strict=True):
                signal = self._tidied(file, name, np.frombuffer(times), np.frombuffer(column))
                if len(signal.times):
                    found[name] = signal
        return found

    def _tidied(self, file: str, name: str, times: Floats, values: Floats) -> Signal:
        known = ~np.isnan(values)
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
