"""Fit the simulator's brakes to logged stops: a delay, a limit of jerk and one of deceleration."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from hermes_sim.drives.stops import Stop
from hermes_sim.formats.logs.samples import Floats, Signal

_TICK_S = 0.002
_LEAST_NOISE = 0.002
_JERKS_TO_TRY, _REWEIGHINGS = (10.0, 40.0), 2
_MOST_JERK_MPS3, _MOST_DECEL_MPS2, _LONGEST_DELAY_S = 1000.0, 20.0, 2.0
_SATURATED = 1.03


class Estimate(NamedTuple):
    """`error` is one standard error."""

    value: float
    error: float


class Fitted(NamedTuple):
    """`delays` and `misfits` have one entry for each stop. `saturated` if more was ever asked."""

    delay: Estimate | None
    jerk: Estimate
    decel: Estimate
    saturated: bool
    delays: list[float]
    misfits: list[float]


def response(demand: Signal, jerk: float, decel: float) -> Signal:
    """The corners of the acceleration that follows a demand, before any delay."""
    targets = np.maximum(demand.values, -decel).tolist()
    times, accels = [float(demand.times[0])], [targets[0]]
    ends = [*demand.times[1:].tolist(), float(demand.times[-1]) + 10.0]
    for target, end in zip(targets, ends, strict=True):
        change = target - accels[-1]
        if (reached := times[-1] + abs(change) / jerk) < end:
            times += [reached, end]
            accels += [target, target]
        else:
            accels.append(accels[-1] + math.copysign(jerk * (end - times[-1]), change))
            times.append(end)
    return Signal(np.array(times), np.array(accels))


def _misfit(stop: Stop, delay: float, jerk: float, decel: float) -> Floats:
    """What is left once the speed, and the place, that it began with are chosen best."""
    times, observed = stop.observed
    ticks = np.arange(0.0, times[-1] + 2 * _TICK_S, _TICK_S)
    curve = np.interp(ticks - delay, *response(stop.demand, jerk, decel))
    for _ in range(1 + stop.is_distance):
        curve = np.append(0.0, np.cumsum(0.5 * (curve[1:] + curve[:-1]) * _TICK_S))
    left: Floats = observed - np.interp(times, ticks, curve)
    left -= left.mean()
    if stop.is_distance:
        centred = times - times.mean()
        left -= centred * (left @ centred) / (centred @ centred)
    return left


def fit(stops: Sequence[Stop]) -> Fitted:
    """All stops share jerk and deceleration. Each has its own delay, as its onset is blurred."""
    sizes, count = [len(stop.observed.times) for stop in stops], len(stops)
    weights = [1 / max(stop.noise, _LEAST_NOISE) for stop in stops]

    def misfits(guess: Floats) -> list[Floats]:
        return [_misfit(s, guess[2 + n], math.exp(guess[0]), guess[1]) for n, s in enumerate(stops)]

    def weighted(guess: Floats) -> Floats:
        return np.concatenate([w * m for w, m in zip(weights, misfits(guess), strict=True)])

    pattern = np.ones((sum(sizes), 2 + count), bool)
    pattern[:, 2:] = np.repeat(np.eye(count, dtype=bool), sizes, axis=0)
    hardest = min(max(stop.decel_mps2 for stop in stops), _MOST_DECEL_MPS2 - 1)
    earliest = [
        -_LONGEST_DELAY_S if stop.asks == "nothing" else -stop.blur_s - 0.05 for stop in stops
    ]
    lower = [0.0, 0.5, *earliest]
    upper = [math.log(_MOST_JERK_MPS3), _MOST_DECEL_MPS2, *[_LONGEST_DELAY_S] * count]

    def solved(guess: Sequence[float]) -> Any:
        return least_squares(
            weighted,
            guess,
            bounds=(lower, upper),
            jac_sparsity=pattern,
            x_scale=[1.0, 1.0, *[0.1] * count],
            diff_step=[1e-5] * (2 + count),
            max_nfev=60,
        )

    tried = (solved([math.log(jerk), hardest, *[0.1] * count]) for jerk in _JERKS_TO_TRY)
    best = min(tried, key=lambda result: result.cost)
    # A stop whose demand changed between samples fits worse, and must count for less.
    for _ in range(_REWEIGHINGS):
        spreads = (math.sqrt(np.mean(left * left)) for left in misfits(best.x))
        weights[:] = [1 / max(spread, _LEAST_NOISE) for spread in spreads]
        best = solved(best.x.tolist())
    slopes = best.jac @ np.eye(2 + count)
    variance = 2 * best.cost / max(len(best.fun) - 2 - 3 * count, 1)
    covariance = variance * np.linalg.inv(slopes.T @ slopes + 1e-9 * np.eye(2 + count))
    jerk, decel = math.exp(best.x[0]), float(best.x[1])
    asked = max(-float(stop.demand.values.min()) for stop in stops)
    return Fitted(
        delay=_delay(stops, best.x[2:], covariance[2:, 2:]),
        jerk=Estimate(jerk, jerk * math.sqrt(covariance[0, 0])),
        decel=Estimate(min(decel, asked), math.sqrt(covariance[1, 1])),
        saturated=asked > _SATURATED * decel and any(stop.asks == "size" for stop in stops),
        delays=best.x[2:].tolist(),
        misfits=[float(np.sqrt(np.mean(left * left))) for left in misfits(best.x)],
    )


def _delay(stops: Sequence[Stop], delays: Floats, covariance: Floats) -> Estimate | None:
    if not (timed := [n for n, stop in enumerate(stops) if stop.asks != "nothing"]):
        return None
    own, blurs = delays[timed], np.array([stops[n].blur_s for n in timed])
    fitting = covariance[np.ix_(timed, timed)].mean()
    scatter = max(float(own.var(ddof=1)) if len(own) > 1 else 0.0, float(np.mean(blurs**2)) / 3)
    return Estimate(max(float(own.mean()), 0.0), math.sqrt(fitting + scatter / len(own)))
