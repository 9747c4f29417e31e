"""Open a log of any format."""

from __future__ import annotations

from typing import BinaryIO

import attrs

from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import ConfigurationError, suggest
from hermes_sim.formats.logs.drafting import draft
from hermes_sim.formats.logs.known import chosen, recognise
from hermes_sim.formats.logs.mapping import read_table
from hermes_sim.formats.logs.maps import LogMap
from hermes_sim.formats.logs.mdf import MdfTable
from hermes_sim.formats.logs.osi import read_osi
from hermes_sim.formats.logs.parquet import ParquetTable
from hermes_sim.formats.logs.samples import Log, Track, unreadable
from hermes_sim.formats.logs.tables import Table
from hermes_sim.formats.logs.text import TextTable

_MCAP = b"\x89MCAP"
_PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"\xfd7zXZ", b"\xd0\xcf\x11\xe0")


def _magic(stream: BinaryIO) -> bytes:
    stream.seek(0)
    head = stream.read(8)
    stream.seek(0)
    return head


def _table(stream: BinaryIO, file: str, decimal: str | None) -> Table | None:
    """None for OSI."""
    magic = _magic(stream)
    if not magic:
        raise unreadable(file, "it is empty")
    if magic.startswith(_MCAP) or file.lower().endswith(".osi"):
        return None
    if magic.startswith(_PACKED):
        raise unreadable(file, "it is an archive or a workbook", "unpack it, or save it as CSV")
    if magic.startswith(b"PAR1"):
        return ParquetTable(stream, file)
    if magic.startswith((b"MDF     ", b"UnFinMF")):
        return MdfTable(stream, file)
    return TextTable(stream, file, decimal)


def map_text(stream: BinaryIO, file: str, ego: str | None) -> str:
    """The map that a known format is read by, or else a draft."""
    if (table := _table(stream, file, None)) is None:
        return documents.dump_yaml(LogMap(ego=ego)).decode()
    known = recognise(table, ego)
    return documents.dump_yaml(known[1]).decode() if known else draft(table)


def read_log(stream: BinaryIO, file: str, given: LogMap) -> Log:
    """A map with no `time` adds to the format's own. `file` is for errors, and tells `.osi`."""
    table = _table(stream, file, given.decimal)
    if table is None:
        return _osi(stream, file, given)
    whole = bool(given.actors) and (given.time is not None or table.has_own_time)
    try:
        known = recognise(table, given.ego)
    except ConfigurationError:
        if not whole:
            raise
        known = None
    if not known and not whole:
        raise ConfigurationError(
            "cannot read the log",
            "Hermes does not know its columns, so it needs a map with a time and actors",
            fix="complete the draft below, which `hermes drive map` saves, and give it as --map",
            file=file,
            details=draft(table),
        )
    log_map = _added(given, known[1], file) if known and not whole else given
    usual = known is not None and (log_map.time, log_map.actors) == (known[1].time, known[1].actors)
    return _log(
        file, known[0] if known else table.format, log_map, usual, read_table(table, log_map)
    )


def _added(given: LogMap, base: LogMap, file: str) -> LogMap:
    for name, actor in given.actors.items():
        if name not in base.actors and not actor.channels:
            raise unreadable(file, f"its own map has no actor {name}", suggest(name, base.actors))
    try:
        return given.over(base)
    except documents.FieldError as error:
        why = f"the map does not fit the format's own: {error}"
        raise unreadable(file, why, "edit the whole map, which `hermes drive map` writes") from None


def _osi(stream: BinaryIO, file: str, given: LogMap) -> Log:
    if given.time or given.actors:
        raise unreadable(file, "OSI has no columns to map", "remove time and actors from the map")
    mcap = _magic(stream).startswith(_MCAP)
    tracks, host = read_osi(stream, file, mcap=mcap, topic=given.topic)
    log_map = attrs.evolve(given, ego=given.ego or (host if host in tracks else None))
    return _log(file, "OSI", log_map, True, tracks)


def _log(file: str, format: str, log_map: LogMap, usual: bool, tracks: dict[str, Track]) -> Log:
    if not (names := [name for name, track in tracks.items() if not track.fixed]):
        raise unreadable(file, "it has no samples of any actor")
    ego = tracks.pop(name := chosen(names, log_map.ego, file))
    log_map = attrs.evolve(log_map, ego=name)
    others = list(tracks.values())
    return Log(file=file, format=format, map=log_map, usual=usual, ego=ego, others=others)
