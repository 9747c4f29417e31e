"""Elements read through their parameters, with a record of everything that was read.

What was never read is reported at the end, so nothing in a file can be skipped in silence.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from hermes_evidence._kit.documents import FieldError, Scalar
from hermes_evidence._kit.errors import Problem, suggest
from hermes_sim.formats import expressions
from hermes_sim.formats.openscenario.xml import Node

T = TypeVar("T")

REQUIRED: Any = object()
MAX_ELEMENTS_READ = 1_000_000

# They have no bearing on the motion of rigid boxes that stand on a road.
_METADATA = {"FileHeader", "Properties", "License", "Annotations", "RearAxle", "AdditionalAxle"}
_VISUAL = {
    "AnimationAction",
    "AppearanceAction",
    "LightStateAction",
    "SceneGraphFile",
    "UsedArea",
}
_HARMLESS_ATTRIBUTES = {
    "animation",
    "controllerRef",
    "dz",
    "hPrime",
    "lighting",
    "mass",
    "maxSteering",
    "model",
    "model3d",
    "miscObjectCategory",
    "name",
    "objectControllerRef",
    "p",
    "pedestrianCategory",
    "positionZ",
    "r",
    "role",
    "routingAlgorithm",
    "trackWidth",
    "wetness",
    "wheelDiameter",
    "z",
    "zOffset",
}
_INTEGER_TYPES = ("int", "integer", "unsignedInt", "unsignedShort")


class Refusal(Exception):
    """`unsupported` names what `--ignore` can waive; without it the file is simply wrong."""

    def __init__(self, problem: Problem, unsupported: Collection[str] = ()) -> None:
        super().__init__(str(problem))
        self.problem, self.unsupported = problem, unsupported


def unsupported(node: Node, detail: str = "", attribute: str | None = None) -> Refusal:
    name = attribute or node.tag
    why = f"{name} {detail + ' ' if detail else ''}is not supported, and may affect motion"
    fix = f"remove it, or waive it with --ignore {name}"
    return Refusal(
        node.problem(why, fix, attribute), (name, node.tag, *(c.tag for c in node.children))
    )


class Report:
    """What one reading of a scenario found. Reading a part changes nothing else.

    Attributes:
        entries: The catalog entries that were used, to be accounted for like the scenario itself.
        parameters: Those that the scenario reads or sets while it runs, by their variables' names.
        assumed: What was decided where the file left it open, as sentences.
        looked_up: The names of the parameters that had a bearing on it.
    """

    def __init__(
        self, ignore: Collection[str] = (), max_elements: int | None = MAX_ELEMENTS_READ
    ) -> None:
        self.max_elements = max_elements
        # The node that each action or condition came from, by its id.
        self.origins: dict[int, Node] = {}
        self.problems: dict[Problem, None] = {}
        self.ignored: set[str] = set()
        self.waived: set[str] = set()
        self.visited: dict[Node, set[str]] = {}
        self.settled: set[Node] = set()
        self.entries: dict[Node, None] = {}
        self.parameters: dict[str, Scalar] = {}
        self.assumed: set[str] = set()
        self.looked_up: set[str] = set()
        self.elements_read = 0
        self._ignore = {name.lower() for name in ignore}

    def for_part(self) -> Report:
        """An empty report, which goes on from where this one stands."""
        part = Report(self._ignore, self.max_elements)
        part.elements_read = self.elements_read
        return part

    def add(self, part: Report, elements_read: int) -> None:
        """As if the part had been read with this report."""
        self.origins |= part.origins
        self.problems |= part.problems
        self.ignored |= part.ignored
        self.waived |= part.waived
        for node, attributes in part.visited.items():
            self.visited.setdefault(node, set()).update(attributes)
        self.settled |= part.settled
        self.entries |= part.entries
        for name, value in part.parameters.items():
            self.parameters.setdefault(name, value)
        self.assumed |= part.assumed
        self.looked_up |= part.looked_up
        self.elements_read += elements_read

    def record(self, refusal: Refusal) -> None:
        if any(name.lower() in self._ignore for name in refusal.unsupported):
            self.waived.add(next(iter(refusal.unsupported)))
        else:
            self.problems[refusal.problem] = None

    def account_for(self, root: Node) -> None:
        """Report whatever below `root` was neither read nor settled."""
        if root in self.settled:
            return
        read = self.visited[root]
        for name in root.attributes:
            if not (name in read or name in _HARMLESS_ATTRIBUTES or ":" in name or name == "xmlns"):
                self.record(unsupported(root, attribute=name))
        for child in root.children:
            if child in self.visited:
                self.account_for(child)
            elif child.tag in _VISUAL:
                self.ignored.add(child.tag)
            elif child.tag not in _METADATA:
                self.record(unsupported(child))


def as_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def type_of(value: Scalar) -> str:
    return (
        "boolean" if isinstance(value, bool) else "string" if isinstance(value, str) else "double"
    )


def as_type(value: Scalar, type_name: str) -> Scalar:
    """Raises FieldError."""
    if type_name == "double" and type(value) is float and abs(value) < 1e15:
        return value
    if type_name in ("string", "dateTime"):
        return as_text(value)
    if type_name == "boolean":
        word = as_text(value).strip().lower()
        if word not in ("true", "false", "1", "0"):
            raise FieldError(f"{value!r} is not true or false", fix="write true or false")
        return word in ("true", "1")
    if type_name not in ("double", *_INTEGER_TYPES):
        raise FieldError(
            f"{type_name!r} is not a type",
            fix=suggest(type_name, ["double", "int", "string", "boolean"]),
        )
    try:
        number = (
            math.nan
            if isinstance(value, bool) or (isinstance(value, str) and "_" in value)
            else float(value)
        )
    except (ValueError, OverflowError):
        number = math.nan
    if not abs(number) < 1e15:
        fix = (
            "write decimals with a point"
            if "," in str(value)
            else "write a finite number, with no unit"
        )
        raise FieldError(f"{value!r} is not a usable number", fix=fix)
    if type_name == "double":
        return number
    if not number.is_integer() or (number < 0 and type_name.startswith("unsigned")):
        raise FieldError(f"{value!r} is not a valid {type_name}", fix="write a whole number")
    return int(number)


_literal_as = functools.lru_cache(maxsize=4096)(as_type)


class Scope(dict[str, Scalar]):
    """Parameters by name. `local` are those that a part declares, and not the file's top."""

    depth = 0
    local: frozenset[str] = frozenset()

    def inner(self, names: Collection[str]) -> Scope:
        """A copy, in which `names` are about to be declared."""
        scope = Scope(self)
        scope.depth = self.depth + 1
        scope.local = self.local.union(names) if self.depth else self.local
        return scope


