"""The order of a search: spread out, descend, shrink each failure, then map the boundary."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import attrs
import numpy as np

from hermes_adas.failure_search.proposing import Points, Proposer, relative_margins
from hermes_adas.failure_search.space import Axis
from hermes_adas.failure_search.trials import Judged, Phase, Trial

Values = tuple[float, ...]
Evaluate = Callable[[Sequence[Values]], Iterable[Judged]]

_HALVINGS = 5
_MAX_REPEATS = 1024


class Hunt:
    """Batch sizes follow from the budget alone, so the number of workers changes no result.

    `found` has, for each finding, its first failing trial and the one that it was shrunk to.
    """

    def __init__(self, axes: Sequence[Axis], evaluate: Evaluate, budget: int, seed: int) -> None:
        self._axes, self._evaluate, self._budget = axes, evaluate, budget
        self._proposer = Proposer(len(axes), seed)
        self._batch = min(max(4, budget // 400 * 4), 32)
        self._tried: dict[Values, Trial] = {}
        self.found: dict[str, tuple[Trial, Trial]] = {}
        self.runs_to_first_failure: int | None = None

    @property
    def trials(self) -> list[Trial]:
        return list(self._tried.values())

    def run(self, *, stop_early: bool) -> None:
        opening = max(8, 4 * len(self._axes), self._budget // 25)
        self._spread(opening - opening % 4)
        while True:
            for trial in self.trials:
                if trial.finding and trial.finding not in self.found:
                    self.runs_to_first_failure = self.runs_to_first_failure or len(self._tried)
                    self.found[trial.finding] = trial, self._shrunk(trial)
                    break
            else:
                before = len(self._tried)
                if before == self._budget or (stop_early and self.found):
                    return
                self._next_batch()
                if len(self._tried) == before:  # Whole numbers can run out before the budget.
                    return

    def _next_batch(self) -> None:
        trials, before = self.trials, len(self._tried)
        shares = [list(map(Axis.share_of, self._axes, trial.values)) for trial in trials]
        tried = np.array(shares)
        if self.found:
            points = self._proposer.between(tried, trials, self._batch * 3 // 4)
            self._try("boundary", map(self._values, points))
        else:
            points = self._proposer.descend(tried, relative_margins(trials), self._batch)
            self._try("optimiser", map(self._values, points))
        self._spread(self._batch - (len(self._tried) - before))

    def _values(self, point: Points) -> Values:
        return tuple(map(Axis.at, self._axes, point))

    def _spread(self, count: int) -> None:
        fresh: dict[Values, None] = {}
        for _ in range(count + _MAX_REPEATS):
            if len(fresh) >= count:
                break
            if (values := self._values(*self._proposer.spread(1))) not in self._tried:
                fresh[values] = None
        self._try("sobol", fresh)

    def _try(self, phase: Phase, points: Iterable[Values]) -> None:
        fresh = [values for values in dict.fromkeys(points) if values not in self._tried]
        fresh = fresh[: self._budget - len(self._tried)]
        for values, judged in zip(fresh, self._evaluate(fresh), strict=True):
            self._tried[values] = Trial(phase=phase, values=values, **attrs.asdict(judged))

    def _shrunk(self, failure: Trial) -> Trial:
        """Set every value to nominal that can be, and then bring the rest as near as they go."""

        def moved(trial: Trial, index: int, value: float) -> Trial | None:
            values = (*trial.values[:index], value, *trial.values[index + 1 :])
            self._try("shrink", [values])
            result = self._tried.get(values)
            return result if result and result.finding == failure.finding else None

        best = failure
        for index, axis in enumerate(self._axes):
            best = moved(best, index, axis.nominal) or best
        for index, axis in enumerate(self._axes):
            best, passing = moved(best, index, axis.nominal) or best, axis.nominal
            for _ in range(_HALVINGS if best.values[index] != passing else 0):
                middle = axis.snapped(0.5 * (best.values[index] + passing))
                if nearer := moved(best, index, middle):
                    best = nearer
                else:
                    passing = middle
        return best
