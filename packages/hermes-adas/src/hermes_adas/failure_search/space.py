"""The parameters to vary, and their ranges, as a unit cube."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

import attrs
from attrs import frozen

from hermes_evidence import ConfigurationError, UsageError
from hermes_evidence._kit.documents import Scalar, quantity
from hermes_evidence._kit.errors import suggest
from hermes_sim.formats import ScenarioSource, Values

MAX_AXES = 16

Bounds = str | tuple[float | str, float | str]

_AMOUNT = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?)\s*([^\s.,\d][^\s.]*)?\s*"
_RANGE = re.compile(rf"{_AMOUNT}\.\.(?!\.){_AMOUNT}", re.IGNORECASE)


@frozen(kw_only=True)
class Axis:
    """Values are in `unit`, and rounded to `decimals`: about a thousandth of the range.

    `nominal` is the scenario's own value, or the nearest within the range.
    """

    name: str
    low: float
    high: float
    unit: str | None = None
    nominal: float
    decimals: int

    def at(self, share: float) -> float:
        return self.snapped(self.low + float(share) * (self.high - self.low))

    def snapped(self, value: float) -> float:
        return min(max(round(value, self.decimals), self.low), self.high) + 0.0

    def share_of(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def spelt(self, value: float) -> Scalar:
        """As `--set` takes it."""
        number = int(value) if value.is_integer() else value
        return f"{number} {self.unit}" if self.unit else number

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def axes_of(source: ScenarioSource, vary: Mapping[str, Bounds], fixed: Values) -> tuple[Axis, ...]:
    if not 1 <= len(vary) <= MAX_AXES:
        why = f"it takes 1 to {MAX_AXES} parameters to vary"
        raise UsageError("cannot search", why, fix="add --vary NAME=LOW..HIGH")
    nominal = source.build(fixed).parameters
    return tuple(_axis(name, bounds, nominal, source) for name, bounds in vary.items())


def _axis(name: str, bounds: Bounds, nominal: Values, source: ScenarioSource) -> Axis:
    text = bounds if isinstance(bounds, str) else f"{bounds[0]}..{bounds[1]}"
    what = f"cannot vary {name}={text}"
    if name not in nominal:
        raise UsageError(what, "the scenario has no such parameter", fix=suggest(name, nominal))
    if not (match := _RANGE.fullmatch(text)):
        raise UsageError(what, "it is not a range", fix="write 10..40.5, or 30..80km/h")
    low, high, unit = float(match[1]), float(match[3]), match[4] or match[2]
    if match[2] and match[2].lower() != unit.lower():
        raise UsageError(what, "its ends have different units", fix="use one unit")
    if not low < high or max(abs(low), abs(high)) > 1e12:
        raise UsageError(what, "it must run from low to high, within a trillion of 0")
    own = nominal[name]
    measured = quantity(own) if isinstance(own, str) else None
    if isinstance(own, bool) or (isinstance(own, str) and not measured):
        raise UsageError(what, f"its value, {own}, is not a number", fix="use --set for it")
    scale = quantity(f"1 {unit}") if unit else None
    if measured and (not scale or scale[1] != measured[1]):
        raise UsageError(what, "it needs a unit", fix=f"write it like the default, {own}")
    if unit and not measured:
        # A bare default may be in any unit, such as speed_kph, so converting would be a guess.
        raise UsageError(what, f"its default, {own}, has no unit", fix="write plain numbers")
    value = round(measured[0] / scale[0], 9) if measured and scale else float(own)
    axis = Axis(
        name=name,
        low=low,
        high=high,
        unit=unit,
        nominal=min(max(value, low), high),
        decimals=max(3 - math.floor(math.log10(high - low)), 0),
    )
    if isinstance(own, int) and _refuses(source, name, own + 0.5):
        if not (low.is_integer() and high.is_integer()):
            raise UsageError(what, "it takes whole numbers only", fix="round the range")
        return attrs.evolve(axis, decimals=0)
    return axis


def _refuses(source: ScenarioSource, name: str, value: float) -> bool:
    try:
        source.admit({name: value})
    except ConfigurationError:
        return True
    return False


def parameters_at(axes: Sequence[Axis], values: Sequence[float]) -> dict[str, Scalar]:
    return {axis.name: axis.spelt(value) for axis, value in zip(axes, values, strict=True)}
