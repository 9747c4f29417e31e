"""Work out where a scenario's positions, trajectories and routes lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from hermes_evidence.portable import pi
from hermes_sim.engine.storyboard.world import LiveActor, World, scenario_error
from hermes_sim.scenario import positions
from hermes_sim.scenario.positions import Polyline, Position, Trajectory
from hermes_sim.world.roads import Curve, Road
from hermes_sim.world.roads.routes import Route, Waypoint, plan_route

_PAST_END_M = 1e-3


class Spot(NamedTuple):
    """`place` is its (road, s, t) and `lane` its lane, where the position named them."""

    x: float
    y: float
    heading: float
    place: tuple[Road, float, float] | None = None
    lane: int | None = None


class Track(NamedTuple):
    """`knots` are the distances of the vertices or segment ends."""

    curve: Curve
    knots: list[float]
    headings: list[tuple[float, float]]


def lanes_over(lane: int, count: int) -> int:
    """The lane `count` places towards increasing t. There is no lane 0."""
    moved = lane + count
    return moved + (1 if count > 0 else -1) if moved * lane <= 0 and count else moved


def on_road(road: Road, s: float, t: float, direction: int, lane: int | None = None) -> Spot:
    if not -_PAST_END_M <= s <= road.length + _PAST_END_M:
        why = f"s = {s:g} m is off road {road.id}, which is {road.length:g} m long"
        raise scenario_error(why, "move the position, or lengthen the road")
    x, y, heading, cos, sin, _ = road.curve.at(s)
    return Spot(
        x - sin * t, y + cos * t, heading + (pi if direction < 0 else 0.0), (road, s, t), lane
    )


def locate(world: World, position: Position, actor: LiveActor | None = None) -> Spot:
    """`actor` is the one that a trajectory without a start begins at."""
    spot = _unturned(world, position, actor)
    if position.heading_rad is None:
        return spot
    return spot._replace(
        heading=position.heading_rad + (0.0 if position.absolute else spot.heading)
    )


def _unturned(world: World, position: Position, actor: LiveActor | None) -> Spot:
    match position:
        case positions.WorldPosition():
            return Spot(position.x_m, position.y_m, 0.0)
        case positions.LanePosition():
            road, lane = world.network.road(position.road), position.lane
            t = road.centre(lane, position.s_m) + position.offset_m
            return on_road(road, position.s_m, t, road.driving_direction(lane), lane)
        case positions.RoadPosition():
            return on_road(world.network.road(position.road), position.s_m, position.t_m, 1)
        case positions.RelativeLanePosition():
            return _beside(world, position)
        case positions.RelativeRoadPosition():
            path = world.lane_under(world.present(position.actor))
            facing = path.direction
            path.offset += position.dt_m
            path.move_to(path.s + position.ds_m)
            return on_road(path.road, path.s, path.t, facing * path.direction)
        case positions.RelativePosition():
            body = world.present(position.actor).body
            cos, sin = (body.cos, body.sin) if position.axes == "actor" else (1.0, 0.0)
            dx, dy = position.dx_m, position.dy_m
            return Spot(
                body.x_m + dx * cos - dy * sin, body.y_m + dx * sin + dy * cos, body.heading_rad
            )
        case positions.TrajectoryPosition():
            x, y, heading, cos, sin, _ = build_track(world, position.trajectory, actor).curve.at(
                position.s_m
            )
            return Spot(x - sin * position.t_m, y + cos * position.t_m, heading)
        case positions.RoutePosition():
            (road, direction), s = build_route(world, position.waypoints).place(position.s_m)
            named = None if position.lane is None else position.lane * direction
            centre = 0.0 if named is None else road.centre(named, s)
            return on_road(road, s, centre + direction * position.offset_m, direction, named)
        case _:
            assert_never(position)


def _beside(world: World, position: positions.RelativeLanePosition) -> Spot:
    path = world.lane_under(world.present(position.actor))
    facing = path.direction
    path.offset = 0.0
    if position.along_lane:
        path.advance_far(position.ds_m)
    else:
        path.move_to(path.s + position.ds_m)
    flip = facing * path.direction
    road, lane = path.road, lanes_over(path.lane, flip * position.lanes)
    t = road.centre(lane, path.s) + flip * position.offset_m
    return on_road(road, path.s, t, road.driving_direction(lane), lane)


def build_track(world: World, trajectory: Trajectory, actor: LiveActor | None) -> Track:
    curve = Curve()
    if isinstance(trajectory, Polyline):
        spots = [locate(world, vertex.position, actor) for vertex in trajectory.vertices]
        knots = curve.add_polyline([spot[:2] for spot in spots], spots[0].heading)
        turned = len(spots) > 1 and all(
            v.position.heading_rad is not None for v in trajectory.vertices
        )
        headings = (
            [(s, spot.heading) for s, spot in zip(knots, spots, strict=True)] if turned else []
        )
        return Track(curve.close(), knots, headings)
    knots, end = [0.0], None
    for segment in trajectory.segments:
        if segment.start is not None:
            end = locate(world, segment.start, actor)[:3]
        elif end is None:
            if actor is None:
                raise scenario_error("a trajectory has no start", "give its first segment one")
            body = world.present(actor.name).body
            end = body.x_m, body.y_m, body.heading_rad
        k0 = segment.curvature_per_m
        k1 = k0 if segment.end_curvature_per_m is None else segment.end_curvature_per_m
        heading = end[2] + segment.heading_offset_rad
        end = curve.add_clothoid(curve.length, end[0], end[1], heading, segment.length_m, k0, k1)[
            :3
        ]
        knots.append(curve.length)
    return Track(curve.close(), knots, [])


def build_route(
    world: World, waypoints: Sequence[Position], start: LiveActor | None = None
) -> Route:
    points = []
    if start is not None:
        path = world.lane_under(start)
        points.append(Waypoint(path.road, path.lane, path.s))
    for position in waypoints:
        spot = locate(world, position)
        place = spot.place or world.network.locate(spot.x, spot.y, spot.heading)
        if place is None:
            raise scenario_error("a route needs roads, but there are none", "add a road")
        road, s, t = place
        points.append(Waypoint(road, spot.lane or road.lane_at(s, t).id, s))
    return plan_route(world.network, points)
