"""The host's own functions, which move between its modules from one version to the next."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...errors import NerveError

_PACKAGES = ("hermes_cli", "agent")


@cache
def function(last_seen_in: str, name: str) -> Callable[..., Any]:
    """The function of that name: in the module where it was last seen, or wherever it is now."""
    for module in _candidates(last_seen_in, name):
        with contextlib.suppress(ImportError, AttributeError):
            found: Callable[..., Any] = getattr(importlib.import_module(module), name)
            return found
    raise NerveError(f"This Hermes Agent has no function {name}. Upgrade hermes-nerve.")


def _candidates(last_seen_in: str, name: str) -> Iterator[str]:
    yield last_seen_in
    # Read, not imported: importing every module of the host would run most of it.
    definition = f"\ndef {name}(".encode()
    defining = [
        ".".join([package, *file.relative_to(folder).with_suffix("").parts])
        for package in _PACKAGES
        if (spec := importlib.util.find_spec(package))
        for folder in spec.submodule_search_locations or ()
        for file in sorted(Path(folder).rglob("*.py"))
        if definition in file.read_bytes()
    ]
    # A module that was split off keeps the start of its name.
    defining.sort(key=lambda module: not module.startswith(last_seen_in))
    yield from (module.removesuffix(".__init__") for module in defining)
