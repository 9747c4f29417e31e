"""Actions that keep an actor at a distance from another, along the way or across it."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import sqrt, wrap_angle
from hermes_sim.engine.storyboard.measures import Measure
from hermes_sim.engine.storyboard.paths import CurvePath, LanePath
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.actions import KeepDistance, KeepLateralDistance
from hermes_sim.world.bodies import make_body
from hermes_sim.world.roads import Curve

_UNLIMITED_MPS2: Final = 10.0
# Turned further than this cosine from the other, an actor cannot close a gap by driving.
_ALIGNED: Final = 0.7
_ARRIVED_M: Final = 0.05
_EGO_SIDEWAYS_MPS2: Final = 2.0
_SUDDEN_MPS2: Final = 100.0


def _approach_mps(shortfall: float, accel_mps2: float, gain: float = 1.0) -> float:
    """No faster than lets it shed the speed, at half its limit, by the time it arrives."""
    return math.copysign(min(gain * abs(shortfall), sqrt(accel_mps2 * abs(shortfall))), shortfall)


@final
class Spacing(Motion):
    """Without limits the actor is put at its distance; with them it drives there."""

    def __init__(self, world: World, actor: LiveActor, action: KeepDistance) -> None:
        self._actor, self._action, self._other = actor, action, world.present(action.other)
        self._measure = Measure(world, "longitudinal", action.axes, freespace=action.freespace)
        self._side = {"ahead": 1.0, "behind": -1.0}.get(action.side, 0.0)
        self._up_mps3 = action.max_accel_jerk_mps3 or math.inf
        self._down_mps3 = action.max_decel_jerk_mps3 or math.inf
        self._accel_mps2 = actor.body.accel_mps2
        limits = action.max_accel_mps2, action.max_decel_mps2, action.max_speed_mps
        self._jerk_mps3 = min(self._up_mps3, self._down_mps3)
        self._drives = any(limits) or self._jerk_mps3 < math.inf
        self._drives = self._drives or (actor is world.ego and action.continuous)
        body, other = actor.body, self._other.body
        if abs(body.cos * other.cos + body.sin * other.sin) < _ALIGNED and not self._in_a_bend():
            self._carry_sideways(world)
        if not self._drives:
            if action.continuous:
                world.set_speed(actor, self._other.body.speed_mps)
            self._snap()
            world.placed[actor.name] = None
            self.done = not action.continuous
            if self.done and actor.body.slip_rad:
                world.put(actor, (actor.body.x_m, actor.body.y_m, actor.body.heading_rad, 0.0))
                world.join_lane(actor)

    def _in_a_bend(self) -> bool:
        return isinstance(self._actor.path, LanePath) and isinstance(self._other.path, LanePath)

    def _carry_sideways(self, world: World) -> None:
        """It goes the other's way, and keeps facing as it does, like a load on a truck."""
        actor, heading = self._actor, self._other.body.heading_rad
        body, place = actor.body, actor.on_road(world.network)
        if place is None or not isinstance(self._other.path, LanePath):
            actor.path = ray = CurvePath(Curve.ray(body.x_m, body.y_m, heading))
            ray.heading = body.heading_rad
        else:
            actor.path = lane = world.lane_path(place, heading)
            lane.route = self._other.path.route
            lane.skew = wrap_angle(body.heading_rad - lane.advance(0.0)[2])

    def _shortfall(self) -> float:
        """How far the actor must move the way that the other faces."""
        action, actor, other = self._action, self._actor, self._other
        offset, reach, _ = self._measure.separation(other, actor.body, actor.box)
        self._side = self._side or math.copysign(1.0, offset)
        follower = other if self._side > 0 else actor
        gap = action.distance_m or (action.time_gap_s or 0.0) * abs(follower.body.speed_mps)
        return self._side * (gap + reach) - offset

    def _snap(self) -> None:
        """It stops short where moving on does not help, as round a tight bend."""
        actor, other, shortfall = self._actor, self._other.body, self._shortfall()
        for _ in range(8):
            if abs(shortfall) < 1e-6:
                return
            body = actor.body
            course = make_body(0.0, 0.0, body.heading_rad + body.slip_rad, 0.0)
            same_way = course.cos * other.cos + course.sin * other.sin >= 0
            same_way = same_way or (self._in_a_bend() and self._same_direction())
            move = shortfall if same_way else -shortfall
            self._move(move)
            if abs(left := self._shortfall()) > abs(shortfall):
                self._move(-move)
                return
            shortfall = left

    def _same_direction(self) -> bool:
        own, other = self._actor.path, self._other.path
        assert isinstance(own, LanePath)
        assert isinstance(other, LanePath)
        return own.road is other.road and own.direction == other.direction

    def _move(self, distance: float) -> None:
        body = self._actor.body
        x, y, heading, slip = self._actor.path.advance(distance)
        self._actor.body = make_body(
            x, y, heading, body.speed_mps, body.accel_mps2, body.yaw_rate_radps, slip
        )

    def advance(self, step_s: float) -> tuple[float, float]:
        action, speed, lead = self._action, self._actor.speed, self._other.body.speed_mps
        if not self._other.present:
            self.done = True
            return speed, speed * step_s
        if not self._drives:
            return lead, lead * step_s
        shortfall = self._shortfall()
        own = self._actor.spec
        up = min(action.max_accel_mps2 or _UNLIMITED_MPS2, own.max_accel_mps2 or math.inf)
        down = min(action.max_decel_mps2 or _UNLIMITED_MPS2, own.max_decel_mps2 or math.inf)
        # An acceleration that takes time to build must be asked for more gently, or it swings.
        gain = min(self._jerk_mps3 / min(up, down, 3.0), 1.0)
        approach = _approach_mps(shortfall, min(up, down), gain)
        wanted = min(max(lead + approach, 0.0), action.max_speed_mps or math.inf)
        if self._jerk_mps3 == math.inf:
            reached = min(max(wanted, speed - down * step_s), speed + up * step_s)
        else:
            asked = _approach_mps(wanted - speed, self._jerk_mps3, 4.0 * gain)
            low, high = -self._down_mps3 * step_s, self._up_mps3 * step_s
            self._accel_mps2 += min(max(min(max(asked, -down), up) - self._accel_mps2, low), high)
            reached = max(speed + self._accel_mps2 * step_s, 0.0)
        arrived = abs(shortfall) < _ARRIVED_M and abs(reached - lead) < 0.1
        self.done = arrived and not action.continuous
        return lead if self.done else reached, 0.5 * (speed + reached) * step_s

    def settle(self) -> None:
        if not self._drives and not self.done:
            self._actor.speed = self._other.body.speed_mps
            self._snap()


