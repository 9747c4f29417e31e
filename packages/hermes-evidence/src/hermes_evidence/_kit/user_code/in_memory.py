"""A class that was given as an object, as in a notebook. It cannot be loaded again, so the values
that it refers to are noted, and put back.
"""

from __future__ import annotations

import collections
import contextlib
import dis
import enum
import functools
import hashlib
import itertools
import numbers
import random
import sys
import types
from collections.abc import Callable, Iterator, MutableMapping
from pathlib import PurePath
from typing import Any

import attrs

from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_evidence._kit.user_code.places import (
    is_installed,
    is_reserved,
    package_versions,
    top_level,
)

_PLAIN = (type(None), str, bytes, numbers.Number, range, PurePath, enum.Enum)
_ABSENT = object()


def _is_state(name: str, value: object) -> bool:
    is_method = isinstance(value, types.FunctionType)
    is_internal = name.startswith(("__", "_abc_")) and name.endswith(("__", "_impl"))
    return is_method or not is_internal


class Snapshot:
    """Everything of the user's that a class can reach: `sha256` covers it, `restore` resets it."""

    def __init__(self, cls: type, *, closures: bool = True) -> None:
        self._own_package, self._closures = top_level(cls.__module__), closures
        self.holds_iterator = False
        self.libraries: set[str] = set()
        self._hash = hashlib.sha256()
        self._undo: list[Callable[[], object]] = []
        self._seen: dict[int, tuple[int, object]] = {}
        pending: list[Any] = [cls]
        while pending:
            value = pending.pop()
            if isinstance(value, _PLAIN):
                self._note(repr(value))
            elif id(value) in self._seen:
                self._note(f"again {self._seen[id(value)][0]}")
            else:
                if not isinstance(value, tuple | frozenset):  # Python shares these as it likes.
                    self._seen[id(value)] = len(self._seen), value
                self._note(type(value).__qualname__)
                pending += self._parts(value)
        self.sha256 = self._hash.hexdigest()

    def restore(self) -> None:
        for undo in self._undo:
            undo()

    def _note(self, text: str) -> None:
        self._hash.update(text.encode(errors="backslashreplace") + b"\0")

    def _is_users(self, module: str | None) -> bool:
        if module is None or (module != "__main__" and is_reserved(module)):
            return False
        file = getattr(sys.modules.get(module), "__file__", None)
        if top_level(module) == self._own_package or not file or not _installed(file):
            return True
        self.libraries.add(top_level(module))
        return False

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, type | types.ModuleType):
            yield from self._namespace(value)
        elif isinstance(value, types.FunctionType):
            yield from self._function(value)
        elif isinstance(value, types.CodeType):
            yield from (value.co_code, value.co_names, value.co_consts)
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, types.MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif isinstance(value, functools.partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, functools._lru_cache_wrapper):
            if self._is_users(value.__module__):
                self._undo.append(value.cache_clear)
            yield value.__wrapped__
        else:
            yield from self._contents(value)
            if self._is_users(type(value).__module__) or type(value) is types.SimpleNamespace:
                yield from self._attributes(value)

    def _namespace(self, owner: type | types.ModuleType) -> Iterator[Any]:
        is_class = isinstance(owner, type)
        yield getattr(owner, "__qualname__", owner.__name__)
        if not self._is_users(owner.__module__ if is_class else owner.__name__):
            return
        saved = {name: value for name, value in vars(owner).items() if _is_state(name, value)}

        def undo() -> None:
            now = dict(vars(owner))
            for name in now.keys() - saved.keys():
                if _is_state(name, now[name]) and not isinstance(now[name], types.ModuleType):
                    delattr(owner, name)
            for name, value in saved.items():
                if now.get(name, _ABSENT) is not value:
                    setattr(owner, name, value)

        self._undo.append(undo)
        yield from saved.items()
        yield getattr(owner, "__bases__", None)

    def _function(self, function: types.FunctionType) -> Iterator[Any]:
        yield function.__qualname__
        scope, cells = function.__globals__, function.__closure__ or ()
        if not self._is_users(scope.get("__name__")):
            yield getattr(function, "__wrapped__", None)
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        yield vars(function)
        names, imported = _names_in(function.__code__)
        for name in imported:
            if name not in sys.modules:
                self._undo.append(functools.partial(self._forget, name))
            elif self._is_users(name):
                yield sys.modules[name]
        for name in names:
            self._undo.append(functools.partial(_bind, scope, name, scope.get(name, _ABSENT)))
            yield scope.get(name)
        for cell in cells if self._closures else ():
            with contextlib.suppress(ValueError):  # An empty cell
                value = cell.cell_contents
                self._undo.append(functools.partial(setattr, cell, "cell_contents", value))
                yield value

    def _forget(self, module: str) -> None:
        if getattr(sys.modules.get(module), "__file__", None) and self._is_users(module):
            del sys.modules[module]

    def _contents(self, value: Any) -> Iterator[Any]:
        numpy: Any = sys.modules.get("numpy")
        if isinstance(value, dict):
            self._undo.append(functools.partial(_refill, value, dict(value)))
            yield from value.items()
        elif isinstance(value, list | collections.deque | bytearray):
            self._undo.append(functools.partial(_refill, value, list(value)))
            yield from value
        elif isinstance(value, set | frozenset):
            if isinstance(value, set):
                self._undo.append(functools.partial(_refill, value, set(value)))
            yield from sorted(value, key=repr)
        elif isinstance(value, tuple):
            yield len(value)
            yield from value
        elif type(value) is random.Random:
            self._undo.append(functools.partial(value.setstate, value.getstate()))
            yield repr(value.getstate())
        elif numpy and isinstance(value, numpy.ndarray):
            if value.flags.writeable:
                self._undo.append(functools.partial(numpy.copyto, value, value.copy()))
            yield str(value.dtype), value.shape
            yield tuple(value.flat) if value.dtype.hasobject else value.tobytes()
        elif numpy and isinstance(value, numpy.random.Generator):
            bits = value.bit_generator
            self._undo.append(functools.partial(setattr, bits, "state", bits.state))
            yield bits.state
        elif numpy and isinstance(value, numpy.random.RandomState):
            if value is not numpy.random.mtrand._rand:
                self._undo.append(functools.partial(value.set_state, value.get_state()))
                yield value.get_state()
        elif isinstance(value, itertools.count | itertools.cycle | types.GeneratorType):
            self.holds_iterator = True

    def _attributes(self, value: Any) -> Iterator[Any]:
        yield type(value)
        yield getattr(value, "__dict__", None)
        for cls in type(value).__mro__:
            for slot in vars(cls).values():
                if isinstance(slot, types.MemberDescriptorType) and "__slots__" in vars(cls):
                    with contextlib.suppress(AttributeError):
                        held = slot.__get__(value)
                        self._undo.append(functools.partial(slot.__set__, value, held))
                        yield held


