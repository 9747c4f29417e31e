"""Scenarios in stored bundles whose OpenSCENARIO monitors were listed as ignored, not read."""

from __future__ import annotations

import attrs

from hermes_sim.scenario.actions import ScenarioAction, SetMonitor
from hermes_sim.scenario.model import Event, Scenario

_ELEMENTS = frozenset({"MonitorDeclarations", "SetMonitorAction"})


def has_unread_monitors(scenario: Scenario) -> bool:
    return not _ELEMENTS.isdisjoint(scenario.ignored)


def without_monitors(scenario: Scenario) -> Scenario:
    """What is the same in a scenario whether or not its monitors were read."""

    def others(actions: tuple[ScenarioAction, ...]) -> tuple[ScenarioAction, ...]:
        return tuple(action for action in actions if not isinstance(action, SetMonitor))

    def stripped(events: tuple[Event, ...]) -> tuple[Event, ...]:
        return tuple(
            attrs.evolve(e, actions=others(e.actions), events=stripped(e.events)) for e in events
        )

    return attrs.evolve(
        scenario,
        monitors=None,
        init=others(scenario.init),
        events=stripped(scenario.events),
        ignored=tuple(name for name in scenario.ignored if name not in _ELEMENTS),
    )
