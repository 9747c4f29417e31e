"""What CSV, Parquet and MDF files have in common: named columns, read in batches."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hermes_evidence._kit.errors import suggest
from hermes_sim.formats.logs.samples import unreadable
from hermes_sim.formats.logs.units import spelt, split_name

BLANKS = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--"})


class Wanted(NamedTuple):
    """A column as numbers, with NaN for a blank, or as text."""

    column: str
    text: bool = False


Batch = dict[Wanted, NDArray[Any]]
# The time of a format that keeps it apart from the columns, in seconds.
OWN_TIME = Wanted("")


def key_of(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name).casefold()


class Table:
    """Attributes:
    units: What the file states apart from the columns' names.
    titles: The rows above the names.
    """

    format = ""
    has_own_time = False

    def __init__(self, file: str, columns: Sequence[str]) -> None:
        self.file, self.columns = file, list(columns)
        self.units: dict[str, str] = {}
        self.titles: list[list[str]] = []

    def has(self, *names: str) -> bool:
        return set(map(key_of, names)) <= set(map(key_of, self.columns))

    def find(self, name: str) -> str:
        """Letter case and spacing do not count, unless two columns differ only in them."""
        found = [column for column in self.columns if column == name]
        found = found or [column for column in self.columns if key_of(column) == key_of(name)]
        if not found:
            raise unreadable(self.file, f"it has no column {name}", suggest(name, self.columns))
        if len(found) > 1:
            raise unreadable(self.file, f"{len(found)} columns are named {name}", "rename one")
        return found[0]

    def unit_of(self, column: str) -> str | None:
        return spelt(self.units.get(column, "")) or split_name(column)[1]

    def first_rows(self, name: str) -> list[str]:
        """Some of a column's first cells, where they cost nothing to read."""
        return []

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[Batch]:
        """A batch may lack columns that do not share its times."""
        raise NotImplementedError
