"""Where the ego is on the road, worked out from its poses alone."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import mypyc_attr

from hermes_evidence.portable import pi, sincos, wrap_angle
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline
from hermes_sim.world.readings import LaneState
from hermes_sim.world.records import Record, list_fields
from hermes_sim.world.roads.network import Network, Road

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

    def update(self, ego: Body, *, jumped: bool) -> RoadPlace | None:
        road = None if jumped else self._road
        if road is not None and road.junction is None:
            s, t, heading, curvature = road.curve.project(ego.x_m, ego.y_m, self._s)
            if -_ON_ROAD_TOLERANCE_M <= s <= road.length + _ON_ROAD_TOLERANCE_M:
                self._s = s
                return self._on_road(ego, road, s, t, heading, curvature)
            link = road.description.successor if s > 0 else road.description.predecessor
            if link is not None and link.junction is not None:
                return self._in_junction(ego, link.junction)
        elif road is not None and road.junction is not None:
            return self._in_junction(ego, road.junction)
        return self._search(ego, jumped)

    def _search(self, ego: Body, jumped: bool) -> RoadPlace | None:
        was_on_road, self._road = self._road is not None and not jumped, None
        self._steps_lost = 0 if jumped or was_on_road else self._steps_lost + 1
        if self._steps_lost % _SEARCH_EVERY_STEPS:
            return None
        found = self._network.locate(ego.x_m, ego.y_m, ego.heading_rad)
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
