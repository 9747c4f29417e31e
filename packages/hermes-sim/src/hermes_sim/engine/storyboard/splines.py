"""Points along a NURBS curve."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Final

from hermes_evidence.portable import hypot

_SPACING_M: Final = 0.25
_MAX_SAMPLES: Final = 20_000


def sample_nurbs(
    order: int, knots: Sequence[float], weights: Sequence[float], controls: list[list[float]]
) -> list[list[float]]:
    """Each control point is x and y, then any other values to be blended as they are."""
    length_m = 0.0
    for n in range(len(controls) - 1):
        length_m += hypot(controls[n + 1][0] - controls[n][0], controls[n + 1][1] - controls[n][1])
    count = min(max(math.ceil(length_m / _SPACING_M), 16), _MAX_SAMPLES)
    first, last = knots[order - 1], knots[len(controls)]
    weighted = [[w * value for value in (*c, 1.0)] for w, c in zip(weights, controls, strict=True)]
    places = {min(first + (last - first) * n / count, last) for n in range(count + 1)}
    places.update(knot for knot in knots if first < knot < last)
    return [_de_boor(order, knots, weighted, u) for u in sorted(places)]


def _de_boor(
    order: int, knots: Sequence[float], weighted: list[list[float]], u: float
) -> list[float]:
    span = min(bisect_right(knots, u), len(weighted)) - 1
    while knots[span] == knots[span + 1]:
        span -= 1
    points = weighted[span - order + 1 : span + 1]
    for level in range(1, order):
        for n in range(order - 1, level - 1, -1):
            low, high = knots[span - order + 1 + n], knots[span + 1 + n - level]
            share = (u - low) / (high - low)
            points[n] = [a + share * (b - a) for a, b in zip(points[n - 1], points[n], strict=True)]
    return [value / points[-1][-1] for value in points[-1][:-1]]
