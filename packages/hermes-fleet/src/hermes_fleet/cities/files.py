"""The files that the importers are given, and the optional libraries that read them."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hermes_evidence import ConfigurationError, OperationalError, UsageError
from hermes_evidence._kit.documents import FieldError, read_file
from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.plugins import install_hint
from hermes_evidence._kit.system import write_new_file
from hermes_fleet.loading.sources import MAX_DATA_BYTES
from hermes_fleet.roads.road_map import RoadMap, read_map
from hermes_fleet.world.demand.trips import Trips, read_trips

Location = str | os.PathLike[str]

_MAP_START = b'{"kind":"hermes.fleet-map"'


def library(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        why, fix = f"{module} is not installed", install_hint("hermes-fleet", extra)
        raise OperationalError("cannot read this kind of file", why, fix=fix) from None


def first_bytes(path: Path) -> bytes:
    """They tell a file's format, whatever its name."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        why, fix = "it is a pipe or a device, which can be read only once", "save it to a file"
        raise ConfigurationError(f"cannot read {path}", why, fix=fix)
    try:
        with path.open("rb") as stream:
            return stream.read(4096)
    except OSError:
        return read_file(path)  # Which says why.


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextlib.contextmanager
def reading(*paths: Path) -> Iterator[None]:
    """Give a FieldError the files that it is about."""
    try:
        yield
    except FieldError as error:
        names = ", ".join(map(str, paths))
        raise ConfigurationError(f"cannot read {names}", error.why, fix=error.fix) from None


def check_output(out: Path, force: bool, *inputs: Location | None) -> None:
    """Refused now, rather than after the work."""
    if any(source is not None and out.resolve() == Path(source).resolve() for source in inputs):
        raise UsageError(f"cannot write {out}", "it is one of the inputs", fix="name another file")
    if os.path.lexists(out) and not force:
        raise UsageError(f"cannot write {out}", "it exists", fix="name a new file, or add --force")


def write(out: Path, data: bytes, force: bool) -> dict[str, str]:
    if len(data) > MAX_DATA_BYTES:
        why = f"it would pass the {MAX_DATA_BYTES // 2**20} MiB that a scenario reads"
        raise UsageError(f"cannot write {out}", why, fix="import a smaller part")
    with write_new_file(out, replace=force) as stream:
        stream.write(data)
    return {"file": str(out), "sha256": sha256(data)}


def open_map(path: Location) -> RoadMap:
    return read_map(read_file(path, MAX_DATA_BYTES), str(path))


def open_trips(path: Path) -> Trips:
    return read_trips(read_file(path, MAX_DATA_BYTES), str(path))


def map_of(trips: Trips, demand: Path, network: Location | None) -> Path | None:
    """The map that trips were imported onto: the one that is named, or else one beside them."""
    what = f"cannot use {demand}"
    if (digest := trips.header.map_sha256) is None:
        if network is None:
            return None
        raise UsageError(what, "it was imported with no map", fix="import it again with --network")
    if network is not None and open_map(network).digest != digest:
        fix = f"import it again with --network {network}"
        raise UsageError(what, "it was imported onto another map", fix=fix)
    for path in [Path(network)] if network else sorted(demand.parent.iterdir()):
        readable = path.is_file() and os.access(path, os.R_OK)
        if readable and first_bytes(path).startswith(_MAP_START) and file_digest(path) == digest:
            return path
    raise UsageError(what, "its map is not in its folder", fix="name the map with --network")
