"""Start a scenario's actions, and put the actors where it begins."""

from __future__ import annotations

import graphlib
from typing import assert_never

from hermes_evidence._kit.documents import Scalar
from hermes_evidence.portable import cos, pi
from hermes_sim.engine.storyboard.lateral import Following, Sidestep
from hermes_sim.engine.storyboard.longitudinal import Profile, Rendezvous, Spacing, SpeedChange
from hermes_sim.engine.storyboard.measures import half_shadow
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.placement import build_route, locate
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World, scenario_error
from hermes_sim.scenario import actions
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.positions import LanePosition, Position
from hermes_sim.scenario.references import actors_named

_EGO_START_M = 20.0
_Placing = actions.Teleport | actions.FollowTrajectory


def start_action(world: World, action: ScenarioAction) -> Motion | None:
    """Carry out an action. One that takes time returns its motion."""
    if isinstance(action, actions.Engage):
        if action.longitudinal is not None:
            world.longitudinal_engaged = action.longitudinal
        if action.lateral is not None:
            world.lateral_engaged = action.lateral
        return None
    if isinstance(action, actions.SetDriver):
        world.pedals = action.pedals or world.pedals
        world.steering = action.steering or world.steering
        return None
    if isinstance(action, actions.SetVariable):
        world.variables[action.name] = _changed(world.variables[action.name], action)
        return None
    if isinstance(action, actions.SetMonitor):  # Judging reads it from the events that started.
        return None
    actor = world.actors[action.actor]
    motion: Motion | None = None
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
        case _ if not actor.present:
            pass
        case actions.KeepDistance():
            actor.take_axes(motion := Spacing(world, actor, action), longitudinal=True)
        case actions.Synchronize():
            actor.take_axes(motion := Rendezvous(world, actor, action), longitudinal=True)
        case actions.ChangeLane() | actions.SetLaneOffset():
            actor.take_axes(motion := Sidestep(world, actor, action), lateral=True)
        case actions.AssignRoute():
            start = actor if len(action.waypoints) == 1 else None
            actor.route = build_route(world, action.waypoints, start).legs
            if isinstance(actor.path, LanePath):
                actor.path.route = actor.route
        case _:
            assert_never(action)
    if motion is not None and motion.done:
        actor.release(motion)
    return motion


def _changed(value: Scalar, action: actions.SetVariable) -> Scalar:
    if action.operation == "set":
        return action.value
    old, by = float(value), float(action.value)
    return old + by if action.operation == "add" else old * by


def _teleport(world: World, actor: LiveActor, position: Position) -> None:
    spot = locate(world, position, actor)
    actor.take_axes(None, lateral=True)
    world.put(actor, (spot.x, spot.y, spot.heading, 0.0))
    world.join_lane(actor, spot.place)
    if spot.lane and spot.place and isinstance(path := actor.path, LanePath):
        # It belongs to the lane that was named, even if its offset puts it over the next.
        path.lane, path.offset = spot.lane, spot.place[2] - path.road.centre(spot.lane, path.s)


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
        else:
            rest.append(action)
    places.sort(key=lambda action: isinstance(action, actions.FollowTrajectory))
    placed_by_init = {action.actor for action in places}
    for name, actor in world.actors.items():
        world.set_speed(actor, actor.spec.speed_mps or 0.0)
        by_default = actor is world.ego and name not in placed_by_init
        if position := actor.spec.position or _in_lane(world, actor, by_default):
            places.insert(0, actions.Teleport(actor=name, position=position))
    for action in speeds:
        start_action(world, action)
    _place_all(world, places)
    # Relative speeds come before the distances that a time gap makes depend on them.
    rest.sort(key=lambda action: not isinstance(action, actions.SetSpeed))
    for action in rest:
        start_action(world, action)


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
