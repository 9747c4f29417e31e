"""Whether the lanes around an actor are free."""

from __future__ import annotations

from hermes_sim.engine.storyboard.measures import in_road_axes
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.placement import lanes_over
from hermes_sim.engine.storyboard.world import LiveActor, World
from hermes_sim.scenario.conditions import LanesClear


def lanes_are_clear(world: World, actor: LiveActor, c: LanesClear) -> bool:
    if actor.on_road(world.network) is None:
        return False
    path = world.lane_under(actor)
    lanes, own = path.road.lanes(path.s), path.road.driving_direction(path.lane)
    low = -len(lanes) if c.from_lane is None else c.from_lane
    high = len(lanes) if c.to_lane is None else c.to_lane
    usable = {}
    for count in range(low, high + 1):
        span = lanes.get(lanes_over(path.lane, path.direction * count))
        exists = span and span.for_traffic and span.left_m > span.right_m
        if span and exists and (c.oncoming or path.road.driving_direction(span.id) == own):
            usable[count] = span.id
    if not usable or any(end not in (None, *usable) for end in (c.from_lane, c.to_lane)):
        return False
    others = world.actors.values() if c.others is None else map(world.actors.__getitem__, c.others)
    return not any(
        _is_in(world, actor, other, list(usable.values()), c)
        for other in others
        if other.present and other is not actor and other not in actor.train()
    )


def _is_in(
    world: World, actor: LiveActor, other: LiveActor, lanes: list[int], c: LanesClear
) -> bool:
    body, path = other.body, world.lane_under(actor)
    far = max(c.ahead_m, c.behind_m) + 50.0
    if abs(body.x_m - actor.body.x_m) > far or abs(body.y_m - actor.body.y_m) > far:
        return False
    ahead, left = path.distance_to(body.x_m, body.y_m)
    probes = [
        LanePath(world.network, path.road, lane, path.s, 0.0, path.direction) for lane in lanes
    ]
    for each in (path, *probes):
        each.route = path.route
    for each in (path, *probes):
        each.move_to(each.s + each.direction * ahead)
    along = across = 0.0, 0.0, 0.0
    if c.freespace:
        along, across = (in_road_axes(path, body, other.box, side) for side in (False, True))
    ahead, t = ahead + along[0], path.t + path.direction * (left + across[0])
    if ahead - along[1] > c.ahead_m or ahead + along[1] < -c.behind_m:
        return False
    spans = [probe.road.lanes(probe.s).get(probe.lane) for probe in probes]
    within = any(s and s.right_m - across[1] < t < s.left_m + across[1] for s in spans)
    return within and not world.are_apart(actor, other)
