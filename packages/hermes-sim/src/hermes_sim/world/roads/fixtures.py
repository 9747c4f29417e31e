"""A map's solid objects as boxes in the world, which never move."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Final, final

from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence.portable import atan2, hypot, sincos, wrap_angle
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.outlines import Outline, Point, corners, half_extent
from hermes_sim.world.roads.furniture import Repeat, RoadObject
from hermes_sim.world.roads.network import LEVEL_M, Network, Road

# Object ids from here on are fixtures. Actors and ghosts have lower ones.
FIRST_FIXTURE_ID: Final = 100_000
MAX_FIXTURES: Final = 500_000

_CELL_M: Final = 50.0
_WALL_M: Final = 0.05
_LONGEST_PIECE_M: Final = 10.0
# How far a straight piece of rail may stray from the curve that it stands for.
_STRAY_M: Final = 0.03
# An object that reaches less far than this into a lane only lines it.
_LINES_LANE_M: Final = 0.1


@final
class Fixture:
    """`bottom_m` is its underside above its road, and `z_m` that road's height."""

    def __init__(
        self, id: int, name: str, body: Body, box: Outline, bottom_m: float, road: Road, s_m: float
    ) -> None:
        self.id, self.name, self.body, self.box = id, name, body, box
        self.bottom_m, self.road, self.s_m, self.z_m = bottom_m, road, s_m, road.height(s_m)
        self.in_lane: bool | None = None


@final
class Fixtures:
    def __init__(self, network: Network) -> None:
        self.all: list[Fixture] = []
        self._network = network
        self._cells: dict[tuple[int, int], list[Fixture]] = {}
        self._reach_m = 0.0
        for road in network.roads.values():
            for given in road.description.objects or ():
                self._expand(road, given)

    def by_id(self, id: int) -> Fixture:
        return self.all[id - FIRST_FIXTURE_ID]

    def near(self, x: float, y: float, radius_m: float) -> list[Fixture]:
        """Those of which any part may lie within the radius, in order of id."""
        far = radius_m + self._reach_m
        found = [
            fixture.id
            for cell in itertools.product(_cells(x, far), _cells(y, far))
            for fixture in self._cells.get(cell, ())
            if hypot(fixture.body.x_m - x, fixture.body.y_m - y) <= radius_m + fixture.box.reach_m
        ]
        return [self.by_id(id) for id in sorted(found)]

    def stands_in_lane(self, fixture: Fixture) -> bool:
        """Whether it reaches into a traffic lane of its own road, or of one at its level."""
        if fixture.in_lane is None:
            body = fixture.body
            roads = self._network.roads_near(body.x_m, body.y_m, fixture.box.reach_m)
            fixture.in_lane = any(_reaches_into(fixture, road) for road in roads)
        return fixture.in_lane

    def _expand(self, road: Road, given: RoadObject) -> None:
        repeat = given.repeat or Repeat(length_m=0.0, every_m=1.0)
        length_m = max(min(repeat.length_m, road.length - given.s_m), 0.0)
        if repeat.every_m is None:
            self._add_unbroken(road, given, repeat, length_m)
            return
        for count in range(int(length_m / repeat.every_m + 1e-9) + 1):
            along_m = count * repeat.every_m
            s, share = given.s_m + along_m, along_m / repeat.length_m if along_m else 0.0
            t = _between(given.t_m, repeat.end_t_m, share)
            heading = road.curve.at(s)[2] + (given.heading_rad or 0.0)
            if given.walls is None:
                length = _between(given.length_m, repeat.end_length_m, share)
                width = _between(given.width_m, repeat.end_width_m, share)
                self._add(road, given, s, share, road.point(s, t), heading, (length, width))
                continue
            for start, end in itertools.pairwise(_wall_corners(road, given, s, t, heading)):
                self._add_between(road, given, s, share, start, end, _WALL_M)

    def _add_unbroken(self, road: Road, given: RoadObject, repeat: Repeat, length_m: float) -> None:
        done_m, start = 0.0, road.point(given.s_m, given.t_m)
        while done_m < length_m:
            ends = given.s_m + done_m, given.s_m + done_m + _LONGEST_PIECE_M
            bend = max(abs(road.curve.at(s)[5]) for s in ends)
            piece_m = min(math.sqrt(8 * _STRAY_M / bend) if bend else math.inf, _LONGEST_PIECE_M)
            done_m = min(done_m + max(piece_m, 0.5), length_m)
            s, share = given.s_m + done_m, done_m / repeat.length_m
            end = road.point(s, _between(given.t_m, repeat.end_t_m, share))
            width = max(_between(given.width_m, repeat.end_width_m, share), _WALL_M)
            self._add_between(road, given, s, share, start, end, width)
            start = end

    def _add_between(
        self, road: Road, given: RoadObject, s: float, share: float, a: Point, b: Point, wide: float
    ) -> None:
        dx, dy = b[0] - a[0], b[1] - a[1]
        middle = a[0] + 0.5 * dx, a[1] + 0.5 * dy
        self._add(road, given, s, share, middle, atan2(dy, dx), (hypot(dx, dy), wide))

    def _add(
        self,
        road: Road,
        given: RoadObject,
        s: float,
        share: float,
        place: Point,
        heading: float,
        size: Point,
    ) -> None:
        if len(self.all) >= MAX_FIXTURES:
            why = f"its objects come to more than {MAX_FIXTURES:,} boxes"
            raise ConfigurationError("cannot build the road", why, fix="repeat them less often")
        height, bottom = given.height_m, given.bottom_m or 0.0
        if (repeat := given.repeat) is not None:
            height = _between(height, repeat.end_height_m, share)
            bottom = _between(bottom, repeat.end_bottom_m, share)
        body = make_body(place[0], place[1], wrap_angle(heading), 0.0)
        box = Outline(size[0], size[1], max(bottom + height, 0.0))
        fixture = Fixture(FIRST_FIXTURE_ID + len(self.all), given.name, body, box, bottom, road, s)
        self.all.append(fixture)
        cell = math.floor(place[0] / _CELL_M), math.floor(place[1] / _CELL_M)
        self._cells.setdefault(cell, []).append(fixture)
        self._reach_m = max(self._reach_m, box.reach_m)


