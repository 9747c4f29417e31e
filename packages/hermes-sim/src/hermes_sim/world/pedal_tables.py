"""What a car's brakes or throttle really give for each demand, at each speed."""

from __future__ import annotations

import functools
import itertools
from bisect import bisect_right
from collections.abc import Sequence

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits

MAX_PEDAL_MPS2 = 20.0
_MAX_ENTRIES = 200


def interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    """Along straight lines between the points, and level beyond the first and the last."""
    right = bisect_right(xs, x)
    if not 0 < right < len(xs):
        return ys[-1] if right else ys[0]
    share = (x - xs[right - 1]) / (xs[right] - xs[right - 1])
    return ys[right - 1] + share * (ys[right] - ys[right - 1])


@frozen(kw_only=True)
class TableRow:
    """The steady result of each of the table's demands, on a dry and level road."""

    speed_mps: float = field(default=0.0, validator=limits(ge=0, le=200))
    measured_mps2: tuple[float, ...]


@frozen(kw_only=True)
class PedalTable:
    """All figures are sizes, so braking is positive too. A demand of 0 keeps the speed."""

    demands_mps2: tuple[float, ...]
    rows: tuple[TableRow, ...]

    def __attrs_post_init__(self) -> None:
        demands = self.demands_mps2
        for name, entries in ("demands_mps2", demands), ("rows", self.rows):
            if not 0 < len(entries) <= _MAX_ENTRIES:
                raise FieldError(f"it needs 1 to {_MAX_ENTRIES} entries", name)
        _check_sizes(demands, "demands_mps2")
        if any(a >= b for a, b in itertools.pairwise(demands)):
            raise FieldError("each demand must be above the one before", "demands_mps2")
        for number, row in enumerate(self.rows):
            measured, path = row.measured_mps2, ("rows", number, "measured_mps2")
            if len(measured) != len(demands):
                raise FieldError(f"it has {len(measured)} values for {len(demands)} demands", *path)
            _check_sizes(measured, *path)
            if any(a > b for a, b in itertools.pairwise(measured)):
                fix = "level it off where the car gives no more"
                raise FieldError("a higher demand gives less", *path, fix=fix)
            if measured[0] and not demands[0]:
                raise FieldError("a demand of 0 keeps the speed", *path, fix="start it with 0")
            if number and row.speed_mps <= self.rows[number - 1].speed_mps:
                why = "each speed must be above the one before"
                raise FieldError(why, "rows", number, "speed_mps")
        if not self.top_mps2:
            raise FieldError("no demand gives anything", "rows")

    @functools.cached_property
    def top_mps2(self) -> float:
        return max(row.measured_mps2[-1] for row in self.rows)

    @functools.cached_property
    def full_demand_mps2(self) -> float:
        """The least demand that gets the most at every speed."""
        columns = self._by_speed[1]
        return self.demands_mps2[columns.index(columns[-1])]

    @functools.cached_property
    def _by_speed(self) -> tuple[list[float], list[tuple[float, ...]]]:
        columns = zip(*(row.measured_mps2 for row in self.rows), strict=True)
        return [row.speed_mps for row in self.rows], list(columns)

    def most_mps2(self, speed_mps: float) -> float:
        speeds, columns = self._by_speed
        return interpolate(speed_mps, speeds, columns[-1])

    def gives_mps2(self, demand_mps2: float, speed_mps: float) -> float:
        """Past the last demand it rises one for one, since a slope can lift the car's limit."""
        demands, (speeds, columns) = self.demands_mps2, self._by_speed
        right = bisect_right(demands, demand_mps2)
        below = demands[right - 1] if right else 0.0
        low = interpolate(speed_mps, speeds, columns[right - 1]) if right else 0.0
        if right == len(demands):
            return low + demand_mps2 - below
        high = interpolate(speed_mps, speeds, columns[right])
        return low + (high - low) * (demand_mps2 - below) / (demands[right] - below)


def _check_sizes(values: Sequence[float], *path: str | int) -> None:
    if not all(0 <= value <= MAX_PEDAL_MPS2 for value in values):
        fix = "write sizes in m/s2, with braking positive too"
        raise FieldError(f"each value must be from 0 to {MAX_PEDAL_MPS2:g}", *path, fix=fix)
