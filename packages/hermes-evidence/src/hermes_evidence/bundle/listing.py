"""Find what looks like a bundle below a root. No link is followed, and nothing is verified."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hermes_evidence._kit.errors import HermesError, UsageError
from hermes_evidence._kit.layout import ATTACHMENTS, MANIFEST, PARTIAL, SEAL
from hermes_evidence.bundle.capture import Folder

MAX_LISTED_DEPTH = 4

_KIND = re.compile(rb'"evidence_kind":\s*"([\w.-]{1,80})"')


class Listed(NamedTuple):
    selection: str
    modified_s: float


def list_bundles(root: Path) -> list[Listed]:
    try:
        descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        fix = "name the folder that holds your bundles with --artifact-root"
        raise UsageError(f"cannot list {root}", str(error.strerror).lower(), fix=fix) from None
    try:
        return sorted(_below(descriptor, ""))
    finally:
        os.close(descriptor)


def _below(parent: int, prefix: str) -> Iterator[Listed]:
    for name in os.listdir(parent):
        if name.startswith(".") or name.endswith((ATTACHMENTS, PARTIAL)):
            continue
        with contextlib.suppress(OSError):  # A file, a link, or a folder that has just gone.
            folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            try:
                if any(os.access(mark, os.F_OK, dir_fd=folder) for mark in (MANIFEST, SEAL)):
                    yield Listed(prefix + name, os.fstat(folder).st_mtime)
                elif prefix.count("/") + 1 < MAX_LISTED_DEPTH:
                    yield from _below(folder, f"{prefix}{name}/")
            finally:
                os.close(folder)


def claimed_kind(folder: Folder) -> str | None:
    """A suite's manifest runs to megabytes, and names its kind before its files."""
    try:
        found = _KIND.search(folder.peek(MANIFEST, 4096))
    except HermesError:
        return None
    return found[1].decode() if found else None
