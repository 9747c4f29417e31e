"""What a scenario's source holds that the run did not simulate, and that could have changed it."""

from __future__ import annotations

from hermes_sim.scenario.actions import Hitch
from hermes_sim.scenario.model import all_events
from hermes_sim.trace.model import Trace
from hermes_sim.world.scene import PLAIN

# Releases that could not read these listed them as ignored.
_ONCE_IGNORED = ("road objects", "road signals", "road elevation", "TrafficSignals")


def omissions(trace: Trace) -> list[str]:
    """A road's own count only if the ego drove on it."""
    scenario, network = trace.stage.scenario, trace.stage.network
    found = [*scenario.waived, *(name for name in _ONCE_IGNORED if name in scenario.ignored)]
    if network.has_omissions:
        for name in dict.fromkeys(place.road for place in trace.columns.place if place):
            unmodelled = network.roads[name].description.unmodelled or ()
            found += [f"{what} on road {name}" for what in unmodelled]
    if trace.columns.scene.count(PLAIN) < len(trace.steps):
        actions = (*scenario.init, *(a for _, e in all_events(scenario.events) for a in e.actions))
        hitched = (isinstance(a, Hitch) and a.trailer and a.actor == scenario.ego for a in actions)
        if scenario.actors[scenario.ego].trailer or any(hitched):
            found.append("the weight and the contacts of the ego's trailer")
    return found
