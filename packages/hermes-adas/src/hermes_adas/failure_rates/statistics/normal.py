"""The standard normal distribution, with the same bits on every CPU. SciPy's last bit varies."""

from __future__ import annotations

from hermes_evidence.portable import exp, log, pi, sqrt

_SERIES_BELOW = 2.0
_TERMS = 80
_PEAK = 1 / sqrt(2 * pi)


def _density(score: float) -> float:
    return _PEAK * exp(-0.5 * score * score)


def below(score: float) -> float:
    """The chance of a lower score. It keeps its relative accuracy far into the lower tail."""
    if score > 0:
        return 1.0 - below(-score)
    if score > -_SERIES_BELOW:
        total, term, odd = 0.0, score, 1
        while total + term != total:
            odd += 2
            total, term = total + term, term * score * score / odd
        return 0.5 + _density(score) * total
    fraction = -score  # Laplace's continued fraction.
    for term in range(_TERMS, 0, -1):
        fraction = term / fraction - score
    return _density(score) / fraction


def score_of(chance: float) -> float:
    """The inverse of `below`, by Newton's method on its logarithm."""
    if chance > 0.5:
        return -score_of(1.0 - chance)
    target = log(max(chance, 1e-300))
    score = -sqrt(-2.0 * target)
    while True:
        reached = below(score)
        step = (target - log(reached)) * reached / _density(score)
        score += step
        if abs(step) < 1e-7:
            return score