@final
class Flanking(Motion):
    """A lateral distance. The actor's offset from its lane is what moves."""

    slides = True

    def __init__(self, world: World, actor: LiveActor, action: KeepLateralDistance) -> None:
        self._world, self._actor, self._action = world, actor, action
        self._other = world.present(action.other)
        self._measure = Measure(world, "lateral", action.axes, freespace=action.freespace)
        path = actor.path if isinstance(actor.path, LanePath) else world.lane_under(actor)
        self._path = actor.path = path
        self._side = {"left": 1.0, "right": -1.0}.get(action.side, 0.0)
        self._speed_mps, self._was_m = 0.0, math.nan
        limits = action.max_accel_mps2, action.max_decel_mps2, action.max_speed_mps
        self._steers = any(limits) or (actor is world.ego and world.step > 0)
        if not self._steers:
            self._snap()
            world.placed[actor.name] = None
            self.done = not action.continuous

    def _shortfall(self) -> float:
        """How far the actor's path must move to its own left."""
        actor, other, path = self._actor, self._other, self._path
        body = actor.body
        if actor is not self._world.ego or not self._steers:
            # Measured from the lane's direction, or turning to close the gap would change it.
            x, y = path.road.point(path.s, path.t)
            actor.body = make_body(x, y, path.heading, body.speed_mps)
            behind_path = 0.0
        else:
            behind_path, heading, _ = path.track(body.x_m, body.y_m)
            actor.body = make_body(body.x_m, body.y_m, heading, body.speed_mps)
        offset, reach, _ = self._measure.separation(actor, other.body, other.box)
        actor.body = body
        facing = 1.0 if body.cos * other.body.cos + body.sin * other.body.sin >= 0 else -1.0
        self._side = self._side or -facing * math.copysign(1.0, offset)
        return offset + facing * self._side * (self._action.distance_m + reach) + behind_path

    def _snap(self) -> None:
        path, body = self._path, self._actor.body
        for _ in range(4):
            path.offset += path.direction * self._shortfall()
        path.advance(0.0)
        x, y, heading, _ = path.advance(0.0)
        self._actor.body = make_body(x, y, heading, body.speed_mps, body.accel_mps2)

    def shift(self, step_s: float, distance: float) -> None:
        action, path = self._action, self._path
        if not self._other.present:
            self.done = True
            return
        shortfall = self._shortfall()
        if not self._steers:
            path.offset += path.direction * shortfall
            return
        usual = _EGO_SIDEWAYS_MPS2 if self._actor is self._world.ego else _SUDDEN_MPS2
        up = action.max_accel_mps2 or action.max_decel_mps2 or usual
        down = action.max_decel_mps2 or up
        speed, top = self._speed_mps, action.max_speed_mps or math.inf
        drift = 0.0 if math.isnan(self._was_m) else (shortfall - self._was_m) / step_s + speed
        wanted = min(max(drift + _approach_mps(shortfall, 1.6 * down, 10.0), -top), top)
        change = (up if (wanted - speed) * speed >= 0 else down) * step_s
        self._speed_mps = min(max(wanted, speed - change), speed + change)
        self._was_m = shortfall
        path.offset += path.direction * self._speed_mps * step_s
        arrived = abs(shortfall) < 0.2 * _ARRIVED_M and abs(self._speed_mps - drift) < 0.05
        self.done = arrived and not action.continuous
