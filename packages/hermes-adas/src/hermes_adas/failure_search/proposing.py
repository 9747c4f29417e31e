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

# How much the distance from tried points counts, for each proposal in turn.
_CURIOSITY = (0.2, 0.5, 1.0, 1.0)
# The fit takes cubic time, so it uses only the lowest and the latest points.
_MAX_FITTED = 300
_POPULATION = 48
_GENERATIONS = 12


def relative_margins(trials: Sequence[Trial]) -> Points:
    """A column for each margin that varies, as a share of its usual size, and at most 1.

    That makes metres and seconds comparable. Larger margins say nothing of where the small ones
    are, and would only bend a fit. A trial without the margin counts as usual.
    """
    columns = []
    for name in dict.fromkeys(name for trial in trials for name in trial.margins):
        values = np.array([trial.margins.get(name, np.nan) for trial in trials])
        shares = np.fmin(values / max(np.nanquantile(values, 0.75), 1e-9), 1.0)
        if shares.min() < 0.999:
            columns.append(shares)
    return np.array(columns).reshape(-1, len(trials)).T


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
        """Where a margin of 0 is least surprising. Nothing if the margins give no lead.

        Splines predict the margins, and the smallest is divided by the distance to the nearest
        point tried. So a minimum that has been probed and stays well above 0 is soon left alone.
        """
        if not margins.size or len(tried) < self._dimensions + 2:
            return []
        half, order = _MAX_FITTED // 2, np.arange(len(tried))
        fitted = np.union1d(np.argsort(margins.min(axis=1), kind="stable")[:half], order[-half:])
        try:
            spline = RBFInterpolator(tried[fitted], margins[fitted], smoothing=1e-4)
        except np.linalg.LinAlgError:
            return []
        proposals: list[Points] = []
        for number in range(count):
            taken = KDTree(np.vstack([tried, *proposals]))
            proposals.append(self._lowest(spline, taken, _CURIOSITY[number % len(_CURIOSITY)]))
        return proposals

    def _lowest(self, spline: RBFInterpolator, taken: KDTree, curiosity: float) -> Points:
        def cost(columns: Points, /) -> Any:
            distance = taken.query(columns.T)[0] + 1e-9
            return np.maximum(spline(columns.T).min(axis=1), 0.01) / distance**curiosity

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
        halves = 0.5 * np.linalg.norm(failing[:, None] - neighbours, axis=2).ravel()
        room, proposals = KDTree(tried).query(middles)[0], []
        room = np.where(room < 0.95 * halves, 0, room)  # A point between them parts the two.
        for _ in range(count):
            proposals.append(middles[np.argmax(room)])
            room = np.minimum(room, np.linalg.norm(middles - proposals[-1], axis=1))
        return proposals
