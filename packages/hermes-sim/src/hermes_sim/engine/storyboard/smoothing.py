"""Take the measuring noise out of a recorded trajectory."""

from __future__ import annotations

import statistics
from bisect import bisect_left, bisect_right
from typing import Final

from hermes_evidence.portable import atan2, hypot, power, sqrt, wrap_angle

Points = list[tuple[float, float]]

# Vertices this close in time are samples of a drive, and not corners that an author chose.
RECORDED_S: Final = 1.05
_MIN_SAMPLES: Final = 8
# Further apart than this, real motion cannot be told from noise.
_DENSE_S: Final = 0.26
# The noise that may be left in an acceleration.
_ACCEL_NOISE: Final = 0.05
_NO_NOISE: Final = 1e-7
_CHORD_M: Final = 0.5
_SPARSE_STILL_MPS: Final = 0.03


def is_recorded(times: list[float]) -> bool:
    steps = [times[n + 1] - times[n] for n in range(len(times) - 1)]
    return len(times) >= _MIN_SAMPLES and min(steps) > 0 and statistics.median(steps) <= RECORDED_S


def cleaned(times: list[float], points: Points) -> Points:
    """Smooth points, which stand quite still wherever the recording only trembles."""
    step_s = (times[-1] - times[0]) / (len(times) - 1)
    xs, ys = [point[0] for point in points], [point[1] for point in points]
    if step_s > _DENSE_S:
        return _without_tremor(times, points, _SPARSE_STILL_MPS)
    noise = max(_noise(times, xs), _noise(times, ys))
    if noise < _NO_NOISE:
        return points
    cutoff = _cutoff_radps(noise, step_s)
    smooth = list(zip(_smoothed(times, xs, cutoff), _smoothed(times, ys, cutoff), strict=True))
    return _without_tremor(times, smooth, 5.0 * _ACCEL_NOISE / max(cutoff, 2.0))


def cleaned_headings(times: list[float], headings: list[float]) -> list[float]:
    turned = headings[:1]
    for heading in headings[1:]:
        turned.append(turned[-1] + wrap_angle(heading - turned[-1]))
    step_s = (times[-1] - times[0]) / (len(times) - 1)
    noise = _noise(times, turned) if step_s <= _DENSE_S else 0.0
    return turned if noise < _NO_NOISE else _smoothed(times, turned, _cutoff_radps(noise, step_s))


def courses(points: Points, distances: list[float], otherwise: float) -> list[float]:
    """The way of travel at each point, over a chord too long for noise to turn."""
    if distances[-1] < _CHORD_M:
        return [otherwise] * len(points)
    found = []
    for distance in distances:
        first = max(bisect_right(distances, min(distance, distances[-1] - _CHORD_M) - _CHORD_M), 1)
        last = bisect_left(distances, max(distance, _CHORD_M) + _CHORD_M)
        (x0, y0), (x1, y1) = points[first - 1], points[min(last, len(points) - 1)]
        found.append(atan2(y1 - y0, x1 - x0))
    return found


def _third_difference(times: list[float], first: int) -> list[float]:
    """The weights of four values that give their third derivative."""
    weights = []
    for one in range(first, first + 4):
        product = 1.0
        for other in range(first, first + 4):
            product *= 1.0 if one == other else times[one] - times[other]
        weights.append(6.0 / product)
    return weights


def _noise(times: list[float], values: list[float]) -> float:
    """Its standard deviation. A median, so that the few sharp moments of a drive do not count."""
    sizes = []
    for first in range(len(values) - 3):
        if values[first] != values[first + 3]:
            a, b, c, d = _third_difference(times, first)
            origin = values[first]
            jerk = b * (values[first + 1] - origin) + c * (values[first + 2] - origin)
            jerk += d * (values[first + 3] - origin)
            sizes.append(abs(jerk) / sqrt(a * a + b * b + c * c + d * d))
    return statistics.median(sizes) / 0.6745 if sizes else 0.0


def _cutoff_radps(noise: float, step_s: float) -> float:
    """Below it, the filter lets through noise of variance 0.11 σ² Δt ω⁵ in the acceleration."""
    cutoff = power(_ACCEL_NOISE * _ACCEL_NOISE / (0.11 * noise * noise * step_s), 0.2)
    return max(cutoff, 1.0, 0.02 / step_s)


def _smoothed(times: list[float], values: list[float], cutoff_radps: float) -> list[float]:
    """Whittaker's smoother: the least squared error plus the squared jerk over the cutoff⁶."""
    count, penalty = len(values), 1.0 / power(cutoff_radps, 6.0)
    # bands[k][n] is the matrix at row n + k and column n.
    bands = [[1.0] * count, [0.0] * count, [0.0] * count, [0.0] * count]
    # What is solved for is the correction, which is small however far the values are from zero.
    pull = [0.0] * count
    for first in range(count - 3):
        weights, jerk = _third_difference(times, first), 0.0
        for n in range(4):
            jerk += weights[n] * (values[first + n] - values[first])
        for n in range(4):
            pull[first + n] += penalty * weights[n] * jerk
            for k in range(4 - n):
                bands[k][first + n] += penalty * weights[n] * weights[n + k]
    for n in range(count):
        for k in range(1, min(4, count - n)):
            share = bands[k][n] / bands[0][n]
            pull[n + k] -= share * pull[n]
            for j in range(k, 4):
                bands[j - k][n + k] -= share * bands[j][n]
    for n in range(count - 1, -1, -1):
        for k in range(1, min(4, count - n)):
            pull[n] -= bands[k][n] * pull[n + k]
        pull[n] /= bands[0][n]
    return [values[n] - pull[n] for n in range(count)]


def _without_tremor(times: list[float], points: Points, still_mps: float) -> Points:
    """Speeds under `still_mps` are none. What that loses is made up once the actor moves."""
    kept = points[:1]
    for n in range(1, len(points)):
        (x, y), (x0, y0), (x1, y1) = kept[-1], points[n - 1], points[n]
        length = hypot(x1 - x0, y1 - y0)
        share = min(max(0.5 * (length / (times[n] - times[n - 1]) / still_mps - 1.0), 0.0), 1.0)
        lost = hypot(x0 - x, y0 - y)
        made_up = share * min(length / max(20.0 * lost, 5.0), 1.0)
        x, y = x + made_up * (x0 - x), y + made_up * (y0 - y)
        kept.append((x + share * (x1 - x0), y + share * (y1 - y0)))
    return kept
