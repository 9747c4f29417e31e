"""An ASAM MDF file, through asammdf. Each group of channels has a clock of its own."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from hermes_evidence._kit.errors import HermesError
from hermes_sim.formats.logs.samples import needs_extra, unreadable
from hermes_sim.formats.logs.tables import OWN_TIME, Batch, Table, Wanted

_TIME_SYNC = 1


class MdfTable(Table):
    """A name that several groups have is written `name@group`."""

    format = "MDF"
    has_own_time = True

    def __init__(self, stream: BinaryIO, file: str) -> None:
        try:
            import asammdf
        except ImportError:
            raise needs_extra(file, "asammdf", "mdf") from None
        self.file = file
        opener: Any = asammdf.MDF  # Its annotations leave out a stream, and the options.
        with self._explained():
            self._source = opener(stream, process_bus_logging=False)
        found = [
            (channel, group, index)
            for group, part in enumerate(self._source.groups)
            for index, channel in enumerate(part.channels)
            if index != self._source.masters_db.get(group)
        ]
        known, self._places = self._source.channels_db, {}
        stated = {}
        for channel, group, index in found:
            name = channel.name + f"@{group}" * (len(known.get(channel.name, ())) > 1)
            self._places[name] = group, index
            stated[name] = self._source.get_channel_unit(group=group, index=index) or ""
        super().__init__(file, list(self._places))
        self.units = stated

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except HermesError:
            raise
        except Exception as error:  # asammdf has no one class for a damaged file.
            raise unreadable(
                self.file, f"it is not sound MDF: {error}", "export it again"
            ) from None

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[Batch]:
        for group in dict.fromkeys(self._places[each.column][0] for each in wanted):
            master = self._source.masters_db.get(group)
            clock = None if master is None else self._source.groups[group].channels[master]
            if clock is None or getattr(clock, "sync_type", _TIME_SYNC) != _TIME_SYNC:
                raise unreadable(self.file, f"its group {group} is not sampled by time")
            with self._explained():
                own = [each for each in wanted if self._places[each.column][0] == group]
                batch = {each: self._values(each) for each in own}
                batch[OWN_TIME] = np.asarray(self._source.get_master(group), float)
            yield batch

    def _values(self, wanted: Wanted) -> NDArray[Any]:
        group, index = self._places[wanted.column]
        signal = self._source.get(group=group, index=index, ignore_invalidation_bits=True)
        samples, numeric = signal.samples, signal.samples.dtype.kind in "biuf"
        if samples.ndim != 1 or not (numeric or wanted.text):
            raise unreadable(self.file, f"{wanted.column} does not hold plain numbers")
        if wanted.text:
            texts = samples.astype(str) if numeric else np.char.decode(samples, errors="replace")
            values: NDArray[Any] = texts.astype(object)
        else:
            values = samples.astype(float)
        if signal.invalidation_bits is not None:
            values[np.asarray(signal.invalidation_bits, bool)] = "" if wanted.text else np.nan
        return values
