"""The space that runs are drawn from, and the distributions that draw from it.

Verification draws every point again, on any CPU. So a point is made with exact arithmetic alone,
and whatever NumPy works out is rounded before anything depends on it.
"""

from __future__ import annotations

import functools
import itertools
import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from hermes_evidence.draws import Draws

Array = NDArray[np.float64]
Odds = tuple[tuple[float, ...], ...]
Role = Literal["plain", "wide", "near misses", "failures"]

_WIDE_DEVIATIONS = (2.0, 3.0)
_WEIGHT_BITS = 30


@frozen
class Stratum:
    """One scenario's part of the space: standard normal scores, and choices with these odds."""

    share: float
    scores: int
    odds: Odds = ()


Space = Sequence[Stratum]


class Point(NamedTuple):
    stratum: int
    scores: tuple[float, ...]
    choices: tuple[int, ...]


class Cloud(NamedTuple):
    """Points of one stratum, a row each."""

    scores: Array
    choices: NDArray[np.int64]

    @classmethod
    def of(cls, points: Sequence[Point]) -> Cloud:
        scores = np.array([point.scores for point in points], dtype=np.float64)
        return cls(scores, np.array([point.choices for point in points], dtype=np.int64))

    def only(self, rows: NDArray[np.int64]) -> Cloud:
        return Cloud(self.scores[rows], self.choices[rows])


@frozen
class Component:
    """A normal distribution of the scores, with odds for the choices.

    `role` says what it aims at, and `factor` is the lower Cholesky factor of its covariance.
    """

    role: Role
    stratum: int
    mean: tuple[float, ...]
    factor: tuple[tuple[float, ...], ...]
    odds: Odds

    def draw(self, draws: Draws) -> Point:
        noise = [draws.normal() for _ in self.mean]
        scores = tuple(
            centre + math.fsum(a * b for a, b in zip(row, noise, strict=True))
            for centre, row in zip(self.mean, self.factor, strict=True)
        )
        choices = tuple(draws.choice(range(len(odds)), odds) for odds in self.odds)
        return Point(self.stratum, scores, choices)

    def log_density(self, cloud: Cloud) -> Array:
        """Without the constant that all components of a stratum share."""
        factor = np.array(self.factor).reshape(len(self.mean), len(self.mean))
        noise = (cloud.scores - self.mean) @ np.linalg.inv(factor).T
        result: Array = -0.5 * (noise * noise).sum(axis=1) - np.log(factor.diagonal()).sum()
        for column, odds in enumerate(self.odds):
            result += np.log(odds)[cloud.choices[:, column]]
        return result


def round_factor(size: int, deviation: float = 1.0) -> tuple[tuple[float, ...], ...]:
    return tuple(tuple(deviation * (i == j) for j in range(size)) for i in range(size))


def centred(space: Space, index: int, role: Role = "plain", deviation: float = 1.0) -> Component:
    stratum = space[index]
    odds = stratum.odds if role == "plain" else tuple(map(_evened, stratum.odds))
    mean = (0.0,) * stratum.scores
    return Component(role, index, mean, round_factor(stratum.scores, deviation), odds)


def _evened(odds: Sequence[float]) -> tuple[float, ...]:
    return tuple(0.5 * (chance + 1 / len(odds)) for chance in odds)


class Mixture:
    """Components, each with a share. The shares need not add up to 1."""

    def __init__(self, parts: Iterable[tuple[float, Component]]) -> None:
        given = list(parts)
        total = math.fsum(share for share, _ in given)
        self.parts = [(share / total, component) for share, component in given]

    @classmethod
    def plain(cls, space: Space) -> Mixture:
        """The user's own distribution."""
        return cls((stratum.share, centred(space, n)) for n, stratum in enumerate(space))

    @classmethod
    def wide(cls, space: Space) -> Mixture:
        """It reaches far into every tail and rare choice, with no need of a sign of failure."""
        shares = _evened([stratum.share for stratum in space])
        return cls(
            (share, centred(space, index, "wide", deviation))
            for index, share in enumerate(shares)
            for deviation in _WIDE_DEVIATIONS
        )

    @classmethod
    def blend(cls, mixtures: Iterable[tuple[float, Mixture]]) -> Mixture:
        return cls((a * b, component) for a, mixture in mixtures for b, component in mixture.parts)

    @functools.cached_property
    def _edges(self) -> list[float]:
        return list(itertools.accumulate(share for share, _ in self.parts))[:-1]

    def pick(self, draws: Draws) -> Component:
        return self.parts[bisect_right(self._edges, draws.uniform())][1]

    def log_density(self, points: Sequence[Point]) -> Array:
        result = np.full(len(points), -np.inf)
        clouds = {
            stratum: (rows, Cloud.of([points[row] for row in rows]))
            for stratum, rows in by_stratum(points).items()
        }
        for share, component in self.parts:
            if component.stratum in clouds:
                rows, cloud = clouds[component.stratum]
                own = math.log(share) + component.log_density(cloud)
                result[rows] = np.logaddexp(result[rows], own)
        return result


def by_stratum(points: Sequence[Point]) -> dict[int, NDArray[np.int64]]:
    """The places of each stratum's points."""
    strata = np.array([point.stratum for point in points], dtype=np.int64)
    return {int(stratum): np.flatnonzero(strata == stratum) for stratum in np.unique(strata)}


def weights_of(points: Sequence[Point], target: Mixture, source: Mixture) -> Array:
    """How many times likelier each point is under `target` than under `source`. Never zero."""
    ratio = np.exp(np.maximum(target.log_density(points) - source.log_density(points), -200.0))
    mantissa, exponent = np.frexp(ratio)
    rounded: Array = np.ldexp(np.rint(np.ldexp(mantissa, _WEIGHT_BITS)), exponent - _WEIGHT_BITS)
    return rounded
