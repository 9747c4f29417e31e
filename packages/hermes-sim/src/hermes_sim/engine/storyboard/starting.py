"""Start a scenario's actions, and put the actors where it begins."""

from __future__ import annotations

import graphlib
from typing import assert_never

from hermes_evidence._kit.documents import Scalar
from hermes_evidence.portable import cos, pi
from hermes_sim.engine.storyboard import towing
from hermes_sim.engine.storyboard.following import Following
from hermes_sim.engine.storyboard.lateral import Sidestep
from hermes_sim.engine.storyboard.longitudinal import Pedals, Profile, Rendezvous, SpeedChange
from hermes_sim.engine.storyboard.measures import half_shadow
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.placement import legs_of, locate
from hermes_sim.engine.storyboard.spacing import Flanking, Spacing
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World, scenario_error
from hermes_sim.scenario import actions
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.positions import LanePosition, Position
from hermes_sim.scenario.references import actors_named

_EGO_START_M = 20.0
_MAX_PEDAL_MPS2 = 10.0
_Pacing = actions.SetSpeed | actions.SpeedProfile
_Placing = actions.Teleport | actions.FollowTrajectory


_OfTheWorld = (
    actions.Engage
    | actions.SetDriver
    | actions.SetVariable
    | actions.SetMonitor
    | actions.SetEnvironment
    | actions.SetSignal
    | actions.SetPhase
)
_Setting = actions.React | actions.SetVisibility | actions.Hitch | actions.Override


def start_action(world: World, action: ScenarioAction) -> Motion | None:
    """Carry out an action. One that takes time returns its motion."""
    if isinstance(action, _OfTheWorld):
        _change_world(world, action)
        return None
    actor = world.actors[action.actor]
    if isinstance(action, _Setting):
        _change_actor(world, actor, action)
        return None
    if actor.tractor is not None and not isinstance(action, actions.Remove):
        return None  # It goes where it is towed.
    motion: Motion | None = None
    pose = actor.body[:3] if actor.trailer is not None and actor.present else None
    match action:
        case actions.SetSpeed():
            actor.take_axes(motion := SpeedChange(world, actor, action), longitudinal=True)
        case actions.SpeedProfile():
            actor.take_axes(motion := Profile(world, actor, action), longitudinal=True)
        case actions.FollowTrajectory():
            motion = Following(world, actor, action)
            actor.take_axes(motion, lateral=True, longitudinal=action.timing is not None)
        case actions.Teleport():
            _teleport(world, actor, action.position)
        case actions.Remove():
            actor.take_axes(None, longitudinal=True, lateral=True)
            actor.present = False
            if actor.tractor is not None:
                towing.hitch(world, actor.tractor, None)
            towing.line_up(world, actor)
        case _ if not actor.present:
            pass
        case actions.KeepDistance():
            actor.take_axes(motion := Spacing(world, actor, action), longitudinal=True)
        case actions.Synchronize():
            actor.take_axes(motion := Rendezvous(world, actor, action), longitudinal=True)
        case actions.ChangeLane() | actions.SetLaneOffset():
            actor.take_axes(motion := Sidestep(world, actor, action), lateral=True)
        case actions.KeepLateralDistance():
            actor.take_axes(motion := Flanking(world, actor, action), lateral=True)
        case actions.AssignRoute():
            actor.route = legs_of(world, actor, action)
            if isinstance(actor.path, LanePath):
                actor.path.route = actor.route
        case _:
            assert_never(action)
    if motion is not None and motion.done:
        actor.release(motion)
    if actor.trailer is not None and actor.name in world.placed and actor.body[:3] != pose:
        towing.line_up(world, actor)
    return motion


def _change_world(world: World, action: _OfTheWorld) -> None:
    """A monitor is left to judging, which reads it from the events that started."""
    match action:
        case actions.Engage():
            if action.longitudinal is not None:
                world.longitudinal_engaged = action.longitudinal
            if action.lateral is not None:
                world.lateral_engaged = action.lateral
        case actions.SetDriver():
            world.pedals = action.pedals or world.pedals
            world.steering = action.steering or world.steering
        case actions.SetVariable():
            world.variables[action.name] = _changed(world.variables[action.name], action)
        case actions.SetEnvironment():
            world.friction_scale = action.friction_scale or world.friction_scale
            world.weather = action.weather_after(world.weather)
            world.scene_changed = True
        case actions.SetSignal():
            world.lights.set(action.signal, action.state)
        case actions.SetPhase():
            world.lights.set_phase(action.controller, action.phase, world.time_s)


def _change_actor(world: World, actor: LiveActor, action: _Setting) -> None:
    match action:
        case actions.React():
            if actor.held_back and not action.active:
                actor.speed, actor.held_back = actor.body.speed_mps, False
            actor.reactive = action.active
        case actions.SetVisibility():
            for each in actor, *actor.train():
                each.seen_by_sensors, each.seen_by_traffic = action.sensors, action.traffic
            world.scene_changed = True
        case actions.Hitch():
            towing.hitch(world, actor, world.actors[action.trailer] if action.trailer else None)
        case actions.Override():
            _override(actor, action)


