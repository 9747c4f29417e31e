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

    Compiled, a `Final` attribute cannot be set. This gives the interpreted class the same rule.
    """
    if not isinstance(cls.__init__, FunctionType):
        return
    draft, put = type(cls.__name__, (), {"__init__": cls.__init__}), object.__setattr__

    def fill(self: object, *args: Any, **keywords: Any) -> None:
        put(self, "__dict__", draft(*args, **keywords).__dict__)

    cls.__init__ = functools.update_wrapper(fill, cls.__init__)
    cls.__setattr__ = cls.__delattr__ = _refuse


def _refuse(value: object, name: str, *_: object) -> None:
    raise AttributeError(f"attribute {name!r} of {type(value).__name__!r} objects is not writable")
