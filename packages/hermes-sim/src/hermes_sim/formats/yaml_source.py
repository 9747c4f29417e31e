"""The YAML form: the scenario model itself, with `$name` and `${...}` for its parameters."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import attrs
from attrs import field, frozen

from hermes_evidence._kit.documents import (
    Document,
    FieldError,
    Scalar,
    parse_scalar,
    quantity,
    structure,
)
from hermes_evidence._kit.errors import ConfigurationError, Problem, suggest
from hermes_sim.formats import expressions
from hermes_sim.formats.files import as_unicode
from hermes_sim.formats.reading import ReadOptions, Values
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.references import FieldPath, mistakes


@frozen(kw_only=True)
class _Bounded:
    default: Scalar
    min: float | str | None = None
    max: float | str | None = None


@frozen(kw_only=True)
class _Header:
    parameters: dict[str, Scalar | _Bounded] = field(factory=dict)
    constraints: tuple[str, ...] = ()


def _default_of(declaration: Scalar | _Bounded) -> Scalar:
    return declaration.default if isinstance(declaration, _Bounded) else declaration


def _in_si(value: Scalar) -> Scalar:
    measured = quantity(value) if isinstance(value, str) else None
    return measured[0] if measured else value


class YamlSource:
    def __init__(self, document: Document, options: ReadOptions) -> None:
        self._document, self._options = document, options
        if not isinstance(document.data, dict):
            raise self._refuse(
                [FieldError("it holds no scenario", fix="see the scenario reference")]
            )
        data = document.data
        header = {
            key: data[key] for key in ("parameters", "constraints") if data.get(key) is not None
        }
        self._header = structure(attrs.evolve(document, data=header), _Header)
        self._is_resolved = data.get("resolved") is True

    def _refuse(self, errors: list[FieldError]) -> ConfigurationError:
        problems: list[Problem] = [self._document.problem(e.path, e.why, e.fix) for e in errors]
        return ConfigurationError(f"{self._document.file} is not valid", problems)

    def _parameters(self, given: Values) -> dict[str, Scalar]:
        declared, values = self._header.parameters, dict[str, Scalar]()
        for name in given:
            if self._is_resolved:
                raise self._refuse(
                    [FieldError("a resolved scenario has no parameters left to set", "resolved")]
                )
            if name not in declared:
                raise self._refuse(
                    [
                        FieldError(
                            f"there is no parameter {name}",
                            "parameters",
                            fix=suggest(name, declared),
                        )
                    ]
                )
        for name, declaration in declared.items():
            default = _default_of(declaration)
            try:
                value = _like(default, given[name]) if name in given else default
                value = value if self._is_resolved else _substitute(value, values)
                # 10 and 10.0 are one value, and must give one trace.
                is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
                values[name] = int(value) if is_whole else value
            except FieldError as error:
                raise self._refuse(
                    [FieldError(error.why, "parameters", name, fix=error.fix)]
                ) from None
        return values

    def _violations(self, values: dict[str, Scalar]) -> Iterator[FieldError]:
        for name, declaration in self._header.parameters.items():
            if isinstance(declaration, _Bounded):
                for word, bound, sign in (
                    ("least", declaration.min, 1),
                    ("most", declaration.max, -1),
                ):
                    if bound is None:
                        continue
                    try:
                        beyond = sign * (float(_in_si(values[name])) - float(_in_si(bound))) < -1e-9
                    except ValueError:
                        raise self._refuse(
                            [FieldError("only numbers have bounds", "parameters", name)]
                        ) from None
                    if beyond:
                        fix = f"it must be at {word} {bound}"
                        yield FieldError(
                            f"{values[name]} is out of range", "parameters", name, fix=fix
                        )
        for index, constraint in enumerate(self._header.constraints):
            try:
                holds = _substitute(constraint, values)
                if not isinstance(holds, bool):
                    raise FieldError("it is neither true nor false", fix="write, say, ${$gap > 2}")
            except FieldError as error:
                raise self._refuse(
                    [FieldError(error.why, "constraints", index, fix=error.fix)]
                ) from None
            if not holds:
                yield FieldError(
                    f"{constraint} does not hold", "constraints", index, fix="choose other values"
                )

    def admit(self, values: Values) -> dict[str, Scalar] | None:
        parameters = self._parameters(values)
        return None if any(self._violations(parameters)) else {n: parameters[n] for n in values}

    def ties(self) -> list[set[str]]:
        return [expressions.names_in(constraint) for constraint in self._header.constraints] + [
            {name, *expressions.names_in(str(_default_of(declaration)))}
            for name, declaration in self._header.parameters.items()
        ]

    def build(self, values: Values) -> Scenario:
        parameters = self._parameters(values)
        errors = list(self._violations(parameters))
        body = {
            k: v for k, v in self._document.data.items() if k not in ("parameters", "constraints")
        }
        if not self._is_resolved:
            body = _substitute_all(body, (), parameters, errors)
        chosen = {"ego": self._options.ego, "synchronize": self._options.synchronize}
        data = {"name": as_unicode(PurePath(self._document.file or "scenario").stem), **body}
        data |= {"parameters": parameters, "resolved": True} | {
            k: v for k, v in chosen.items() if v
        }
        try:
            scenario = structure(attrs.evolve(self._document, data=data), Scenario)
        except ConfigurationError as refusal:
            # A value that could not be worked out also has the wrong type. Say so once.
            known = self._refuse(errors).problems
            fields = {problem.field for problem in known}
            others = [problem for problem in refusal.problems if problem.field not in fields]
            problems = sorted([*known, *others], key=lambda problem: problem.line or 0)
            raise ConfigurationError(refusal.what, problems) from None
        if errors := errors or list(mistakes(scenario)):
            raise self._refuse(errors)
        return scenario


def _like(default: Scalar, given: Scalar) -> Scalar:
    """A value from the command line or a suite, read as the default's type."""
    unit = quantity(default) if isinstance(default, str) else None
    if isinstance(given, str) and expressions.is_expression(given):
        return given
    if unit is not None:
        # 60 for a default of 50 km/h would otherwise silently mean 60 m/s.
        measured = quantity(given) if isinstance(given, str) else None
        if measured is None or measured[1] != unit[1]:
            raise FieldError(f"{given} needs a unit", fix=f"write it like the default, {default}")
        return given
    if isinstance(default, str) and not expressions.is_expression(default):
        return str(given)
    value = parse_scalar(given.strip()) if isinstance(given, str) else given
    if isinstance(value, str) and quantity(value) and not isinstance(default, bool):
        return value
    if (
        value is None
        or isinstance(value, str)
        or (isinstance(value, bool) != isinstance(default, bool) and not isinstance(default, str))
    ):
        raise FieldError(
            f"{given!r} is not like the default, {default}", fix="use a value of its type"
        )
    return value


def _substitute(value: Scalar, parameters: Values) -> Scalar:
    if not isinstance(value, str) or not expressions.is_expression(value):
        return value
    if value.startswith("$$"):
        return value[1:]
    return expressions.resolve(
        value, functools.partial(_look_up, parameters, value.startswith("${"))
    )


def _look_up(parameters: Values, as_number: bool, name: str) -> Scalar:
    if name not in parameters:
        raise FieldError(f"there is no parameter {name}", fix=suggest(name, parameters))
    return _in_si(parameters[name]) if as_number else parameters[name]


def _substitute_all(
    data: Any, path: FieldPath, parameters: Values, errors: list[FieldError]
) -> Any:
    if isinstance(data, dict):
        return {k: _substitute_all(v, (*path, k), parameters, errors) for k, v in data.items()}
    if isinstance(data, list):
        return [_substitute_all(v, (*path, i), parameters, errors) for i, v in enumerate(data)]
    try:
        return data if path[-1] == "description" else _substitute(data, parameters)
    except FieldError as error:
        errors.append(FieldError(error.why, *path, fix=error.fix))
        return data
