"""Where the ego is on the road, worked out from its poses alone."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from hermes_evidence.portable import pi, sincos, wrap_angle
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, corners
from hermes_sim.world.readings import LaneState
from hermes_sim.world.records import Record, list_fields
from hermes_sim.world.roads.network import LEVEL_M, Network, Road

_SEARCH_EVERY_STEPS: Final = 25
_ON_ROAD_TOLERANCE_M: Final = 0.01


@final
@mypyc_attr(acyclic=True)
class RoadPlace(Record):
    """`edge_margin_m` is negative off the road. Inside a junction it is None while on it."""

    def __init__(
        self,
        road: str,
        lane_id: int,
        s_m: float,
        edge_margin_m: float | None,
        lane: LaneState | None,
    ) -> None:
        self.road: Final = road
        self.lane_id: Final = lane_id
        self.s_m: Final = s_m
        self.edge_margin_m: Final = edge_margin_m
        self.lane: Final = lane


list_fields(RoadPlace)


def _is_drivable(road: Road, s: float, t: float) -> bool:
    edges, slack = road.drivable_edges(s, t), _ON_ROAD_TOLERANCE_M
    within = edges is not None and edges[0] - slack <= t <= edges[1] + slack
    return within and -slack <= s <= road.length + slack


@final
class Locator:
    def __init__(self, network: Network, box: Outline) -> None:
        self.past_end = False
        self._network = network
        self._box = box
        self._road: Road | None = None
        self._s = 0.0
        self._steps_lost = 0
        self._last: RoadPlace | None = None
        self._last_situation = 0.0, 0.0, 0.0
        self._junction_hints: dict[Road, float] = {}
        self._hints: dict[Road, float] = {}

    def update(self, ego: Body, *, jumped: bool, put_on: str | None = None) -> RoadPlace | None:
        """`put_on` is the road of a jump, which the pose does not tell where roads are stacked."""
        road = None if jumped else self._road
        if jumped:
            self._hints = {}
        if jumped and put_on is not None:
            self._road = road = self._network.road(put_on)
            self._s, self._junction_hints = road.curve.project(ego.x_m, ego.y_m)[0], {}
        if road is not None and road.junction is None:
            s, t, heading, curvature = road.curve.project(ego.x_m, ego.y_m, self._s)
            if -_ON_ROAD_TOLERANCE_M <= s <= road.length + _ON_ROAD_TOLERANCE_M:
                self._s = s
                place = self._on_road(ego, road, s, t, heading, curvature)
                margin = place.edge_margin_m
                if margin is None or margin >= 0.0 or len(self._network.roads) == 1:
                    return place
                return self._past_edge(ego, road, t, place)
            link = road.description.successor if s > 0 else road.description.predecessor
            if link is not None and link.junction is not None:
                return self._in_junction(ego, link.junction)
        elif road is not None and road.junction is not None:
            return self._in_junction(ego, road.junction)
        return self._search(ego, jumped)

    def _past_edge(self, ego: Body, road: Road, t: float, place: RoadPlace) -> RoadPlace:
        """Beyond a road's edge there may be another road, as at an exit."""
        z = road.height(place.s_m)
        if not _is_drivable(road, place.s_m, t) and (found := self._under(ego.x_m, ego.y_m, z)):
            self._road, self._s = road, _ = found
            if road.junction is not None:
                return self._in_junction(ego, road.junction)
            s, t, heading, curvature = road.curve.project(ego.x_m, ego.y_m, self._s)
            place = self._on_road(ego, road, s, t, heading, curvature)
        if (place.edge_margin_m or 0.0) < 0.0:
            under = [self._under(x, y, z, road) for x, y in corners(ego, self._box)]
            if all(under) and any(each is not None and each[0] is not road for each in under):
                return RoadPlace(place.road, place.lane_id, place.s_m, None, place.lane)
        return place

    def _under(
        self, x: float, y: float, z: float, first: Road | None = None
    ) -> tuple[Road, float] | None:
        """A road at this level, and its s, whose drivable part holds the point."""
        roads = self._network.roads_near(x, y, 0.0)
        for road in sorted(roads, key=lambda road: road is not first):
            s, t, _, _ = road.curve.project(x, y, self._hints.get(road, math.nan))
            self._hints[road] = min(max(s, 0.0), road.length)
            if _is_drivable(road, s, t) and abs(road.height(s) - z) <= LEVEL_M:
                return road, s
        return None

    def _search(self, ego: Body, jumped: bool) -> RoadPlace | None:
        z = None if jumped or self._road is None else self._road.height(self._s)
        was_on_road, self._road = self._road is not None and not jumped, None
        self._steps_lost = 0 if jumped or was_on_road else self._steps_lost + 1
        if self._steps_lost % _SEARCH_EVERY_STEPS:
            return None
        found = self._network.locate(ego.x_m, ego.y_m, ego.heading_rad, z)
        if (
            found is None
            or not -_ON_ROAD_TOLERANCE_M <= found[1] <= found[0].length + _ON_ROAD_TOLERANCE_M
        ):
            self.past_end = self.past_end or was_on_road
            return None
        self.past_end = False
        self._road, self._s, _ = found
        self._junction_hints = {}
        return self.update(ego, jumped=False)

    def _in_junction(self, ego: Body, junction: str) -> RoadPlace:
        """Connecting roads overlap, so only the rear axle is tested, against all of them."""
        hints = self._junction_hints
        if not hints:
            for road in self._network.roads.values():
                links = road.description.predecessor, road.description.successor
                if junction in [road.junction] + [link.junction for link in links if link]:
                    hints[road] = road.curve.project(ego.x_m, ego.y_m)[0]
        nearest: tuple[float, Road, float, float] | None = None
        for road, hint in hints.items():
            s, t, heading, curvature = road.curve.project(ego.x_m, ego.y_m, hint)
            hints[road] = min(max(s, 0.0), road.length)
            outside = road.outside_by(s, t)
            if road.junction is None and not outside:
                self._road, self._s, self._junction_hints = road, s, {}
                return self._on_road(ego, road, s, t, heading, curvature)
            if nearest is None or outside < nearest[0]:
                nearest = outside, road, s, t
        assert nearest is not None
        outside, road, s, t = nearest
        if road.junction is not None:
            self._road = road
        margin = -outside if outside > _ON_ROAD_TOLERANCE_M else None
        return RoadPlace(road.id, road.lane_at(s, t).id, s, margin, None)

    def _on_road(
        self, ego: Body, road: Road, s: float, t: float, heading: float, curvature: float
    ) -> RoadPlace:
        """A car that holds its line on an even road has the same lane state step after step."""
        situation, last = (t, ego.heading_rad - heading, curvature), self._last
        unchanged = road.constant_lanes and situation == self._last_situation
        if unchanged and last is not None and last.road == road.id:
            return RoadPlace(road.id, last.lane_id, s, last.edge_margin_m, last.lane)
        self._last = place = self._measure(ego, road, s, t, heading, curvature)
        self._last_situation = situation
        return place

    def _measure(
        self, ego: Body, road: Road, s: float, t: float, heading: float, curvature: float
    ) -> RoadPlace:
        span, edges = road.lane_at(s, t), road.drivable_edges(s, t)
        if edges is None:
            return RoadPlace(road.id, span.id, s, None, None)
        centre = span.centre_m
        skew = wrap_angle(ego.heading_rad - heading)
        bend = curvature / max(1.0 - curvature * centre, 0.01)
        if -pi / 2 <= skew <= pi / 2:
            offset, to_left, to_right = t - centre, edges[1] - t, t - edges[0]
            left_marking, right_marking = span.left_marking, span.right_marking
        else:
            skew, bend = wrap_angle(skew + pi), -bend
            offset, to_left, to_right = centre - t, t - edges[0], edges[1] - t
            left_marking, right_marking = span.right_marking, span.left_marking
        sine, cosine = sincos(skew)
        box = self._box
        front, rear = box.front_m, box.rear_m
        at_front = front * (sine - 0.5 * bend * front)
        at_rear = rear * (sine - 0.5 * bend * rear)
        leftmost, rightmost = max(max(at_front, at_rear), 0.0), min(min(at_front, at_rear), 0.0)
        left = to_left - leftmost - (box.center_y_m + 0.5 * box.width_m) * cosine
        right = to_right + rightmost + (box.center_y_m - 0.5 * box.width_m) * cosine
        width = span.left_m - span.right_m
        lane = LaneState(offset, skew, bend, width, left, right, left_marking, right_marking)
        return RoadPlace(road.id, span.id, s, min(left, right), lane)
