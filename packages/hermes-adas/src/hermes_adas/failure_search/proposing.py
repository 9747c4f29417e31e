"""Where to look next, in the unit cube. SciPy is slow to import, so only a search imports this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from scipy.optimize import Bounds, differential_evolution
from scipy.spatial import KDTree
from scipy.stats import qmc

from hermes_adas.failure_search.trials import Trial

Points = NDArray[np.float64]

# Proposals keep these distances from every point tried, in turn: from refining to exploring.
_RADII = (0.03, 0.08, 0.15, 0.3)
# The fit takes cubic time, so it uses only the lowest and the latest points.
_MAX_FITTED = 300
_POPULATION = 48
_GENERATIONS = 12


def smallest_margins(trials: Sequence[Trial]) -> Points:
    """Each trial's smallest margin; infinite where it has none.

    Margins have different units, so each is divided by its spread over the trials. One that never
    varies, such as the room to the road's edge, shows no way to a failure and is left out.
    """
    smallest = np.full(len(trials), np.inf)
    for name in dict.fromkeys(name for trial in trials for name in trial.margins):
        values = np.array([trial.margins.get(name, np.nan) for trial in trials])
        if (spread := np.nanstd(values)) > 1e-4:
            smallest = np.fmin(smallest, values / spread)
    return smallest


class Proposer:
    def __init__(self, dimensions: int, seed: int) -> None:
        self._dimensions, self._random = dimensions, np.random.default_rng(seed)
        self._sobol = self._sobol_points(qmc.Sobol(dimensions, rng=self._random))

    @staticmethod
    def _sobol_points(engine: qmc.Sobol) -> Iterator[Points]:
        while True:
            yield from engine.random(64)

    def spread(self, count: int) -> list[Points]:
        return [next(self._sobol) for _ in range(count)]

    def descend(self, tried: Points, margins: Points, count: int) -> list[Points]:
        """The minima of a spline through the margins. None if they give nothing to follow."""
        known = margins[np.isfinite(margins)]
        if len(known) < self._dimensions + 2 or not np.ptp(known):
            return []
        # Large margins say nothing of where the small ones are, and would bend the spline.
        heights = np.minimum(margins, max(np.quantile(known, 0.75), known.min() + 1e-9))
        heights = (heights - heights.min()) / np.ptp(heights)
        half, order = _MAX_FITTED // 2, np.arange(len(tried))
        fitted = np.union1d(np.argsort(heights, kind="stable")[:half], order[-half:])
        try:
            spline = RBFInterpolator(tried[fitted], heights[fitted], smoothing=1e-4)
        except np.linalg.LinAlgError:
            return []
        proposals: list[Points] = []
        for number in range(count):
            taken, radius = KDTree(np.vstack([tried, *proposals])), _RADII[number % len(_RADII)]
            proposals.append(self._lowest(spline, taken, radius))
        return proposals

    def _lowest(self, spline: RBFInterpolator, taken: KDTree, radius: float) -> Points:
        def cost(columns: Points, /) -> Any:
            crowding = np.maximum(1 - taken.query(columns.T)[0] / radius, 0)
            return spline(columns.T) + 100 * crowding

        best = differential_evolution(
            cost,
            Bounds(np.zeros(self._dimensions), np.ones(self._dimensions)),
            init=self._random.random((_POPULATION, self._dimensions)),
            maxiter=_GENERATIONS,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=self._random,
        )
        return np.asarray(best.x, dtype=np.float64)

    def between(self, tried: Points, trials: Sequence[Trial], count: int) -> list[Points]:
        """Midpoints of failures and their passing neighbours, where least is known."""
        failing = tried[[trial.outcome == "fail" for trial in trials]]
        passing = tried[[trial.outcome == "pass" for trial in trials]]
        if not len(passing):
            return []
        ranks = list(range(1, min(2 * self._dimensions + 2, len(passing)) + 1))
        neighbours = passing[KDTree(passing).query(failing, k=ranks)[1]]
        middles = (0.5 * (failing[:, None] + neighbours)).reshape(-1, self._dimensions)
        room, proposals = KDTree(tried).query(middles)[0], []
        for _ in range(count):
            proposals.append(middles[np.argmax(room)])
            room = np.minimum(room, np.linalg.norm(middles - proposals[-1], axis=1))
        return proposals
