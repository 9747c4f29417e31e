"""A Parquet file, through pyarrow."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from numpy.typing import NDArray

from hermes_sim.formats.logs.samples import needs_extra, unreadable
from hermes_sim.formats.logs.tables import Batch, Table, Wanted
from hermes_sim.formats.logs.units import DATE

_BATCH_CELLS = 1_000_000


class ParquetTable(Table):
    format = "Parquet"

    def __init__(self, stream: BinaryIO, file: str) -> None:
        try:
            import pyarrow.parquet
        except ImportError:
            raise needs_extra(file, "pyarrow", "parquet") from None
        self._arrow, self.file = pyarrow, file
        with self._explained():
            self._source = pyarrow.parquet.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
        schema = self._source.schema_arrow
        super().__init__(file, schema.names)
        for column in schema:
            if pyarrow.types.is_timestamp(column.type):
                self.units[column.name] = DATE
            elif pyarrow.types.is_duration(column.type):
                self.units[column.name] = column.type.unit

    @contextlib.contextmanager
    def _explained(self, subject: str = "it is not sound Parquet") -> Iterator[None]:
        try:
            yield
        except (self._arrow.ArrowException, OSError) as error:
            raise unreadable(self.file, f"{subject}: {error}", "export it again") from None

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[Batch]:
        names = list(dict.fromkeys(each.column for each in wanted))
        size = _BATCH_CELLS // len(names)
        with self._explained():
            for batch in self._source.iter_batches(size, columns=names, use_threads=False):
                yield {each: self._converted(batch[each.column], each) for each in wanted}

    def _converted(self, column: Any, wanted: Wanted) -> NDArray[Any]:
        with self._explained(f"{wanted.column} is not {'text' if wanted.text else 'numbers'}"):
            if self._arrow.types.is_duration(column.type):
                column = column.cast("int64")
            cast = column.cast("string" if wanted.text else "float64", safe=False)
        values: NDArray[Any] = (cast.fill_null("") if wanted.text else cast).to_numpy(False)
        return values
