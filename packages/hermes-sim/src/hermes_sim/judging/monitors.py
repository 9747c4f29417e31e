"""A scenario's own monitors, judged as requirements."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_sim.scenario.actions import ScenarioAction, SetMonitor
from hermes_sim.scenario.model import actions_of, all_events
from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace


def _settings(actions: Iterable[ScenarioAction]) -> Iterator[SetMonitor]:
    return (action for action in actions if isinstance(action, SetMonitor))


def monitor_findings(trace: Trace) -> Iterator[Finding]:
    """A monitor must end true. Once an event has set it false, nothing makes up for that."""
    scenario = trace.stage.scenario
    if not scenario.monitors:
        return
    events = dict(all_events(scenario.events))
    values = scenario.monitors | {action.name: action.value for action in _settings(scenario.init)}
    broken: dict[str, tuple[str, Step]] = {}
    for step in trace.steps:
        for path in step.started:
            for action in _settings(actions_of(events[path])):
                values[action.name] = action.value
                if not action.value:
                    broken.setdefault(action.name, (path.rpartition("::")[2], step))
    for name, value in values.items():
        outcome, number = "is true" if value else "never became true", None
        if name in broken:
            event, step = broken[name]
            outcome, number = f"was set false by {event} at {step.time_s:g} s", step.number
        yield Finding(
            id=f"monitor.{name}",
            severity=Severity.HARD,
            status=status_of(value and name not in broken),
            message=f"the monitor {name} {outcome}",
            step=number,
        )