def _between(start: float, end: float | None, share: float) -> float:
    return start if end is None else start + share * (end - start)


def _cells(middle: float, reach: float) -> range:
    return range(math.floor((middle - reach) / _CELL_M), math.floor((middle + reach) / _CELL_M) + 1)


def _wall_corners(
    road: Road, given: RoadObject, s: float, t: float, heading: float
) -> Iterator[Point]:
    walls = given.walls
    assert walls is not None
    (x, y), (sin, cos) = road.point(s, t), sincos(heading)
    for u, v in (*walls.corners, *walls.corners[: 1 if walls.closed else 0]):
        if walls.axes == "road":
            yield road.point(s + u, t + v)
        else:
            yield x + u * cos - v * sin, y + u * sin + v * cos


def _reaches_into(fixture: Fixture, road: Road) -> bool:
    body, box = fixture.body, fixture.box
    hint = fixture.s_m if road is fixture.road else math.nan
    s, t, heading, _ = road.curve.project(body.x_m, body.y_m, hint)
    sin, cos = sincos(heading)
    along_m = half_extent(body, box, cos, sin)
    if not -along_m <= s <= road.length + along_m:
        return False
    if abs(road.height(s) - fixture.z_m) > LEVEL_M:
        return False
    offsets = [t, *(road.curve.project(x, y, s)[1] for x, y in corners(body, box))]
    right, left = min(offsets) + _LINES_LANE_M, max(offsets) - _LINES_LANE_M
    return any(
        span.for_traffic and span.right_m < max(left, t) and span.left_m > min(right, t)
        for span in road.lanes(s).values()
    )


@functools.lru_cache(maxsize=16)
def fixtures_of(network: Network) -> Fixtures:
    return Fixtures(network)
