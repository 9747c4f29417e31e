"""Large stored documents: a checked header, and `columns` of plain values, as one JSON line.

With no line ending in it, Git cannot change such a file's digest on the way to another system.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np

from hermes_evidence import ConfigurationError, InvalidEvidenceError
from hermes_evidence._kit.documents import Document, structure, to_plain
from hermes_evidence._kit.encoding import decode, encode
from hermes_fleet.arrays import Floats, Ints

T = TypeVar("T")


def pack(header: object, columns: Mapping[str, Any]) -> bytes:
    lists = {name: c.tolist() if isinstance(c, np.ndarray) else c for name, c in columns.items()}
    return encode(to_plain(header) | {"columns": lists})


def unpack(data: bytes, file: str, header: type[T], made_by: str) -> tuple[T, Columns]:
    fix = f"name a file that `{made_by}` wrote"
    try:
        document = decode(data, file=file)
    except InvalidEvidenceError:
        document = None
    if not (isinstance(document, dict) and isinstance(document.get("columns"), dict)):
        raise ConfigurationError(f"cannot read {file}", "it is not an imported file", fix=fix)
    columns = Columns(document.pop("columns"), file, fix)
    return structure(Document(document, file), header), columns


class Columns:
    """Each is checked as it is taken. A `count` of None allows any length."""

    def __init__(self, lists: Mapping[str, Any], file: str, fix: str) -> None:
        self._lists, self._file, self._fix = lists, file, fix

    def refuse(self, name: str) -> NoReturn:
        why = f"its column {name} is missing or damaged"
        raise ConfigurationError(f"cannot read {self._file}", why, fix=self._fix)

    def _take(self, name: str, count: int | None, *types: type) -> list[Any]:
        values = self._lists.get(name)
        if not isinstance(values, list) or count not in (None, len(values)):
            self.refuse(name)
        if not set(map(type, values)) <= set(types):
            self.refuse(name)
        return values

    def texts(self, name: str, count: int | None) -> list[str]:
        return self._take(name, count, str)

    def ints(self, name: str, count: int | None, least: int, most: int) -> Ints:
        values = self._take(name, count, int)
        if values and not least <= min(values) <= max(values) <= most:
            self.refuse(name)
        return np.array(values, np.int64)

    def coordinates(self, count: int) -> Floats:
        """Rows of latitude and longitude."""
        points = np.array([self._take(name, count, float, int) for name in ("lat", "lon")], float).T
        if (abs(points) > (90, 180)).any():
            self.refuse("lat or lon")
        return points

    def __contains__(self, name: str) -> bool:
        return name in self._lists