_installed = functools.cache(is_installed)


@functools.lru_cache(maxsize=4096)
def _names_in(code: types.CodeType) -> tuple[list[str], list[str]]:
    """The globals that it uses, and the modules that it imports."""
    steps = list(dis.get_instructions(code))
    names = [s.argval for s in steps if s.opname.endswith("_GLOBAL") and s.argval[:2] != "__"]
    imported = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            inner = _names_in(constant)
            names, imported = names + inner[0], imported + inner[1]
    return list(dict.fromkeys(names)), imported


def _bind(scope: MutableMapping[str, Any], name: str, value: object) -> None:
    if value is _ABSENT:
        scope.pop(name, None)
    else:
        scope[name] = value


def _refill(container: Any, items: Any) -> None:
    if not _same(container, items):
        container.clear()
        (container.update if isinstance(container, dict | set) else container.extend)(items)


def _same(now: Any, then: Any) -> bool:
    if len(now) != len(then) or any(a is not b for a, b in zip(now, then, strict=True)):
        return False
    return not isinstance(now, dict) or all(now[key] is value for key, value in then.items())


class InMemoryCode:
    """Each start finds the class as it was when this was made.

    Afterwards it is put back too, except for the variables of a function that it was defined in.
    Those are the caller's, who may want to see what happened.
    """

    def __init__(self, cls: type, files: CodeIdentity) -> None:
        self.cls, self.name = cls, f"{cls.__module__}:{cls.__qualname__}"
        self._before = self._after = Snapshot(cls)
        if "<locals>" in cls.__qualname__:
            self._after = Snapshot(cls, closures=False)
        if self._after.holds_iterator:
            raise UsageError(
                f"cannot use {self.name}",
                "its instances share an iterator, which cannot be wound back between runs",
                fix="make the iterator anew in each instance, or name the class as file.py:Class",
            )
        packages = (files.packages or {}) | package_versions(self._before.libraries)
        self.identity = attrs.evolve(
            files, packages=packages or None, in_memory_sha256=self._before.sha256
        )

    @contextlib.contextmanager
    def as_it_was(self) -> Iterator[type]:
        self._before.restore()
        try:
            yield self.cls
        finally:
            self._after.restore()
