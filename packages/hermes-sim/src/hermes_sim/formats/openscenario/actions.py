"""Actions that move an actor, and the way to the readers of the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hermes_sim.formats.openscenario.controllers import read_activation, read_overrides
from hermes_sim.formats.openscenario.dialects import Dialect
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.positions import PositionReader
from hermes_sim.formats.openscenario.world_actions import WorldActionReader
from hermes_sim.scenario import actions
from hermes_sim.scenario.actions import Axes, ScenarioAction
from hermes_sim.scenario.positions import times_of

_AXES: dict[str, Axes] = {
    "entity": "actor",
    "road": "road",
    "lane": "lane",
    "trajectory": "path",
    "world": "world",
}
_MODES: dict[str, Any] = {"position": "position", "follow": "follow"}
_SHAPES = {"linear": "linear", "cubic": "cubic", "sinusoidal": "sinusoidal", "step": None}
_WRAPPERS = (
    "PrivateAction",
    "GlobalAction",
    "LongitudinalAction",
    "LateralAction",
    "RoutingAction",
    "ControllerAction",
    "TrailerAction",
    "InfrastructureAction",
    "TrafficSignalAction",
)
_OF_CONTROLLERS = {
    "ActivateControllerAction": read_activation,
    "AssignControllerAction": read_activation,
    "OverrideControllerValueAction": read_overrides,
}

_Read = Callable[[Element, str], ScenarioAction | None]


def axes_of(element: Element) -> Axes:
    return element.option("coordinateSystem", _AXES, "entity")


def _dynamics(element: Element, rate_field: str) -> dict[str, Any]:
    shape = element.option("dynamicsShape", _SHAPES)
    fields = {"time": "duration_s", "distance": "distance_m", "rate": rate_field}
    name, value = element.option("dynamicsDimension", fields, "time"), element.number("value", 0.0)
    element.skip("followingMode")
    return (
        {} if shape is None else {"shape": shape, name: abs(value) if name == rate_field else value}
    )


def _constraints(element: Element) -> dict[str, Any]:
    if (limits := element.optional("DynamicConstraints")) is None:
        return {}
    return {
        "max_speed_mps": limits.limit("maxSpeed"),
        "max_accel_mps2": limits.limit("maxAcceleration"),
        "max_decel_mps2": limits.limit("maxDeceleration"),
        "max_accel_jerk_mps3": limits.limit("maxAccelerationRate"),
        "max_decel_jerk_mps3": limits.limit("maxDecelerationRate"),
    }


class ActionReader:
    def __init__(
        self, positions: PositionReader, world: WorldActionReader, dialect: Dialect, ego: str
    ) -> None:
        self._positions, self._world, self._dialect, self._ego = positions, world, dialect, ego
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
            "RandomRouteAction": lambda _, actor: actions.AssignRoute(actor=actor, random=True),
            "LateralDistanceAction": self._lateral_distance,
            "VisibilityAction": self._visibility,
            "ConnectTrailerAction": self._hitch,
            "DisconnectTrailerAction": self._hitch,
            "EntityAction": self._entity,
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
        found: list[ScenarioAction | None]
        if element.tag in _OF_CONTROLLERS:
            found = [*_OF_CONTROLLERS[element.tag](element, actor, self._ego)]
        elif element.tag in self._world.readers:
            found = [self._world.readers[element.tag](element)]
        elif element.tag in self._readers:
            found = [self._readers[element.tag](element, actor)]
        else:
            raise element.unsupported()
        element.report.origins |= {id(action): element.node for action in found if action}
        return [action for action in found if action]

    def _teleport(self, e: Element, actor: str) -> ScenarioAction:
        return actions.Teleport(actor=actor, position=self._positions.position(e.child("Position")))

    def _speed(self, e: Element, actor: str) -> ScenarioAction:
        given = e.child("SpeedActionDynamics")
        dynamics, tool = _dynamics(given, "rate_mps2"), self._dialect.tool
        # Before 1.2 there are no modes, and these tools' files are played within Performance.
        has_modes = self._dialect.minor(e.node) >= 2 and tool not in ("esmini", "DYNA4")
        if given.has("followingMode") or has_modes:
            dynamics["mode"] = given.option("followingMode", _MODES, "position")
        if tool == "ScenarioRunner" and "shape" not in dynamics:
            holds = {"time": "hold_s", "distance": "hold_m"}
            if hold := holds.get(given.text("dynamicsDimension", "time")):
                dynamics[hold] = abs(given.number("value", 0.0)) or None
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
        limits = _constraints(e)
        top = limits.pop("max_speed_mps", None) or actions.MAX_SPEED_MPS
        entries = [
            actions.SpeedEntry(
                speed_mps=min(entry.number("speed"), top), after_s=entry.number("time", None)
            )
            for entry in e.all("SpeedProfileEntry")
        ]
        return actions.SpeedProfile(
            actor=actor,
            entries=tuple(entries),
            relative_to=e.text("entityRef", None),
            mode=e.option("followingMode", _MODES, "position"),
            **limits,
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
            **_constraints(e),
        )

    def _lateral_distance(self, e: Element, actor: str) -> ScenarioAction:
        sides: dict[str, Any] = {
            "any": "either",
            "leftToReferencedEntity": "left",
            "rightToReferencedEntity": "right",
        }
        limits, distance = _constraints(e), e.number("distance", 0.0)
        jerks = [limits.pop(f"max_{way}_jerk_mps3", None) for way in ("accel", "decel")]
        if any(jerks):
            e.report.waived.add(f"the jerk limits of {actor}'s lateral distance")
        side = e.option("displacement", sides, "any")
        if distance < 0 and side == "either":
            side = "right" if self._dialect.sign > 0 else "left"
        return actions.KeepLateralDistance(
            actor=actor,
            other=e.text("entityRef"),
            distance_m=abs(distance),
            side=side,
            freespace=e.flag("freespace"),
            continuous=e.flag("continuous"),
            axes=axes_of(e),
            **limits,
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
            offset_m=self._positions.left(e, "targetLaneOffset", 0.0),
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
            offset_m=self._positions.left(target, "value"),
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
        trajectory = self._positions.trajectory(e)
        if timing and not any(times_of(trajectory)):
            timing = {}
            e.report.assumed.add(f"A trajectory of {actor} has no times, so it keeps its speed.")
        return actions.FollowTrajectory(
            actor=actor,
            trajectory=trajectory,
            start_m=e.number("initialDistanceOffset", 0.0),
            **timing,
        )

    def _route(self, e: Element, actor: str) -> ScenarioAction:
        return self._positions.route(e, actor)

    def _acquire(self, e: Element, actor: str) -> ScenarioAction:
        return actions.AssignRoute(
            actor=actor, waypoints=(self._positions.position(e.child("Position")),)
        )

    def _visibility(self, e: Element, actor: str) -> ScenarioAction:
        e.skip("graphics")
        sensors, traffic = e.flag("sensors", True), e.flag("traffic", True)
        return actions.SetVisibility(actor=actor, sensors=sensors, traffic=traffic)

    def _hitch(self, e: Element, actor: str) -> ScenarioAction | None:
        trailer = e.text("trailerRef") if e.tag == "ConnectTrailerAction" else None
        if trailer == self._ego:
            e.report.waived.add(f"the towing of the ego by {actor}")
            return None
        return actions.Hitch(actor=actor, trailer=trailer or None)

    def _entity(self, e: Element, _: str) -> ScenarioAction:
        change, adds = e.choose({"AddEntityAction": True, "DeleteEntityAction": False})
        return (
            self._teleport(change, e.text("entityRef"))
            if adds
            else actions.Remove(actor=e.text("entityRef"))
        )
