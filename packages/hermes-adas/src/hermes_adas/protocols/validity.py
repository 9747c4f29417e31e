"""Whether a run was the test that its protocol describes. If it was not, the run is void."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from hermes_adas.protocols import hazards
from hermes_adas.protocols.conditions import Start, Tolerance, Validity
from hermes_adas.protocols.conduct import TARGET, Conduct, pace_mps
from hermes_evidence.portable import atan2, pi, total
from hermes_sim import Step, Trace
from hermes_sim.world import Body, centre, half_extent, make_body

_KPH: Final = 3.6
_DEGREES: Final = 180 / pi
_TARGET_BRAKES_MPS2, _STEERS_RAD = 0.1, 0.01
# The test driver may be this far behind a scripted change of speed, besides the brakes' delay.
_DRIVER_LAG_S = 1.0
_ASSIST_RUN_IN_S = 1.0
_LOGGED_TARGET_BRAKES_MPS2: Final = 1.0
# A log's samples and noise blur the moment at which its test begins by about this.
_LOGGED_BLUR_S: Final = 0.1
_LEAST_BASE_MPS: Final = 20 / 3.6
_SLACK: Final = 1e-6

_UNTIL = {
    "start": "until the hazard",
    "reaction": "until the warning or braking",
    "braking": "until braking",
    "end": "throughout",
}
_ENDINGS = {
    "run": "at a contact, or with the scenario",
    "stop": "at a contact, or when the car stops",
    "slower": "at a contact, or when the car is no faster than the target",
}


class Void(NamedTuple):
    why: str
    step: int


def source_of(clause: str | None) -> str:
    return f"clause {clause}" if clause else "Hermes's own rule"


def why_void(conduct: Conduct, validity: Validity, *, twin: bool) -> Void | None:
    """The earliest reason. A twin has no threat to wait for, so only its tolerances apply."""
    start = None if twin else _start(conduct, validity.begins)
    reasons = [] if twin else list(_out_of_turn(conduct, validity, start))
    last = conduct.steps[-1].number
    braking = last if conduct.onset is None else conduct.onset
    warning = conduct.warnings[0].first if conduct.warnings and not twin else last
    until = {
        "start": last if start is None else start,
        "reaction": min(warning, braking),
        "braking": braking,
        "end": last,
    }
    deviations = _Deviations(conduct, start)
    if conduct.trace.recorded:
        first = 0 if start is None else max(start - conduct.steps_in(validity.run_in_s), 0)
        deviations.as_logged(first, max(until["reaction"], start or 0))
    for tolerance in validity.tolerances:
        reasons += itertools.islice(deviations.beyond(tolerance, until[tolerance.until]), 1)
    return min(reasons, key=lambda void: void.step, default=None)


def _start(conduct: Conduct, rule: Start) -> int | None:
    steps = conduct.steps
    if rule.at_hazard:
        return next((s.number for s in steps if hazards.is_hazard(conduct.trace, s)), None)
    count = len(conduct.trace.stage.names)
    targets = range(TARGET, count if rule.any_actor else min(TARGET + 1, count))
    return begins_at(conduct.trace, steps, rule, list(targets))


def begins_at(trace: Trace, steps: tuple[Step, ...], rule: Start, targets: list[int]) -> int | None:
    """The step at which a test with these targets begins, unless it does so `at_hazard`."""
    # Noise must not begin a logged test.
    braking = _LOGGED_TARGET_BRAKES_MPS2 if trace.recorded else _TARGET_BRAKES_MPS2

    def first(holds: Callable[[Step], bool], early_s: float) -> Iterator[int]:
        found = (max(s.number - round(early_s / trace.step_s), 0) for s in steps if holds(s))
        return itertools.islice(found, 1)

    def brakes(step: Step) -> bool:
        bodies = (step.bodies[target] for target in targets)
        return any(body and body.accel_mps2 < -braking for body in bodies)

    starts: list[int] = []
    if (ttc_s := rule.ttc_s) is not None:
        starts += first(lambda s: any(_within(trace, s, t, ttc_s) for t in targets), 0.0)
    if rule.before_target_brakes_s is not None:
        starts += first(brakes, rule.before_target_brakes_s)
    if rule.before_steering_s is not None:
        starts += first(lambda s: abs(s.raw.driver.steer_rad) > _STEERS_RAD, rule.before_steering_s)
    return min(starts, default=None)


def _within(trace: Trace, step: Step, target: int, ttc_s: float) -> bool:
    """Whether the ego draws level with the target in this time, wherever it is to the side."""
    ego, boxes = step.ego, trace.boxes
    if (other := step.bodies[target]) is None:
        return False
    x, y = centre(other, boxes[target].outline)
    ahead_m = (x - ego.x_m) * ego.cos + (y - ego.y_m) * ego.sin
    gap_m = (
        ahead_m
        - half_extent(other, boxes[target].outline, ego.cos, ego.sin)
        - boxes[0].outline.front_m
    )
    return ahead_m > 0 and gap_m <= ttc_s * (ego.speed_mps - pace_mps(ego, other)) + _SLACK


def _out_of_turn(conduct: Conduct, validity: Validity, start: int | None) -> Iterator[Void]:
    """A warning or a braking demand before the test began, or a test with no proper beginning."""
    rule, before = validity.begins, conduct.steps[:start]
    if rule.at_hazard:
        for step in before[: conduct.steps_in(_ASSIST_RUN_IN_S)]:
            if step.executed.warning and not hazards.nears_edge(conduct.trace, step):
                why = f"it warned at {step.time_s:g} s, before any hazard ({source_of(None)})"
                yield Void(why, step.number)
        return
    begins = f"{_describe_start(rule)} ({source_of(rule.clause)})"
    for step, demand in zip(before, conduct.demands, strict=False):
        if demand or step.executed.warning:
            did = "braked" if demand else "warned"
            yield Void(
                f"it {did} at {step.time_s:g} s, before the test begins {begins}", step.number
            )
            return
    if start is None:
        yield Void(f"the test never began, which it does {begins}", conduct.steps[-1].number)
    elif start < conduct.steps_in(validity.run_in_s - _LOGGED_BLUR_S * conduct.trace.recorded):
        asked = f"{source_of(validity.run_in_clause)} asks for {validity.run_in_s:g} s"
        yield Void(f"the run-in lasted {conduct.steps[start].time_s:g} s, where {asked}", start)


def describe(validity: Validity) -> Iterator[tuple[str, str | None]]:
    """Each condition in words, with its clause."""
    yield f"the test begins {_describe_start(validity.begins)}", validity.begins.clause
    if validity.run_in_s:
        yield f"a run-in of {validity.run_in_s:g} s", validity.run_in_clause
    for rule in validity.tolerances:
        name, unit, _ = _DEVIATIONS[rule.measure]
        yield f"{name} at most {rule.at_most:g} {unit} {_UNTIL[rule.until]}", rule.clause
    yield f"the test ends {_ENDINGS[validity.ends]}", validity.ends_clause


def _describe_start(rule: Start) -> str:
    def before(time_s: float, event: str) -> str:
        return f"{time_s:g} s before {event}" if time_s else f"when {event}"

    moments = ["at the hazard"] if rule.at_hazard else []
    if rule.ttc_s is not None:
        moments.append(f"at a time to collision of {rule.ttc_s:g} s")
    if rule.before_target_brakes_s is not None:
        moments.append(before(rule.before_target_brakes_s, "the target brakes"))
    if rule.before_steering_s is not None:
        moments.append(before(rule.before_steering_s, "the driver steers"))
    return " or ".join(moments)


# deviation: (its name in a sentence, its unit, the axis of the action that can cause it)
_DEVIATIONS = {
    "speed_error_kph": ("speed error", "km/h", "accel_mps2"),
    "overspeed_kph": ("speed above the test's", "km/h", "accel_mps2"),
    "slowing_percent": ("loss of speed on a free road", "%", "accel_mps2"),
    "needless_decel_mps2": ("braking with no cause", "m/s2", "accel_mps2"),
    "path_error_m": ("distance from the path", "m", "steer_rad"),
    "yaw_rate_degps": ("yaw rate", "deg/s", "steer_rad"),
    "steering_error_deg": ("wheel angle from the test driver's", "deg", "steer_rad"),
    "off_road_m": ("distance beyond the road's edge", "m", "steer_rad"),
}


def _fitted_line(bodies: list[Body]) -> Body:
    """A point on the straight line that is nearest to all of them, facing along it."""
    x, y = (
        total([b.x_m for b in bodies]) / len(bodies),
        total([b.y_m for b in bodies]) / len(bodies),
    )
    apart = [(body.x_m - x, body.y_m - y) for body in bodies]
    both, spread = (
        total([dx * dy for dx, dy in apart]),
        total([dx * dx - dy * dy for dx, dy in apart]),
    )
    return make_body(x, y, 0.5 * atan2(2 * both, spread), 0.0)


class _Deviations:
    """Each counts from the controller's first demand on its axis. Until then the script drives."""

    def __init__(self, conduct: Conduct, start: int | None) -> None:
        self._conduct, self._stage, self._start = conduct, conduct.trace.stage, start
        self._lost_so_far = [0.0]
        self._first = conduct.steps[0]
        self._set_speeds = [abs(step.raw.driver.set_speed_mps) for step in conduct.steps]
        self._top_speed_mps = max(self._set_speeds)
        self._line = self._first.ego
        self._path_m = self._on_first_road(self._first)[0]
        self._since: int | None = None

    def as_logged(self, first: int, last: int) -> None:
        """No script drove a log, so all counts from `first`. Its path is that of its approach."""
        self._since, approach = first, self._conduct.steps[first : last + 1]
        self._line = _fitted_line([step.ego for step in approach])
        across = sorted([self._on_first_road(step)[0] for step in approach])
        self._path_m = across[len(across) // 2]

    def beyond(self, tolerance: Tolerance, last: int) -> Iterator[Void]:
        name, unit, axis = _DEVIATIONS[tolerance.measure]
        steps = self._conduct.steps[: last + 1]
        measure, most = getattr(self, tolerance.measure), tolerance.at_most + _SLACK
        asked = (step.number for step in steps if getattr(step.executed, axis) is not None)
        for step in steps[next(asked, len(steps)) if self._since is None else self._since :]:
            if (value := measure(step)) > most:
                limit = f"{tolerance.at_most:g} {unit} {_UNTIL[tolerance.until]}"
                why = f"{name} {value:.4g} {unit} at {step.time_s:g} s"
                yield Void(
                    f"{why}, where {source_of(tolerance.clause)} allows {limit}", step.number
                )

    def speed_error_kph(self, step: Step) -> float:
        lag = self._conduct.steps_in(_DRIVER_LAG_S + self._stage.vehicle.brakes.delay_s)
        asked = self._set_speeds[max(step.number - lag, 0) : step.number + 1]
        speed = abs(step.ego.speed_mps)
        return max(min(asked) - speed, speed - max(asked), 0.0) * _KPH

    def overspeed_kph(self, step: Step) -> float:
        return (abs(step.ego.speed_mps) - self._top_speed_mps) * _KPH

    def slowing_percent(self, step: Step) -> float:
        """As the test begins, the loss itself. Before that its mean, so a passing dip is none."""
        if step.number == self._start:
            return self._lost_percent(step)
        sums = self._lost_so_far
        for earlier in self._conduct.steps[len(sums) - 1 : step.number + 1]:
            sums.append(sums[-1] + self._lost_percent(earlier))
        return sums[step.number + 1] / (step.number + 1)

    def _lost_percent(self, step: Step) -> float:
        due = min(abs(self._first.ego.speed_mps), self._set_speeds[step.number])
        lost = 100 * (due - abs(step.ego.speed_mps)) / max(due, _LEAST_BASE_MPS)
        return 0.0 if lost <= 0 or hazards.may_fall_back(self._conduct.trace, step) else lost

    def needless_decel_mps2(self, step: Step) -> float:
        return hazards.needless_decel(self._conduct, step)

    def _on_first_road(self, step: Step) -> tuple[float, float]:
        """The ego's distance from the line of the road that it began on, and that line's bend."""
        first, ego = self._first, step.ego
        if first.place is None:
            dx, dy = ego.x_m - self._line.x_m, ego.y_m - self._line.y_m
            return dy * self._line.cos - dx * self._line.sin, 0.0
        curve = self._stage.network.road(first.place.road).curve
        _, across, _, bend = curve.project(ego.x_m, ego.y_m, (step.place or first.place).s_m)
        return across, bend

    def path_error_m(self, step: Step) -> float:
        return abs(self._on_first_road(step)[0] - self._path_m)

    def yaw_rate_degps(self, step: Step) -> float:
        of_road = self._on_first_road(step)[1] * step.ego.speed_mps
        return abs(abs(step.ego.yaw_rate_radps) - abs(of_road)) * _DEGREES

    def steering_error_deg(self, step: Step) -> float:
        steer = step.executed.steer_rad
        return 0.0 if steer is None else abs(steer - step.raw.driver.steer_rad) * _DEGREES

    def off_road_m(self, step: Step) -> float:
        margin = step.place.edge_margin_m if step.place else None
        return -(margin or 0.0)
