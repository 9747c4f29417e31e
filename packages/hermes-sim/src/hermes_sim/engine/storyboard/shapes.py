"""The shapes of a transition from 0 to 1."""

from __future__ import annotations

from typing import Final

from hermes_evidence.portable import cos, pi, sin

# The steepest slope, and the sharpest bend, over a transition of unit size and duration.
PEAK_RATE: Final = {"linear": 1.0, "cubic": 1.5, "sinusoidal": pi / 2}
PEAK_ACCELERATION: Final = {"linear": 4.0, "cubic": 6.0, "sinusoidal": pi * pi / 2}


def share(shape: str, progress: float) -> float:
    if progress >= 1.0:
        return 1.0
    if shape == "linear":
        return progress
    if shape == "cubic":
        return progress * progress * (3.0 - 2.0 * progress)
    return 0.5 - 0.5 * cos(pi * progress)


def area(shape: str, progress: float) -> float:
    """The integral of `share` from 0 to `progress`."""
    if progress >= 1.0:
        return progress - 0.5
    if shape == "linear":
        return 0.5 * progress * progress
    if shape == "cubic":
        return progress * progress * progress * (1.0 - 0.5 * progress)
    return 0.5 * (progress - sin(pi * progress) / pi)
