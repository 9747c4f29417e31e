"""From a name or a class to all the code that it stands for."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import attrs

from hermes_evidence._kit.documents import read_file
from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import ConfigurationError, HermesError
from hermes_evidence._kit.parallel.worker import retire_worker
from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_evidence._kit.user_code.in_memory import InMemoryCode, Snapshot
from hermes_evidence._kit.user_code.pinned import Importer, PinnedCode
from hermes_evidence._kit.user_code.places import (
    by_name,
    file_digest,
    name_from,
    package_versions,
    top_level,
)
from hermes_evidence._kit.user_code.scanning import Module, Scan, texts_in
from hermes_evidence._kit.user_code.starting import apart, load, watching_files
from hermes_evidence._kit.user_code.surroundings import own_log_handlers, seeded_surroundings

Found = TypeVar("Found")


def pin(
    reference: str, inspect: Callable[[Any], Found], settings: object = None
) -> tuple[PinnedCode, Found]:
    """Load `file.py:Name` or `module:Name` in a worker, and call `inspect` on it there.

    Call it only with what the user typed. `settings` may name more files of code.
    """
    source, _, attribute = reference.rpartition(":")
    if not source or not all(part.isidentifier() for part in attribute.split(".")):
        fix = "write file.py:Class or module:Class"
        raise ConfigurationError(f"cannot load {reference}", "it names no class", fix=fix)
    here = (str(Path.cwd()),)
    if source.lower().endswith(".py"):
        data, path = read_file(source), Path(source).resolve()
        module = f"hermes_user_{sha256(data + attribute.encode())[:16]}"
        code = PinnedCode(
            name=f"{Path(source).name}:{attribute}",
            module=module,
            attribute=attribute,
            first=(str(path.parent),),
            last=here if "" in sys.path else (),
            modules={module: Module(str(path), sha256(data), data)},
        )
    else:
        code = PinnedCode(name=reference, module=source, attribute=attribute, last=here)
    return apart(
        _learn, (code, inspect, tuple(texts_in(settings))), what=f"cannot load {code.name}"
    )


def _learn(
    job: tuple[PinnedCode, Callable[[Any], Found], tuple[str, ...]],
) -> tuple[PinnedCode, Found]:
    code, inspect, texts = job
    importlib.invalidate_caches()
    importer, scan = Importer([code], learning=True), Scan(top_level(code.module))
    with seeded_surroundings(0), importer.installed(), own_log_handlers():
        with watching_files([code]) as watch:
            found = inspect(load(code))
        scan.add(dict(importer.modules))  # Here, since the code may have added to `sys.path`.
        for path in watch.code:
            scan.add_file(Path(path))
        scan.add_named_files(texts, _folder(scan, code.module))
    identity, files = _identify(scan, code.module, watch.data)
    pinned = attrs.evolve(
        code, modules=scan.modules, files=files, is_native=scan.is_native, identity=identity
    )
    if pinned.is_native:
        retire_worker()
    return pinned, found


def _folder(scan: Scan, main: str) -> Path:
    module = scan.modules.get(main)
    return Path(module.path).resolve().parent if module and module.path else Path.cwd()


def _identify(scan: Scan, main: str, data: dict[str, str]) -> tuple[CodeIdentity, dict[str, str]]:
    """With the digests, by path, of the files that are not carried."""
    modules = {name: module for name, module in scan.modules.items() if module.path}
    paths = {str(Path(module.path or "").resolve()) for module in modules.values()}
    files = data | {path: file_digest(path) or "" for path in scan.files}
    files = {path: digest for path, digest in files.items() if path not in paths}
    named = [(name_from(_folder(scan, main), path), digest) for path, digest in files.items()]
    for name, module in modules.items():
        path, digest = Path(module.path or ""), module.sha256 or ""
        if name != main:
            folders = name.split(".")[: -1 if module.locations is None else None]
            named.append(("/".join([*folders, path.name]), digest))
        if module.source is None and digest:
            files[str(path.resolve())] = digest
    identity = CodeIdentity(
        sha256=modules[main].sha256 if main in modules else None,
        imports=by_name(named),
        packages=package_versions(scan.libraries) or None,
    )
    return identity, files


def hold(cls: type) -> InMemoryCode:
    """A class as it is now in this process, with the files that it came from, if it has any."""
    name, scan = cls.__module__, Scan(top_level(cls.__module__))
    file = getattr(sys.modules.get(name), "__file__", None)
    if file and file.endswith(".py") and Path(file).is_file():
        data, locations = read_file(file), getattr(sys.modules[name], "__path__", None)
        scan.add({name: Module(file, sha256(data), data, locations and tuple(locations))})
        scan.add_name(name.rpartition(".")[0])
    return InMemoryCode(cls, _identify(scan, name, {})[0])


def twin_on_disk(held: InMemoryCode) -> PinnedCode | None:
    """What workers can load in its place, unless it was changed or has no module."""
    if held.cls.__module__ == "__main__":
        return None
    try:
        code, digest = pin(held.name, _digest_in_memory)
    except HermesError:
        return None
    return code if digest == held.identity.in_memory_sha256 else None


def _digest_in_memory(cls: type) -> str:
    return Snapshot(cls).sha256