class Element:
    """A node, with the parameters that are in scope at it."""

    __slots__ = ("_read", "node", "report", "scope", "tag")

    def __init__(self, node: Node, scope: Scope, report: Report) -> None:
        self.node, self.scope, self.report, self.tag = node, scope, report, node.tag
        self._read = report.visited.setdefault(node, set())
        report.elements_read += 1
        if report.max_elements and report.elements_read > report.max_elements:
            raise self.wrong(
                f"with its catalogs expanded it has over {MAX_ELEMENTS_READ:,} elements", "split it"
            )

    def wrong(self, why: str, fix: str | None = None, attribute: str | None = None) -> Refusal:
        return Refusal(self.node.problem(why, fix, attribute))

    def unsupported(self, detail: str = "", attribute: str | None = None) -> Refusal:
        return unsupported(self.node, detail, attribute)

    def settle(self) -> None:
        """Accept all that is inside without reading it."""
        self.report.settled.add(self.node)

    def ignore(self) -> None:
        self.settle()
        self.report.ignored.add(self.tag)

    def attempt(self, read: Callable[[Element], T], *, whole: bool = True) -> T | None:
        """Read this element; on a refusal, record it and go on, so that one pass finds them all.

        `whole` says that `read` covers all of the element, so that its unread rest is no news.
        """
        try:
            return read(self)
        except Refusal as refusal:
            self.report.record(refusal)
        except FieldError as error:
            self.report.record(self.wrong(str(error), error.fix))
        if whole:
            self.settle()
        return None

    def all(self, *tags: str) -> list[Element]:
        found = []
        for child in self.node.children:
            if child.tag in tags:
                found.append(Element(child, self.scope, self.report))
        return found

    def within(self, tag: str, *tags: str) -> list[Element]:
        """The `tags` inside an optional container."""
        found = []
        for container in self.all(tag):
            found += container.all(*tags)
        return found

    def optional(self, *tags: str) -> Element | None:
        for child in self.node.children:
            if child.tag in tags:
                return Element(child, self.scope, self.report)
        return None

    def child(self, *tags: str) -> Element:
        if (found := self.optional(*tags)) is None:
            raise self.wrong(f"it needs a {' or '.join(tags)} element", "add one")
        return found

    def only(self) -> Element:
        """The one child of an element that is a choice."""
        if not self.node.children:
            raise self.wrong("it is empty", "add the element that it should hold")
        return Element(self.node.children[0], self.scope, self.report)

    def choose(self, readers: Mapping[str, T]) -> tuple[Element, T]:
        chosen = self.only()
        if chosen.tag not in readers:
            raise chosen.unsupported()
        return chosen, readers[chosen.tag]

    def skip(self, *names: str) -> None:
        """Accept attributes that make no difference here."""
        self._read.update(names)

    def has(self, name: str) -> bool:
        return name in self.node.attributes

    def literal(self, name: str) -> str:
        """A name of a parameter, which OpenSCENARIO 1.0 files write with a `$`."""
        return self.written(name).strip().removeprefix("$")

    def written(self, name: str) -> str:
        """An attribute as it stands, to be evaluated in another scope."""
        if name not in self.node.attributes:
            raise self.wrong("it is required", "add it", name)
        self._read.add(name)
        return self.node.attributes[name]

    def look_up(self, name: str) -> Scalar:
        self.report.looked_up.add(name)
        try:
            return self.scope[name]
        except KeyError:
            raise FieldError(
                f"there is no parameter {name}", fix=suggest(name, self.scope)
            ) from None

    def evaluate(self, given: Scalar, type_name: str | None, attribute: str) -> Any:
        try:
            if isinstance(given, str):
                if "$" in given and expressions.is_expression(text := given.strip()):
                    given = expressions.resolve(text, self.look_up)
                elif type_name is not None:
                    return _literal_as(given, type_name)
            return given if type_name is None else as_type(given, type_name)
        except FieldError as error:
            raise self.wrong(error.why, error.fix, attribute) from None

    def value(self, name: str, type_name: str | None = None, default: Any = REQUIRED) -> Any:
        written = self.node.attributes.get(name)
        if written is None:
            if default is REQUIRED:
                close = suggest(name, self.node.attributes)
                raise self.wrong(
                    "it is required", "check its spelling" if "mean" in close else "add it", name
                )
            return default
        self._read.add(name)
        return self.evaluate(written, type_name, name)

    def text(self, name: str, default: Any = REQUIRED) -> Any:
        return self.value(name, "string", default)

    def number(self, name: str, default: Any = REQUIRED) -> Any:
        return self.value(name, "double", default)

    def is_infinite(self, name: str) -> bool:
        """If so, the attribute counts as read."""
        if infinite := self.node.attributes.get(name, "").strip().lower() in ("inf", "infinity"):
            self.skip(name)
        return infinite

    def limit(self, name: str) -> float | None:
        """The size of a limit. None if there is none, which many files write as 0 or INF."""
        if self.is_infinite(name):
            return None
        size: float = abs(self.number(name, 0.0))
        return size or None

    def integer(self, name: str, default: Any = REQUIRED) -> Any:
        return self.value(name, "int", default)

    def flag(self, name: str, default: Any = REQUIRED) -> Any:
        return self.value(name, "boolean", default)

    def option(self, name: str, meanings: Mapping[str, T], default: Any = REQUIRED) -> T:
        """`default` is a key of `meanings`."""
        word = self.text(name, default).strip()
        if word in meanings:
            return meanings[word]
        for spelling, meaning in meanings.items():
            if spelling.lower() == word.lower():
                return meaning
        raise self.wrong(f"{word!r} is not allowed here", suggest(word, meanings), name)
