"""Controller actions. The policy stands in for the ego's, and the built-in driver for others."""

from __future__ import annotations

from typing import Any

from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.scenario import actions
from hermes_sim.scenario.actions import ScenarioAction

STEERING_RATIO = 15.0
_CONTROLS: dict[str, Any] = {
    "Throttle": "throttle",
    "Brake": "brake",
    "ParkingBrake": "parking_brake",
    "SteeringWheel": "wheel",
}


def read_activation(e: Element, actor: str, ego: str) -> list[ScenarioAction]:
    if e.tag == "AssignControllerAction":
        e.settle()
        along, across = e.flag("activateLongitudinal", None), e.flag("activateLateral", None)
    else:
        along, across = e.flag("longitudinal", None), e.flag("lateral", None)
    if actor == ego:
        unchanged = (along, across) == (None, None)
        return [] if unchanged else [actions.Engage(longitudinal=along, lateral=across)]
    if along or across:
        what = "keeps its lane and its distance" if along else "keeps its lane"
        e.report.assumed.add(
            f"The built-in driver, who {what}, stands in for {actor}'s controller."
        )
    return [] if along is None else [actions.React(actor=actor, active=along)]


def read_overrides(e: Element, actor: str, ego: str) -> list[ScenarioAction]:
    found: list[ScenarioAction] = []
    for part in e.all(*(child.tag for child in e.node.children)):
        part.settle()
        control: Any = _CONTROLS.get(part.tag)
        active, known = part.flag("active", False), control and (control != "wheel" or actor == ego)
        if known and not (active and part.node.first("BrakeForce")):
            value = _value(part, control) if active else None
            found.append(actions.Override(actor=actor, control=control, value=value))
        elif active:
            e.report.waived.add(f"the {part.tag} override of {actor}")
    return found


def _value(part: Element, control: str) -> float:
    given = part.optional("BrakePercent") or part
    value: float = given.number("value")
    if part.has("maxRate") or given.has("maxRate"):
        part.report.assumed.add("An override takes its value at once, whatever its maxRate.")
    if control == "wheel":
        part.report.assumed.add(f"The steering ratio is {STEERING_RATIO:g} to 1.")
        return value / STEERING_RATIO
    return min(max(value, 0.0), 1.0)
