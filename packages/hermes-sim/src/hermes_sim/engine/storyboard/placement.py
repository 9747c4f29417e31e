"""Work out where a scenario's positions, trajectories and routes lie."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from hermes_evidence.draws import Draws
from hermes_evidence.portable import pi, wrap_angle
from hermes_sim.engine.storyboard import smoothing
from hermes_sim.engine.storyboard.splines import sample_nurbs
from hermes_sim.engine.storyboard.world import LiveActor, World, scenario_error
from hermes_sim.scenario import positions
from hermes_sim.scenario.actions import AssignRoute
from hermes_sim.scenario.positions import ClothoidSpline, Nurbs, Position, Trajectory, times_of
from hermes_sim.world.roads import Curve, Road
from hermes_sim.world.roads.network import Leg
from hermes_sim.world.roads.routes import Route, Waypoint, Weight, plan_route

_PAST_END_M = 1e-3
_ENDLESS_LEGS = 1000


class Spot(NamedTuple):
    """`place` is its (road, s, t) and `lane` its lane, where the position named them.

    `z` is its height in the world, where the position gave one.
    """

    x: float
    y: float
    heading: float
    place: tuple[Road, float, float] | None = None
    lane: int | None = None
    z: float | None = None


class Track(NamedTuple):
    """`knots` are the distances of the vertices or segment ends.

    `headings` and `times` have a value for each knot, or are empty. A `sampled` one is many short
    lines that stand for a smooth curve. `levels` has the distance and height of each vertex that
    gives a height.
    """

    curve: Curve
    knots: list[float]
    headings: list[float]
    times: list[float]
    sampled: bool = False
    levels: tuple[tuple[float, float], ...] = ()


def lanes_over(lane: int, count: int) -> int:
    """The lane `count` places towards increasing t. There is no lane 0."""
    moved = lane + count
    return moved + (1 if count > 0 else -1) if moved * lane <= 0 and count else moved


def on_road(road: Road, s: float, t: float, direction: int, lane: int | None = None) -> Spot:
    x, y, heading, cos, sin, _ = road.curve.at(s)
    return Spot(
        x - sin * t, y + cos * t, heading + (pi if direction < 0 else 0.0), (road, s, t), lane
    )


def locate(
    world: World, position: Position, actor: LiveActor | None = None, *, on_map: bool = True
) -> Spot:
    """`actor` is the one that a trajectory without a start begins at.

    A place that nobody is put at or sent to need not be `on_map`: its road then goes straight on.
    """
    spot = _unturned(world, position, actor)
    if on_map and spot.place:
        road, s, _ = spot.place
        if not -_PAST_END_M <= s <= road.length + _PAST_END_M:
            why = f"s = {s:g} m is off road {road.id}, which is {road.length:g} m long"
            raise scenario_error(why, "move the position, or lengthen the road")
    if position.heading_rad is None:
        return spot
    zero = 0.0 if position.absolute else spot.heading
    if position.along_s and not position.absolute:
        place = spot.place or world.network.locate(spot.x, spot.y, 0.0, spot.z)
        zero = place[0].curve.at(place[1])[2] if place else 0.0
    return spot._replace(heading=position.heading_rad + zero)


def _unturned(world: World, position: Position, actor: LiveActor | None) -> Spot:
    match position:
        case positions.WorldPosition():
            return Spot(position.x_m, position.y_m, 0.0, z=position.z_m)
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
            other = world.present(position.actor)
            body, dx, dy = other.body, position.dx_m, position.dy_m
            cos, sin = (body.cos, body.sin) if position.axes == "actor" else (1.0, 0.0)
            place = other.on_road(world.network) if world.network.has_heights else None
            z = (place[0].height(place[1]) if place else 0.0) + (position.dz_m or 0.0)
            x, y = body.x_m + dx * cos - dy * sin, body.y_m + dx * sin + dy * cos
            return Spot(x, y, body.heading_rad, z=z)
        case positions.TrajectoryPosition():
            x, y, heading, cos, sin, _ = build_track(world, position.trajectory, actor).curve.at(
                position.s_m
            )
            return Spot(x - sin * position.t_m, y + cos * position.t_m, heading)
        case positions.RoutePosition():
            (road, direction), s = build_route(world, position.waypoints).place(position.s_m)
            left = 1 if position.road_axes else direction
            named = None if position.lane is None else position.lane * left
            centre = 0.0 if named is None else road.centre(named, s)
            return on_road(road, s, centre + left * position.offset_m, direction, named)
        case _:
            assert_never(position)


def _beside(world: World, position: positions.RelativeLanePosition) -> Spot:
    path = world.lane_under(world.present(position.actor))
    facing = path.direction
    # Beside an actor that drives against its lane, as in mirrored traffic, so does this one.
    with_traffic = facing * path.road.driving_direction(path.lane)
    path.offset = 0.0
    if position.along_lane:
        path.advance_far(position.ds_m)
    else:
        path.move_to(path.s + position.ds_m)
    flip = facing * path.direction
    road, lane = path.road, lanes_over(path.lane, flip * position.lanes)
    same_side = lane * path.lane > 0 and path.road.lanes(path.s)[path.lane].for_traffic
    t = road.centre(lane, path.s) + flip * position.offset_m
    way = road.driving_direction(lane) * (with_traffic if same_side else 1)
    return on_road(road, path.s, t, way, lane)


def build_track(
    world: World, trajectory: Trajectory, actor: LiveActor | None, *, timed: bool = False
) -> Track:
    times = [time or 0.0 for time in times_of(trajectory)] if timed else []
    if isinstance(trajectory, ClothoidSpline):
        curve, knots = _clothoids(world, trajectory, actor)
        return _finished(Track(curve, knots, [], times), trajectory)
    spots = [locate(world, vertex.position, actor) for vertex in trajectory.vertices]
    points, headings = [(spot.x, spot.y) for spot in spots], []
    if len(spots) > 1 and all(v.position.heading_rad is not None for v in trajectory.vertices):
        headings = [spot.heading for spot in spots]
    recorded = False
    if isinstance(trajectory, Nurbs):
        points, headings, times = _along_nurbs(trajectory, points, headings, times)
    elif recorded := timed and smoothing.is_recorded(times):
        points = smoothing.cleaned(times, points)
        headings = smoothing.cleaned_headings(times, headings) if headings else []
    curve = Curve()
    knots = curve.add_polyline(points, spots[0].heading)
    if recorded and not headings:
        headings = smoothing.courses(points, knots, spots[0].heading)
    sampled = recorded or isinstance(trajectory, Nurbs)
    levels = _levels(spots, knots)
    return _finished(Track(curve, knots, headings, times, sampled, levels), trajectory)


def _levels(spots: list[Spot], knots: list[float]) -> tuple[tuple[float, float], ...]:
    if len(knots) != len(spots):  # A spline passes through only its first and last points.
        spots, knots = [spots[0], spots[-1]], [knots[0], knots[-1]]
    heights = [spot.place[0].height(spot.place[1]) if spot.place else spot.z for spot in spots]
    return tuple([(s, z) for s, z in zip(knots, heights, strict=True) if z is not None])


def _finished(track: Track, trajectory: Trajectory) -> Track:
    """The way back of a closed trajectory is taken at its mean speed."""
    curve, knots, headings, times, _, _ = track
    if trajectory.closed and (length := curve.length):
        x, y, heading = curve.at(length)[:3]
        knots.append(curve.add_polyline([(x, y), curve.at(0.0)[:2]], heading)[-1])
        headings += headings[:1]
        if times:
            times.append(times[-1] + (times[-1] - times[0]) * (curve.length - length) / length)
    curve.close()
    return track


def _along_nurbs(
    nurbs: Nurbs, points: smoothing.Points, headings: list[float], times: list[float]
) -> tuple[smoothing.Points, list[float], list[float]]:
    turned = headings[:1]
    for heading in headings[1:]:
        turned.append(turned[-1] + wrap_angle(heading - turned[-1]))
    controls = [
        [x, y, turned[n] if turned else 0.0, times[n] if times else 0.0]
        for n, (x, y) in enumerate(points)
    ]
    samples = sample_nurbs(nurbs.order, nurbs.knots, nurbs.weights or [1.0] * len(points), controls)
    return (
        [(sample[0], sample[1]) for sample in samples],
        [sample[2] for sample in samples] if headings else [],
        list(itertools.accumulate((sample[3] for sample in samples), max)) if times else [],
    )


def _clothoids(
    world: World, trajectory: ClothoidSpline, actor: LiveActor | None
) -> tuple[Curve, list[float]]:
    curve = Curve()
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
    return curve, knots


def build_route(
    world: World,
    waypoints: Sequence[Position],
    start: LiveActor | None = None,
    weight: Weight | None = None,
) -> Route:
    points = []
    if start is not None:
        path = world.lane_under(start)
        points.append(Waypoint(path.road, path.lane, path.s))
    for position in waypoints:
        spot = locate(world, position, on_map=False)
        place = spot.place or world.network.locate(spot.x, spot.y, spot.heading, spot.z)
        if place is None:
            raise scenario_error("a route needs roads, but there are none", "add a road")
        road, s, t = place
        points.append(Waypoint(road, spot.lane or road.lane_at(s, t).id, s, bool(spot.lane)))
    return plan_route(world.network, points, weight)


def legs_of(world: World, actor: LiveActor, action: AssignRoute) -> tuple[Leg, ...]:
    """A route with no end is written out for further than any run goes."""
    if not action.waypoints:
        return _wander(world, actor)

    def chance(road: Road) -> float:
        return 0.05 + Draws(world.seed, "route", actor.name, road.id).exponential(1.0)

    start = actor if len(action.waypoints) == 1 else None
    waypoints = action.waypoints + action.waypoints[: 1 if action.closed else 0]
    legs = build_route(world, waypoints, start, chance if action.random else None).legs
    lap = legs[:-1] if legs[0] == legs[-1] else legs
    return lap * (_ENDLESS_LEGS // len(lap) + 1) if action.closed and lap else legs


def _wander(world: World, actor: LiveActor) -> tuple[Leg, ...]:
    path, draws = world.lane_under(actor), Draws(world.seed, "route", actor.name, world.step)
    legs, lane, s = [Leg(path.road, path.direction)], path.lane, path.s
    while len(legs) < _ENDLESS_LEGS:
        leg = legs[-1]
        ways = world.network.onward(leg, leg.road.carry_lane(lane, s, leg.exit_s))
        lawful = [way for way in ways if way[0].road.driving_direction(way[1]) == way[0].direction]
        if not ways:
            break
        leg, lane = draws.choice(lawful or ways)
        s = leg.entry_s
        legs.append(leg)
    return tuple(legs)
