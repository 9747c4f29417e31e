"""How a follower passes on one dip in its lead's speed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hermes_adas.oracle.assist.findings import Worst, turning_points
from hermes_adas.oracle.assist.following import SAMPLE_S, Following
from hermes_evidence.portable import sqrt, total

DIP_MPS = 2.0
# Down here a follower waits for room to set off, which is no swing of speed.
_CRAWLING_MPS = 2.0
_LEVEL_MPS2, _STEADY_MPS = 0.1, 1.0
_SECOND = round(1 / SAMPLE_S)


class Dip(NamedTuple):
    """Both are the ego's over the lead's, measured from the speed that the lead had before.

    `gain` is of the root mean square departure from that speed, and `depth` of the largest loss.
    """

    gain: Worst
    depth: float


def dips(samples: list[Following]) -> Iterator[Dip]:
    """Each time that one lead, followed steadily, slows and speeds up again."""
    paces, speeds = [f.lead.pace_mps for f in samples], [f.step.ego.speed_mps for f in samples]
    turns = [0, *turning_points(paces, DIP_MPS), len(samples) - 1]
    for before, low, after in zip(turns, turns[1:], turns[2:], strict=False):
        higher = [n for n in range(before, low) if paces[n] >= paces[low] + DIP_MPS]
        if not higher or paces[low] < _CRAWLING_MPS:
            continue
        began = higher[-1]
        while began > before and paces[max(began - _SECOND, before)] > paces[began] + _LEVEL_MPS2:
            began -= 1
        began = max(began - _SECOND, before)
        level, window = paces[began], range(began, after + 1)
        if abs(speeds[began] - level) <= _STEADY_MPS and level > paces[low]:
            own, lead = (
                total((v[n] - level) * (v[n] - level) for n in window) for v in (speeds, paces)
            )
            slowest = min(window, key=speeds.__getitem__)
            gain = Worst(sqrt(own / lead), samples[slowest].step.number)
            yield Dip(gain, (level - speeds[slowest]) / (level - paces[low]))
