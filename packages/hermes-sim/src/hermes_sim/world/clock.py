"""Simulated time, which passes in whole steps."""

from __future__ import annotations

import math


def time_at(step: int, step_s: float) -> float:
    """Rounded to a nanosecond, so that step 35 of 0.02 s is 0.7 and not just above it."""
    return round(step * step_s * 1e9) / 1e9


def steps_in(delay_s: float | None, step_s: float) -> int:
    """A delay is rounded up to whole steps."""
    return math.ceil((delay_s or 0.0) / step_s - 1e-9)
