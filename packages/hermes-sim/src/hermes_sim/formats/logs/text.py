"""A CSV file as people save it: with title rows, a row of units, and any common separator."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

from hermes_sim.formats.logs.samples import Floats, unreadable
from hermes_sim.formats.logs.tables import BLANKS, Batch, Table, Wanted
from hermes_sim.formats.logs.units import DIMENSIONS, factor

_SEPARATORS = ",;\t| "
_HEAD_LINES, _HEAD_CHARACTERS, _BATCH_CHARACTERS = 300, 2**21, 2**22
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


class _Header(NamedTuple):
    """The widest is the best, and of those the last."""

    width: int
    row: int
    separator: str


def _rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    """One for each line, so that a stray quotation mark cannot swallow the next."""
    if not any('"' in line for line in lines) and separator != " ":
        return [line.rstrip("\n").split(separator) for line in lines]
    reader = csv.reader([], delimiter=separator, skipinitialspace=True).dialect
    return [next(csv.reader([line.strip(" \n")], reader), []) for line in lines]


def _is_numeric(cells: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell.strip()) for cell in cells)


def _is_units(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip(" -[]()")]
    known = [any(factor(c, each) for each in DIMENSIONS.values() if each) for c in filled]
    only_dashes = not filled and any(map(str.strip, cells))
    return (only_dashes or 2 * sum(known) > len(filled)) and not _is_numeric(cells)


def _headers(lines: Sequence[str], separator: str) -> Iterator[_Header]:
    """Rows of names, with as many as the rows of numbers below them have cells."""
    rows, below = _rows(lines, separator), 0
    for index in reversed(range(len(rows))):
        if _is_numeric(rows[index]):
            below = max(below, len(rows[index]))
        elif not _is_units(rows[index]) and not (below and lines[index].startswith("##")):
            yield _Header(min(sum(bool(c.strip()) for c in rows[index]), below), index, separator)


class TextTable(Table):
    """Attributes:
    short_rows: The numbers of cells, below that of the names, that a row may have.
    """

    format = "CSV"

    def __init__(self, stream: BinaryIO, file: str, decimal: str | None) -> None:
        self._stream, self.file = stream, file
        with self._text() as text:
            lines = text.read(_HEAD_CHARACTERS).split("\n")[:_HEAD_LINES]
        if any("\0" in line for line in lines):
            raise unreadable(file, "it is not CSV, Parquet, MDF, OSI or MCAP", "save it as one")
        header = self._header(lines)
        self._separator, self._skipped = header.separator, header.row + 1
        rows = [[cell.strip() for cell in row] for row in _rows(lines, header.separator)]
        names = rows[header.row]
        while not names[-1]:
            names.pop()
        super().__init__(file, [names[0].removeprefix("# "), *names[1:]])
        self.titles, self.short_rows = rows[: header.row], range(0)
        if _is_units(under := rows[self._skipped]):
            self.units = dict(zip(self.columns, under, strict=False))
            self._skipped += 1
        self._head = [row for row in rows[self._skipped : -1] if any(row)]
        self._decimal = decimal

    def _header(self, lines: Sequence[str]) -> _Header:
        for separators in _SEPARATORS[:-1], _SEPARATORS[-1]:
            with contextlib.suppress(csv.Error):
                found = [header for each in separators for header in _headers(lines, each)]
                if found and max(found).width > 1:
                    return max(found)
        fix = "it needs a row of column names, with rows of numbers below it"
        raise unreadable(self.file, "it holds no table", fix)

    @contextlib.contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        self._stream.seek(0)
        encoding = json.detect_encoding(self._stream.read(4))
        self._stream.seek(0)
        # Numbers are the same in every 8-bit encoding, and a name that differs is not found.
        text = io.TextIOWrapper(self._stream, encoding, errors="replace")
        try:
            yield text
        finally:
            text.detach()

    def first_rows(self, name: str) -> list[str]:
        place = self.columns.index(self.find(name))
        return [row[place] for row in self._head if place < len(row)]

    def _decimal_mark(self, wanted: Sequence[Wanted]) -> str:
        cells = [cell for each in wanted if not each.text for cell in self.first_rows(each.column)]
        commas = [cell for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
        if not commas or any("." in cell for cell in cells):
            return "."
        if all(map(_MAY_BE_THOUSANDS.fullmatch, commas)):
            why = f"the comma in {commas[0]} may mark decimals or thousands"
            raise unreadable(self.file, why, 'write decimal: "," in the map, or remove the commas')
        return ","

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[Batch]:
        mark, line = self._decimal or self._decimal_mark(wanted), self._skipped + 1
        places = [self.columns.index(each.column) for each in wanted]
        with self._text() as text:
            for _ in range(self._skipped):
                text.readline()
            while lines := text.readlines(_BATCH_CHARACTERS):
                quick = self._plain(lines, wanted, places) if mark == "." else None
                yield quick or self._checked(lines, line, wanted, places, mark)
                line += len(lines)

    def _plain(self, lines: list[str], wanted: Sequence[Wanted], places: list[int]) -> Batch | None:
        """NumPy's reader is five times as fast, for full rows of finite numbers."""
        counts = set(map(str.count, lines, itertools.repeat(self._separator)))
        even = counts == {len(self.columns) - 1} or (
            counts == {len(self.columns)}
            and all(line.rstrip(" \n").endswith(self._separator) for line in lines)
        )
        if not even or self._separator == " " or '"' in "".join(lines):
            return None
        types = [(str(n), object if each.text else float) for n, each in enumerate(wanted)]
        try:
            rows = np.loadtxt(lines, types, None, self._separator, usecols=places, ndmin=1)
        except ValueError:
            return None
        batch = {each: rows[str(n)] for n, each in enumerate(wanted)}
        return batch if all(k.text or np.isfinite(v).all() for k, v in batch.items()) else None

    def _checked(
        self, lines: list[str], first: int, wanted: Sequence[Wanted], places: list[int], mark: str
    ) -> Batch:
        numbered, width = [], len(self.columns)
        try:
            rows = _rows(lines, self._separator)
        except csv.Error as error:
            raise unreadable(self.file, str(error), "check its quotation marks", first) from None
        for line, row in enumerate(rows, first):
            if not any(map(str.strip, row)) or row[0].startswith("# "):
                continue
            if len(row) != width:
                short = len(row) < width and len(row) not in self.short_rows
                if short or any(map(str.strip, row[width:])):
                    why = f"this row has {len(row)} cells, and there are {width} columns"
                    raise unreadable(self.file, why, "mend the row, or remove it", line)
                row += [""] * (width - len(row))
            numbered.append((line, row))
        return {
            each: np.array([row[place] for _, row in numbered], object)
            if each.text
            else self._numbers(numbered, place, mark)
            for each, place in zip(wanted, places, strict=True)
        }

    def _numbers(self, numbered: list[tuple[int, list[str]]], place: int, mark: str) -> Floats:
        if mark == ".":
            with contextlib.suppress(ValueError):
                numbers = np.array([row[place] or "nan" for _, row in numbered], float)
                if not np.isinf(numbers).any():
                    return numbers
        return np.array([self._number(row[place], line, place, mark) for line, row in numbered])

    def _number(self, cell: str, line: int, place: int, mark: str) -> float:
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        if text.lower() in BLANKS:
            return math.nan
        with contextlib.suppress(ValueError):
            number = float(text.replace(mark, "."))
            if math.isfinite(number) and (mark == "." or "." not in text):
                return number
        why = f"{cell.strip()[:40]!r} in {self.columns[place]} is not a number"
        fix = f"write a plain number with {mark!r} as its decimal mark, or leave the cell blank"
        raise unreadable(self.file, why, fix, line)
