"""The files below `actions/`: a packed recording for each row, in the rows' order."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterable, Iterator

from hermes_evidence._kit.errors import invalid
from hermes_evidence.bundle import Bundle, BundleWriter

# Few enough that a file fits memory and one case is quickly found.
ROWS_IN_A_FILE = 256

_LENGTH = struct.Struct("<I")


def file_of(index: int) -> str:
    """The file that has the recording of the row with this index."""
    return f"actions/{index // ROWS_IN_A_FILE:06d}.bin"


def files_for(count: int) -> Iterator[str]:
    return map(file_of, range(0, count, ROWS_IN_A_FILE))


def write_recordings(writer: BundleWriter, recordings: Iterable[bytes]) -> None:
    for name, group in itertools.groupby(enumerate(recordings), lambda item: file_of(item[0])):
        with writer.open(name) as stream:
            stream.writelines(_LENGTH.pack(len(data)) + data for _, data in group)


def read_recordings(bundle: Bundle, count: int, first: int = 0) -> Iterator[bytes]:
    """From the row `first` on, of a suite that has `count` rows."""
    for start in range(first - first % ROWS_IN_A_FILE, count, ROWS_IN_A_FILE):
        name = file_of(start)
        found = _split(bundle.read(name), min(ROWS_IN_A_FILE, count - start), name)
        yield from found[max(first - start, 0) :]


def _split(data: bytes, count: int, name: str) -> list[bytes]:
    found: list[bytes] = []
    end = 0
    while len(found) < count and end + _LENGTH.size <= len(data):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, end)[0]
        found.append(data[start:end])
    if (len(found), end) != (count, len(data)):
        raise invalid(f"it does not hold the actions of {count} cases", file=name)
    return found
