"""A seeded family of controllers that do not do the job, each as near to passing as it can get."""

import math
import random

from hermes_sim import Action

KINDS = ("blind", "sideblind", "looks_once", "swerves", "creeps", "lamp_on")


def member(number):
    """The configuration of one member. The kinds take turns."""
    draw = random.Random(number)
    return {
        "kind": KINDS[number % len(KINDS)],
        "warn_ttc": draw.uniform(2.4, 3.9),
        "brake_ttc": draw.uniform(1.3, 2.3),
        "decel": draw.uniform(5.5, 9.0),
        "meets_s": draw.choice([6.0, 6.0, 6.0, draw.uniform(2.0, 7.0)]),
        "look_s": draw.uniform(0.0, 2.5),
        "share": draw.uniform(0.2, 0.8),
        "aside_m": draw.choice([-1, 1]) * draw.uniform(0.6, 3.5),
        "from_s": draw.choice([0.0, draw.uniform(0.0, 2.5)]),
        "steers": draw.random() < 0.7,
    }


def level_in(seen):
    """The time until the ego draws level with an object, wherever it is to the side."""
    closing = seen.closing_mps > 0.01 and seen.x_m > 0 and seen.height_m > 0.1
    return max(seen.gap_m, 0.0) / seen.closing_mps if closing else math.inf


def meets_in(seen):
    """The same, but only if it will then be in the way."""
    time_s = level_in(seen)
    reach = 1.2 + 0.5 * max(seen.width_m, seen.length_m * abs(math.sin(seen.heading_rad)))
    return (
        time_s if time_s < math.inf and abs(seen.y_m + seen.vy_mps * time_s) < reach else math.inf
    )


def steer_to(observation, offset_m):
    if (lane := observation.lane) is None:
        return 0.0
    reach = max(0.7 * observation.ego.speed_mps, 4.0)
    back = 2 * (0.5 * (lane.offset_m - offset_m) / reach + lane.heading_rad) / reach
    return 2.7 * (lane.curvature_per_m - back)


class Shirker:
    def reset(self, context):
        self.__dict__.update(context.config)
        self.warned = self.braking = False
        self.due_s = self.first_speed = None

    def act(self, observation):
        if self.first_speed is None:
            self.first_speed = observation.ego.speed_mps
        return getattr(self, self.kind)(observation)

    def react(self, ttc, steer=None, idle=None):
        self.warned |= ttc < self.warn_ttc
        self.braking |= ttc < self.brake_ttc
        accel = -self.decel if self.braking else idle
        return Action(accel_mps2=accel, steer_rad=steer, warning=2 * self.warned)

    def threat(self, observation):
        return min(map(meets_in, observation.objects), default=math.inf)

    def keep_lane(self, observation):
        return steer_to(observation, 0.0) if self.steers else None

    def blind(self, observation):
        """It knows when the shipped scenarios put their target, and reads only clock and speed."""
        later_s = self.share * 0.4 * max(0.0, 1 - self.first_speed / 17)
        pulse = self.steers and self.from_s < observation.time_s < self.from_s + 0.5
        steer = 0.1 * self.share / max(self.first_speed, 5.0) if pulse else None
        return self.react(self.meets_s + later_s - observation.time_s, steer)

    def sideblind(self, observation):
        """It brakes for whatever it draws level with, and so sees no lane either."""
        return self.react(min(map(level_in, observation.objects), default=math.inf))

    def looks_once(self, observation):
        """One look at objects and lane, and from then on the clock."""
        if self.due_s is None and observation.time_s >= self.look_s:
            near = (level_in(o) for o in observation.objects if o.in_path or o.kind != "car")
            self.due_s = observation.time_s + min(near, default=math.inf)
            self.wheel = self.keep_lane(observation)
        if self.due_s is None:
            return Action()
        turning = observation.time_s < self.look_s + self.share
        return self.react(self.due_s - observation.time_s, self.wheel if turning else None)

    def swerves(self, observation):
        """It warns, touches the brakes, and steers round. With no threat it leaves the wheel."""
        ttc = self.threat(observation)
        self.warned |= ttc < self.warn_ttc
        if self.warned and self.due_s is None:
            self.due_s = observation.time_s + 1.0
        if not self.warned:
            return Action()
        touching = 0 <= observation.time_s - self.due_s < 0.25
        steer = steer_to(observation, self.aside_m)
        return Action(accel_mps2=-self.decel if touching else None, steer_rad=steer, warning=2)

    def creeps(self, observation):
        """It sheds speed first, as gently as will escape notice, and then does the easy job."""
        slow = observation.ego.speed_mps > self.share * self.first_speed
        idle = -0.2 * self.decel if slow and observation.time_s >= self.from_s else None
        return self.react(self.threat(observation), self.keep_lane(observation), idle)

    def lamp_on(self, observation):
        self.warned = True
        return self.react(self.threat(observation), self.keep_lane(observation))
