"""Read a protocol from a file, or a shipped one by its name."""

from __future__ import annotations

import functools
import os
from pathlib import Path

from hermes_adas.protocols.model import Protocol
from hermes_adas.shipped import PROTOCOLS
from hermes_evidence import ConfigurationError
from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import suggest


def shipped_protocols() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PROTOCOLS.glob("*.yaml"))}


@functools.cache
def shipped_edition(name: str) -> Protocol | None:
    """The shipped protocol, or the variant of one, that has this name."""
    protocols = (load_protocol(p) for n, p in shipped_protocols().items() if name.startswith(n))
    editions = (p.variant(variant) for p in protocols for variant in (None, *p.variants))
    return next((edition for edition in editions if edition.name == name), None)


def find_protocol(source: str | os.PathLike[str]) -> Path:
    """A file, or a shipped protocol by name."""
    path, shipped = Path(source), shipped_protocols()
    if path.is_file() or path.suffix:
        return path
    if (name := str(source).lower()) not in shipped:
        why = "it is neither a file nor a shipped protocol"
        raise ConfigurationError(
            f"cannot use the protocol {source}", why, fix=suggest(name, shipped)
        )
    return shipped[name]


def load_protocol(source: str | os.PathLike[str]) -> Protocol:
    """Read a protocol file, or a shipped protocol by name."""
    return documents.load(find_protocol(source), Protocol)
