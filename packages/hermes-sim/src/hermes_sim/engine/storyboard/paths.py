"""What an actor moves along: a lane across roads, or a free curve."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Final, final

from hermes_evidence.portable import atan2, hypot, pi, sqrt, wrap_angle
from hermes_sim.world.roads import Curve, Network, Road
from hermes_sim.world.roads.network import Leg

# x, y, heading, and the course less the heading
Pose = tuple[float, float, float, float]
# how far the vehicle is to the left of the path; the path's heading and curvature
Tracking = tuple[float, float, float]

_MAX_ROADS_AHEAD: Final = 64
_NEAR_ROAD_M: Final = 10.0
_CHORD_M: Final = 2.0


@final
class LanePath:
    """`offset` is from the lane's centre towards increasing t; `direction` is the way it faces.

    `skew` turns the actor from the way that it is carried.
    """

    def __init__(
        self, network: Network, road: Road, lane: int, s: float, offset: float, direction: int
    ) -> None:
        self.network = network
        self.road, self.lane, self.s, self.offset, self.direction = road, lane, s, offset, direction
        self.route: tuple[Leg, ...] = ()
        self.skew = 0.0
        self._t = road.centre(lane, s) + offset
        self._curvature = road.curve.at(s)[5]

    @property
    def t(self) -> float:
        return self.road.centre(self.lane, self.s) + self.offset

    @property
    def heading(self) -> float:
        return self.road.curve.at(self.s)[2] + (pi if self.direction < 0 else 0.0)

    def advance(self, distance: float) -> Pose:
        """Move `distance` in all, some of it sideways if `offset` or the lane has shifted."""
        sideways = self.t - self._t
        forward = distance
        if sideways:
            forward = sqrt(max(distance * distance - sideways * sideways, 0.0))
            forward = forward if distance >= 0 else -forward
        self._t += sideways
        before = self._t
        road = self.road
        self.move_to(self.s + self.direction * forward / max(1.0 - self._curvature * before, 0.01))
        self._t = t = self.t
        if road is self.road:
            sideways += t - before
        x, y, heading, cos, sin, self._curvature = self.road.curve.at(self.s)
        if self.direction < 0:
            heading += pi
        slip = 0.0
        if sideways:
            course = atan2(self.direction * sideways, abs(forward)) * (
                1.0 if distance >= 0 else -1.0
            )
            # An actor that is all but standing slides across instead of spinning round.
            heading, slip = (heading + course, 0.0) if abs(course) < 1.4 else (heading, course)
        if self.skew:
            heading, slip = heading + self.skew, wrap_angle(slip - self.skew)
        return x - sin * t, y + cos * t, wrap_angle(heading), slip

    def advance_far(self, distance: float) -> None:
        """In steps short enough that the road's curvature is all but constant in each."""
        count = int(min(abs(distance), 10_000.0)) + 1
        for _ in range(count):
            self.advance(distance / count)

    def move_to(self, s: float) -> None:
        """Go to `s` on this road's reference line, crossing into the next roads as needed."""
        for _ in range(_MAX_ROADS_AHEAD):
            road = self.road
            if road.has_sections:
                self.lane = road.carry_lane(self.lane, self.s, s)
            self.s = s
            if 0.0 <= s <= road.length:
                return
            travel = 1 if s > 0 else -1
            beyond = s - road.length if s > 0 else -s
            if not self._cross(travel):
                return
            s = self.s + (beyond if self.s == 0.0 else -beyond)

    def _cross(self, travel: int) -> bool:
        here = Leg(self.road, travel)
        ways = self.network.onward(here, self.lane)
        if not ways:
            return False
        if here in self.route:
            self.route = self.route[self.route.index(here) + 1 :]
            ways = [way for way in ways if (way[0],) == self.route[:1]] or ways
        leg, self.lane = ways[0]
        flip = travel * leg.direction
        self.road, self.s = leg.road, leg.entry_s
        self.direction *= flip
        self.offset *= flip
        return True

    def track(self, x: float, y: float) -> Tracking:
        """Follow a vehicle that moves by itself."""
        road = self.road
        s, t, heading, curvature = road.curve.project(x, y, self.s)
        self.move_to(s)
        if self.road is not road:
            road = self.road
            s, t, heading, curvature = road.curve.project(x, y, self.s)
        self._t = wanted = self.t
        self._curvature = curvature
        if not road.is_uniform(s) and self.lane in road.lanes(s + 0.01):
            heading += atan2(road.centre(self.lane, s + 0.01) + self.offset - wanted, 0.01)
        curvature /= max(1.0 - curvature * wanted, 0.01)
        if self.direction > 0:
            return t - wanted, heading, curvature
        return wanted - t, heading + pi, -curvature

    def _copy(self) -> LanePath:
        probe = LanePath(self.network, self.road, self.lane, self.s, self.offset, self.direction)
        probe.route = self.route
        return probe

    def find(
        self, road: Road, s: float, t: float, far_m: float
    ) -> tuple[float, float, float, float] | None:
        """How far ahead and to the left a place on the coming roads is, and the way there."""
        probe, covered = self._copy(), 0.0
        while probe.road is not road:
            end = probe.road.length if probe.direction > 0 else 0.0
            covered += max(abs(end - probe.s), 1.0 / _MAX_ROADS_AHEAD)
            probe.move_to(end)
            if covered > far_m or not probe._cross(probe.direction):
                return None
        way, ahead = probe.direction, covered + probe.direction * (s - probe.s)
        probe.move_to(min(max(s, 0.0), road.length))
        _, _, _, cos, sin, _ = road.curve.at(s)
        return ahead, way * (t - probe.t), way * cos, way * sin

    def bends(self, far_m: float, least_per_m: float) -> list[tuple[float, float]]:
        """The distance and curvature of each place ahead that is sharper than `least_per_m`."""
        found: list[tuple[float, float]] = []
        if self.network.sharpest_per_m() <= 0.5 * least_per_m:
            return found
        probe, covered = self._copy(), 0.0
        while covered < far_m:
            t = probe.t
            for s, bend in probe.road.bends():
                ahead, curvature = (s - probe.s) * probe.direction, bend / max(1.0 - bend * t, 0.2)
                if 0.0 < ahead < far_m - covered and abs(curvature) > least_per_m:
                    found.append((covered + ahead, abs(curvature)))
            end = probe.road.length if probe.direction > 0 else 0.0
            covered += max(abs(end - probe.s), 1.0)
            probe.move_to(end)
            if not probe._cross(probe.direction):
                break
        return found

    def distance_to(self, x: float, y: float, *, along_lane: bool = True) -> tuple[float, float]:
        """How far ahead a point is along the roads, and how far to the left of this path."""
        best = math.inf, 0.0, 0.0
        for sense in (1, -1):
            probe, covered = self._copy(), 0.0
            for _ in range(_MAX_ROADS_AHEAD):
                road, travel = probe.road, probe.direction * sense
                s, t, _, _ = road.curve.project(x, y)
                outside = road.outside_by(s, t)
                ahead = sense * covered + probe.direction * probe._length_to(s, along_lane)
                left = probe.direction * (t - probe.t)
                if 0.0 <= s <= road.length and outside < _NEAR_ROAD_M:
                    return ahead, left
                best = min([best, (outside, ahead, left)])
                end = road.length if travel > 0 else 0.0
                covered += abs(probe._length_to(end, along_lane))
                probe.move_to(end)
                if not probe._cross(travel):
                    break
        return best[1], best[2]

    def _length_to(self, s: float, along_lane: bool) -> float:
        if not along_lane:
            return s - self.s
        # A curve at offset t is shorter than the reference line by t times the angle turned.
        count = int(min(abs(s - self.s) / 5.0, 2000.0)) + 1
        headings = [
            self.road.curve.at(self.s + (s - self.s) * n / count)[2] for n in range(count + 1)
        ]
        turned = 0.0
        for index in range(count):
            turned += wrap_angle(headings[index + 1] - headings[index])
        return s - self.s - self.t * turned


