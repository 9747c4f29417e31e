"""Actions that set an actor's speed over time."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import sqrt
from hermes_sim.engine.storyboard import shapes
from hermes_sim.engine.storyboard.measures import Measure
from hermes_sim.engine.storyboard.placement import Spot, locate
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.actions import KeepDistance, SetSpeed, SpeedProfile, Synchronize
from hermes_sim.world.bodies import make_body

Knots = list[tuple[float, float]]

_EPSILON_S: Final = 1e-9


def _follow(knots: Knots, start: float, end: float) -> tuple[float, float]:
    """The speed at `end`, and the distance from `start`, on a piecewise linear (time, speed)."""
    last_time, speed = knots[-1]
    distance = speed * max(end - max(start, last_time), 0.0)
    for index in range(1, len(knots)):
        (t0, v0), (t1, v1) = knots[index - 1], knots[index]
        if t1 > start and t0 < end and t1 > t0:
            low, high, slope = max(t0, start), min(t1, end), (v1 - v0) / (t1 - t0)
            distance += (high - low) * (v0 + slope * (0.5 * (low + high) - t0))
            if end < t1:
                speed = v0 + slope * (end - t0)
    return speed, distance


@final
class SpeedChange(Motion):
    def __init__(self, world: World, actor: LiveActor, action: SetSpeed) -> None:
        self._actor, self._action, self._continuous = actor, action, action.continuous
        self._shape: str = action.shape
        self._reference = world.actors[action.relative_to] if action.relative_to else None
        self._start, self._target = actor.body.speed_mps, self._wanted()
        self._elapsed = 0.0
        self._duration = self._plan()
        if self._duration <= _EPSILON_S:
            world.set_speed(actor, self._target)
            self.done = not action.continuous
        else:
            actor.speed = self._start

    def _wanted(self) -> float:
        action, cap = self._action, self._actor.spec.max_speed_mps
        speed = action.to_mps
        if self._reference is not None:
            speed += self._reference.body.speed_mps * (
                1.0 if action.factor is None else action.factor
            )
        return speed if cap is None else min(max(speed, -cap), cap)

    def _plan(self) -> float:
        action, spec = self._action, self._actor.spec
        steepest = abs(self._target - self._start) * shapes.PEAK_RATE[action.shape]
        if action.is_step:
            return 0.0
        if action.rate_mps2 is not None:
            duration = (
                steepest / action.rate_mps2 if action.rate_mps2 else math.inf if steepest else 0.0
            )
        elif action.distance_m:
            mean = 0.5 * abs(self._start + self._target)
            duration = action.distance_m / mean if mean else 0.0
        else:
            duration = action.duration_s or 0.0
        limit = spec.max_accel_mps2 if abs(self._target) > abs(self._start) else spec.max_decel_mps2
        return max(duration, steepest / limit) if limit else duration

    def advance(self, step_s: float) -> tuple[float, float]:
        shape, duration = self._shape, self._duration
        before, self._elapsed = self._elapsed, self._elapsed + step_s
        if self._continuous:
            self._target = self._wanted()
        if duration == math.inf:
            return self._start, self._start * step_s
        if before >= duration - _EPSILON_S:
            return self._target, 0.5 * (self._actor.speed + self._target) * step_s
        change, progress = self._target - self._start, self._elapsed / duration
        swept = shapes.area(shape, progress) - shapes.area(shape, before / duration)
        distance = self._start * step_s + change * duration * swept
        if self._elapsed >= duration - _EPSILON_S:
            self.done = not self._continuous
            return self._target, distance
        return self._start + change * shapes.share(shape, progress), distance


@final
class Profile(Motion):
    def __init__(self, world: World, actor: LiveActor, action: SpeedProfile) -> None:
        base = world.actors[action.relative_to].body.speed_mps if action.relative_to else 0.0
        actor.speed = actor.body.speed_mps
        self._knots = knots = [(0.0, actor.speed)]
        self._elapsed = 0.0
        for entry in action.entries:
            (time, speed), target = knots[-1], base + entry.speed_mps
            limit = action.max_accel_mps2 if abs(target) > abs(speed) else action.max_decel_mps2
            quickest = abs(target - speed) / limit if limit else 0.0
            knots.append((time + max(entry.after_s or 0.0, quickest), target))
        world.set_speed(actor, [speed for time, speed in knots if time == 0.0][-1])
        self.done = knots[-1][0] == 0.0

    def advance(self, step_s: float) -> tuple[float, float]:
        before, self._elapsed = self._elapsed, self._elapsed + step_s
        self.done = self._elapsed >= self._knots[-1][0] - _EPSILON_S
        speed, distance = _follow(self._knots, before, self._elapsed)
        return self._knots[-1][1] if self.done else speed, distance


@final
class Spacing(Motion):
    """Without limits the actor is put at its distance; with them it drives there."""

    def __init__(self, world: World, actor: LiveActor, action: KeepDistance) -> None:
        self._actor, self._action, self._other = actor, action, world.present(action.other)
        self._measure = Measure(world, "longitudinal", action.axes, freespace=action.freespace)
        self._side = {"ahead": 1.0, "behind": -1.0}.get(action.side, 0.0)
        limits = action.max_accel_mps2, action.max_decel_mps2, action.max_speed_mps
        self._drives = any(limits) or (actor is world.ego and action.continuous)
        if not self._drives:
            if action.continuous:
                world.set_speed(actor, self._other.body.speed_mps)
            self._snap()
            world.placed[actor.name] = None
            self.done = not action.continuous

    def _shortfall(self) -> float:
        """How far the actor must move the way that the other faces."""
        action, actor, other = self._action, self._actor, self._other
        offset, reach, _ = self._measure.separation(other, actor.body, actor.box)
        self._side = self._side or math.copysign(1.0, offset)
        follower = other if self._side > 0 else actor
        gap = action.distance_m or (action.time_gap_s or 0.0) * abs(follower.body.speed_mps)
        return self._side * (gap + reach) - offset

    def _snap(self) -> None:
        actor, other = self._actor, self._other.body
        for _ in range(8):
            if abs(shortfall := self._shortfall()) < 1e-6:
                return
            body = actor.body
            same_way = body.cos * other.cos + body.sin * other.sin >= 0
            x, y, heading, _ = actor.path.advance(shortfall if same_way else -shortfall)
            actor.body = make_body(
                x, y, heading, body.speed_mps, body.accel_mps2, body.yaw_rate_radps
            )

    def advance(self, step_s: float) -> tuple[float, float]:
        action, speed, lead = self._action, self._actor.speed, self._other.body.speed_mps
        if not self._other.present:
            self.done = True
            return speed, speed * step_s
        if not self._drives:
            return lead, lead * step_s
        shortfall = self._shortfall()
        up, down = action.max_accel_mps2 or 10.0, action.max_decel_mps2 or 10.0
        # No faster than lets it shed the difference, at half its limit, by the time it arrives.
        approach = min(abs(shortfall), sqrt(min(up, down) * abs(shortfall)))
        wanted = min(
            max(lead + math.copysign(approach, shortfall), 0.0), action.max_speed_mps or math.inf
        )
        reached = min(max(wanted, speed - down * step_s), speed + up * step_s)
        self.done = not action.continuous and abs(shortfall) < 0.05 and abs(reached - lead) < 0.1
        return lead if self.done else reached, 0.5 * (speed + reached) * step_s

    def settle(self) -> None:
        if not self._drives and not self.done:
            self._actor.speed = self._other.body.speed_mps
            self._snap()


@final
class Rendezvous(Motion):
    """Synchronize. The plan is made again only when the master's arrival time moves."""

    def __init__(self, world: World, actor: LiveActor, action: Synchronize) -> None:
        self._world, self._actor, self._action = world, actor, action
        self._master = master = world.present(action.master)
        self._live = world.scenario.synchronize == "live" or master is not world.ego
        if world.step and (ego := world.ego) in (actor, master):
            # The ego's path catches up with it only when the driver steers, later in the step.
            ego.path.track(ego.body.x_m, ego.body.y_m)
        self._goal = actor.travelled + _distance(actor, locate(world, action.position, actor))
        master_spot = locate(world, action.master_position, master)
        self._master_goal = master.travelled + _distance(master, master_spot)
        self._planned_arrival = math.nan
        self._planned_at = 0.0
        self._knots: Knots = []

    def advance(self, step_s: float) -> tuple[float, float]:
        master, now = self._master, self._world.time_s
        travelled = master.travelled if self._live else master.scripted_travel
        pace = abs(master.body.speed_mps if self._live else master.speed)
        remaining = self._master_goal - travelled
        time_left = remaining / pace if pace > 1e-6 else math.inf
        if time_left == math.inf:
            self._planned_arrival, self._planned_at = math.nan, now
            self._knots = [(0.0, self._actor.speed), (1.0, 0.0)]
        elif not abs(now + time_left - self._planned_arrival) < 1e-6:
            self._planned_arrival, self._planned_at = now + time_left, now
            self._knots = self._plan(max(time_left, 0.0), pace)
        self.done = remaining <= 0 or time_left <= step_s + _EPSILON_S or not master.present
        elapsed = now - self._planned_at
        return _follow(self._knots, elapsed, elapsed + step_s)

    def _plan(self, time: float, master_pace: float) -> Knots:
        action, speed = self._action, self._actor.speed
        distance = max(self._goal - self._actor.travelled, 0.0)
        if action.final_speed_mps is None:
            if time <= _EPSILON_S:
                return [(0.0, speed)]
            if distance >= 0.5 * speed * time:
                return [(0.0, speed), (time, 2 * distance / time - speed)]
            return [(0.0, speed), (2 * distance / speed, 0.0)]
        final = max(action.final_speed_mps + (action.final_factor or 0.0) * master_pace, 0.0)
        steady = min(action.steady_m or (action.steady_s or 0.0) * final, distance)
        if final:
            time, distance = time - steady / final, distance - steady
        if time <= _EPSILON_S or (distance <= 1e-6 and speed):
            return [(0.0, final)]
        middle = 2 * distance / time - 0.5 * (speed + final)
        if middle >= 0:
            return [(0.0, speed), (0.5 * time, middle), (time, final)]
        # Too early even so: stop, wait, and pull away, at one rate.
        per_speed = 2 * distance / (speed * speed + final * final)
        return [
            (0.0, speed),
            (speed * per_speed, 0.0),
            (time - final * per_speed, 0.0),
            (time, final),
        ]


def _distance(actor: LiveActor, spot: Spot) -> float:
    ahead = actor.path.distance_to(spot.x, spot.y)[0]
    return -ahead if actor.speed < 0 else ahead
