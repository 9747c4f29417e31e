"""What a protocol measures in a run, and the limits that it holds each measure to."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from typing import Literal

from attrs import frozen

from hermes_evidence._kit.documents import FieldError, Scalar

Colour = Literal["green", "yellow", "orange", "brown", "red"]
Measure = Literal[
    "contacts",
    "impact_speed_kph",
    "speed_reduction_kph",
    "warned",
    "warning_ttc_s",
    "warning_lead_s",
    "peak_demand_mps2",
    "any_demand_mps2",
    "added_decel_g",
    "edge_distance_m",
    "final_gap_m",
    "following_shortfall_m",
    "cut_in_contacts",
    "preventable_contacts",
    "top_speed_kph",
    "needless_decel_mps2",
]

_RULES = {
    "at_most": operator.le,
    "below": operator.lt,
    "at_least": operator.ge,
    "above": operator.gt,
}


@frozen(kw_only=True)
class Bound:
    """One comparison. With `up_to` it is a row of a table, and holds up to that value of `by`."""

    up_to: float | None = None
    colour: Colour = "green"
    at_most: float | None = None
    below: float | None = None
    at_least: float | None = None
    above: float | None = None

    def __attrs_post_init__(self) -> None:
        if sum(getattr(self, rule) is not None for rule in _RULES) != 1:
            raise FieldError("it needs exactly one limit", fix=f"write one of {', '.join(_RULES)}")

    @property
    def rule(self) -> str:
        return next(rule for rule in _RULES if getattr(self, rule) is not None)

    @property
    def limit(self) -> float:
        return float(getattr(self, self.rule))

    def holds(self, value: float | None) -> bool:
        return value is not None and _RULES[self.rule](value, self.limit)

    def margin(self, value: float | None) -> float:
        """How far the value is on the right side of the limit."""
        if value is None:
            return -math.inf
        return self.limit - value if self.rule in ("at_most", "below") else value - self.limit


@frozen(kw_only=True)
class Criterion:
    """The first bound that applies is the limit. Any further ones give the colours of a miss.

    `if_avoided` is the limit instead for a run that ends without a contact.
    """

    clause: str
    measure: Measure
    by: str | None = None
    bounds: tuple[Bound, ...]
    if_avoided: Bound | None = None

    def __attrs_post_init__(self) -> None:
        if not self.bounds:
            raise FieldError("it needs a bound", "bounds", fix="add one, such as {at_most: 0}")
        if self.by is None and any(bound.up_to is not None for bound in self.bounds):
            raise FieldError("up_to needs a parameter", "by", fix="name one, such as speed_kph")

    def bounds_for(
        self, parameters: Mapping[str, Scalar], *, avoided: bool = False
    ) -> tuple[Bound, ...]:
        """The table's next row at or above the case's value. Empty if there is none."""
        if avoided and self.if_avoided:
            return (self.if_avoided,)
        if self.by is None:
            return self.bounds
        if not isinstance(value := parameters.get(self.by), int | float):
            return ()
        tops = [math.inf if bound.up_to is None else bound.up_to for bound in self.bounds]
        row = min((top for top in tops if top >= value), default=None)
        return tuple(bound for bound, top in zip(self.bounds, tops, strict=True) if top == row)
