"""Whether the true state lies within a scenario's operating domain."""

from __future__ import annotations

from typing import Final

from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_sim.scenario.model import OperatingDomain
from hermes_sim.trace.drive import Moment
from hermes_sim.trace.model import Trace

# A car that holds a limit exactly wavers about it.
_SPEED_SLACK_MPS: Final = 0.1
_SLACK: Final = 1e-6


def why_outside(domain: OperatingDomain, step: Moment) -> str | None:
    """None while the step is within the domain."""
    speed, lane = abs(step.ego.speed_mps), step.place.lane if step.place else None
    if domain.max_speed_mps is not None and speed > domain.max_speed_mps + _SPEED_SLACK_MPS:
        return f"the speed was above {domain.max_speed_mps * 3.6:.4g} km/h"
    if domain.min_speed_mps is not None and speed < domain.min_speed_mps - _SPEED_SLACK_MPS:
        return f"the speed was below {domain.min_speed_mps * 3.6:.4g} km/h"
    if lane is None:
        needs_lane = domain.markings or domain.min_radius_m or domain.min_lane_width_m
        return "there was no lane" if needs_lane else None
    if domain.markings and lane.left_marking == lane.right_marking == "none":
        return "the lane had no markings"
    if domain.min_radius_m and abs(lane.curvature_per_m) * domain.min_radius_m > 1 + _SLACK:
        return f"the lane's radius was below {domain.min_radius_m:g} m"
    if domain.min_lane_width_m and lane.width_m < domain.min_lane_width_m - _SLACK:
        return f"the lane was narrower than {domain.min_lane_width_m:g} m"
    return None


def domain_finding(trace: Trace, domain: OperatingDomain) -> Finding:
    outside = [step for step in trace.steps if why_outside(domain, step)]
    message = "the run stayed within its operating domain"
    if outside:
        first = outside[0]
        message = f"the run left its operating domain at {first.time_s:g} s: "
        message += why_outside(domain, first) or ""
    return Finding(
        id="scenario.domain",
        severity=Severity.SOFT,
        status=status_of(not outside),
        message=message,
        value=round(len(outside) * trace.stage.scenario.step_s, 6),
        limit=0,
        unit="s",
        step=outside[0].number if outside else None,
    )
