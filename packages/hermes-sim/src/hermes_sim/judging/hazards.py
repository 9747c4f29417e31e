"""Which of the events that never started were part of the test."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from hermes_evidence._kit.documents import Scalar
from hermes_sim.scenario import actions, conditions
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.conditions import RULES, Condition
from hermes_sim.scenario.model import Event, actions_of, all_events, find_events
from hermes_sim.trace.model import Trace

_HARMLESS = (
    actions.SetVariable | actions.SetMonitor | actions.Remove | actions.Engage | actions.React
)


def missed_hazards(trace: Trace) -> list[str]:
    """The paths of events that should have moved an actor or the driver, and never started."""
    scenario = trace.stage.scenario
    events = dict(all_events(scenario.events))
    moved = {
        path: actors
        for path in trace.never_fired
        if (actors := {_actor(a, scenario.ego) for a in actions_of(events[path])} - {None})
    }
    if not moved:
        return []
    # A driver need not answer a warning that never came. But a controller must not be able to
    # call off another actor's move by keeping silent.
    for_others = _Excuses(trace, events, silence=False).paths
    for_ego = _Excuses(trace, events, silence=True).paths
    return [
        path
        for path, actors in moved.items()
        if path not in (for_ego if actors == {scenario.ego} else for_others)
    ]


def first_hazard_s(trace: Trace) -> float | None:
    """When an event that is not optional first moved an actor other than the ego."""
    scenario = trace.stage.scenario
    events = dict(all_events(scenario.events))
    for step in itertools.compress(trace.steps, trace.columns.started):
        for event in map(events.__getitem__, step.started):
            actors = {_actor(action, scenario.ego) for action in actions_of(event)}
            if actors - {None, scenario.ego} and not event.optional:
                return step.time_s
    return None


def _actor(action: ScenarioAction, ego: str) -> str | None:
    return None if isinstance(action, _HARMLESS) else getattr(action, "actor", ego)


def _is_within(path: str, outer: str) -> bool:
    return f"{path}::".startswith(f"{outer}::")


class _Excuses:
    """`paths` are the events that are optional or switched off, and those that wait for them."""

    def __init__(self, trace: Trace, events: dict[str, Event], *, silence: bool) -> None:
        self._scenario, self._events, self._silence = trace.stage.scenario, events, silence
        self._fired: set[str] = set().union(*filter(None, trace.columns.started))
        self.paths: set[str] = set()
        while found := [p for p, e in events.items() if p not in self.paths and self._is_off(p, e)]:
            self.paths |= {p for p in events if any(_is_within(p, outer) for outer in found)}

    def _is_off(self, path: str, event: Event) -> bool:
        if any(_is_within(fired, path) for fired in self._fired):
            return False
        return bool(event.optional) or event.max_runs == 0 or self._cannot_hold(event.when)

    def _cannot_hold(self, condition: Condition | None) -> bool:
        scenario = self._scenario
        match condition:
            case conditions.AllOf():
                return any(map(self._cannot_hold, condition.of))
            case conditions.AnyOf():
                return bool(condition.of) and all(map(self._cannot_hold, condition.of))
            case conditions.VariableIs():
                return not any(
                    value is None or RULES[condition.rule](value, condition.value)
                    for value in self._values(condition.name)
                )
            case conditions.StateIs() if condition.state != "standby":
                awaited = find_events(scenario.events, condition.event, condition.level)[0]
                return awaited in self.paths
            case conditions.WarningIs():
                return self._silence and not RULES[condition.rule](0, condition.value)
            case conditions.Collides():  # The run ends at the ego's first contact.
                return scenario.ego in (condition.actor, condition.other)
        return False

    def _values(self, variable: str) -> Iterator[Scalar | None]:
        """What a variable can hold. None stands for any value."""

        def set_by(found: Iterator[ScenarioAction]) -> list[Scalar | None]:
            return [
                action.value if action.operation == "set" else None
                for action in found
                if isinstance(action, actions.SetVariable) and action.name == variable
            ]

        yield [self._scenario.variables[variable], *set_by(iter(self._scenario.init))][-1]
        live = (event for path, event in self._events.items() if path not in self.paths)
        yield from set_by(action for event in live for action in event.actions)
