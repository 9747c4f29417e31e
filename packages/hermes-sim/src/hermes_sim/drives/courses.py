"""Which way an actor faces, where the log gives only its positions."""

from __future__ import annotations

import math

import numpy as np

from hermes_sim.drives import signals
from hermes_sim.formats.logs.samples import Floats

_MOVING_MPS, _MOVED_M, _STIRRED_M = 0.3, 1.0, 0.3
_TURNED_BACK = -0.5
# The noise that smoothing may leave in the yaw rate, and its longest window.
_YAW_NOISE_RADPS, _LONGEST_S = math.radians(0.1), 4.0


def signed(x: Floats, y: Floats, speeds: Floats) -> Floats:
    """One that stops and goes back the way it came is reversing. Most of its way is forward."""
    if (speeds < 0).any():
        return speeds
    signs, sign, before = np.ones(len(speeds)), 1.0, None
    for run in signals.stretches((speeds > _MOVING_MPS) & ~np.isnan(x + y)):
        points = np.column_stack([x[run.start : run.stop], y[run.start : run.stop]])
        begins, ends = _setting_off(points), _setting_off(points[::-1])
        if begins is None or ends is None:
            continue
        if before is not None and begins @ before < _TURNED_BACK:
            sign = -sign
            rest = np.flatnonzero(speeds[: run.start] > _MOVING_MPS)[-1]
            signs[rest + int(np.nanargmin(speeds[rest : run.start + 1])) :] = sign
        before = -ends
    return speeds * signs * (-1.0 if np.nansum(speeds * signs) < 0 else 1.0) + 0.0


def _setting_off(points: Floats) -> Floats | None:
    """The direction of the first metre."""
    distances = np.hypot(*(points - points[0]).T)
    there = int(np.argmax(distances >= min(_MOVED_M, distances.max())))
    return (points[there] - points[0]) / distances[there] if distances[there] > _STIRRED_M else None


def facing(
    x: Floats, y: Floats, speeds: Floats, step_s: float, period_s: float, noise_m: float
) -> Floats | None:
    """By distance, so that it holds while the actor stands. None if it never moves."""
    known = ~np.isnan(x + y)
    if known.sum() < 2 or math.hypot(np.ptp(x[known]), np.ptp(y[known])) < _MOVED_M:
        return None
    dx, dy, pace = np.diff(x[known]), np.diff(y[known]), np.nan_to_num(speeds)[known]
    strides = 0.5 * (pace[1:] + pace[:-1]) * step_s
    # The path is unfolded where it reverses, so that it always leads the way that the actor faces.
    signs = np.sign(signals.filled(np.where(strides == 0, np.nan, np.sign(strides))) + 1e-9)
    strides = np.where(np.diff(np.flatnonzero(known)) > 1, np.hypot(dx, dy), np.abs(strides))
    along = np.append(0.0, np.cumsum(strides))
    if along[-1] < _MOVED_M:
        return None
    usual_mps = max(float(np.median(np.abs(pace[pace != 0]))), 0.1) if pace.any() else 1.0
    places = np.linspace(0.0, along[-1], max(round(along[-1] / usual_mps / period_s), 2) + 1)
    stride = float(places[1])
    aim = _YAW_NOISE_RADPS / usual_mps, _LONGEST_S * usual_mps
    window = signals.window_for(noise_m, stride, 2, *aim)
    paths = (np.interp(places, along, np.append(0.0, np.cumsum(d * signs))) for d in (dx, dy))
    east, north = (
        signals.fitted(p, stride, window, 1) if window > 3 else np.gradient(p) for p in paths
    )
    headings = np.full(len(known), np.nan)
    headings[known] = np.interp(along, places, np.unwrap(np.arctan2(north, east)))
    return headings
