"""The cases of a suite differ in a few parameters, so most of their parts need one reading."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from hermes_sim.formats.openscenario.elements import Element, Report, Scope

T = TypeVar("T")

_MAX_READINGS = 1024


class _Reading(NamedTuple):
    result: Any
    report: Report
    elements_read: int


class Readings:
    """Each part's sound readings, by the values of the parameters that it looked up."""

    def __init__(self) -> None:
        self._known: dict[Hashable, dict[tuple[str, ...], dict[str, _Reading]]] = {}
        self._count = 0

    def read(self, element: Element, read: Callable[[Element], T], *context: Hashable) -> T:
        """`context` is all that `read` depends on besides the element. Its result is shared."""
        report, scope = element.report, element.scope
        key = element.node, scope.local, context
        for names, by_values in self._known.get(key, {}).items():
            if known := by_values.get(_spelt(scope, names)):
                report.add(known.report, known.elements_read)
                shared: T = known.result
                return shared
        part = report.for_part()
        try:
            result = read(Element(element.node, scope, part))
        finally:
            elements_read = part.elements_read - report.elements_read - 1
            report.add(part, elements_read)
        if not part.problems:
            if self._count >= _MAX_READINGS:
                self._known, self._count = {}, 0
            names = tuple(sorted(part.looked_up))
            by_values = self._known.setdefault(key, {}).setdefault(names, {})
            by_values[_spelt(scope, names)] = _Reading(result, part, elements_read)
            self._count += 1
        return result


def _spelt(scope: Scope, names: tuple[str, ...]) -> str:
    """As text, since 0.0 equals -0.0, and 1 equals True."""
    return repr([scope.get(name) for name in names])


@functools.lru_cache(maxsize=2)
def readings_of(*inputs: Hashable) -> Readings:
    """`inputs` are what every part depends on: the file, its catalogs and how it is read."""
    return Readings()
