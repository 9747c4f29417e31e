"""The road's objects that matter to the ego where it is."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import hypot
from hermes_sim.scenario.stage import Stage
from hermes_sim.world.bodies import Body
from hermes_sim.world.roads.fixtures import Fixture, fixtures_of
from hermes_sim.world.roads.locator import RoadPlace
from hermes_sim.world.roads.network import LEVEL_M, STEEPEST

# Of those that line the road, a sensor reports this many, within this distance ahead.
ROADSIDE_COUNT: Final = 8
ROADSIDE_M: Final = 40.0
_IN_LANE_M: Final = 300.0
_HIDES_WITHIN_M: Final = 100.0
_HIDES_FROM_M: Final = 1.0
# The lists are made again when the ego has moved this far.
_MOVED_M: Final = 10.0


@final
class Scenery:
    """Objects that the ego can drive under or over, and those on another level, are left out.

    Attributes:
        in_lane: Those that stand in a traffic lane, as far as any sensor reaches.
        close: Those that the ego may touch before it has moved much further.
        screens: Those that are large enough to hide something.
    """

    def __init__(self, stage: Stage) -> None:
        self.fixtures = fixtures_of(stage.network)
        self.in_lane: list[Fixture] = []
        self.close: list[Fixture] = []
        self.screens: list[Fixture] = []
        self._beside: list[Fixture] = []
        self._network, self._box = stage.network, stage.boxes[0].outline
        self._clearance_m = stage.vehicle.ground_clearance_m
        self._x_m = self._y_m = math.inf
        self._far_x_m = self._far_y_m = math.inf
        self._far: list[Fixture] = []

    def update(self, ego: Body, place: RoadPlace | None) -> None:
        x, y, fixtures = ego.x_m, ego.y_m, self.fixtures
        if abs(x - self._x_m) + abs(y - self._y_m) < _MOVED_M:
            return
        self._x_m, self._y_m = x, y
        if abs(x - self._far_x_m) + abs(y - self._far_y_m) >= _HIDES_WITHIN_M:
            self._far_x_m, self._far_y_m = x, y
            self._far = [
                fixture
                for fixture in fixtures.near(x, y, _IN_LANE_M + _HIDES_WITHIN_M)
                if fixture.bottom_m < self._box.height_m
                and fixture.box.height_m >= self._clearance_m
            ]
        self.in_lane, self.close, self.screens, self._beside = [], [], [], []
        for fixture in self._far:
            box = fixture.box
            away_m = hypot(fixture.body.x_m - x, fixture.body.y_m - y) - box.reach_m
            if place is not None and self._on_another_level(fixture, place, away_m):
                continue
            if fixtures.stands_in_lane(fixture):
                self.in_lane.append(fixture)
            elif away_m < ROADSIDE_M + _MOVED_M:
                self._beside.append(fixture)
            if away_m < 2.0 * _MOVED_M + self._box.reach_m:
                self.close.append(fixture)
            large = min(box.height_m, max(box.length_m, box.width_m)) >= _HIDES_FROM_M
            if large and away_m < _HIDES_WITHIN_M and fixture.bottom_m < _HIDES_FROM_M:
                self.screens.append(fixture)

    def _on_another_level(self, fixture: Fixture, place: RoadPlace, away_m: float) -> bool:
        if not self._network.has_heights:
            return False
        road = self._network.roads[place.road]
        apart_m = abs(fixture.z_m - road.height(place.s_m)) - LEVEL_M
        rise_m = STEEPEST * (max(away_m, 0.0) + 2.0 * fixture.box.reach_m)
        return apart_m > 0.0 and (apart_m > rise_m or self._network.stacked(road, fixture.road))

    def roadside(self, ego: Body) -> list[Fixture]:
        """The nearest of those beside the road that are not yet behind the front bumper."""
        nearest: list[tuple[float, int]] = []
        for number, fixture in enumerate(self._beside):
            dx, dy = fixture.body.x_m - ego.x_m, fixture.body.y_m - ego.y_m
            reach_m = fixture.box.reach_m
            if dx * ego.cos + dy * ego.sin + reach_m > self._box.front_m:
                away_m = hypot(dx, dy) - reach_m
                if away_m < ROADSIDE_M:
                    nearest.append((away_m, number))
        numbers = sorted([number for _, number in sorted(nearest)[:ROADSIDE_COUNT]])
        return [self._beside[number] for number in numbers]
