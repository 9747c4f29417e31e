"""Keyed random draws in bulk, bit for bit the same on every machine.

`Draws` gives one number a call, which would be a quarter of the time of a large day.
"""

from __future__ import annotations

import functools
import hashlib
import math
import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from hermes_evidence import portable
from hermes_evidence._kit.encoding import encode
from hermes_fleet.arrays import Floats, Ints

Key = Sequence[str | int]

_QUANTILES = 4096
_POISSON_CDF = np.cumsum([portable.exp(-1.0) / math.factorial(n) for n in range(18)])


def uniforms(keys: Iterable[Key], rows: Ints, width: int) -> Floats:
    """`width` columns in [0, 1), with `rows` rows from each key's stream in turn.

    A stream is SHAKE-256 of its key, so asking it for more rows changes none of the first.
    """
    streams = zip(keys, rows.tolist(), strict=True)
    data = b"".join(hashlib.shake_256(encode(key)).digest(8 * width * n) for key, n in streams if n)
    bits = np.frombuffer(data, "<u8").reshape(-1, width).T >> np.uint64(11)
    return np.asarray(bits / 2.0**53)


def poisson_counts(draws: Floats) -> Ints:
    """Of mean 1."""
    return np.searchsorted(_POISSON_CDF, draws, side="right")


def lognormals(draws: Floats, sigma: float) -> Floats:
    """Of median 1, from equally likely quantiles, since NumPy's `exp` differs between CPUs."""
    return _lognormal_quantiles(sigma)[(draws * _QUANTILES).astype(np.int64)]


@functools.lru_cache(maxsize=64)
def _lognormal_quantiles(sigma: float) -> Floats:
    normal = statistics.NormalDist()
    scores = (round(normal.inv_cdf((n + 0.5) / _QUANTILES), 5) for n in range(_QUANTILES))
    return np.array([portable.exp(sigma * score) for score in scores])


def positions(counts: Ints) -> tuple[Ints, Ints]:
    """For groups of these sizes laid end to end, each item's group and its place in it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]
