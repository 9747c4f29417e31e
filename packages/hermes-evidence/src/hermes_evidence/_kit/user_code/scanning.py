"""Find the code that a module may load, even in a branch that has not run, without running it."""

from __future__ import annotations

import ast
import contextlib
import glob
import importlib.util
import pkgutil
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from attrs import field, frozen

from hermes_evidence._kit.documents import read_file
from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.user_code.places import file_digest, is_installed, is_reserved, top_level

NATIVE_FILE = re.compile(r"[^\0\n]{1,250}\.(so(\.\d+)*|dylib|dll|pyd)")
_PYTHON_FILE = re.compile(r"[^\0\n]{1,250}\.py")
_IMPORT_CALLS = ("import_module", "__import__", "run_module")
_BRIDGES = frozenset({"cffi", "cppyy"})


@frozen
class Module:
    """Python source is carried, so that the bytes that were digested are the bytes that run.

    A namespace package has no `path`. `locations` are a package's folders.
    """

    path: str | None
    sha256: str | None
    source: bytes | None = field(default=None, repr=False)
    locations: tuple[str, ...] | None = None

    @staticmethod
    def of(spec: ModuleSpec) -> Module:
        folders = spec.submodule_search_locations
        locations = None if folders is None else tuple(folders)
        if not spec.origin or not spec.has_location:
            return Module(None, None, None, locations)
        if not spec.origin.lower().endswith(".py") or not Path(spec.origin).is_file():
            return Module(spec.origin, file_digest(spec.origin), None, locations)
        source = read_file(spec.origin)
        return Module(spec.origin, sha256(source), source, locations)


def texts_in(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from texts_in(item)


def find_spec(name: str, folders: Sequence[str] | None = None) -> ModuleSpec | None:
    """Ask Python's own finders. Nothing is imported."""
    for finder in sys.meta_path:
        if not hasattr(finder, "serves_user_code"):
            with contextlib.suppress(ImportError, KeyError, ValueError):
                if spec := finder.find_spec(name, folders):
                    return spec
    return None


def is_users(spec: ModuleSpec, own_package: str) -> bool:
    """The package that holds the controller is the user's, even if it is installed."""
    if is_reserved(spec.name):
        return False
    places = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
    return top_level(spec.name) == own_package or any(p and not is_installed(p) for p in places)


class Scan:
    """`modules` and `files` are the user's. `libraries` are the top-level names of the rest."""

    def __init__(self, own_package: str, folders: Sequence[str] = ()) -> None:
        self.modules: dict[str, Module] = {}
        self.files: set[str] = set()
        self.libraries: set[str] = set()
        self._own_package, self._folders = own_package, folders
        self._tried: set[str] = set()

    @property
    def is_native(self) -> bool:
        compiled = any(each.path and each.source is None for each in self.modules.values())
        named = any(map(NATIVE_FILE.fullmatch, self.files))
        return compiled or named or bool(self.libraries & _BRIDGES)

    def add(self, modules: dict[str, Module]) -> None:
        self.modules |= modules
        for name, module in modules.items():
            if module.path and module.source:
                package = name if module.locations is not None else name.rpartition(".")[0]
                self.add_source(module.source, Path(module.path).parent, package)

    def add_name(self, name: str) -> None:
        if not name or name in self.modules or name in self._tried or is_reserved(name):
            return
        self._tried.add(name)
        if parent := name.rpartition(".")[0]:
            self.add_name(parent)
            folders = self.modules[parent].locations if parent in self.modules else None
            spec = _find_inside(name, folders) if folders else None
        else:
            spec = PathFinder.find_spec(name, self._folders) if self._folders else None
            spec = spec if spec and spec.has_location else find_spec(name) or spec
        if spec and is_users(spec, self._own_package):
            self.add({name: Module.of(spec)})
        elif spec:
            self.libraries.add(top_level(name))

    def add_named_files(self, texts: Iterable[str], folder: Path) -> None:
        """Code that is loaded by its path, as with `ctypes.CDLL("build/libaeb.so")`."""
        for text in texts:
            found: list[Path] = []
            if NATIVE_FILE.fullmatch(text) or _PYTHON_FILE.fullmatch(text):
                found = [path for path in (folder / text, Path(text)) if file_digest(path)][:1]
            if not found and NATIVE_FILE.fullmatch(text):  # The rest of its path may be computed.
                name = glob.escape(Path(text).name)
                found = [*folder.glob(f"*/{name}"), *folder.glob(f"*/*/{name}")]
            for path in found:
                self.add_file(path)

    def add_file(self, path: Path) -> None:
        file = str(path.resolve())
        if file not in self.files and not is_installed(file):
            self.files.add(file)
            if _PYTHON_FILE.fullmatch(path.name):
                self.add_source(read_file(file), Path(file).parent)

    def add_source(self, source: bytes, folder: Path, package: str = "") -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError, RecursionError):
            return  # Whoever imports it gets Python's own message.
        for node in nodes:
            for name in self._imported_by(node, folder, package):
                self.add_name(name)
        constants = (node.value for node in nodes if isinstance(node, ast.Constant))
        self.add_named_files({text for text in constants if isinstance(text, str)}, folder)

    def _imported_by(self, node: ast.AST, folder: Path, package: str) -> Iterator[str]:
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                with contextlib.suppress(ImportError):
                    base = importlib.util.resolve_name("." * level + (module or ""), package)
                    yield base
                    yield from (f"{base}.{alias.name}" for alias in names)
                    if names[0].name == "*" and base in self.modules:
                        yield from _names_under(self.modules[base].locations or (), f"{base}.")
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [first, *_]):
                if called not in _IMPORT_CALLS:
                    return
                if isinstance(first, ast.Constant) and str(first.value)[:1] != ".":
                    yield str(first.value)
                else:  # The name is computed, so it may be any neighbour's.
                    yield from _names_under([str(folder)], package and f"{package}.")


def _find_inside(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """PathFinder would want the parent of a namespace package imported."""
    portions: list[str] = []
    for folder in folders:
        finder = pkgutil.get_importer(folder)
        if spec := finder and finder.find_spec(name, None):
            if spec.loader:
                return spec
            portions += spec.submodule_search_locations or ()
    namespace = ModuleSpec(name, None)
    namespace.submodule_search_locations = portions
    return namespace if portions else None


def _names_under(folders: Iterable[str], prefix: str) -> Iterator[str]:
    for folder in folders:
        for _, name, is_package in pkgutil.iter_modules([folder]):
            yield prefix + name
            if is_package:
                yield from _names_under([str(Path(folder, name))], f"{prefix}{name}.")
        for file in Path(folder).glob("*/*.py"):  # Folders without __init__.py
            if file.parent.name.isidentifier() and file.stem != "__init__":
                yield f"{prefix}{file.parent.name}.{file.stem}"
