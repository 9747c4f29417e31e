"""Parameter declarations, the values assigned to them, and their constraints."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping

from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.errors import suggest
from hermes_sim.formats.openscenario.elements import Element, Refusal, as_text, type_of
from hermes_sim.scenario.conditions import Rule

RULES: dict[str, Rule] = {
    "greaterThan": "above",
    "greaterOrEqual": "at_least",
    "lessThan": "below",
    "lessOrEqual": "at_most",
    "equalTo": "equal",
    "notEqualTo": "not_equal",
}
_OPERATORS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
    "equal": operator.eq,
    "not_equal": operator.ne,
}


def holds(value: Scalar, rule: str, limit: Scalar) -> bool:
    """Text that spells a number, such as a lane id, is compared as that number."""
    try:
        return bool(_OPERATORS[rule](float(value), float(limit)))
    except ValueError:
        return bool(_OPERATORS[rule](as_text(value), as_text(limit)))


def declare(element: Element, assigned: Mapping[str, Scalar]) -> tuple[Element, list[Element]]:
    """The element in a new scope that holds its own parameters, and their declarations."""
    found = element.within("ParameterDeclarations", "ParameterDeclaration")
    declared: dict[str, Element] = {}
    for declaration in found:
        first = declared.setdefault(name := declaration.literal("name"), declaration)
        if first is not declaration:
            if first.node.attributes != declaration.node.attributes:
                why = f"{name} is declared twice, first on line {first.node.line}"
                raise declaration.wrong(why, "remove one of them")
            declaration.skip("parameterType", "value")
    inner = Element(element.node, element.scope.inner(declared), element.report)
    for declaration in found:
        declaration.scope = inner.scope
    for name in assigned:
        if name not in declared:
            raise element.wrong(f"it declares no parameter {name}", suggest(name, declared))
    for name, declaration in declared.items():
        type_name = declaration.text("parameterType")
        if name in assigned:
            declaration.skip("value")
            inner.scope[name] = declaration.evaluate(assigned[name], type_name, name)
        else:
            inner.scope[name] = declaration.value("value", type_name)
    return inner, found


def violations(declared: list[Element]) -> Iterator[Refusal]:
    """A parameter must meet every constraint of at least one of its groups."""
    for declaration in declared:
        if not (declaration.node.children and (groups := declaration.all("ConstraintGroup"))):
            continue
        name = declaration.literal("name")
        value = declaration.scope[name]
        type_name = type_of(value)
        limits = [
            [
                (c.option("rule", RULES), c.value("value", type_name))
                for c in group.all("ValueConstraint")
            ]
            for group in groups
        ]
        if not any(all(holds(value, rule, limit) for rule, limit in group) for group in limits):
            wanted = ", or ".join(
                " and ".join(f"{rule.replace('_', ' ')} {as_text(limit)}" for rule, limit in group)
                for group in limits
            )
            yield declaration.wrong(
                f"{as_text(value)} breaks its constraints", f"it must be {wanted}", name
            )


def scoped(element: Element, assigned: Mapping[str, Scalar] | None = None) -> Element:
    """`declare`, refusing values that break a constraint."""
    inner, declared = declare(element, assigned or {})
    for violation in violations(declared):
        element.report.record(violation)
    return inner
