"""Whose a file is: the user's, or part of Python, Hermes or an installed package."""

from __future__ import annotations

import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

_HERMES = frozenset(
    f"hermes{suffix}"
    for suffix in ("", "_evidence", "_sim", "_adas", "_fleet", "_workbench", "_operator")
)
# Asked now, since sysconfig imports as it starts, and our hooks would ask it again meanwhile.
_PYTHONS_FOLDERS = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]


def top_level(module: str) -> str:
    return module.partition(".")[0]


def is_hermes(module: str) -> bool:
    return top_level(module) in _HERMES


def is_reserved(module: str) -> bool:
    """No file beside a controller takes the place of one of these."""
    return top_level(module) in sys.stdlib_module_names or is_hermes(module)


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [*_PYTHONS_FOLDERS, *site.getsitepackages(), site.getusersitepackages()]
    for spec in filter(None, map(importlib.util.find_spec, _HERMES)):  # They may be editable.
        folders += (spec.origin and spec.submodule_search_locations) or ()
    # On Windows, `site` lists the environment itself.
    return tuple(os.path.realpath(each) + os.sep for each in folders if each != sys.prefix)


def is_installed(path: str | Path) -> bool:
    real = os.path.realpath(path)
    parts = real.split(os.sep)  # noqa: PTH206 - it runs for every file that a case opens
    return (
        real.startswith(_library_folders()) or "site-packages" in parts or "dist-packages" in parts
    )


def package_versions(modules: Iterable[str]) -> dict[str, str]:
    """The distributions that provide these top-level modules."""
    names = {name for module in modules for name in _distributions().get(module, ())}
    return {name: importlib.metadata.version(name) for name in sorted(names)}


_distributions = functools.cache(importlib.metadata.packages_distributions)


def file_digest(path: str | Path) -> str | None:
    """None if it cannot be read. An unchanged file is read once."""
    try:
        status = Path(path).stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _digest_once(Path(path), version)
    except OSError:
        return None


@functools.lru_cache(maxsize=1024)
def _digest_once(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def name_from(folder: str | Path, path: str | Path) -> str:
    """A file's name in an identity: it holds no folder above the controller's own."""
    file = Path(path)
    name = file.relative_to(folder).as_posix() if file.is_relative_to(folder) else f"../{file.name}"
    return name.encode(errors="replace").decode()


def by_name(named: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Sorted digests by name. Files that share a name are numbered."""
    digests: dict[str, str] = {}
    for name, digest in sorted(named):
        key, number = name, 1
        while key in digests:
            key = f"{name} ({(number := number + 1)})"
        digests[key] = digest
    return digests
