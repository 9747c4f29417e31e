"""How like a log is to a test's own run, in what the car under test cannot change."""

from __future__ import annotations

import functools
import itertools
import math
from typing import NamedTuple

from hermes_adas.protocols.conditions import Start
from hermes_adas.protocols.conduct import TARGET
from hermes_adas.protocols.validity import begins_at
from hermes_evidence.portable import atan2, hypot, sincos, sqrt, total, wrap_angle
from hermes_sim import Step, Trace
from hermes_sim.world import centre, clearance

# A log further than these from a cell is not a run of it.
SPEED_KPH = 3.5
_ACROSS_M, _ACROSS_S = 0.35, 0.1
_ALONG_M, _ALONG_SHARE = 1.5, 0.15
_TARGET_MPS, _TURN_RAD = 0.8, 0.3
_COMPARED_S, _EVERY_S, _BEFORE_S = 6.0, 0.25, 2.0
_SAME_GAP_M, _SHORT_M = 0.3, 2.0
# What only tells two cells apart: the target's height, and the number of other actors.
_PER_METRE_OF_HEIGHT, _PER_ACTOR = 0.2, 0.1
_ALIKE_KINDS = {"truck": "car"}


class Likeness(NamedTuple):
    """`cost` is 0 for the very same. The log's step `anchor` is at `own_s` of the test's run."""

    cost: float
    target: int | None
    anchor: int
    own_s: float


class Approach:
    """A drive as the ego would see it from one step, if it went straight on."""

    def __init__(self, trace: Trace, target: int | None, anchor: int) -> None:
        self.trace, self.target, self.anchor = trace, target, anchor
        steps, span = trace.steps, round(_BEFORE_S / trace.step_s)
        self._ego = ego = steps[anchor].ego
        # A chord, since a logged heading that is a little off would put a far target well aside.
        before, after = (
            steps[max(anchor - span, 0)].ego,
            steps[min(anchor + span, len(steps) - 1)].ego,
        )
        dx, dy = after.x_m - before.x_m, after.y_m - before.y_m
        self._sin, self._cos = sincos(atan2(dy, dx) if hypot(dx, dy) > 1 else ego.heading_rad)
        recent = steps[max(anchor - round(_BEFORE_S / trace.step_s), 0) : anchor + 1]
        self.speed_mps = max(step.ego.speed_mps for step in recent)
        self.lasts_s = steps[-1].time_s - steps[anchor].time_s

    def target_at(self, after_s: float) -> tuple[float, float, float, float] | None:
        """Its distance ahead of the bumper and to the left, and its speed along both."""
        steps, ego, cos, sin = self.trace.steps, self._ego, self._cos, self._sin
        step = steps[min(self.anchor + round(after_s / self.trace.step_s), len(steps) - 1)]
        if self.target is None or (body := step.bodies[self.target]) is None:
            return None
        own, (x, y) = self.trace.boxes[0], centre(body, self.trace.outline_of(self.target))
        dx, dy, vx, vy = x - ego.x_m, y - ego.y_m, body.vx_mps, body.vy_mps
        ahead, left = dx * cos + dy * sin - own.front_m, dy * cos - dx * sin - own.center_y_m
        return ahead, left, vx * cos + vy * sin, vy * cos - vx * sin

    @functools.cached_property
    def way_m(self) -> list[float]:
        speeds = (abs(step.ego.speed_mps) for step in self.trace.steps[self.anchor :])
        return list(itertools.accumulate(speed * self.trace.step_s for speed in speeds))

    def turn_rad(self, way_m: float) -> float:
        there = next((n for n, way in enumerate(self.way_m) if way >= way_m), len(self.way_m) - 1)
        return wrap_angle(
            self.trace.steps[self.anchor + there].ego.heading_rad - self._ego.heading_rad
        )

    def passing_m(self) -> float:
        """How far the ego drives until it is nearest to the target."""
        if (target := self.target) is None:
            return 0.5 * self.way_m[-1]
        boxes = self.trace.outline_of(0), self.trace.outline_of(target)

        def room_m(step: Step) -> float:
            body = step.bodies[target]
            return (
                math.inf
                if body is None
                else round(clearance(step.ego, boxes[0], body, boxes[1]), 1)
            )

        return self.way_m[min(self.trace.steps[self.anchor :], key=room_m).number - self.anchor]