def _override(actor: LiveActor, action: actions.Override) -> None:
    held, spec = actor.overrides, actor.spec
    if action.value is not None:
        held[action.control] = action.value
    elif held.pop(action.control, None) is None:
        return
    if action.control == "wheel":
        return
    if held.keys() - {"wheel"}:
        braking = max(held.get("brake", 0.0), held.get("parking_brake", 0.0))
        accel = held.get("throttle", 0.0) * min(spec.max_accel_mps2 or 4.0, _MAX_PEDAL_MPS2)
        accel -= braking * min(spec.max_decel_mps2 or 9.0, _MAX_PEDAL_MPS2)
        actor.take_axes(Pedals(actor, accel), longitudinal=True)
    elif isinstance(actor.longitudinal, Pedals):
        actor.take_axes(None, longitudinal=True)
        actor.speed = actor.body.speed_mps


def _changed(value: Scalar, action: actions.SetVariable) -> Scalar:
    if action.operation == "set":
        return action.value
    old, by = float(value), float(action.value)
    return old + by if action.operation == "add" else old * by


def _teleport(world: World, actor: LiveActor, position: Position) -> None:
    spot = locate(world, position, actor)
    actor.take_axes(None, lateral=True)
    world.put(actor, (spot.x, spot.y, spot.heading, 0.0))
    actor.stand_on(None, 0.0, spot.z)
    world.join_lane(actor, spot.place)
    _hang(world, actor, spot.z)
    if spot.lane and spot.place and isinstance(path := actor.path, LanePath):
        # It belongs to the lane that was named, even if its offset puts it over the next.
        path.lane, path.offset = spot.lane, spot.place[2] - path.road.centre(spot.lane, path.s)


def _hang(world: World, actor: LiveActor, z: float | None) -> None:
    """Vehicles and people stand on the road, however high they are dropped from."""
    bottom_m = actor.own_bottom_m
    if z is not None and actor.spec.kind == "obstacle":
        bottom_m += max(z - (actor.height_m or 0.0), 0.0)
    if bottom_m != actor.bottom_m:
        actor.bottom_m, world.scene_changed = bottom_m, True


def initialise(world: World) -> None:
    """Plain speeds first, then places in the order that they need each other, then the rest."""
    speeds: list[ScenarioAction] = []
    places: list[_Placing] = []
    rest: list[ScenarioAction] = []
    for action in world.scenario.init:
        if isinstance(action, actions.SetSpeed) and action.is_step and not action.relative_to:
            speeds.append(action)
        elif isinstance(action, _Placing):
            places.append(action)
            if isinstance(action, actions.FollowTrajectory) and action.timing:
                # It takes over from an earlier change of speed, which would now start after it.
                rest = [a for a in rest if not (isinstance(a, _Pacing) and a.actor == action.actor)]
        else:
            rest.append(action)
    places.sort(key=lambda action: isinstance(action, actions.FollowTrajectory))
    placed_by_init = {action.actor for action in places}
    for name, actor in world.actors.items():
        world.set_speed(actor, actor.spec.speed_mps or 0.0)
        by_default = actor is world.ego and name not in placed_by_init
        if position := actor.spec.position or _in_lane(world, actor, by_default):
            places.insert(0, actions.Teleport(actor=name, position=position))
    for actor in world.actors.values():
        if actor.spec.trailer is not None:
            towing.hitch(world, actor, world.actors[actor.spec.trailer])
    for action in speeds:
        start_action(world, action)
    _place_all(world, places)
    # Relative speeds come before the distances that a time gap makes depend on them.
    rest.sort(key=lambda action: not isinstance(action, actions.SetSpeed))
    for action in rest:
        start_action(world, action)
    for actor in world.tractors:
        towing.line_up(world, actor)


def _in_lane(world: World, actor: LiveActor, by_default: bool) -> Position | None:
    spec, ego = actor.spec, world.ego
    ego_lane = ego.spec.lane or -1
    ego_s = _EGO_START_M if ego.spec.s_m is None else ego.spec.s_m
    lane = ego_lane if spec.lane is None else spec.lane
    s = ego_s if by_default else spec.s_m
    if spec.gap_m is not None:
        if ego.spec.position is not None or world.scenario.road_map is not None:
            why = f"the gap_m of {actor.name} needs an ego that is placed by lane on a simple road"
            raise scenario_error(why, "use a position of type relative_lane")
        road = world.network.road(None)
        forward = road.driving_direction(ego_lane)
        turn = (spec.heading_rad or 0.0) + (0.0 if road.driving_direction(lane) == forward else pi)
        half = half_shadow(turn, actor.box.length_m, actor.box.width_m)[0]
        shift = actor.box.center_x_m * cos(turn)
        ahead = ego.box.front_m + half if spec.gap_m >= 0 else ego.box.rear_m - half
        path = LanePath(world.network, road, ego_lane, ego_s, 0.0, forward)
        path.advance_far(spec.gap_m + ahead - shift)
        s = path.s
    if s is None:
        return None
    return LanePosition(
        lane=lane, s_m=s, offset_m=spec.offset_m or 0.0, heading_rad=spec.heading_rad
    )


def _place_all(world: World, places: list[_Placing]) -> None:
    by_actor: dict[str, list[_Placing]] = {}
    for action in places:
        by_actor.setdefault(action.actor, []).append(action)
    needs = {name: sorted(actors_named(tuple(own)) - {name}) for name, own in by_actor.items()}
    needs |= {a.name: [a.tractor.name] for a in world.actors.values() if a.tractor is not None}
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        names = " and ".join(dict.fromkeys(error.args[1]))
        raise scenario_error(
            f"the starting positions of {names} depend on each other", "anchor one"
        ) from None
    for name in order:
        for action in by_actor.get(name, ()):
            start_action(world, action)
