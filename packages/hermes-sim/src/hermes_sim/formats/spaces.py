"""Sets of parameter values that are counted and indexed without being listed."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from attrs import frozen

from hermes_evidence import portable
from hermes_evidence._kit.documents import FieldError, Scalar
from hermes_evidence.draws import Draws

_MAX_REDRAWS = 10_000


@frozen
class Law:
    """The distribution of one parameter, as its file gives it.

    Attributes:
        numbers: The two ends if it is uniform, the mean and deviation if normal, the mean and
            variance if log-normal, the mean if Poisson, and each bin's two ends for a histogram.
        within: Draws outside this range are made again.
        values: Those of a choice.
        weights: Those of the values or the bins, unless they are equal.
    """

    kind: Literal["uniform", "normal", "log_normal", "poisson", "histogram", "choice"]
    numbers: tuple[float, ...] = ()
    within: tuple[float, float] | None = None
    unit: str = ""
    values: Sequence[Scalar] = ()
    weights: Sequence[float] | None = None

    def spelt(self, number: float) -> Scalar:
        """A number as the parameter's value: to six decimals, and with the unit."""
        return with_unit(round(number, 6), self.unit)


@frozen
class Sampler:
    law: Law
    draw: Callable[[Draws], Scalar]


@frozen
class Axis:
    """`size` alternatives for the parameters in `names`. Random ones follow `laws`."""

    names: frozenset[str]
    size: int
    at: Callable[[int], Mapping[str, Scalar]]
    laws: Mapping[str, Law] | None = None


def listed(alternatives: Sequence[Mapping[str, Scalar]]) -> Axis:
    if not alternatives:
        raise FieldError("it lists no value", fix="add one")
    names = frozenset(name for values in alternatives for name in values)
    return Axis(names, len(alternatives), alternatives.__getitem__)


def with_unit(value: float, unit: str) -> Scalar:
    value = round(value, 10) + 0.0
    return f"{value:.12g} {unit}" if unit else value


def stepped(name: str, low: float, high: float, step: float, unit: str = "") -> Axis:
    if step <= 0 or high < low or not (high - low) / step < 1e15:
        raise FieldError(
            "the range is empty or endless", fix="use a positive step, and min up to max"
        )
    size = math.floor((high - low) / step + 1e-9) + 1
    return Axis(frozenset([name]), size, lambda index: {name: with_unit(low + index * step, unit)})


def drawn(count: int, samplers: Mapping[str, Sampler], seed: int, key: str) -> Axis:
    """Each value depends on the seed, `key`, its index and its name alone."""

    def at(index: int) -> dict[str, Scalar]:
        return {name: s.draw(Draws(seed, key, index, name)) for name, s in samplers.items()}

    return Axis(frozenset(samplers), count, at, {name: s.law for name, s in samplers.items()})


def choice_sampler(values: Sequence[Scalar], weights: Sequence[float] | None) -> Sampler:
    law = Law("choice", values=values, weights=checked_weights(len(values), weights))
    return Sampler(law, lambda draws: draws.choice(values, weights))


def number_sampler(law: Law, draw: Callable[[Draws], float]) -> Sampler:
    within = law.within

    def sample(draws: Draws) -> Scalar:
        for _ in range(_MAX_REDRAWS):
            value = round(draw(draws), 6)
            if within is None or within[0] <= value <= within[1]:
                return law.spelt(value)
        raise FieldError("almost no draw falls inside its range", fix="widen the range")

    return Sampler(law, sample)


def checked_weights(count: int, weights: Sequence[float] | None) -> Sequence[float] | None:
    if not count or (weights is not None and (min(weights) < 0 or max(weights) <= 0)):
        raise FieldError("it needs a value with a positive weight, and no negative weight")
    return weights


def poisson(draws: Draws, mean: float) -> float:
    """The number of arrivals of a unit-rate process before `mean`."""
    count, elapsed = 0, draws.exponential(1.0)
    while elapsed < mean:
        count, elapsed = count + 1, elapsed + draws.exponential(1.0)
    return float(count)


def log_normal(draws: Draws, mean: float, variance: float) -> float:
    """With this mean and variance of the value itself."""
    spread = portable.log(1.0 + variance / (mean * mean))
    return portable.exp(draws.normal(portable.log(mean) - 0.5 * spread, portable.sqrt(spread)))


def overlay(base: Sequence[Axis], top: Sequence[Axis]) -> tuple[Axis, ...]:
    """An axis whose parameters `top` all sets is dropped, or its cases would only repeat."""
    covered = frozenset().union(*(axis.names for axis in top))
    return (*(axis for axis in base if not axis.names or not axis.names <= covered), *top)


def size_of(axes: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in axes)


def digits_of(axes: Sequence[Axis], position: int) -> list[int]:
    """The index on each axis. The last axis changes fastest."""
    digits = []
    for axis in reversed(axes):
        position, digit = divmod(position, axis.size)
        digits.append(digit)
    return digits[::-1]


def values_at(axes: Sequence[Axis], digits: Sequence[int]) -> dict[str, Scalar]:
    """The last axis wins where two set one parameter."""
    values: dict[str, Scalar] = {}
    for axis, digit in zip(axes, digits, strict=True):
        values |= axis.at(digit)
    return values


def combination(axes: Sequence[Axis], position: int) -> dict[str, Scalar]:
    return values_at(axes, digits_of(axes, position))
