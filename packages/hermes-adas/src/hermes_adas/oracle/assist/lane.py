"""The verifier `adas.lane`. Its default limits are illustrative."""

from __future__ import annotations

import bisect
from typing import ClassVar

from attrs import field, frozen

from hermes_adas.oracle.assist.findings import (
    Rule,
    Worst,
    highest,
    metric,
    stretches,
    turning_points,
)
from hermes_adas.oracle.assist.margins import lane_margins
from hermes_adas.oracle.assist.road import true_road
from hermes_adas.signals import LANE_WARNING
from hermes_evidence import Finding, Severity
from hermes_evidence._kit.documents import limits
from hermes_evidence.verifiers import Judgement
from hermes_sim import Step, Trace
from hermes_sim.review import RUN_KIND

EDGE_DISTANCE = Rule("adas.lane.edge_distance", Severity.HARD, "m")
OSCILLATION = Rule("adas.lane.steering_oscillation", Severity.HARD)
CROSSINGS = Rule("adas.lane.crossings", Severity.SOFT)
LATERAL_ACCELERATION = Rule("adas.lane.lateral_acceleration", Severity.SOFT, "m/s2")
DEPARTURE_WARNING = Rule("adas.lane.departure_warning", Severity.SOFT)

# In the order of the findings.
_METRICS = {
    EDGE_DISTANCE: "min_edge_distance_m",
    OSCILLATION: "steering_reversals",
    CROSSINGS: "crossings",
    LATERAL_ACCELERATION: "lateral_accel_mps2",
}
_WINDOW_S = 10.0
_SMOOTHING_S = 0.5
_WARNED_WITHIN_S = 2.0
# A warning is fair this near an edge, or this long before reaching it at the present drift.
_NEAR_M, _NEAR_S = 0.3, 2.0


@frozen(kw_only=True)
class LaneOracle:
    """A reversal is a swing of `swing_mps2` in lateral acceleration beyond the bend's own."""

    id: ClassVar[str] = "adas.lane"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = tuple(r.id for r in (*_METRICS, DEPARTURE_WARNING))

    min_edge_distance_m: float = field(default=-0.1, validator=limits(ge=-10, le=10))
    max_crossings: int = field(default=0, validator=limits(ge=0))
    max_reversals: int = field(default=4, validator=limits(ge=0))
    swing_mps2: float = field(default=0.5, validator=limits(gt=0))
    max_lateral_accel_mps2: float = field(default=3.0, validator=limits(gt=0))

    def judge(self, trace: Trace) -> Judgement:
        if margins := lane_margins(trace):
            nearest = min(Worst(margin.distance_m, margin.step.number) for margin in margins)
            beyond = stretches(margin.distance_m < 0 for margin in margins)
            crossings = [margins[stretch.start].step for stretch in beyond]
            count = Worst(len(crossings), crossings[0].number if crossings else nearest.step)
            what = "the least distance to the lane's edge was"
            findings = [
                EDGE_DISTANCE.at_least(nearest, self.min_edge_distance_m, what),
                self._oscillation(trace),
                CROSSINGS.at_most(count, self.max_crossings, "crossings of the lane's edge:"),
                self._lateral_acceleration(trace),
                _departure_warning(trace, crossings),
            ]
        else:
            why = "the car was never within a marked lane with its steering handed over"
            findings = [rule.says(None, why) for rule in (*_METRICS, DEPARTURE_WARNING)]
        pairs = zip(_METRICS.values(), findings, strict=False)
        return Judgement(findings, {f"adas.lane.{name}": metric(found) for name, found in pairs})

    def _oscillation(self, trace: Trace) -> Finding:
        steered, excess = [], []
        for step in trace.steps:
            if step.executed.steer_rad is not None and step.place and (lane := step.place.lane):
                speed = step.ego.speed_mps
                steered.append(step)
                excess.append(speed * (step.ego.yaw_rate_radps - speed * lane.curvature_per_m))
        if not steered:
            return OSCILLATION.says(True, "the controller never steered")
        turns = [steered[index] for index in turning_points(excess, self.swing_mps2)]
        times = [step.time_s for step in turns]
        worst = highest(
            Worst(bisect.bisect_left(times, step.time_s + _WINDOW_S) - index, step.number)
            for index, step in enumerate(turns)
        )
        what = f"the most steering reversals in {_WINDOW_S:g} s were"
        return OSCILLATION.at_most(worst or Worst(0, steered[0].number), self.max_reversals, what)

    def _lateral_acceleration(self, trace: Trace) -> Finding:
        span = max(round(_SMOOTHING_S / trace.stage.scenario.step_s), 1)
        accels = [step.ego.speed_mps * step.ego.yaw_rate_radps for step in trace.steps]
        peaks = []
        for stretch in stretches(step.executed.steer_rad is not None for step in trace.steps):
            window = 0.0
            for n in stretch:
                window += accels[n + 1] - (accels[n + 1 - span] if n - span in stretch else 0.0)
                peaks.append(Worst(abs(window) / span, n))
        if (worst := highest(peaks)) is None:
            return LATERAL_ACCELERATION.says(True, "the controller never steered")
        what = f"lateral acceleration over {_SMOOTHING_S:g} s reached"
        return LATERAL_ACCELERATION.at_most(worst, self.max_lateral_accel_mps2, what)


def _departure_warning(trace: Trace, crossings: list[Step]) -> Finding:
    road, steps = true_road(trace), trace.steps
    warned = [bool(step.executed.signals.get(LANE_WARNING)) for step in steps]
    within = round(_WARNED_WITHIN_S / trace.stage.scenario.step_s)
    for step in crossings:
        if not any(warned[max(step.number - within, 0) : step.number + 1]):
            message = f"a wheel crossed the lane's edge at {step.time_s:g} s with no warning"
            return DEPARTURE_WARNING.says(False, message, step.number)
    for stretch in stretches(warned):
        step = steps[stretch.start]
        lane, edges = step.place and step.place.lane, road.edge_distances(step)
        if lane and edges:
            drift_m = step.ego.speed_mps * lane.heading_rad * _NEAR_S
            if min(edges[0] - max(drift_m, 0.0), edges[1] + min(drift_m, 0.0)) > _NEAR_M:
                message = f"it warned at {step.time_s:g} s with no departure in sight"
                return DEPARTURE_WARNING.says(False, message, step.number)
    message = "it warned of every crossing" if crossings else "no wheel crossed the lane's edge"
    return DEPARTURE_WARNING.says(True, f"{message}, and no warning was needless")
