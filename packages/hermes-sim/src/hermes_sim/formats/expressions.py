"""`$name` and `${...}`, as OpenSCENARIO defines them. Parsed here, and never passed to eval."""

from __future__ import annotations

import functools
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from hermes_evidence import portable
from hermes_evidence._kit.documents import FieldError, Scalar
from hermes_evidence._kit.errors import suggest

MAX_LENGTH = 10_000
MAX_DEPTH = 64

Lookup = Callable[[str], Scalar]
_Term = Callable[[Lookup], Any]

_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\$?[A-Za-z_]\w*|[<>=!]=|\S", re.ASCII)
_CONSTANTS: dict[str, Scalar] = {"pi": portable.pi, "true": True, "false": False}
_FUNCTIONS: dict[str, tuple[int, Callable[..., float]]] = {
    "sqrt": (1, portable.sqrt),
    "sin": (1, portable.sin),
    "cos": (1, portable.cos),
    "tan": (1, portable.tan),
    "asin": (1, portable.asin),
    "acos": (1, portable.acos),
    "atan": (1, portable.atan),
    "abs": (1, abs),
    "sign": (1, lambda x: (x > 0) - (x < 0)),
    "floor": (1, math.floor),
    "ceil": (1, math.ceil),
    "round": (1, lambda x: math.copysign(math.floor(abs(x) + 0.5), x)),
    "pow": (2, portable.power),
    "min": (2, min),
    "max": (2, max),
}
_NOT, _NEGATE = 3, 7
_BINARY: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "or": (1, lambda a, b: bool(a or b)),
    "and": (2, lambda a, b: bool(a and b)),
    "<": (4, operator.lt),
    "<=": (4, operator.le),
    ">": (4, operator.gt),
    ">=": (4, operator.ge),
    "==": (4, operator.eq),
    "!=": (4, operator.ne),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, operator.truediv),
    "%": (6, math.fmod),
}


def is_expression(text: str) -> bool:
    return text.startswith("$")


def names_in(text: str) -> set[str]:
    """Every parameter that `resolve` could look up for this text."""
    if not is_expression(text := text.strip()):
        return set()
    if not text.startswith("${"):
        return {text[1:]}
    return {token[1:] for token in _TOKEN.findall(text[2:]) if token.startswith("$")}


def resolve(text: str, lookup: Lookup) -> Scalar:
    """The value of `$name` or `${...}`. A mistake raises FieldError."""
    if not text.startswith("${"):
        return lookup(text[1:])
    try:
        value: Scalar = _compile(text)(lookup)
    except FieldError:
        raise
    except (ArithmeticError, ValueError, RecursionError) as error:
        raise FieldError(f"cannot work out {text[:200]}: {error}", fix="check its inputs") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise FieldError(f"{text[:200]} is not finite", fix="check its inputs")
    return value


@functools.lru_cache(maxsize=4096)
def _compile(text: str) -> _Term:
    if len(text) > MAX_LENGTH:
        raise FieldError(f"the expression is longer than {MAX_LENGTH:,} characters", fix="split it")
    parser = _Parser(text)
    term = parser.expression(0, 0)
    parser.expect("}")
    parser.expect("")
    return term


def _number(name: str, lookup: Lookup) -> float | bool:
    value = lookup(name)
    try:
        return value if isinstance(value, bool) else float(value)
    except ValueError:
        raise FieldError(f"{name} is {value!r}, which is not a number") from None


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = ["", *reversed(_TOKEN.findall(text[2:]))]

    def _refuse(self, why: str, fix: str | None = None) -> FieldError:
        return FieldError(
            f"cannot read {self._text[:200]}: {why}", fix=fix or "mend the expression"
        )

    def _next(self) -> str:
        return self._tokens.pop() if len(self._tokens) > 1 else ""

    def expect(self, wanted: str) -> None:
        if (token := self._next()) != wanted:
            raise self._refuse(f"expected {wanted or 'the end'}, found {token or 'the end'}")

    def expression(self, binding: int, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise self._refuse(f"it nests deeper than {MAX_DEPTH} levels")
        first, rest = self._operand(depth), []
        while self._tokens[-1] in _BINARY and _BINARY[self._tokens[-1]][0] > binding:
            strength, operation = _BINARY[self._next()]
            rest.append((operation, self.expression(strength, depth + 1)))

        def fold(lookup: Lookup) -> Any:
            value = first(lookup)
            for operation, term in rest:
                value = operation(value, term(lookup))
            return value

        return fold if rest else first

    def _operand(self, depth: int) -> _Term:
        token = self._next()
        if token == "(":
            inner = self.expression(0, depth + 1)
            self.expect(")")
            return inner
        if token in ("-", "not"):
            operand = self.expression(_NEGATE if token == "-" else _NOT, depth + 1)
            return (lambda v: -operand(v)) if token == "-" else (lambda v: not operand(v))
        if token.startswith("$") and len(token) > 1:
            return functools.partial(_number, token[1:])
        if token in _FUNCTIONS:
            return self._call(token, depth)
        if token in _CONSTANTS or re.match(r"\.?[0-9]", token):
            constant = _CONSTANTS[token] if token in _CONSTANTS else float(token)
            return lambda _: constant
        if token.isidentifier():
            fix = f"write ${token} for a parameter; else {suggest(token, _FUNCTIONS)}"
            raise self._refuse(f"{token} is not known", fix)
        raise self._refuse(f"expected a value, found {token or 'the end'}")

    def _call(self, name: str, depth: int) -> _Term:
        count, function = _FUNCTIONS[name]
        arguments = []
        for index in range(count):
            self.expect("," if index else "(")
            arguments.append(self.expression(0, depth + 1))
        self.expect(")")
        return lambda lookup: float(function(*(argument(lookup) for argument in arguments)))
