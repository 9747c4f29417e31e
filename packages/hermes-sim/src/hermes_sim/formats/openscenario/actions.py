"""Private and global actions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hermes_evidence._kit.documents import Scalar
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.positions import PositionReader
from hermes_sim.formats.openscenario.variables import Variables
from hermes_sim.scenario import actions
from hermes_sim.scenario.actions import Axes, ScenarioAction

AXES: dict[str, Axes] = {"entity": "actor", "road": "road", "lane": "road"}

_SHAPES = {"linear": "linear", "cubic": "cubic", "sinusoidal": "sinusoidal", "step": None}
_WRAPPERS = (
    "PrivateAction",
    "GlobalAction",
    "LongitudinalAction",
    "LateralAction",
    "RoutingAction",
    "ControllerAction",
)

_Read = Callable[[Element, str], ScenarioAction | None]


def axes_of(element: Element) -> Axes:
    if element.text("coordinateSystem", "") in ("trajectory", "world"):
        raise element.unsupported(element.text("coordinateSystem"), "coordinateSystem")
    return element.option("coordinateSystem", AXES, "entity")


def _dynamics(element: Element, rate_field: str) -> dict[str, Any]:
    shape = element.option("dynamicsShape", _SHAPES)
    fields = {"time": "duration_s", "distance": "distance_m", "rate": rate_field}
    name, value = element.option("dynamicsDimension", fields, "time"), element.number("value", 0.0)
    element.skip("followingMode")
    return (
        {} if shape is None else {"shape": shape, name: abs(value) if name == rate_field else value}
    )


def _constraints(element: Element, *, speed: bool) -> dict[str, Any]:
    if (limits := element.optional("DynamicConstraints")) is None:
        return {}
    found = {
        "max_accel_mps2": limits.number("maxAcceleration", None),
        "max_decel_mps2": limits.number("maxDeceleration", None),
    }
    top = limits.number("maxSpeed", None)
    return found | ({"max_speed_mps": top} if speed else {"top": top})


class ActionReader:
    def __init__(
        self, catalogs: Catalogs, positions: PositionReader, variables: Variables, ego: str
    ) -> None:
        self.in_init = True
        self._catalogs, self._positions, self._variables, self._ego = (
            catalogs,
            positions,
            variables,
            ego,
        )
        self._readers: dict[str, _Read] = {
            "TeleportAction": self._teleport,
            "SpeedAction": self._speed,
            "SpeedProfileAction": self._speed_profile,
            "LongitudinalDistanceAction": self._distance,
            "SynchronizeAction": self._synchronize,
            "LaneChangeAction": self._lane_change,
            "LaneOffsetAction": self._lane_offset,
            "FollowTrajectoryAction": self._follow,
            "AssignRouteAction": self._route,
            "AcquirePositionAction": self._acquire,
            "ActivateControllerAction": self._activate,
            "AssignControllerAction": self._assign,
            "OverrideControllerValueAction": self._override,
            "VisibilityAction": self._visibility,
            "EntityAction": self._entity,
            "VariableAction": self._variable,
            "ParameterAction": self._variable,
            "SetMonitorAction": self._monitor,
            "EnvironmentAction": self._environment,
        }

    def read(self, element: Element, actor: str = "") -> list[ScenarioAction]:
        """Empty for an action that does not move anything."""
        if element.tag in _WRAPPERS:
            # A version 1.0 ControllerAction holds two.
            inner = element.all(*(child.tag for child in element.node.children)) or [element.only()]
            return [action for child in inner for action in self.read(child, actor)]
        if element.tag == "AppearanceAction":
            element.settle()
            element.report.ignored.add(element.only().tag)
            return []
        if element.tag not in self._readers:
            raise element.unsupported()
        action = self._readers[element.tag](element, actor)
        if action is not None:
            element.report.origins[id(action)] = element.node
        return [] if action is None else [action]

    def _teleport(self, e: Element, actor: str) -> ScenarioAction:
        return actions.Teleport(actor=actor, position=self._positions.position(e.child("Position")))

    def _speed(self, e: Element, actor: str) -> ScenarioAction:
        dynamics = _dynamics(e.child("SpeedActionDynamics"), "rate_mps2")
        target, relative = e.child("SpeedActionTarget").choose(
            {"AbsoluteTargetSpeed": False, "RelativeTargetSpeed": True}
        )
        value = target.number("value")
        if not relative:
            return actions.SetSpeed(actor=actor, to_mps=value, **dynamics)
        is_factor = target.option("speedTargetValueType", {"delta": False, "factor": True})
        return actions.SetSpeed(
            actor=actor,
            to_mps=0.0 if is_factor else value,
            factor=value if is_factor else None,
            relative_to=target.text("entityRef"),
            continuous=target.flag("continuous", False),
            **dynamics,
        )

    def _speed_profile(self, e: Element, actor: str) -> ScenarioAction:
        limits = _constraints(e, speed=False)
        top = limits.pop("top", None) or actions.MAX_SPEED_MPS
        entries = [
            actions.SpeedEntry(
                speed_mps=min(entry.number("speed"), top), after_s=entry.number("time", None)
            )
            for entry in e.all("SpeedProfileEntry")
        ]
        follows = e.option("followingMode", {"follow": True, "position": False}, "position")
        # In position mode the limits only pace the entries that have no time.
        timed = all(entry.after_s is not None for entry in entries)
        return actions.SpeedProfile(
            actor=actor,
            entries=tuple(entries),
            relative_to=e.text("entityRef", None),
            **({} if timed and not follows else limits),
        )

    def _distance(self, e: Element, actor: str) -> ScenarioAction:
        sides: dict[str, Any] = {
            "any": "either",
            "leadingReferencedEntity": "ahead",
            "trailingReferencedEntity": "behind",
        }
        return actions.KeepDistance(
            actor=actor,
            other=e.text("entityRef"),
            distance_m=e.number("distance", None),
            time_gap_s=e.number("timeGap", None),
            side=e.option("displacement", sides, "trailingReferencedEntity"),
            freespace=e.flag("freespace"),
            continuous=e.flag("continuous"),
            axes=axes_of(e),
            **_constraints(e, speed=True),
        )

    def _synchronize(self, e: Element, actor: str) -> ScenarioAction:
        e.skip("targetTolerance", "targetToleranceMaster")  # Arrival here is exact.
        final: dict[str, Any] = {}
        if holder := e.optional("FinalSpeed"):
            speed, relative = holder.choose({"AbsoluteSpeed": False, "RelativeSpeedToMaster": True})
            value = speed.number("value")
            if not relative:
                final = {"final_speed_mps": value}
            elif speed.option("speedTargetValueType", {"delta": False, "factor": True}):
                final = {"final_speed_mps": 0.0, "final_factor": value}
            else:
                final = {"final_speed_mps": value, "final_factor": 1.0}
            if steady := speed.optional("TargetDistanceSteadyState"):
                final["steady_m"] = steady.number("distance")
            elif steady := speed.optional("TargetTimeSteadyState"):
                final["steady_s"] = steady.number("time")
        return actions.Synchronize(
            actor=actor,
            position=self._positions.position(e.child("TargetPosition")),
            master=e.text("masterEntityRef"),
            master_position=self._positions.position(e.child("TargetPositionMaster")),
            **final,
        )

    def _lane_change(self, e: Element, actor: str) -> ScenarioAction:
        target, relative = e.child("LaneChangeTarget").choose(
            {"AbsoluteTargetLane": False, "RelativeTargetLane": True}
        )
        return actions.ChangeLane(
            actor=actor,
            lane=target.integer("value"),
            relative_to=target.text("entityRef") if relative else None,
            offset_m=e.number("targetLaneOffset", 0.0),
            **_dynamics(e.child("LaneChangeActionDynamics"), "rate_mps"),
        )

    def _lane_offset(self, e: Element, actor: str) -> ScenarioAction:
        choices = {"AbsoluteTargetLaneOffset": False, "RelativeTargetLaneOffset": True}
        target, relative = e.child("LaneOffsetTarget").choose(choices)
        dynamics = e.child("LaneOffsetActionDynamics")
        shape, limit = (
            dynamics.option("dynamicsShape", _SHAPES),
            dynamics.number("maxLateralAcc", None),
        )
        gradual: dict[str, Any] = {"shape": shape, "accel_mps2": limit} if shape else {}
        return actions.SetLaneOffset(
            actor=actor,
            offset_m=target.number("value"),
            relative_to=target.text("entityRef") if relative else None,
            continuous=e.flag("continuous", False),
            **gradual,
        )

    def _follow(self, e: Element, actor: str) -> ScenarioAction:
        timing: dict[str, Any] = {}
        reference = e.child("TimeReference")
        reference.optional("None")
        if times := reference.optional("Timing"):
            timing = {
                "timing": times.option(
                    "domainAbsoluteRelative", {"absolute": "absolute", "relative": "relative"}
                ),
                "time_scale": times.number("scale", 1.0),
                "time_offset_s": times.number("offset", 0.0),
            }
        if mode := e.optional("TrajectoryFollowingMode"):
            mode.skip("followingMode")  # The ego always steers along it; others are exactly on it.
        return actions.FollowTrajectory(
            actor=actor,
            trajectory=self._positions.trajectory(e),
            start_m=e.number("initialDistanceOffset", 0.0),
            **timing,
        )

    def _route(self, e: Element, actor: str) -> ScenarioAction:
        return actions.AssignRoute(actor=actor, waypoints=self._positions.route(e))

    def _acquire(self, e: Element, actor: str) -> ScenarioAction:
        return actions.AssignRoute(
            actor=actor, waypoints=(self._positions.position(e.child("Position")),)
        )

    def _engage(
        self, e: Element, actor: str, longitudinal: bool | None, lateral: bool | None
    ) -> ScenarioAction | None:
        if actor == self._ego and (longitudinal, lateral) != (None, None):
            return actions.Engage(longitudinal=longitudinal, lateral=lateral)
        if longitudinal or lateral:
            raise e.unsupported(f"for {actor}, which is not the ego,")
        return None

    def _activate(self, e: Element, actor: str) -> ScenarioAction | None:
        return self._engage(e, actor, e.flag("longitudinal", None), e.flag("lateral", None))

    def _assign(self, e: Element, actor: str) -> ScenarioAction | None:
        e.ignore()  # The policy under test stands in for whichever controller is named.
        return self._engage(
            e, actor, e.flag("activateLongitudinal", None), e.flag("activateLateral", None)
        )

    def _override(self, e: Element, actor: str) -> None:
        for control in e.all(*(child.tag for child in e.node.children)):
            if control.flag("active", False):
                raise e.unsupported(f"with an active {control.tag}")
        e.ignore()

    def _visibility(self, e: Element, actor: str) -> None:
        if not (e.flag("sensors", True) and e.flag("traffic", True)):
            raise e.unsupported("that hides an actor from sensors or traffic")
        e.ignore()

    def _entity(self, e: Element, _: str) -> ScenarioAction:
        change, adds = e.choose({"AddEntityAction": True, "DeleteEntityAction": False})
        return (
            self._teleport(change, e.text("entityRef"))
            if adds
            else actions.Remove(actor=e.text("entityRef"))
        )

    def _variable(self, e: Element, _: str) -> ScenarioAction:
        name, type_name = self._variables.named_by(e)
        change, modifies = e.choose({"SetAction": False, "ModifyAction": True})
        if not modifies:
            return actions.SetVariable(name=name, value=change.value("value", type_name))
        operations: dict[str, Any] = {"AddValue": "add", "MultiplyByValue": "multiply"}
        rule, operation = change.child("Rule").choose(operations)
        value: Scalar = rule.number("value")
        return actions.SetVariable(name=name, value=value, operation=operation)

    def _monitor(self, e: Element, _: str) -> ScenarioAction:
        return actions.SetMonitor(name=e.text("monitorRef"), value=e.flag("value"))

    def _environment(self, e: Element, _: str) -> None:
        with self._catalogs.resolved(
            e.child("Environment", "CatalogReference"), "Environment"
        ) as environment:
            if road := environment.optional("RoadCondition"):
                scale = road.number("frictionScaleFactor")
                if not self.in_init and scale != e.report.friction_scale:
                    raise road.unsupported("that changes friction during the run")
                e.report.friction_scale = scale
