"""The metrics that every run has, whatever its gate."""

from __future__ import annotations

from typing import ClassVar

from attrs import frozen

from hermes_evidence.verifiers import Judgement, Unavailable
from hermes_sim.judging import extremes
from hermes_sim.judging.extremes import Extreme, rounded
from hermes_sim.judging.rules import rule_metrics
from hermes_sim.scenario.faults import combine
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Trace
from hermes_sim.world.clock import steps_in

Metrics = dict[str, float | Unavailable]

# For comparisons: 1 if more is better, -1 if less is. The rest only describe.
DIRECTIONS = {
    "collision.count": -1,
    "collision.relative_speed_mps": -1,
    "ttc.min_s": 1,
    "gap.min_m": 1,
    "progress.distance_m": 1,
    "boundary.min_margin_m": 1,
    "comfort.max_decel_mps2": -1,
    "comfort.max_accel_mps2": -1,
    "comfort.max_lateral_accel_mps2": -1,
    "comfort.max_jerk_mps3": -1,
    "latency.max_observation_age_s": -1,
    "latency.command_delay_s": -1,
}


def _value(extreme: Extreme | None, reason: str) -> float | Unavailable:
    return Unavailable(reason) if extreme is None else extreme.value


@frozen
class Measurements:
    id: ClassVar[str] = "driving.metrics"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    def judge(self, trace: Trace) -> Judgement:
        steps, scenario = trace.steps, trace.stage.scenario
        distance, goal = extremes.distance_m(trace), scenario.goal_distance_m
        faults = combine(scenario.faults, trace.setup.faults)
        delay_steps = steps_in(faults.control_delay_s if faults else None, scenario.step_s)
        warned = extremes.first_warning_s(trace)
        metrics: Metrics = {
            **_collision(trace),
            **_proximity(trace),
            "progress.distance_m": distance,
            "progress.fraction": rounded(distance / goal)
            if goal
            else Unavailable("the scenario sets no goal"),
            "boundary.min_margin_m": _value(
                extremes.edge_margin(trace), "the ego was never on a road"
            ),
            **{
                f"comfort.max_{name}": worst.value
                for name, worst in extremes.comfort(trace).items()
            },
            "latency.max_observation_age_s": max(extremes.observation_ages(trace)),
            "latency.command_delay_s": rounded(
                delay_steps * scenario.step_s + trace.stage.vehicle.brakes.delay_s
            ),
            "warning.first_s": Unavailable("no warning was given") if warned is None else warned,
            "shield.override_steps": len(steps) - trace.columns.shield_reasons.count(()),
            "run.duration_s": steps[-1].time_s,
            "run.final_speed_mps": rounded(steps[-1].ego.speed_mps),
        }
        if any(requirement.metric.startswith("rules.") for requirement in scenario.requirements):
            metrics |= rule_metrics(trace)
        return Judgement(metrics=metrics)


def _collision(trace: Trace) -> Metrics:
    names = "time_s", "relative_speed_mps", "closing_speed_mps", "ego_speed_mps"
    contact, none = trace.contact, Unavailable("there was no contact")
    details = {
        f"collision.{name}": rounded(getattr(contact, name)) if contact else none for name in names
    }
    return {"collision.count": int(contact is not None), **details}


def _proximity(trace: Trace) -> Metrics:
    ttc, gap = extremes.proximity(trace)
    if trace.contact:
        ttc = gap = Extreme(0.0, trace.contact.step)
    return {
        "ttc.min_s": _value(ttc, "the ego never closed on an actor in its path"),
        "gap.min_m": _value(gap, "no actor was ever in the ego's path"),
    }
