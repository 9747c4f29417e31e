"""Which actors hide a point from the sensor."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Final, final

from hermes_evidence.portable import hypot, sqrt
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre
from hermes_sim.world.roads.fixtures import Fixture

# With more actors than this, sorting them by bearing costs less than it saves.
_FEW: Final = 12
_SECTORS_PER_ACTOR: Final = 4
# Wider than any rounding error, so that sorting never leaves out an actor that is in the way.
_MARGIN_M: Final = 1e-3
_NEAREST: Final = operator.attrgetter("nearest_m")


@final
class _Blocker:
    """Its box lies within `radius_m` of its centre, which is (`dx`, `dy`) from the sensor."""

    def __init__(self, index: int, body: Body, box: Outline, x_m: float, y_m: float) -> None:
        self.index, self.body, self.box = index, body, box
        x, y = centre(body, box)
        self.dx, self.dy = x - x_m, y - y_m
        self.radius_m = 0.5 * hypot(box.length_m, box.width_m) + _MARGIN_M
        self.nearest_m = hypot(self.dx, self.dy) - self.radius_m

    def crossing(self, dx: float, dy: float) -> tuple[float, float]:
        """The fractions of a ray at which it enters and leaves. If it misses, it leaves first."""
        cos, sin, x, y = self.body.cos, self.body.sin, -self.dx, -self.dy
        along = _within(x * cos + y * sin, dx * cos + dy * sin, 0.5 * self.box.length_m)
        across = _within(y * cos - x * sin, dy * cos - dx * sin, 0.5 * self.box.width_m)
        return max(max(0.0, along[0]), across[0]), min(min(1.0, along[1]), across[1])


def _within(start: float, rate: float, half: float) -> tuple[float, float]:
    if abs(rate) <= 1e-12:
        return (1.0, 0.0) if abs(start) > half else (0.0, 1.0)
    first, second = (-half - start) / rate, (half - start) / rate
    return (second, first) if first > second else (first, second)


@final
class Sight:
    """The view at one step from (`x_m`, `y_m`), `z_m` above the ground.

    A crowd is sorted into sectors of bearing, nearest first. A line of sight is then tested against
    one sector only, and only as far as the first actor in its way.
    """

    def __init__(
        self,
        x_m: float,
        y_m: float,
        z_m: float,
        bodies: tuple[Body | None, ...],
        boxes: list[Outline],
        screens: Sequence[Fixture] = (),
    ) -> None:
        self.x_m, self.y_m, self._z_m = x_m, y_m, z_m
        blockers = []
        for index in range(1, len(bodies)):
            if (body := bodies[index]) is not None:
                blockers.append(_Blocker(index, body, boxes[index], x_m, y_m))
        for screen in screens:
            blockers.append(_Blocker(screen.id, screen.body, screen.box, x_m, y_m))
        self._sectors = [blockers]
        if len(blockers) > _FEW:
            self._sectors = [[] for _ in range(_SECTORS_PER_ACTOR * len(blockers))]
            for blocker in sorted(blockers, key=_NEAREST):
                self._add(blocker)

    def _sector(self, dx: float, dy: float) -> int:
        """It rises with the bearing, anticlockwise, though not evenly."""
        size = abs(dx) + abs(dy)
        quarters = 1.0 - dx / size if size else 0.0
        share = 0.25 * (quarters if dy >= 0.0 else 4.0 - quarters)
        return int(share * len(self._sectors)) % len(self._sectors)

    def _add(self, blocker: _Blocker) -> None:
        count, dx, dy, radius = len(self._sectors), blocker.dx, blocker.dy, blocker.radius_m
        first, span = 0, count
        if blocker.nearest_m > _MARGIN_M:  # Between the two tangents to its circle.
            tangent = sqrt(dx * dx + dy * dy - radius * radius)
            first = self._sector(dx * tangent + dy * radius, dy * tangent - dx * radius)
            last = self._sector(dx * tangent - dy * radius, dy * tangent + dx * radius)
            span = (last - first) % count + 1
        for sector in range(first, first + span):
            self._sectors[sector % count].append(blocker)

    def is_clear(self, dx: float, dy: float, target: int, height_m: float) -> bool:
        """The line of sight runs to the top of the target, and may pass over a low actor."""
        length, rise = sqrt(dx * dx + dy * dy), height_m - self._z_m
        in_order = len(self._sectors) > 1
        for blocker in self._sectors[self._sector(dx, dy) if in_order else 0]:
            if in_order and blocker.nearest_m > length:
                break
            aside = blocker.dx * dy - blocker.dy * dx
            if blocker.index == target or abs(aside) > blocker.radius_m * length:
                continue
            enter, leave = blocker.crossing(dx, dy)
            lowest_m = self._z_m + rise * (leave if rise < 0 else enter)
            if enter < leave and lowest_m < blocker.box.height_m:
                return False
        return True
