"""What the assist verifiers share: how a finding is built, and what a controller claimed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import frozen

from hermes_adas.signals import MODE, Mode
from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_evidence.verifiers import Unavailable
from hermes_sim import Action

_MODES: dict[float | str | None, Mode] = {
    key: mode for number, mode in enumerate(Mode) for key in (number, mode.value)
}


def claimed_mode(action: Action) -> Mode | None:
    """None if the signal is missing, or names no mode."""
    signal = action.signals.get(MODE)
    return _MODES.get(signal.lower() if isinstance(signal, str) else signal)


class Worst(NamedTuple):
    value: float
    step: int


def rounded(value: float) -> float:
    return round(value, 6) + 0.0


@frozen
class Rule:
    """One finding's id, severity and unit."""

    id: str
    severity: Severity
    unit: str | None = None

    def says(self, passed: bool | None, message: str, step: int | None = None) -> Finding:
        status = status_of(passed)
        return Finding(
            id=self.id, severity=self.severity, status=status, message=message, step=step
        )

    def at_most(self, worst: Worst, limit: float, what: str) -> Finding:
        return self._compared(worst, limit, what, rounded(worst.value) <= limit)

    def at_least(self, worst: Worst, limit: float, what: str) -> Finding:
        return self._compared(worst, limit, what, rounded(worst.value) >= limit)

    def _compared(self, worst: Worst, limit: float, what: str, passed: bool) -> Finding:
        amount = f"{round(worst.value, 2) + 0.0:g} {self.unit or ''}".strip()
        return Finding(
            id=self.id,
            severity=self.severity,
            status=status_of(passed),
            message=f"{what} {amount}, limit {limit:.3g}",
            value=rounded(worst.value),
            limit=rounded(limit),
            unit=self.unit,
            step=worst.step,
        )


def metric(finding: Finding) -> float | Unavailable:
    return Unavailable(finding.message) if finding.value is None else finding.value


def highest(values: Iterable[Worst]) -> Worst | None:
    return max(values, key=lambda worst: worst.value, default=None)


def stretches(flags: Iterable[bool]) -> list[range]:
    """Each unbroken run of true flags."""
    found: list[range] = []
    for index, flag in enumerate(flags):
        if flag and found and found[-1].stop == index:
            found[-1] = range(found[-1].start, index + 1)
        elif flag:
            found.append(range(index, index + 1))
    return found


def turning_points(values: Sequence[float], swing: float) -> list[int]:
    """The peaks and troughs that the values reach, and then leave, by at least `swing`."""
    points, direction, low, high = [], 0, 0, 0
    for index, value in enumerate(values):
        low = index if value < values[low] else low
        high = index if value > values[high] else high
        if direction >= 0 and values[high] - value >= swing:
            points += [high] if direction else []
            direction, low = -1, index
        elif direction <= 0 and value - values[low] >= swing:
            points += [low] if direction else []
            direction, high = 1, index
    return points
