"""`drives.yaml`: what a folder's logs cannot say of themselves."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from hermes_evidence import ConfigurationError
from hermes_evidence._kit import documents
from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.errors import suggest
from hermes_sim.drives import log_files

INDEX_FILE = "drives.yaml"


@frozen(kw_only=True)
class Listing:
    """One run. `test`, `twin`, `band` and `parameters` narrow the cells that it may be.

    `skip` is the reason to leave it out. A file with several runs is listed once for each, with
    `from_s` and `to_s`. Paths are relative to the folder.
    """

    file: str
    test: str | None = None
    twin: str | None = None
    band: str | None = None
    parameters: dict[str, Scalar] | None = None
    skip: str | None = None
    ego: str | None = None
    map: str | None = None
    road: str | None = None
    from_s: float | None = None
    to_s: float | None = None


@frozen(kw_only=True)
class DriveIndex:
    """`ego`, `map` and `road` hold for each log that names none. Logs need not be listed."""

    kind: Literal["hermes.drive-index"] = "hermes.drive-index"
    schema_version: Literal[1] = 1
    ego: str | None = None
    map: str | None = None
    road: str | None = None
    logs: tuple[Listing, ...] = field(factory=tuple)


def read_index(folder: Path) -> tuple[DriveIndex, list[Listing]]:
    """With a listing for every log in the folder."""
    names = [path.relative_to(folder).as_posix() for path in log_files(folder)]
    path = folder / INDEX_FILE
    index = documents.load(path, DriveIndex) if path.is_file() else DriveIndex()
    for listing in index.logs:
        if listing.file not in names:
            why, fix = f"the folder has no log {listing.file}", suggest(listing.file, names)
            raise ConfigurationError(f"cannot use {path}", why, fix=fix)

    def listings() -> Iterator[Listing]:
        for name in names:
            yield from [each for each in index.logs if each.file == name] or [Listing(file=name)]

    return index, list(listings())
