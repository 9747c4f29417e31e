"""The true state in the axes of the lane that the ego is meant to keep."""

from __future__ import annotations

import weakref
from typing import Final, final

from hermes_adas.neighbours import Neighbour
from hermes_evidence.portable import pi, sincos, wrap_angle
from hermes_sim import DetectedObject, Step, Trace
from hermes_sim.world import LaneState, centre

_RANGE_M: Final = 300.0


def _way(step: Step, road_heading_rad: float) -> float:
    """1 if the ego faces along the road's reference line, and -1 if against it."""
    return 1.0 if abs(wrap_angle(step.ego.heading_rad - road_heading_rad)) <= pi / 2 else -1.0


def _on_own_arc(seen: DetectedObject, speed_mps: float, width_m: float) -> Neighbour:
    """In a log with no road, the ego's lane is the arc that it is driving."""
    clear_m = 0.5 * (seen.width_m + width_m) + 0.01
    offset_m = (
        0.0 if seen.in_path else max(seen.y_m, clear_m) if seen.y_m > 0 else min(seen.y_m, -clear_m)
    )
    pace_mps, drift_mps = speed_mps - seen.closing_mps, 0.0 if seen.in_path else seen.vy_mps
    return Neighbour(
        seen.id,
        seen.gap_m,
        offset_m,
        pace_mps,
        drift_mps,
        seen.accel_mps2,
        seen.length_m,
        seen.width_m,
        seen.heading_rad,
    )


@final
class TrueRoad:
    """`lanes` has the ego against its own lane at each step, even once it has slipped out of it.

    That lane changes only while the driver overrides the steering, or has not handed it over.
    """

    def __init__(self, trace: Trace) -> None:
        self._steps, self._network = trace.steps, trace.stage.network
        self._trace, self._roadless = weakref.ref(trace), trace.recorded and trace.roads is None
        self.boxes = [box.outline for box in trace.stage.boxes]
        self._wheelbase_m, ego = trace.stage.wheelbase_m, trace.stage.names[0]
        self._neighbours: list[list[Neighbour] | None] = [None] * len(trace.steps)
        self.lanes: list[LaneState | None] = []
        home: tuple[str, int] | None = None
        for step in trace.steps:
            place, driver = step.place, step.raw.driver
            own: LaneState | None = None
            free = driver.steering_override or not driver.lateral_engaged
            if place and home and not free and ego not in step.placed:
                own = self._slipped_from(home, step)
            if own is None:
                own, home = (place.lane, (place.road, place.lane_id)) if place else (None, None)
            self.lanes.append(own)

    def _slipped_from(self, home: tuple[str, int], step: Step) -> LaneState | None:
        """None if the ego is in that lane, or if the lane has only changed its number."""
        place, before = step.place, self.lanes[-1]
        if not (place and place.lane and before) or place.lane_id == home[1]:
            return None
        road = self._network.road(place.road)
        if place.road != home[0] or (span := road.lanes(place.s_m).get(home[1])) is None:
            return None
        apart = road.centre(place.lane_id, place.s_m) - road.centre(span.id, place.s_m)
        offset = place.lane.offset_m + _way(step, road.curve.at(place.s_m)[2]) * apart
        if abs(offset - before.offset_m) > abs(place.lane.offset_m - before.offset_m):
            return None
        return place.lane._replace(offset_m=offset, width_m=span.left_m - span.right_m)

    def edge_distances(self, step: Step) -> tuple[float, float] | None:
        """From the outer wheels to the lane's left and right edge; negative beyond it."""
        if (lane := self.lanes[step.number]) is None:
            return None
        box, wheelbase = self.boxes[0], self._wheelbase_m
        sin, cos = sincos(lane.heading_rad) if lane.heading_rad else (0.0, 1.0)
        front = wheelbase * (sin - 0.5 * lane.curvature_per_m * wheelbase)
        middle, room = (
            lane.offset_m + box.center_y_m * cos,
            0.5 * (lane.width_m - box.width_m * cos),
        )
        return room - middle - max(front, 0.0), room + middle + min(front, 0.0)

    def neighbours(self, number: int) -> list[Neighbour]:
        """Every solid actor within 300 m, measured along the road that the ego is on."""
        if (found := self._neighbours[number]) is None:
            self._neighbours[number] = found = self._measure(self._steps[number])
        return found

    def lead(self, number: int) -> Neighbour | None:
        """The nearest actor ahead that overlaps the ego's width, were it in the lane's middle."""
        nearest: Neighbour | None = None
        for other in self.neighbours(number):
            ahead = other.gap_m > 0 and other.beside_m(self.boxes[0].width_m) < 0
            if ahead and (nearest is None or other.gap_m < nearest.gap_m):
                nearest = other
        return nearest

    def _measure(self, step: Step) -> list[Neighbour]:
        place, ego, boxes = step.place, step.ego, self.boxes
        near = [seen for seen in step.objects if abs(seen.x_m) + abs(seen.y_m) < _RANGE_M]
        if self._roadless:
            return [_on_own_arc(seen, ego.speed_mps, boxes[0].width_m) for seen in near]
        if place is None or not near:
            return []
        curve = self._network.road(place.road).curve
        s, t, heading, bend = curve.project(ego.x_m, ego.y_m, place.s_m)
        way, lane = _way(step, heading), self.lanes[step.number]
        middle, found = t - way * lane.offset_m if lane else t, []
        for seen in near:
            if seen.id < len(boxes):
                body, box = step.bodies[seen.id], boxes[seen.id]
            else:
                trace = self._trace()
                assert trace is not None
                body, box = trace.body_of(seen.id, step), trace.outline_of(seen.id)
            assert body is not None
            x, y = centre(body, box)
            at, left, heading, there = curve.project(x, y, s + way * seen.gap_m)
            ahead = way * (at - s) * (1.0 - 0.5 * (bend + there) * middle)
            skew = wrap_angle(body.heading_rad - heading + (0.0 if way > 0 else pi))
            sin, cos = sincos(skew) if skew else (0.0, 1.0)
            aside, along = sincos(skew + body.slip_rad) if body.slip_rad else (sin, cos)
            length = box.length_m * abs(cos) + box.width_m * abs(sin)
            found.append(
                Neighbour(
                    seen.id,
                    ahead - 0.5 * length - boxes[0].front_m,
                    way * (left - middle),
                    body.speed_mps * along,
                    body.speed_mps * aside,
                    body.accel_mps2,
                    length,
                    box.length_m * abs(sin) + box.width_m * abs(cos),
                    skew,
                )
            )
        return found


# By the trace's id, since this is asked at every step and a weak mapping is slow.
_roads: Final[dict[int, TrueRoad]] = {}


def true_road(trace: Trace) -> TrueRoad:
    """One serves all of a trace's verifiers."""
    if (road := _roads.get(id(trace))) is None:
        _roads[id(trace)] = road = TrueRoad(trace)
        weakref.finalize(trace, _roads.pop, id(trace))
    return road
