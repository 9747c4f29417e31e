"""Actions that set an actor's speed over time."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import sqrt
from hermes_sim.engine.storyboard import shapes
from hermes_sim.engine.storyboard.placement import Spot, locate
from hermes_sim.engine.storyboard.profiles import Knots, follow, with_jerk
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.actions import MAX_SPEED_MPS, SetSpeed, SpeedProfile, Synchronize

_EPSILON_S: Final = 1e-9


@final
class SpeedChange(Motion):
    def __init__(self, world: World, actor: LiveActor, action: SetSpeed) -> None:
        self._actor, self._action, self._continuous = actor, action, action.continuous
        self._shape: str = action.shape
        self._reference = world.actors[action.relative_to] if action.relative_to else None
        self._start, self._target = actor.body.speed_mps, self._wanted()
        self._elapsed = 0.0
        self._duration = self._plan()
        self._hold_s, self._hold_m = action.hold_s or 0.0, action.hold_m or 0.0
        if self._duration <= _EPSILON_S:
            world.set_speed(actor, self._target)
            self.done = not (action.continuous or self._hold_s or self._hold_m)
        else:
            actor.speed = self._start

    def _wanted(self) -> float:
        action, cap = self._action, self._actor.spec.max_speed_mps
        speed = action.to_mps
        if self._reference is not None:
            speed += self._reference.body.speed_mps * (
                1.0 if action.factor is None else action.factor
            )
        return speed if cap is None or action.mode == "position" else min(max(speed, -cap), cap)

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
        if action.mode == "position":
            return duration
        jerks = spec.max_accel_jerk_mps3 or math.inf, spec.max_decel_jerk_mps3 or math.inf
        if action.mode == "follow" and min(jerks) < math.inf:
            self._shape = "cubic" if action.shape == "linear" else action.shape
            change = abs(self._target - self._start)
            steepest = change * shapes.PEAK_RATE[self._shape]
            gentle = sqrt(change * shapes.PEAK_ACCELERATION[self._shape] / min(jerks))
            duration = max(duration, gentle)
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
            distance = 0.5 * (self._actor.speed + self._target) * step_s
            self._hold_s, self._hold_m = self._hold_s - step_s, self._hold_m - abs(distance)
            self.done = not self._continuous and max(self._hold_s, self._hold_m) <= _EPSILON_S
            return self._target, distance
        change, progress = self._target - self._start, self._elapsed / duration
        swept = shapes.area(shape, progress) - shapes.area(shape, before / duration)
        distance = self._start * step_s + change * duration * swept
        if self._elapsed >= duration - _EPSILON_S:
            self.done = not (self._continuous or self._hold_s or self._hold_m)
            return self._target, distance
        return self._start + change * shapes.share(shape, progress), distance


@final
class Profile(Motion):
    def __init__(self, world: World, actor: LiveActor, action: SpeedProfile) -> None:
        base = world.actors[action.relative_to].body.speed_mps if action.relative_to else 0.0
        actor.speed = actor.body.speed_mps
        own = actor.spec if action.mode else action
        up = action.max_accel_mps2 or own.max_accel_mps2 or math.inf
        down = action.max_decel_mps2 or own.max_decel_mps2 or math.inf
        knots = [(0.0, actor.speed)]
        for entry in action.entries:
            (time, speed), target = knots[-1], base + entry.speed_mps
            quickest = abs(target - speed) / (up if abs(target) > abs(speed) else down)
            exact = action.mode == "position" and entry.after_s is not None
            knots.append((time + max(entry.after_s or 0.0, 0.0 if exact else quickest), target))
        rising = action.max_accel_jerk_mps3 or own.max_accel_jerk_mps3 or math.inf
        falling = action.max_decel_jerk_mps3 or own.max_decel_jerk_mps3 or math.inf
        if action.mode != "position" and min(rising, falling) < math.inf:
            knots = with_jerk(knots, (up, down), (min(rising, 1e6), min(falling, 1e6)))
        world.set_speed(actor, [speed for time, speed in knots if time == 0.0][-1])
        self._knots, self._elapsed = knots, 0.0
        self.done = knots[-1][0] == 0.0

    def advance(self, step_s: float) -> tuple[float, float]:
        before, self._elapsed = self._elapsed, self._elapsed + step_s
        self.done = self._elapsed >= self._knots[-1][0] - _EPSILON_S
        speed, distance = follow(self._knots, before, self._elapsed)
        return self._knots[-1][1] if self.done else speed, distance


@final
class Pedals(Motion):
    """A steady acceleration, until the pedals are let go. Braking ends at a standstill."""

    def __init__(self, actor: LiveActor, accel_mps2: float) -> None:
        self._actor, self._accel_mps2 = actor, accel_mps2
        self._top_mps = actor.spec.max_speed_mps or MAX_SPEED_MPS
        actor.speed = actor.body.speed_mps

    def advance(self, step_s: float) -> tuple[float, float]:
        before = self._actor.speed
        size = min(max(abs(before) + self._accel_mps2 * step_s, 0.0), self._top_mps)
        speed = -size if before < 0 else size
        return speed + 0.0, 0.5 * (before + speed) * step_s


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
        return follow(self._knots, elapsed, elapsed + step_s)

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
        # One rate up and the same rate down is the gentlest way to cover the distance.
        extra, change = distance - 0.5 * (speed + final) * time, final - speed
        rate = 2 * abs(extra) + sqrt(4 * extra * extra + change * change * time * time)
        rate = math.copysign(rate, extra) / (time * time)
        turn_s = min(max(0.5 * (time + change / rate), 0.0), time) if rate else 0.0
        if (middle := speed + rate * turn_s) >= 0:
            return [(0.0, speed), (turn_s, middle), (time, final)]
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
