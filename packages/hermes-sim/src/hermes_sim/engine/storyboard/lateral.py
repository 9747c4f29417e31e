"""Actions that change an actor's path."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final, final

from hermes_evidence.portable import hypot, pi, sqrt, wrap_angle
from hermes_sim.engine.storyboard import shapes
from hermes_sim.engine.storyboard.paths import CurvePath, LanePath
from hermes_sim.engine.storyboard.placement import build_track, lanes_over
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.actions import ChangeLane, FollowTrajectory, SetLaneOffset
from hermes_sim.scenario.positions import times_of

# Farther than this from a trajectory's start, the ego is put there instead of steering to it.
_EGO_STEERS_WITHIN_M: Final = 1.0


@final
class Sidestep(Motion):
    """A lane change or a lane offset: the offset from the target lane goes to its new value."""

    slides = True

    def __init__(self, world: World, actor: LiveActor, action: ChangeLane | SetLaneOffset) -> None:
        self._world, self._action, self._by_distance = world, action, bool(action.distance_m)
        self._shape: str = action.shape
        self._continuous = isinstance(action, SetLaneOffset) and action.continuous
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
        return left + path.direction * (path.offset + action.offset_m)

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
        if self._continuous:
            self._target = self._wanted()
        reached = self._start + (self._target - self._start) * shapes.share(self._shape, progress)
        self._path.offset = self._path.direction * reached
        self.done = progress >= 1.0 and not self._continuous


@final
class Following(Motion):
    """A trajectory. If it is timed, it holds the longitudinal axis too."""

    def __init__(self, world: World, actor: LiveActor, action: FollowTrajectory) -> None:
        self._world, self._actor = world, actor
        curve, self._knots, headings = build_track(world, action.trajectory, actor)
        backwards = actor.speed < 0 and not action.timing
        if headings and action.timing:
            backwards = abs(wrap_angle(headings[0][1] - curve.at(0.0)[2])) > 0.75 * pi
        self._path = CurvePath(curve, action.start_m, backwards=backwards, headings=headings)
        self._times: list[float] = []
        if action.timing:
            self._schedule(action)
        pose = self._path.advance(0.0)
        away = hypot(pose[0] - actor.body.x_m, pose[1] - actor.body.y_m)
        if actor is not world.ego or not world.step or away > _EGO_STEERS_WITHIN_M:
            world.put(actor, pose)
        if action.timing and (actor is not world.ego or actor.name in world.placed):
            world.set_speed(actor, self._at(world.time_s)[1])
        actor.path = self._path

    def _schedule(self, action: FollowTrajectory) -> None:
        now, knots = self._world.time_s, self._knots
        times = [
            (time or 0.0) * action.time_scale + action.time_offset_s
            for time in times_of(action.trajectory)
        ]
        if action.timing == "relative":
            index = min(bisect_right(knots, action.start_m), len(knots) - 1)
            skipped = 0.0
            if action.start_m and knots[index] > knots[index - 1]:
                share = (action.start_m - knots[index - 1]) / (knots[index] - knots[index - 1])
                skipped = times[index - 1] + share * (times[index] - times[index - 1]) - times[0]
            times = [time + now - skipped for time in times]
        self._times = times
        self._path.s = self._at(now)[0]

    def _at(self, time: float) -> tuple[float, float]:
        """The distance along the trajectory, and the signed speed."""
        times, knots = self._times, self._knots
        if len(times) < 2 or time < times[0] - 1e-9:
            return knots[0], 0.0
        index = min(max(bisect_right(times, time), 1), len(times) - 1)
        duration = times[index] - times[index - 1]
        speed = (knots[index] - knots[index - 1]) / duration if abs(duration) > 1e-9 else 0.0
        return knots[index] + speed * (
            time - times[index]
        ), -speed if self._path.backwards else speed

    def advance(self, step_s: float) -> tuple[float, float]:
        now = self._world.time_s
        s, speed = self._at(now + step_s)
        distance = s - self._at(now)[0]
        return speed, -distance if self._path.backwards else distance

    def settle(self) -> None:
        if self._times:
            self.done = self._world.time_s >= self._times[-1] - 1e-9
        else:
            self.done = self._path.s >= self._path.curve.length
        if self.done:
            self._world.join_lane(self._actor)
