"""Triggers and their conditions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from hermes_evidence._kit.documents import Scalar
from hermes_sim.formats.openscenario.actions import axes_of
from hermes_sim.formats.openscenario.dialects import Dialect
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.entities import kinds_of
from hermes_sim.formats.openscenario.parameters import RULES
from hermes_sim.formats.openscenario.positions import PositionReader
from hermes_sim.formats.openscenario.scenario_runner import is_criterion
from hermes_sim.formats.openscenario.signals import SignalReader
from hermes_sim.formats.openscenario.variables import Variables
from hermes_sim.scenario import conditions
from hermes_sim.scenario.conditions import AllOf, AnyOf, Condition

NEVER = AnyOf(of=())

_EDGES: dict[str, Any] = {
    "none": None,
    "rising": "rising",
    "falling": "falling",
    "risingOrFalling": "either",
}
_LEVELS: dict[str, Any] = {"maneuverGroup": "group"} | {
    name: name for name in ("story", "act", "maneuver", "event", "action")
}
_STATES: dict[str, Any] = {
    "standbyState": "standby",
    "runningState": "running",
    "completeState": "complete",
    "startTransition": "started",
    "endTransition": "ended",
    "stopTransition": "stopped",
    "skipTransition": "skipped",
}
_DIRECTIONS: dict[str, Any] = {
    "longitudinal": "longitudinal",
    "lateral": "lateral",
    "euclidianDistance": "straight_line",
    "cartesianDistance": "straight_line",
}


def _joined(cls: type[AllOf] | type[AnyOf], parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else cls(of=tuple(parts))


def _require_level(e: Element) -> None:
    if e.text("direction", "") == "vertical":
        raise e.unsupported("vertical", "direction")


class ConditionReader:
    """`selections` has the entities that each selection's name stands for."""

    def __init__(
        self,
        positions: PositionReader,
        variables: Variables,
        signals: SignalReader,
        dialect: Dialect,
        selections: dict[str, tuple[str, ...]],
    ) -> None:
        self._positions, self._variables, self._signals = positions, variables, signals
        self._dialect, self._selections = dialect, selections
        self._by_value: dict[str, Callable[[Element], Condition]] = {
            "SimulationTimeCondition": self._time,
            "ParameterCondition": self._variable,
            "VariableCondition": self._variable,
            "StoryboardElementStateCondition": self._state,
            "TrafficSignalCondition": self._signal,
            "TrafficSignalControllerCondition": self._phase,
        }
        self._by_entity: dict[str, Callable[[Element, str], Condition]] = {
            "SpeedCondition": self._speed,
            "RelativeSpeedCondition": self._speed,
            "AccelerationCondition": self._acceleration,
            "DistanceCondition": self._distance,
            "RelativeDistanceCondition": self._distance,
            "ReachPositionCondition": self._reach,
            "TimeHeadwayCondition": self._headway,
            "TimeToCollisionCondition": self._time_to_collision,
            "CollisionCondition": self._collision,
            "StandStillCondition": self._has_been,
            "OffroadCondition": self._has_been,
            "EndOfRoadCondition": self._has_been,
            "TraveledDistanceCondition": self._travelled,
            "AngleCondition": self._angle,
            "RelativeAngleCondition": self._angle,
            "RelativeClearanceCondition": self._clearance,
        }

    def entities(self, references: list[Element]) -> list[str]:
        names = (reference.text("entityRef") for reference in references)
        return [each for name in names for each in self._selections.get(name, (name,))]

    def trigger(self, element: Element | None) -> Condition | None:
        """Any one of its groups, each needing all of its conditions. A waived one never holds.

        None if it has no condition: it then holds up no start, and brings about no stop.
        """
        groups = [
            [each for each in group.all("Condition") if not is_criterion(each)]
            for group in (element.all("ConditionGroup") if element else ())
        ]
        needed = [
            _joined(AllOf, [part.attempt(self._condition) or NEVER for part in group])
            for group in groups
            if group
        ]
        return _joined(AnyOf, needed) if needed else None

    def _condition(self, e: Element) -> Condition:
        body, by_entity = e.choose({"ByEntityCondition": True, "ByValueCondition": False})
        if by_entity:
            inner, read_for = body.child("EntityCondition").choose(self._by_entity)
            entities = body.child("TriggeringEntities")
            cls = entities.option("triggeringEntitiesRule", {"any": AnyOf, "all": AllOf}, "any")
            actors = self.entities(entities.all("EntityRef"))
            plain = _joined(cls, [read_for(inner, actor) for actor in actors])
        else:
            inner, read = body.choose(self._by_value)
            plain = read(inner)
        edge = e.option("conditionEdge", _EDGES, "none")
        # ScenarioRunner waits for each condition of a group in turn, and knows no edges.
        latched = self._dialect.tool == "ScenarioRunner"
        edge, delay_s = None if latched and edge == "rising" else edge, e.number("delay", 0.0)
        condition = attrs.evolve(plain, delay_s=delay_s or None, edge=edge, latched=latched or None)
        e.report.origins[id(condition)] = inner.node
        return condition

    def _time(self, e: Element) -> Condition:
        rule = e.option("rule", RULES)
        if rule == "equal" and self._dialect.tool == "ScenarioRunner":
            rule = "at_least"
        return conditions.TimeIs(rule=rule, value_s=e.number("value"))

    def _signal(self, e: Element) -> Condition:
        return conditions.SignalIs(signal=self._signals.named(e, "name"), state=e.text("state"))

    def _phase(self, e: Element) -> Condition:
        controller = e.text("trafficSignalControllerRef")
        return conditions.PhaseIs(controller=controller, phase=e.text("phase"))

    def _variable(self, e: Element) -> Condition:
        name, type_name = self._variables.named_by(e)
        value: Scalar = e.value("value", type_name)
        return conditions.VariableIs(name=name, rule=e.option("rule", RULES), value=value)

    def _state(self, e: Element) -> Condition:
        return conditions.StateIs(
            event=e.text("storyboardElementRef"),
            level=e.option("storyboardElementType", _LEVELS),
            state=e.option("state", _STATES),
        )

    def _speed(self, e: Element, actor: str) -> Condition:
        _require_level(e)
        return conditions.SpeedIs(
            actor=actor,
            other=e.text("entityRef") if e.tag == "RelativeSpeedCondition" else None,
            direction=e.option("direction", _DIRECTIONS, "euclidianDistance"),
            rule=e.option("rule", RULES),
            value_mps=e.number("value"),
        )

    def _acceleration(self, e: Element, actor: str) -> Condition:
        _require_level(e)
        value = e.number("value")
        # From 1.2 on it is the total, unless the value shows that a signed one is meant.
        total = self._dialect.minor(e.node) >= 2 and value > 0 and self._dialect.tool != "esmini"
        usual = "euclidianDistance" if total else "longitudinal"
        return conditions.AccelerationIs(
            actor=actor,
            direction=e.option("direction", _DIRECTIONS, usual),
            rule=e.option("rule", RULES),
            value_mps2=value,
        )

    def _clearance(self, e: Element, actor: str) -> Condition:
        ranges = [
            (r.integer("from", None), r.integer("to", None)) for r in e.all("RelativeLaneRange")
        ]
        each: list[Condition] = [
            conditions.LanesClear(
                actor=actor,
                from_lane=low,
                to_lane=high,
                ahead_m=e.number("distanceForward", 0.0),
                behind_m=e.number("distanceBackward", 0.0),
                oncoming=e.flag("oppositeLanes"),
                freespace=e.flag("freeSpace"),
                others=tuple(self.entities(e.all("EntityRef"))) or None,
            )
            for low, high in ranges or [(None, None)]
        ]
        return _joined(AllOf, each)

    def _between(self, e: Element, actor: str, target: Element) -> dict[str, Any]:
        along_route = e.flag("alongRoute", False) and not (  # Version 1.0.
            e.has("coordinateSystem") or e.has("relativeDistanceType")
        )
        axes = "road" if along_route else axes_of(e)
        default = "longitudinal" if along_route else "euclidianDistance"
        position = target.optional("Position")
        entity = target.optional("EntityRef") or target
        return {
            "actor": actor,
            "other": None if position else entity.text("entityRef"),
            "position": position and self._positions.position(position),
            "direction": e.option("relativeDistanceType", _DIRECTIONS, default),
            "axes": axes,
            "freespace": e.flag("freespace"),
            "rule": e.option("rule", RULES),
        }

    def _distance(self, e: Element, actor: str) -> Condition:
        return conditions.DistanceIs(value_m=e.number("value"), **self._between(e, actor, e))

    def _headway(self, e: Element, actor: str) -> Condition:
        return conditions.HeadwayIs(value_s=e.number("value"), **self._between(e, actor, e))

    def _time_to_collision(self, e: Element, actor: str) -> Condition:
        target = e.child("TimeToCollisionConditionTarget")
        return conditions.TimeToCollisionIs(
            value_s=e.number("value"), **self._between(e, actor, target)
        )

    def _reach(self, e: Element, actor: str) -> Condition:
        return conditions.DistanceIs(
            actor=actor,
            position=self._positions.position(e.child("Position")),
            direction="straight_line",
            freespace=False,
            rule="at_most",
            value_m=e.number("tolerance"),
        )

    def _collision(self, e: Element, actor: str) -> Condition:
        target, by_type = e.choose({"EntityRef": False, "ByType": True})
        if by_type:
            return conditions.Collides(actor=actor, kinds=kinds_of(target))
        return conditions.Collides(actor=actor, other=target.text("entityRef"))

    def _has_been(self, e: Element, actor: str) -> Condition:
        states: dict[str, Any] = {
            "StandStillCondition": "still",
            "OffroadCondition": "off_road",
            "EndOfRoadCondition": "past_road_end",
        }
        return conditions.HasBeen(actor=actor, state=states[e.tag], for_s=e.number("duration"))

    def _travelled(self, e: Element, actor: str) -> Condition:
        return conditions.HasTravelled(actor=actor, value_m=e.number("value"))

    def _angle(self, e: Element, actor: str) -> Condition:
        if e.text("angleType") != "heading":
            raise e.unsupported(e.text("angleType"), "angleType")
        systems: dict[str, Any] = {
            "world": "world",
            "entity": "world",
            "road": "road",
            "lane": "road",
        }
        return conditions.HeadingIs(
            actor=actor,
            other=e.text("entityRef") if e.tag == "RelativeAngleCondition" else None,
            axes=e.option("coordinateSystem", systems, "world"),
            value_rad=e.number("angle"),
            tolerance_rad=e.number("angleTolerance"),
        )