@final
class CurvePath:
    """`backwards` is for an actor that reverses along the curve. With `lap_m` it goes round.

    The actor faces along the curve, unless it is given a `heading`, or headings to turn through.
    """

    def __init__(self, curve: Curve, s: float = 0.0, *, backwards: bool = False) -> None:
        self.curve, self.s, self.backwards = curve, s, backwards
        self.lap_m, self.sampled = 0.0, False
        self.heading: float | None = None
        self.levels: tuple[tuple[float, float], ...] = ()
        self._knots: list[float] = []
        self._headings: list[float] = []

    def height(self) -> float | None:
        """Here, between the heights that `levels` gives at distances along the curve."""
        if not (levels := self.levels):
            return None
        n = bisect_right(levels, (self.s, math.inf))
        (s0, z0), (s1, z1) = levels[max(n - 1, 0)], levels[min(n, len(levels) - 1)]
        return z0 + (z1 - z0) * (self.s - s0) / (s1 - s0) if s1 > s0 else z0

    def turn_through(self, knots: list[float], headings: list[float]) -> None:
        self._knots, self._headings = knots, headings

    def advance(self, distance: float) -> Pose:
        self.s += -distance if self.backwards else distance
        if self.lap_m:
            self.s %= self.lap_m
        x, y, course, _, _, _ = self.curve.at(self.s)
        course = wrap_angle(course + pi) if self.backwards else wrap_angle(course)
        knots, heading = self._knots, self.heading
        if len(knots) > 1:
            n = min(max(bisect_right(knots, self.s) - 1, 0), len(knots) - 2)
            span, first = knots[n + 1] - knots[n], self._headings[n]
            share = min(max((self.s - knots[n]) / span, 0.0), 1.0) if span > 0 else 1.0
            heading = first + share * wrap_angle(self._headings[n + 1] - first)
        if heading is None:
            return x, y, course, 0.0
        slip = wrap_angle(course - wrap_angle(heading))
        return x, y, wrap_angle(heading), slip if abs(slip) > 1e-9 else 0.0

    def _bend(self) -> tuple[float, float]:
        """The heading and curvature of the curve that the short lines around here stand for."""
        (x0, y0), (x1, y1), (x2, y2) = [
            self.curve.at(self.s + n * _CHORD_M)[:2] for n in (-1, 0, 1)
        ]
        before, after = atan2(y1 - y0, x1 - x0), atan2(y2 - y1, x2 - x1)
        turn = wrap_angle(after - before)
        return before + 0.5 * turn, turn / _CHORD_M

    def track(self, x: float, y: float) -> Tracking:
        if self.lap_m and self.s > self.lap_m:
            self.s -= self.lap_m
        self.s, left, heading, curvature = self.curve.project(x, y, self.s)
        if self.sampled:
            heading, curvature = self._bend()
        return (-left, heading + pi, -curvature) if self.backwards else (left, heading, curvature)

    def distance_to(self, x: float, y: float, *, along_lane: bool = True) -> tuple[float, float]:
        s, left, _, _ = self.curve.project(x, y)
        if not self.curve.length and abs(left) > _NEAR_ROAD_M:
            return hypot(s - self.s, left), 0.0
        return (self.s - s, -left) if self.backwards else (s - self.s, left)
