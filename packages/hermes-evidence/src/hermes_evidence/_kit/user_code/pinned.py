"""The user's code as it was when it was named, and an importer that serves just that."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
import linecache
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.errors import ConfigurationError, OperationalError, suggest
from hermes_evidence._kit.plugins import user_code_errors
from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_evidence._kit.user_code.places import is_reserved, top_level
from hermes_evidence._kit.user_code.scanning import Module, find_spec, is_users


@frozen(kw_only=True)
class PinnedCode:
    """It can be pickled, and a worker needs no copy of its Python files.

    `name` holds no host path. `first` and `last` are folders to search before and after the usual
    ones. `files` are the digests of what it loads that is not carried, by path.
    """

    name: str
    module: str
    attribute: str
    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    modules: dict[str, Module] = field(factory=dict, repr=False)
    files: dict[str, str] = field(factory=dict)
    is_native: bool = False
    identity: CodeIdentity = field(factory=CodeIdentity)

    def load(self) -> Any:
        """Call it while an `Importer` is installed."""
        with user_code_errors(what := f"cannot load {self.name}"):
            try:
                target = importlib.import_module(self.module)
            except ModuleNotFoundError as error:
                if not f"{self.module}.".startswith(f"{error.name}."):
                    raise
                why, fix = f"there is no module {self.module}", "install it, or write file.py:Class"
                raise ConfigurationError(what, why, fix=fix) from None
            for part in self.attribute.split("."):
                if not hasattr(target, part):
                    defined = [k for k, value in vars(target).items() if isinstance(value, type)]
                    why = f"{self.name.rpartition(':')[0]} defines no {self.attribute}"
                    raise ConfigurationError(what, why, fix=suggest(part, defined))
                target = getattr(target, part)
        return target


@functools.lru_cache(maxsize=4096)
def _compiled(source: bytes, path: str) -> CodeType:
    code = compile(source, path, "exec", dont_inherit=True)
    lines = importlib.util.decode_source(source).splitlines(keepends=True)
    linecache.cache[path] = len(source), None, lines, path  # Tracebacks show what ran.
    return code


class _SourceLoader(Loader):
    def __init__(self, source: bytes, path: str) -> None:
        self._source, self._path = source, path

    def exec_module(self, module: ModuleType) -> None:
        exec(_compiled(self._source, self._path), vars(module))

    def get_data(self, path: str) -> bytes:
        """For `pkgutil.get_data`."""
        return Path(path).read_bytes()

    def get_resource_reader(self, name: str) -> Any:
        """For `importlib.resources`."""
        return SourceFileLoader(name, self._path).get_resource_reader(name)


class Importer:
    """While it is installed, the user's modules are new ones, made from the pinned bytes.

    With `learning`, it pins the others that are imported. Without, it lists them in `unpinned`.
    """

    serves_user_code = True

    def __init__(self, codes: Sequence[PinnedCode], *, learning: bool = False) -> None:
        self.modules: dict[str, Module] = {}
        self.unpinned: list[str] = []
        self._codes, self._learning = codes, learning
        self._first = [folder for code in codes for folder in code.first]
        for code in codes:
            for name, module in code.modules.items():
                if self.modules.setdefault(name, module).path != module.path:
                    raise OperationalError(
                        f"cannot load {code.name}",
                        f"another policy of the same run has another module called {name}",
                        fix="rename one of the two",
                    )

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        path = sys.path[:]
        hidden = {name: sys.modules.pop(name) for name in self.modules if name in sys.modules}
        sys.path[:] = [*self._first, *path, *(each for code in self._codes for each in code.last)]
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            sys.path[:] = path
            for name, pinned in reversed(self.modules.items()):
                module = sys.modules.pop(name, None)
                if isinstance(module, ModuleType) and pinned.source is not None:
                    vars(module).clear()  # It closes the module's files, and frees its arrays.
            sys.modules.update(hidden)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self.modules:
            return _spec(name, self.modules[name])
        if is_reserved(name):
            usual = [folder for folder in sys.path if folder not in self._first]
            beside = path is None and self._first and PathFinder.find_spec(name, self._first)
            return find_spec(name, usual) if beside else None
        spec = find_spec(name, path)
        if spec is None or not any(is_users(spec, top_level(c.module)) for c in self._codes):
            return None
        self.modules[name] = Module.of(spec)
        if not self._learning and spec.has_location:
            self.unpinned.append(name)
        return _spec(name, self.modules[name])


def _spec(name: str, module: Module) -> ModuleSpec | None:
    locations = None if module.locations is None else list(module.locations)
    if module.path is None:
        namespace = ModuleSpec(name, None)
        namespace.submodule_search_locations = locations
        return namespace
    if module.source is None and not Path(module.path).is_file():
        return None  # In an archive, or installed elsewhere on this machine.
    loader = None if module.source is None else _SourceLoader(module.source, module.path)
    return importlib.util.spec_from_file_location(
        name, module.path, loader=loader, submodule_search_locations=locations
    )
