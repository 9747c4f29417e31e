"""Traffic signal controllers, and the signals that a scenario names."""

from __future__ import annotations

from hermes_evidence.portable import hypot
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.opendrive import MapFile
from hermes_sim.scenario.model import Phase, SignalController
from hermes_sim.scenario.references import missing_signal
from hermes_sim.world.roads import network_of
from hermes_sim.world.roads.stops import UNKNOWN, colour_of

_NEAR_M = 5.0
_LONGER_THAN_ANY_RUN_S = 1e6


class SignalReader:
    def __init__(self, map_file: MapFile, sign: float) -> None:
        self._map, self._sign = map_file, sign

    def named(self, e: Element, attribute: str) -> str:
        """An id, or as ScenarioRunner has it, `id=7` or `pos=x,y`."""
        name: str = e.text(attribute).strip().removeprefix("id=")
        roads = self._map.roads.roads
        if name.startswith("pos="):
            name = self._nearest(e, attribute, name)
        if not any(signal.id == name for road in roads for signal in road.signals or ()):
            e.report.waived.add(missing_signal(name))
        self._waive_arrows(e, (name,))
        return name

    def _waive_arrows(self, e: Element, names: tuple[str, ...]) -> None:
        """Any green light lets a car go, so a green arrow would excuse a red one beside it."""
        for name in self._map.arrows.intersection(names):
            e.report.waived.add(f"which turn the arrow light {name} is for")

    def _nearest(self, e: Element, attribute: str, name: str) -> str:
        x, _, y = name.removeprefix("pos=").partition(",")
        x_m, y_m = (e.evaluate(text, "double", attribute) for text in (x, y))
        found = [(_NEAR_M, name)]
        for road in network_of(self._map.roads).roads.values():
            for signal in road.description.signals or ():
                at_x, at_y = road.point(signal.s_m, signal.t_m or 0.0)
                if signal.kind in ("light", "other"):
                    found.append((hypot(at_x - x_m, at_y - self._sign * y_m), signal.id))
        return min(found)[1]

    def controllers(self, root: Element) -> dict[str, SignalController]:
        holders = root.within("RoadNetwork", "TrafficSignals")
        given = {e.text("name"): e for h in holders for e in h.all("TrafficSignalController")}
        found = {name: e.attempt(lambda e: self._controller(e, given)) for name, e in given.items()}
        return {name: controller for name, controller in found.items() if controller}

    def _controller(self, e: Element, given: dict[str, Element]) -> SignalController | None:
        delay_s, link, chain = 0.0, e, [e]
        while (reference := link.text("reference", "")) not in ("", link.text("name")):
            if given.get(reference, e) in chain:
                why = f"the controller {reference} is not there, or refers back to this one"
                raise link.wrong(why, "name another", "reference")
            delay_s, link = delay_s + link.number("delay", 0.0), given[reference]
            chain.append(link)
        delay_s += link.number("delay", 0.0)
        group = self._map.groups.get(e.text("name"), ())
        phases = tuple(self._phase(phase, e.text("name"), group) for phase in e.all("Phase"))
        return SignalController(phases=phases, delay_s=delay_s) if phases else None

    def _phase(self, e: Element, controller: str, group: tuple[str, ...]) -> Phase:
        """With no state of its own, a phase called `stop` or `go` speaks for its whole group."""
        name, own = e.text("name"), e.all("TrafficSignalState")
        states = {self.named(each, "trafficSignalId"): each.text("state") for each in own}
        shared = e.optional("TrafficSignalGroupState", "TrafficeSignalGroupState")
        if shared or (not own and colour_of(name) != UNKNOWN):
            states |= dict.fromkeys(group, shared.text("state") if shared else name)
            self._waive_arrows(e, group)
            if not group:
                e.report.waived.add(f"the signal group {controller}, which the map lacks")
        endless = e.is_infinite("duration")
        duration_s = _LONGER_THAN_ANY_RUN_S if endless else e.number("duration")
        return Phase(name=name, duration_s=duration_s, states=states)
