"""Speed against time, as straight lines between knots."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Final

from hermes_evidence.portable import sqrt

# (time, speed), in order of time
Knots = list[tuple[float, float]]

_ROUNDS: Final = 200
_PIECES_IN_A_CORNER: Final = 256


def follow(knots: Knots, start: float, end: float) -> tuple[float, float]:
    """The speed at `end`, and the distance from `start`."""
    last_time, speed = knots[-1]
    distance = speed * max(end - max(start, last_time), 0.0)
    first = max(bisect_right(knots, (start, -math.inf)), 1) if len(knots) > 8 else 1
    for index in range(first, len(knots)):
        (t0, v0), (t1, v1) = knots[index - 1], knots[index]
        if t0 >= end:
            break
        if t1 > start and t1 > t0:
            low, high, slope = max(t0, start), min(t1, end), (v1 - v0) / (t1 - t0)
            distance += (high - low) * (v0 + slope * (0.5 * (low + high) - t0))
            if end < t1:
                speed = v0 + slope * (end - t0)
    return speed, distance


def with_jerk(knots: Knots, accel: tuple[float, float], jerk: tuple[float, float]) -> Knots:
    """The same speeds with rounded corners, starting and ending with no acceleration.

    Each pair of limits is for rising, then for falling. A knot keeps its time if they allow it.
    """
    kept = knots[:1]
    for time, speed in knots[1:]:
        if (time, speed) != kept[-1]:
            kept.append((time, speed))
    count = len(kept) - 1
    changes = [kept[n + 1][1] - kept[n][1] for n in range(count)]
    asked = [kept[n + 1][0] - kept[n][0] for n in range(count)]
    least = [
        max(abs(c) / accel[0 if c > 0 else 1], 0.5 * sqrt(abs(c) / max(jerk[0], jerk[1])), 1e-3)
        for c in changes
    ]
    spans = [max(asked[n], least[n]) for n in range(count)]
    halves = _half_widths(changes, spans, jerk)
    for _ in range(_ROUNDS):
        for n in range(count):
            # The outer halves of the first and last corner come out of their own segment's time.
            outer = (halves[0] if n == 0 else 0.0) + (halves[count] if n == count - 1 else 0.0)
            wanted = max(asked[n] - outer, least[n], halves[n] + halves[n + 1])
            spans[n] += 0.25 * (wanted - spans[n])
        halves = _half_widths(changes, spans, jerk)
    rounded, time, slope = kept[:1], halves[0], 0.0
    for n in range(count + 1):
        before, slope = slope, changes[n] / spans[n] if n < count else 0.0
        for piece in range(_PIECES_IN_A_CORNER + 1):
            share = piece / _PIECES_IN_A_CORNER
            since = (2.0 * share - 1.0) * halves[n]
            speed = kept[n][1] + before * since + (slope - before) * halves[n] * share * share
            rounded.append((max(time + since, rounded[-1][0]), speed))
        time += spans[n] if n < count else 0.0
    return [*rounded[:-1], (rounded[-1][0], kept[-1][1])]


def _half_widths(
    changes: list[float], spans: list[float], jerk: tuple[float, float]
) -> list[float]:
    slopes = [0.0, *[change / span for change, span in zip(changes, spans, strict=True)], 0.0]
    steps = [slopes[n + 1] - slopes[n] for n in range(len(slopes) - 1)]
    return [0.5 * abs(step) / jerk[0 if step > 0 else 1] for step in steps]
