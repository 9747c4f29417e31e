"""Small values that compile to plain C structures, and that Python code uses as named tuples."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any, ClassVar, Literal, Self

from mypy_extensions import mypyc_attr


@mypyc_attr(acyclic=True)
class Record:
    """Its fields are its constructor's parameters. Pass each subclass to `list_fields`."""

    __slots__ = ()

    _fields: ClassVar[tuple[str, ...]]
    _values_of: ClassVar[Callable[[Any], tuple[Any, ...]]]

    def _values(self) -> tuple[Any, ...]:
        return type(self)._values_of(self)

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        constructor: Any = cls
        made: Self = constructor(*values)
        return made

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self._values(), strict=True))

    def _replace(self, **changes: Any) -> Self:
        values = self._asdict() | changes
        if len(values) > len(self._fields):
            raise ValueError(f"Got unexpected field names: {list(values)[len(self._fields) :]}")
        return self._make(values.values())

    def __replace__(self, **changes: Any) -> Self:
        return self._replace(**changes)

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, index: Any) -> Any:
        return self._values()[index]

    def __contains__(self, value: object) -> bool:
        return value in self._values()

    def __bool__(self) -> Literal[True]:
        return True

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values())

    def __eq__(self, other: object) -> bool:
        return bool(self._values() == _plain(other))

    def __lt__(self, other: object) -> bool:
        return bool(self._values() < _plain(other))

    def __le__(self, other: object) -> bool:
        return bool(self._values() <= _plain(other))

    def __add__(self, other: Any) -> Any:
        return self._values() + _plain(other)

    def __hash__(self) -> int:
        return hash(self._values())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values()

    def __repr__(self) -> str:
        fields = ", ".join([f"{name}={value!r}" for name, value in self._asdict().items()])
        return f"{type(self).__name__}({fields})"


def _plain(value: object) -> Any:
    return value._values() if isinstance(value, Record) else value


def list_fields(cls: Any) -> None:
    """A function and no decorator, since mypyc does not compile a decorated class."""
    for name in "_fields", "__match_args__":
        setattr(cls, name, tuple(inspect.signature(cls).parameters))
    cls._values_of = operator.attrgetter(*cls._fields)
    # mypyc fills only a mapping's slots with these, and NumPy and `reversed` ask a sequence's.
    cls.__len__ = lambda record: len(record._values())
    cls.__getitem__ = lambda record, index: record._values()[index]
    abstract: Any = Sequence
    abstract.register(cls)


def make_read_only(cls: Any) -> None:
    """Controllers share these objects with the trace, so they must not be able to change them.

    Compiled, a `Final` attribute cannot be set and a class cannot be extended. This gives the
    interpreted class the same rules. It must have `__slots__`, or `vars` would open it again.
    """
    if not isinstance(initialise := cls.__init__, FunctionType):
        return
    put = object.__setattr__
    writable = {"__slots__": (), "__setattr__": put, "__delattr__": object.__delattr__}
    draft = type(cls.__name__, (cls,), writable)

    def fill(self: object, *args: Any, **keywords: Any) -> None:
        put(self, "__class__", draft)
        try:
            initialise(self, *args, **keywords)
        finally:
            self.__class__ = cls

    cls.__init__ = functools.update_wrapper(fill, initialise)
    cls.__setattr__ = cls.__delattr__ = _refuse
    cls.__init_subclass__ = classmethod(_refuse_subclass)


def _refuse_subclass(cls: type) -> None:
    raise TypeError(f"{cls.__name__} cannot inherit from this class; write a function to build it")


def _refuse(value: object, name: str, *_: object) -> None:
    raise AttributeError(f"attribute {name!r} of {type(value).__name__!r} objects is not writable")
