"""Problems whose chance of failure has a closed form, for the estimator alone."""

import math
import random
from typing import NamedTuple

from scipy.special import ndtr
from scipy.stats import chi2, norm

from hermes_adas.failure_rates.statistics.intervals import rate_of
from hermes_adas.failure_rates.statistics.mixtures import Stratum
from hermes_adas.failure_rates.statistics.sampler import sample


class Problem(NamedTuple):
    """`margin` takes a point and a run's own random numbers, and is below zero for a failure."""

    truth: float
    space: list
    margin: object
    admits: object = lambda point: True

    def estimate(self, seed, max_runs=10_000, precision=0.2):
        trials = _Trials(self, random.Random(seed))
        sampling = sample(self.space, trials, seed=seed, max_runs=max_runs, precision=precision)
        return rate_of(sampling), len(sampling.samples)


class _Trials(NamedTuple):
    problem: Problem
    noise: random.Random

    def admit(self, point):
        return point if self.problem.admits(point) else None

    def run(self, points):
        margins = (self.problem.margin(point, self.noise) for point in points)
        return [("fail", None) if margin < 0 else ("pass", margin) for margin in margins]


def on_scores(truth, size, margin, **more):
    return Problem(truth, [Stratum(1.0, size)], lambda p, noise: margin(p.scores, noise), **more)


def plane(chance, size):
    reach = norm.isf(chance)
    return on_scores(chance, size, lambda z, _: reach - sum(z) / math.sqrt(size))


def cliff(fails):
    return -1.0 if fails else 1.0


Z2, Z3, Z4, Z5, Z6 = (float(norm.isf(10.0**-power)) for power in range(2, 7))
BALL = float(chi2.isf(1e-4, 3))
BAND = 1e-4 / float(norm.pdf(0.5)) / 2
ICE = [Stratum(0.999, 2, ((0.6, 0.001, 0.399),)), Stratum(0.001, 1)]

PROBLEMS = {
    "plane-1e-3": plane(1e-3, 2),
    "plane-1e-4": plane(1e-4, 4),
    "plane-1e-6": plane(1e-6, 6),
    # The second region gives no sign until a run is almost in it.
    "two-regions": on_scores(2e-5 - 1e-10, 3, lambda z, _: min(Z5 - z[0], 20 * (Z5 + z[1]))),
    "20-parameters": plane(1e-5, 20),
    "corner-without-sign": on_scores(1e-6, 4, lambda z, _: cliff(min(z[:3]) > Z2)),
    "misleading-sign": on_scores(
        1e-4 + 1e-6 - 1e-10, 3, lambda z, _: -1.0 if z[1] < -Z4 else Z6 - z[0]
    ),
    "all-around": on_scores(1e-4, 3, lambda z, _: BALL - sum(score**2 for score in z)),
    "thin-band": on_scores(1e-4, 2, lambda z, _: abs((z[0] + z[1]) / math.sqrt(2) - 0.5) - BAND),
    "rare-choices": Problem(
        0.999 * (0.001 * 1e-2 + 0.999 * 1e-5) + 0.001 * 1e-2,
        ICE,
        lambda p, _: cliff(p.scores[0] > (Z2 if p.stratum or p.choices[0] == 1 else Z5)),
    ),
    "constrained": on_scores(
        2e-4, 2, lambda z, _: Z4 - z[0], admits=lambda point: point.scores[0] > 0
    ),
    "some-noise": on_scores(1e-4, 2, lambda z, r: Z4 - 0.9 * z[0] - r.gauss(0, math.sqrt(0.19))),
    "mostly-noise": on_scores(1e-4, 2, lambda z, r: Z4 - 0.6 * z[0] - r.gauss(0, 0.8)),
    "noise-alone": on_scores(1e-3, 2, lambda z, r: Z3 - r.gauss(0, 1)),
    "noise-beside-a-region": on_scores(
        1e-3 + 1e-5 - 1e-8, 2, lambda z, r: -1.0 if r.random() < 1e-3 else Z5 - z[0]
    ),
    "windows-without-sign": on_scores(
        2e-4, 1, lambda z, _: cliff(1e-3 < ndtr(-abs(z[0])) < 1.1e-3)
    ),
    "common": plane(0.05, 3),
}
