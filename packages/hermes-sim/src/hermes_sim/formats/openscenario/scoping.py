"""Names of storyboard elements need only be unique among their siblings."""

from __future__ import annotations

import attrs

from hermes_sim.formats.openscenario.conditions import NEVER
from hermes_sim.scenario.conditions import AllOf, AnyOf, Condition, StateIs
from hermes_sim.scenario.model import Event, Scenario, find_events, named_events


def with_nearest_names(scenario: Scenario, waived: set[str] | None) -> Scenario:
    """A name that several elements have means the one nearest to where it is used.

    With `waived`, a name that none has gives a condition that never holds, and is added to it.
    """

    def condition(c: Condition | None, here: str) -> Condition | None:
        if isinstance(c, AllOf | AnyOf):
            return attrs.evolve(c, of=tuple(condition(each, here) or NEVER for each in c.of))
        if not isinstance(c, StateIs):
            return c
        found = find_events(scenario.events, c.event, c.level)
        if not found and waived is not None:
            waived.add(f"a condition on {c.event}, which is not in the file")
            return NEVER
        most = max((_shared(path, here) for path in found), default=0)
        nearest = [path for path in found if _shared(path, here) == most]
        return attrs.evolve(c, event=nearest[0]) if len(found) > len(nearest) == 1 else c

    def events(given: tuple[Event, ...], parent: str) -> tuple[Event, ...]:
        return tuple(
            attrs.evolve(
                event,
                when=condition(event.when, path),
                until=condition(event.until, path),
                events=events(event.events, path),
            )
            for path, event in named_events(given, parent)
        )

    stop = condition(scenario.stop, "")
    return attrs.evolve(scenario, events=events(scenario.events, ""), stop=stop)


def _shared(path: str, other: str) -> int:
    pairs = list(zip(path.split("::"), other.split("::"), strict=False))
    return next((n for n, (a, b) in enumerate(pairs) if a != b), len(pairs))
