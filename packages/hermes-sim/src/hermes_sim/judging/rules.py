"""Rules of the road: lights, stop signs and lanes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_evidence.portable import hypot, sincos
from hermes_sim.judging.extremes import rounded
from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace
from hermes_sim.world.outlines import corners
from hermes_sim.world.roads.stops import MAY_GO, OFF, RED, UNKNOWN, Stop, stops_of

RED_LIGHT = "rules.red_light"
# A signal that holds at two lines this close together is one place to stop.
_SAME_STOP_M = 50.0
_STOPS_WITHIN_M = 10.0
_STOPPED_MPS = 0.1
_BESIDE_ROAD_M = 2.0
_SIDEWALKS = ("sidewalk", "walking")


class Crossing(NamedTuple):
    """The front bumper passed these stop lines, on its way to `step`."""

    step: Step
    stops: list[Stop]

    def colours(self) -> dict[str, str]:
        lights = dict(self.step.scene.lights)
        return {s.signal: lights.get(s.signal, OFF) for s in self.stops if s.kind == "light"}

    def against(self, *colours: str) -> bool:
        """One light that lets the car go is enough, since the others may be for other turns."""
        shown = set(self.colours().values())
        return not shown.isdisjoint(colours) and shown.isdisjoint(MAY_GO)


def crossings(trace: Trace) -> list[Crossing]:
    if not (stops := stops_of(trace.stage.network).all):
        return []
    front_m = trace.boxes[0].front_m
    bumpers = [
        (s.ego.x_m + front_m * s.ego.cos, s.ego.y_m + front_m * s.ego.sin) for s in trace.steps
    ]
    passed = [(n, stop) for stop in stops for n in _passings(trace, stop, bumpers)]
    found: dict[int, list[Stop]] = {}
    last: dict[str, int] = {}
    for number, stop in sorted(passed, key=lambda pair: pair[0]):
        before = last.get(stop.signal)
        last[stop.signal] = number
        if before is None or _driven_m(trace, before, number) > _SAME_STOP_M:
            found.setdefault(number, []).append(stop)
    return [Crossing(trace.steps[number], each) for number, each in found.items()]


def _driven_m(trace: Trace, first: int, last: int) -> float:
    return sum(abs(step.ego.speed_mps) for step in trace.steps[first:last]) * trace.step_s


def _passings(trace: Trace, stop: Stop, bumpers: Sequence[tuple[float, float]]) -> Iterator[int]:
    road, way = stop.leg
    x, y, _, cos, sin, _ = road.curve.at(stop.s_m)
    number = 0
    while number + 1 < len(bumpers):
        (x0, y0), (x1, y1) = bumpers[number : number + 2]
        number += 1
        if (
            not way * ((x0 - x) * cos + (y0 - y) * sin)
            <= 0
            < way * ((x1 - x) * cos + (y1 - y) * sin)
        ):
            continue
        step, t = trace.steps[number], (y1 - y) * cos - (x1 - x) * sin
        beside = road.outside_by(min(max(stop.s_m, 0.0), road.length), t) > _BESIDE_ROAD_M
        network = trace.stage.network
        below = step.place and network.stacked(road, network.roads[step.place.road])
        driven = not (beside or below or trace.names[0] in step.placed)
        if driven and stop.holds(road.lane_at(stop.s_m, t).id):
            yield number


def red_light_findings(trace: Trace) -> Iterator[Finding]:
    """None for a run that met no light."""
    lights = [crossing for crossing in crossings(trace) if crossing.colours()]
    red = [crossing for crossing in lights if crossing.against(*RED)]
    unread = [crossing for crossing in lights if crossing.against(UNKNOWN)]
    if not lights and not (trace.stage.network.has_lights and _saw_a_light(trace)):
        return
    message = "the ego ran no red light"
    if first := next(iter(red or unread), None):
        step, names = first.step, ", ".join(first.colours())
        what = f"ran the red light {names}" if red else f"passed the light {names}"
        message = (
            f"the ego {what} at {abs(step.ego.speed_mps) * 3.6:.1f} km/h after {step.time_s:g} s"
        )
        message += "" if red else ", and its state is not a known colour"
    yield Finding(
        id=RED_LIGHT,
        severity=Severity.HARD,
        status=status_of(None if unread and not red else not red),
        message=message,
        value=len(red),
        limit=0,
        unit="lights",
        step=first.step.number if first else None,
    )


def _saw_a_light(trace: Trace) -> bool:
    return any(s.kind == "light" for seen in trace.columns.raw for s in seen.traffic_signals)


def rule_metrics(trace: Trace) -> dict[str, float]:
    passed = crossings(trace)
    signs = [c for c in passed if any(stop.kind == "stop_sign" for stop in c.stops)]
    lanes = [_LaneUse.of(trace, step) for step in trace.steps]
    moved = [abs(step.ego.speed_mps) * trace.step_s for step in trace.steps]
    astride = [use.astride for use in lanes if use.astride is not None]
    return {
        "rules.red_lights_run": sum(crossing.against(*RED) for crossing in passed),
        "rules.stop_signs_run": sum(not _stopped_before(trace, c.step.number) for c in signs),
        "rules.wrong_way_m": rounded(sum(itertools.compress(moved, (u.wrong_way for u in lanes)))),
        "rules.sidewalk_m": rounded(sum(itertools.compress(moved, (u.sidewalk for u in lanes)))),
        "rules.lane_crossings": sum(now and not was for was, now in itertools.pairwise(astride)),
        "rules.max_speed_mps": rounded(max(abs(step.ego.speed_mps) for step in trace.steps)),
    }


def _stopped_before(trace: Trace, number: int) -> bool:
    there = trace.steps[number].ego
    for step in reversed(trace.steps[:number]):
        if hypot(step.ego.x_m - there.x_m, step.ego.y_m - there.y_m) > _STOPS_WITHIN_M:
            break
        if abs(step.ego.speed_mps) < _STOPPED_MPS:
            return True
    return False


class _LaneUse(NamedTuple):
    """`astride` says that the box is over a lane's edge. It is None where there is no lane."""

    wrong_way: bool = False
    sidewalk: bool = False
    astride: bool | None = None

    @classmethod
    def of(cls, trace: Trace, step: Step) -> _LaneUse:
        if (place := step.place) is None or place.lane is None:
            return cls()
        road, ego, s = trace.stage.network.roads[place.road], step.ego, place.s_m
        sin, cos = sincos(road.curve.at(s)[2])
        way = 1 if ego.cos * cos + ego.sin * sin >= 0 else -1
        lane, span = road.lane(place.lane_id, s), road.lanes(s).get(place.lane_id)
        one_way = lane and span and span.for_traffic and lane.use != "bidirectional"
        wrong = (
            one_way and lane and lane.direction != "both" and road.driving_direction(lane.id) != way
        )
        feet = [road.curve.project(x, y, s) for x, y in corners(ego, trace.boxes[0].outline)]
        under = [road.lane_at(s, t) for along, t, _, _ in feet if not road.outside_by(along, t)]
        sidewalk = any(each.use in _SIDEWALKS for each in under)
        return cls(bool(wrong), sidewalk, any(each.id != place.lane_id for each in under))
