"""Part weighted points into separate regions, and fit a mixture that draws from all of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from hermes_adas.failure_rates.statistics.mixtures import (
    Array,
    Cloud,
    Component,
    Mixture,
    Point,
    Role,
    Space,
    by_stratum,
    centred,
)

Rows = NDArray[np.int64]

_MAX_REGIONS = 12
_MAX_SPLITS = 2
_REFITS = 4
# A lone point lies far out in every direction that does not matter, so it is first drawn in.
_FIRST_REACH = 4.0
# A region holds the points that it favours this much, beside those that it draws itself.
_BELONGING = 0.6
_EVEN_SHARE = 0.3
_THIN_VARIANCE = 0.35
_LEAST_VARIANCE = 1e-8
_WORTH_A_SPLIT = 1.5


@frozen
class Region:
    """`rows` are the places of its points, and `mass` is the sum of their weights.

    `broad` is the user's distribution moved to the region, which keeps weights in bounds.
    `close` follow its shape, which a thin region needs.
    """

    rows: Rows
    mass: float
    broad: Component
    close: tuple[Component, ...]


def find_regions(space: Space, points: Sequence[Point], weights: Array) -> list[Region]:
    """The heaviest point that no region holds yet starts the next, so that none is outvoted."""
    regions = []
    for stratum, rows in by_stratum(points).items():
        fitter = _Fitter(
            centred(space, stratum), Cloud.of([points[n] for n in rows]), weights[rows]
        )
        regions += [attrs.evolve(region, rows=rows[region.rows]) for region in fitter.regions()]
    return regions


def mixture_over(regions: Sequence[Region], role: Role) -> Mixture:
    """Shares follow mass, but a region that seems light may only be little known."""
    total = math.fsum(region.mass for region in regions)
    parts = []
    for region in regions:
        share = round((1 - _EVEN_SHARE) * region.mass / total + _EVEN_SHARE / len(regions), 6)
        close = region.close or (region.broad,)
        parts += [(share, region.broad), *((share / len(close), part) for part in close)]
    return Mixture((share, attrs.evolve(part, role=role)) for share, part in parts)


def _rounded(values: Array) -> tuple[float, ...]:
    """In two steps, so that the last bit cannot decide a value that lies just on a half."""
    return tuple(np.round(np.round(values, 10), 5).tolist())


class _Fitter:
    def __init__(self, plain: Component, cloud: Cloud, weights: Array) -> None:
        self._plain, self._cloud, self._weights = plain, cloud, weights
        self._size = len(plain.mean)

    def regions(self) -> Iterator[Region]:
        left = np.arange(len(self._weights))
        for _ in range(_MAX_REGIONS):
            if not len(left):
                return
            rows = left[[np.argmax(self._weights[left])]]
            for turn in range(_REFITS):
                held = self._held(self._moved(rows, math.inf if turn else _FIRST_REACH), left)
                rows = held if len(held) else rows
            close = tuple(map(self._shaped, self._pieces(rows, _MAX_SPLITS)))
            yield Region(rows, math.fsum(self._weights[rows]), self._moved(rows), close)
            left = np.setdiff1d(left, rows)

    def _shares(self, rows: Rows) -> Array:
        """The heaviest few count alike, or a single point would decide the fit."""
        weights = self._weights[rows]
        alike = min(max(2 * self._size, math.isqrt(len(rows)), 3), len(rows))
        clipped = np.minimum(weights, np.sort(weights)[-alike])
        shares: Array = clipped / math.fsum(clipped)
        return shares

    def _moved(self, rows: Rows, reach: float = math.inf) -> Component:
        shares, cloud = self._shares(rows), self._cloud.only(rows)
        count, mean = 1 / math.fsum(shares * shares), shares @ cloud.scores
        # Chance alone moves each score a little, and many small moves add up to a large one.
        noise = 4 * (shares @ (cloud.scores - mean) ** 2) / count
        mean = np.where(mean * mean > noise, mean, 0.0)
        mean *= min(1.0, reach / max(float(np.linalg.norm(mean)), 1e-9))
        trust = 0.95 * count / (count + 2)
        odds = []
        for column, usual in enumerate(self._plain.odds):
            seen = np.bincount(cloud.choices[:, column], shares, len(usual)).astype(np.float64)
            mixed = np.add(_rounded(trust * seen), round(1 - trust, 5) * np.array(usual))
            odds.append(tuple((mixed / math.fsum(mixed)).tolist()))
        return attrs.evolve(self._plain, mean=_rounded(mean), odds=tuple(odds))

    def _held(self, moved: Component, rows: Rows) -> Rows:
        cloud = self._cloud.only(rows)
        usual_favour = 0.5 * math.fsum(score * score for score in moved.mean) + math.fsum(
            new * math.log(new / old)
            for pair in zip(moved.odds, self._plain.odds, strict=True)
            for new, old in zip(*pair, strict=True)
        )
        favour = moved.log_density(cloud) - self._plain.log_density(cloud)
        return rows[favour >= _BELONGING * usual_favour - 0.5]

    def _can_shape(self, rows: Rows) -> bool:
        return self._size > 0 and len(rows) >= 3 * self._size + 5

    def _moments(self, rows: Rows) -> tuple[Array, Array]:
        shares, scores = self._shares(rows), self._cloud.scores[rows]
        mean = shares @ scores
        spread = (scores - mean).T * shares @ (scores - mean)
        return mean, spread + _LEAST_VARIANCE * np.eye(self._size)

    def _log_volume(self, rows: Rows) -> float:
        return 0.5 * float(np.linalg.slogdet(self._moments(rows)[1])[1])

    def _pieces(self, rows: Rows, splits: int) -> list[Rows]:
        """Those with enough points to have a shape. Two thin bands make two pieces."""
        if not self._can_shape(rows):
            return []
        sides = (self._cloud.scores[rows] > self._moments(rows)[0]).T if splits else ()
        halves = [(rows[side], rows[~side]) for side in sides]
        sized = [
            (max(map(self._log_volume, pair)), pair)
            for pair in halves
            if all(map(self._can_shape, pair))
        ]
        volume, pair = min(sized, key=lambda item: round(item[0], 6), default=(math.inf, ()))
        if volume > self._log_volume(rows) - _WORTH_A_SPLIT:
            return [rows]
        return [piece for half in pair for piece in self._pieces(half, splits - 1)]

    def _shaped(self, rows: Rows) -> Component:
        """Narrow only where the points are clearly thin, and even there wider than they are."""
        mean, spread = self._moments(rows)
        variances, axes = np.linalg.eigh(spread)
        thin = variances < _THIN_VARIANCE
        widened = np.where(thin, 2 * variances, np.maximum(variances, 1.0))
        moved, across = self._moved(rows), axes[:, thin]
        centre = moved.mean + across @ (across.T @ (mean - moved.mean))
        factor = np.linalg.cholesky(axes * widened @ axes.T)
        return attrs.evolve(moved, mean=_rounded(centre), factor=tuple(map(_rounded, factor)))
