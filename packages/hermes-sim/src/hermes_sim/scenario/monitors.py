"""Scenarios in stored bundles whose OpenSCENARIO monitors were listed as ignored, not read."""

from __future__ import annotations

from hermes_sim.scenario.model import Scenario

_ELEMENTS = frozenset({"MonitorDeclarations", "SetMonitorAction"})


def has_unread_monitors(scenario: Scenario) -> bool:
    return not _ELEMENTS.isdisjoint(scenario.ignored)
