"""An actor on a trajectory, at its own speed or to the trajectory's times."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Final, final

from hermes_evidence.portable import hypot, pi, wrap_angle
from hermes_sim.engine.storyboard.paths import CurvePath
from hermes_sim.engine.storyboard.placement import build_track
from hermes_sim.engine.storyboard.smoothing import RECORDED_S
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.actions import FollowTrajectory

# Farther than this from a trajectory's start, the ego is put there instead of steering to it.
_EGO_STEERS_WITHIN_M: Final = 1.0
# How far a change of speed may take an actor from where an author's vertex has it.
_ROUNDING_M: Final = 0.1
_REVERSING_RAD: Final = 0.75 * pi
_EPSILON_S: Final = 1e-9


@final
class Timetable:
    """Distance against time. The speed changes evenly around each vertex, and not in a jump."""

    def __init__(self, times: list[float], distances: list[float]) -> None:
        self.times, self._distances = times, distances
        spans = [times[n + 1] - times[n] for n in range(len(times) - 1)]
        self._speeds = speeds = [
            (distances[n + 1] - distances[n]) / span if span > _EPSILON_S else 0.0
            for n, span in enumerate(spans)
        ]
        self._half_widths = [0.0] * len(times)
        for n in range(1, len(spans)):
            half, change = 0.5 * min(spans[n - 1], spans[n]), abs(speeds[n] - speeds[n - 1])
            if change and max(spans[n - 1], spans[n]) > RECORDED_S:
                half = min(half, 4.0 * _ROUNDING_M / change, 0.5 * RECORDED_S)
            self._half_widths[n] = half

    def segment(self, time: float) -> int:
        return min(max(bisect_right(self.times, time), 1), len(self.times) - 1) - 1

    def at(self, time: float) -> tuple[float, float]:
        """The distance and the speed."""
        times, speeds = self.times, self._speeds
        if not speeds or time < times[0] - _EPSILON_S:
            return self._distances[0], 0.0
        n = self.segment(time)
        speed = speeds[n]
        distance = self._distances[n + 1] + speed * (time - times[n + 1])
        for vertex in n, n + 1:
            half = self._half_widths[vertex]
            if (within := half - abs(time - times[vertex])) > 0.0:
                change = (speeds[vertex] - speeds[vertex - 1]) * within / (2.0 * half)
                distance += 0.5 * change * within
                speed += change if vertex > n else -change
        return distance, speed


@final
class Following(Motion):
    """If it is timed, it holds the longitudinal axis too."""

    def __init__(self, world: World, actor: LiveActor, action: FollowTrajectory) -> None:
        self._world, self._actor = world, actor
        track = build_track(world, action.trajectory, actor, timed=action.timing is not None)
        self._lap_m = track.curve.length if action.trajectory.closed else 0.0
        self._timetable: Timetable | None = None
        self._headings, self._start_s, self._lap_s = track.headings, 0.0, 0.0
        self._path = path = CurvePath(track.curve, action.start_m, backwards=actor.speed < 0)
        path.lap_m, path.sampled, speed = self._lap_m, track.sampled, 0.0
        path.levels = track.levels
        if action.timing:
            times = [time * action.time_scale + action.time_offset_s for time in track.times]
            self._timetable = Timetable(times, track.knots)
            self._lap_s = times[-1] - times[0] if self._lap_m else 0.0
            skipped_s = _time_at(action.start_m, track.knots, times) - times[0]
            self._start_s = (world.time_s if action.timing == "relative" else 0.0) - skipped_s
            self.slides, path.backwards = bool(track.headings), False
            path.s, speed = self._turned_at(world.time_s)
        elif track.headings:
            path.turn_through(track.knots, track.headings)
            # One that faces along the trajectory, and reverses, goes back towards its start.
            facing = abs(wrap_angle(track.headings[0] - track.curve.at(0.0)[2]))
            path.backwards = path.backwards and (facing > 0.5 * pi or not action.start_m)
        pose = path.advance(0.0)
        away = hypot(pose[0] - actor.body.x_m, pose[1] - actor.body.y_m)
        if actor is not world.ego or not world.step or away > _EGO_STEERS_WITHIN_M:
            world.put(actor, pose)
        if action.timing and (actor is not world.ego or actor.name in world.placed):
            world.set_speed(actor, speed)
        actor.path = path

    def _own_time(self, time: float) -> tuple[float, float]:
        """The time within the timetable, and the distance of the laps before."""
        assert self._timetable is not None
        time -= self._start_s
        laps = (time - self._timetable.times[0]) // self._lap_s if self._lap_s else 0.0
        return (time - laps * self._lap_s, laps * self._lap_m) if laps > 0 else (time, 0.0)

    def _distance_at(self, time: float) -> float:
        assert self._timetable is not None
        time, laps_m = self._own_time(time)
        return laps_m + self._timetable.at(time)[0]

    def _turned_at(self, time: float) -> tuple[float, float]:
        """Face the path as at that time. Returns the distance, and the signed speed."""
        timetable, path = self._timetable, self._path
        assert timetable is not None
        time, laps_m = self._own_time(time)
        distance, speed = timetable.at(time)
        if len(self._headings) > 1:
            n = timetable.segment(time)
            span = timetable.times[n + 1] - timetable.times[n]
            share = min(max((time - timetable.times[n]) / span, 0.0), 1.0) if span else 1.0
            first = self._headings[n]
            path.heading = heading = first + share * wrap_angle(self._headings[n + 1] - first)
            path.backwards = abs(wrap_angle(heading - path.curve.at(distance)[2])) > _REVERSING_RAD
        return laps_m + distance, (-speed if path.backwards else speed) + 0.0

    def advance(self, step_s: float) -> tuple[float, float]:
        now = self._world.time_s
        reached, speed = self._turned_at(now + step_s)
        distance = reached - self._distance_at(now)
        return speed, -distance if self._path.backwards else distance

    def settle(self) -> None:
        if self._lap_m:
            return
        if self._timetable is not None:
            end_s = self._start_s + self._timetable.times[-1]
            self.done = self._world.time_s >= end_s - _EPSILON_S
        else:
            self.done = self._path.s >= self._path.curve.length
        if self.done and not self._world.network.roads:
            self._actor.speed = 0.0  # With no road, there is nothing left to follow.
        elif self.done:
            self._world.join_lane(self._actor)


def _time_at(distance: float, knots: list[float], times: list[float]) -> float:
    n = min(bisect_right(knots, distance), len(knots) - 1)
    if not distance or math.isclose(knots[n], knots[n - 1]):
        return times[0]
    share = (distance - knots[n - 1]) / (knots[n] - knots[n - 1])
    return times[n - 1] + share * (times[n] - times[n - 1])
