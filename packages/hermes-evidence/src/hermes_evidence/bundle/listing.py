"""Find what looks like a bundle below a root. No link is followed, and nothing is verified."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hermes_evidence._kit.errors import HermesError, UsageError
from hermes_evidence._kit.layout import ATTACHMENTS, MANIFEST, PARTIAL, SEAL
from hermes_evidence._kit.system import OpenFolder
from hermes_evidence.bundle.capture import Folder

MAX_LISTED_DEPTH = 4

_KIND = re.compile(rb'"evidence_kind":\s*"([\w.-]{1,80})"')


class Listed(NamedTuple):
    selection: str
    modified_s: float


def list_bundles(root: Path) -> list[Listed]:
    try:
        folder = OpenFolder.at(root)
    except OSError as error:
        fix = "name the folder that holds your bundles with --artifact-root"
        raise UsageError(f"cannot list {root}", str(error.strerror).lower(), fix=fix) from None
    with folder:
        return sorted(_below(folder, ""))


def _below(parent: OpenFolder, prefix: str) -> Iterator[Listed]:
    for name in parent.names():
        if name.startswith(".") or name.endswith((ATTACHMENTS, PARTIAL)):
            continue
        # The error is of a file, a link, or a folder that has just gone.
        with contextlib.suppress(OSError), parent.folder(name) as folder:
            if folder.has(MANIFEST) or folder.has(SEAL):
                yield Listed(prefix + name, folder.status().st_mtime)
            elif prefix.count("/") + 1 < MAX_LISTED_DEPTH:
                yield from _below(folder, f"{prefix}{name}/")


def claimed_kind(folder: Folder) -> str | None:
    """A suite's manifest runs to megabytes, and names its kind before its files."""
    try:
        found = _KIND.search(folder.peek(MANIFEST, 4096))
    except HermesError:
        return None
    return found[1].decode() if found else None
