"""Actions that move an actor across its road."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence.portable import pi, sqrt, wrap_angle
from hermes_sim.engine.storyboard import shapes
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.placement import lanes_over
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.actions import ChangeLane, SetLaneOffset
from hermes_sim.world.roads.network import Leg

_MOVES_OVER_S: Final = 4.0
_MOVES_OVER_M: Final = 20.0


@final
class Sidestep(Motion):
    """A lane change or a lane offset: the offset from the target lane goes to its new value."""

    slides = True

    def __init__(self, world: World, actor: LiveActor, action: ChangeLane | SetLaneOffset) -> None:
        self._world, self._action, self._by_distance = world, action, bool(action.distance_m)
        self._shape: str = action.shape
        self._continuous = isinstance(action, SetLaneOffset) and action.continuous
        self._pursues = self._continuous and action.relative_to != actor.name
        path = actor.path if isinstance(actor.path, LanePath) else world.lane_under(actor)
        self._path = actor.path = path
        if isinstance(action, ChangeLane):
            t = path.t
            path.lane = self._target_lane(action)
            path.offset = t - path.road.centre(path.lane, path.s)
        # Offsets are kept along the way the actor faces, which survives a change of road.
        self._start, self._target = path.direction * path.offset, self._wanted()
        self._span, self._covered = self._plan(abs(self._target - self._start)), 0.0
        if self._span <= 1e-9:
            self._jump(actor)

    def _target_lane(self, action: ChangeLane) -> int:
        if action.relative_to is None:
            return action.lane
        reference = self._world.lane_under(self._world.present(action.relative_to))
        same_axes = (
            1 if reference.road is self._path.road else reference.direction * self._path.direction
        )
        return same_axes * lanes_over(reference.lane, reference.direction * action.lane)

    def _wanted(self) -> float:
        action, path = self._action, self._path
        if isinstance(action, ChangeLane) or action.relative_to is None:
            return path.direction * action.offset_m
        other = self._world.present(action.relative_to).body
        left = path.distance_to(other.x_m, other.y_m, along_lane=False)[1]
        same_way = abs(wrap_angle(other.heading_rad - path.heading)) <= 0.5 * pi
        return left + path.direction * path.offset + (1 if same_way else -1) * action.offset_m

    def _plan(self, size: float) -> float:
        action = self._action
        if action.rate_mps:
            return size * shapes.PEAK_RATE[action.shape] / action.rate_mps
        if action.accel_mps2:
            return sqrt(size * shapes.PEAK_ACCELERATION[action.shape] / action.accel_mps2)
        return action.duration_s or action.distance_m or 0.0

    def _jump(self, actor: LiveActor) -> None:
        path = self._path
        path.offset = path.direction * self._target
        if self._target != self._start:
            path.advance(0.0)
            self._world.put(actor, path.advance(0.0))
        self.done = not self._continuous

    def shift(self, step_s: float, distance: float) -> None:
        self._covered += abs(distance) if self._by_distance else step_s
        progress = (self._covered + 1e-9) / self._span if self._span > 1e-9 else 1.0
        if self._pursues:
            self._target = self._wanted()
        reached = self._start + (self._target - self._start) * shapes.share(self._shape, progress)
        self._path.offset = self._path.direction * reached
        self.done = progress >= 1.0 and not self._continuous


def keep_to_route(world: World, actor: LiveActor) -> None:
    """Shortly before a junction, move over to a lane from which the route goes on."""
    path = actor.path
    if actor.lateral is not None or not isinstance(path, LanePath):
        return
    leg, route = Leg(path.road, path.direction), path.route
    left_m, speed = abs(leg.exit_s - path.s), abs(actor.body.speed_mps)
    if left_m > max(_MOVES_OVER_S * speed, _MOVES_OVER_M) or leg not in route[:-1]:
        return
    last = path.road.carry_lane(path.lane, path.s, leg.exit_s)
    wanted = world.network.lane_towards(leg, last, route[route.index(leg) + 1])
    lane = path.road.carry_lane(wanted, leg.exit_s, path.s)
    if wanted != last and lane != path.lane:
        change = ChangeLane(actor=actor.name, lane=lane, distance_m=max(left_m, _MOVES_OVER_M))
        actor.take_axes(Sidestep(world, actor, change), lateral=True)