def _ahead_m(trace: Trace, step: Step, target: int) -> float:
    body = step.bodies[target]
    if body is None:
        return math.inf
    (x, y), ego = centre(body, trace.outline_of(target)), step.ego
    return (x - ego.x_m) * ego.cos + (y - ego.y_m) * ego.sin - trace.boxes[0].front_m


@functools.lru_cache(maxsize=4096)
def _start(trace: Trace, rule: Start, target: int) -> int:
    return 0 if rule.at_hazard else begins_at(trace, trace.steps, rule, [target]) or 0


def forget_traces() -> None:
    _start.cache_clear()


def _anchors(log: Trace, target: int, own: Trace, rule: Start) -> tuple[int, int]:
    """Where each test begins. If either begins at once, where they first have the same gap."""
    starts = _start(log, rule, target), _start(own, rule, TARGET)
    if all(starts):
        return starts
    gaps = [[_ahead_m(t, step, id) for step in t.steps] for t, id in ((log, target), (own, TARGET))]
    common = min(next((gap for gap in each if gap < math.inf), math.inf) for each in gaps)
    first, second = (
        next((n for n, gap in enumerate(each) if gap <= common + _SAME_GAP_M), 0) for each in gaps
    )
    return first, second


def _errors(logged: Approach, own: Approach) -> list[float]:
    """Each as a share of what is let pass."""
    way_m = min(logged.way_m[-1], own.way_m[-1])
    errors = [
        abs(logged.speed_mps - own.speed_mps) * 3.6 / SPEED_KPH,
        abs(wrap_angle(logged.turn_rad(way_m) - own.turn_rad(way_m))) / _TURN_RAD,
    ]
    if own.target is None:
        return errors
    count = int(min(logged.lasts_s, own.lasts_s, _COMPARED_S) / _EVERY_S)
    both = ((logged.target_at(n * _EVERY_S), own.target_at(n * _EVERY_S)) for n in range(count + 1))
    if not (pairs := [(a, b) for a, b in both if a and b]):
        return [math.inf]

    def spread(*parts: int) -> float:
        squares = ((a[n] - b[n]) * (a[n] - b[n]) for a, b in pairs for n in parts)
        return sqrt(total(squares) / len(pairs))

    crossing_mps = max(abs(b[3]) for _, b in pairs)
    return [
        *errors,
        spread(0) / (_ALONG_M + _ALONG_SHARE * abs(pairs[0][1][0])),
        spread(1) / (_ACROSS_M + _ACROSS_S * crossing_mps),
        spread(2, 3) / _TARGET_MPS,
    ]


def _same_kind(log: Trace, target: int, own: Trace) -> bool:
    kinds = {_ALIKE_KINDS.get(kind, kind) for kind in (log.kinds[target], own.kinds[TARGET])}
    return len(kinds) == 1 or own.kinds[TARGET] == "obstacle"


def _present(trace: Trace) -> int:
    seen = {id for step in trace.steps[::10] for id, body in enumerate(step.bodies) if body}
    return len(seen) - 1


def likeness(log: Trace, own: Trace, rule: Start) -> Likeness | None:
    """With whichever of the log's actors is most like the target. None if none is like enough."""
    found, actors = [], _present(own)
    targets = [t for t in range(1, len(log.names)) if actors and _same_kind(log, t, own)]
    for target in targets if actors or len(log.names) > 1 else [None]:
        anchor, own_anchor = (0, 0) if target is None else _anchors(log, target, own, rule)
        logged = Approach(log, target, anchor)
        asked = Approach(own, None if target is None else TARGET, own_anchor)
        if max(errors := _errors(logged, asked)) > 1:
            continue
        # Where nothing is to happen, a log that stops before the target is passed shows nothing.
        reacted = any(step.executed.accel_mps2 for step in log.steps[anchor:])
        if not (own.contact or reacted or logged.way_m[-1] >= asked.passing_m() - _SHORT_M):
            continue
        cost = total(errors) + _PER_ACTOR * min(abs(len(log.names) - 1 - actors), 2)
        if target is not None:
            cost += _PER_METRE_OF_HEIGHT * abs(
                log.boxes[target].height_m - own.boxes[TARGET].height_m
            )
        found.append(Likeness(cost, target, anchor, own.steps[own_anchor].time_s))
    return min(found, key=lambda each: each.cost, default=None)
