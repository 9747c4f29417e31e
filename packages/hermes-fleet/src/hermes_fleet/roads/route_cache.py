"""A map's routes, kept on disk under its digest. The cache can save time and change nothing."""

from __future__ import annotations

import contextlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hermes_fleet.arrays import Ints

FindRoutes = Callable[[int], tuple[Ints, Ints]]

_FEWEST_PLACES = 1000  # Below this a search costs no more than a read.
_MAPS_KEPT = 4


def kept_on_disk(search: FindRoutes, digest: str, places: int) -> FindRoutes:
    """Each destination has a fixed slot with a checksum, so that processes need no lock."""
    if places < _FEWEST_PLACES or (path := _prepare(digest)) is None:
        return search
    size = 4 + 8 * places

    def checksum(place: int, row: bytes) -> bytes:
        return zlib.crc32(row, zlib.crc32(f"{digest} {place}".encode())).to_bytes(4)

    def find(place: int) -> tuple[Ints, Ints]:
        with contextlib.suppress(OSError), path.open("rb", buffering=0) as stream:
            slot = os.pread(stream.fileno(), size, place * size)
            if len(slot) == size and slot[:4] == checksum(place, slot[4:]):
                values = np.frombuffer(slot, "<u4", offset=4).astype(np.int64)
                return values[:places], values[places:]
        routes = search(place)
        row = np.array(routes, "<u4").tobytes()
        with contextlib.suppress(OSError), path.open("r+b", buffering=0) as stream:
            os.pwrite(stream.fileno(), checksum(place, row) + row, place * size)
        return routes

    return find


def _prepare(digest: str) -> Path | None:
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hermes-fleet")
        folder.mkdir(parents=True, exist_ok=True)
        (path := folder / f"{digest}.routes-1").touch()
        for old in sorted(folder.glob("*.routes-*"), key=os.path.getmtime)[:-_MAPS_KEPT]:
            old.unlink(missing_ok=True)
    except (OSError, RuntimeError):  # No home, or a read-only one.
        return None
    return path
