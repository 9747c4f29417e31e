"""The rows of a CSV file as people save it: with any usual separator, and titles above."""

from __future__ import annotations

import contextlib
import csv
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TextIO

from hermes_evidence._kit.documents import FieldError

_HEADER_WITHIN_LINES = 30


class CsvRows:
    """`open_text` gives the text afresh for each pass, so that it need not fit in memory.

    The header is the row near the top that has the highest `score`, and then the most cells.
    """

    def __init__(
        self, open_text: Callable[[], TextIO], score: Callable[[Sequence[str]], int]
    ) -> None:
        self._open_text = open_text
        with self._lines() as lines:
            top = list(itertools.islice(lines, _HEADER_WITHIN_LINES))
            candidates = [
                (*next(_records(top[above:], delimiter, above)), delimiter)
                for above in range(len(top))
                for delimiter in ",;\t|"
            ]
        if not candidates:
            raise FieldError("it is empty", fix="check the download")
        best = max(candidates, key=lambda row: (score(row[2]), sum(map(bool, row[2]))))
        self._header_line, _, self.header, self.delimiter = best

    @contextlib.contextmanager
    def _lines(self) -> Iterator[TextIO]:
        try:
            with self._open_text() as stream:
                yield stream
        except UnicodeDecodeError:
            raise FieldError("it is not UTF-8 text", fix="save it as CSV UTF-8") from None
        except (OSError, EOFError, csv.Error) as error:
            raise FieldError(str(error), fix="save or download it again") from None

    def rows(
        self, *, has_header: bool = True, check_quotes: bool = True
    ) -> Iterator[tuple[int, list[str]]]:
        """The line and cells of each row, but for blank ones and the header or repeats of it.

        A short row is filled out with blanks.
        """
        header, width = self.header, len(self.header)
        above = self._header_line - 1 if has_header else 0
        with self._lines() as lines:
            below = itertools.islice(lines, above, None)
            for line, last_line, row in _records(below, self.delimiter, above):
                if check_quotes and last_line > line and self._swallows_rows(row):
                    why = f"a quotation mark on line {line} is not closed"
                    raise FieldError(why, fix="close or remove it")
                if len(row) < width:
                    row += [""] * (width - len(row))
                if any(row) and not (has_header and row[0] == header[0] and row[:width] == header):
                    yield line, row

    def _swallows_rows(self, row: list[str]) -> bool:
        broken = (cell for cell in row if "\n" in cell or "\r" in cell)
        return any(cell.count(self.delimiter) >= len(self.header) - 1 for cell in broken)


def _records(
    lines: Iterable[str], delimiter: str, above: int
) -> Iterator[tuple[int, int, list[str]]]:
    """Each row's first line, last line and cells. `above` lines come before these."""
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), above + 1
    for cells in reader:
        last_line = above + reader.line_num
        yield line, last_line, list(map(str.strip, cells))
        line = last_line + 1
