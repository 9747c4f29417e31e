"""What CARLA's ScenarioRunner adds to the standard: criteria, an end, and an ego with no speed."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from hermes_sim.formats.openscenario.dialects import CRITERION
from hermes_sim.formats.openscenario.elements import Element, Report
from hermes_sim.scenario.actions import (
    FollowTrajectory,
    KeepDistance,
    ScenarioAction,
    SetSpeed,
    SpeedProfile,
    Synchronize,
)
from hermes_sim.scenario.conditions import AllOf, AnyOf, Condition, HasBeen, HasTravelled, StateIs
from hermes_sim.scenario.model import Requirement, Scenario, all_events, named_events

_TOWN_SPEED_MPS = 30 / 3.6
_PULL_AWAY_MPS2 = 2.0
_GIVES_UP_S = 10.0
# Each must stay at zero.
_COUNTS = {
    "collisiontest": "collision.count",
    "runningredlighttest": "rules.red_lights_run",
    "runningstoptest": "rules.stop_signs_run",
    "wronglanetest": "rules.wrong_way_m",
    "onsidewalktest": "rules.sidewalk_m",
    "keeplanetest": "rules.lane_crossings",
}
_SETS_SPEED = SetSpeed | SpeedProfile | KeepDistance | Synchronize | FollowTrajectory


def is_criterion(condition: Element) -> bool:
    return condition.node.attributes.get("name", "").startswith(CRITERION)


def requirement_of(condition: Element) -> Requirement:
    name = condition.text("name")
    given = condition.child("ByValueCondition").child("ParameterCondition")
    condition.settle()
    test = name.removeprefix(CRITERION).lower()
    if test in _COUNTS:
        return Requirement(id=name, metric=_COUNTS[test], at_most=0.0)
    if test == "offroadtest":
        return Requirement(id=name, metric="boundary.min_margin_m", at_least=0.0)
    if test == "drivendistancetest":
        return Requirement(id=name, metric="progress.distance_m", at_least=given.number("value"))
    if test == "maxvelocitytest":
        return Requirement(id=name, metric="rules.max_speed_mps", at_most=given.number("value"))
    raise condition.unsupported(attribute=name)


def completed(scenario: Scenario, report: Report) -> Scenario:
    """The run ends with its stories, and a driver sets off in an ego that has no speed."""
    stories = named_events(scenario.events)
    over: list[Condition] = [StateIs(event=path, level="story") for path, _ in stories]
    for goal in scenario.requirements:
        if over and goal.metric == "progress.distance_m":
            # The ego gets its chance to drive the distance that it is judged by.
            there = HasTravelled(actor=scenario.ego, value_m=goal.at_least or 0.0)
            stuck = HasBeen(actor=scenario.ego, state="still", for_s=_GIVES_UP_S)
            over.append(AnyOf(of=(there, stuck)))
    ends: list[Condition] = [scenario.stop] if scenario.stop else []
    ends += [AllOf(of=tuple(over))] if over else []
    init = scenario.init
    if not any(isinstance(a, _SETS_SPEED) and a.actor == scenario.ego for a in _actions(scenario)):
        init += (SetSpeed(actor=scenario.ego, to_mps=_TOWN_SPEED_MPS, rate_mps2=_PULL_AWAY_MPS2),)
        report.assumed.add(f"The file gives {scenario.ego} no speed, so its driver sets 30 km/h.")
    return attrs.evolve(scenario, init=init, stop=AnyOf(of=tuple(ends)) if ends else None)


def _actions(scenario: Scenario) -> Iterator[ScenarioAction]:
    yield from scenario.init
    for _, event in all_events(scenario.events):
        yield from event.actions
