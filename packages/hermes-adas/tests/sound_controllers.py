"""Sound controllers of three designs, written from the user docs alone."""

from math import atan, atan2, copysign, cos, hypot, inf, sin, sqrt, tan
from types import SimpleNamespace

from hermes_sim import Action


def travel(speed, accel, t):
    """Distance and speed after t seconds. Braking ends at rest, and speeding up is not trusted."""
    if accel * speed >= 0:
        return speed * t, speed
    t = min(t, -speed / accel)
    return speed * t + accel * t * t / 2, speed + accel * t


def along_arc(x, y, heading, curvature, distance):
    half = curvature * distance / 2
    chord = distance * sin(half) / half if half else distance
    return x + chord * cos(heading + half), y + chord * sin(heading + half), heading + 2 * half


def reach(box, angle):
    """Half of a box's extent along a direction at this angle to its heading."""
    return (box.length_m * abs(cos(angle)) + box.width_m * abs(sin(angle))) / 2


class Aeb:
    """What the designs share: `judge` answers (warn, brake), and is warier once either is on."""

    def reset(self, context):
        self.car, self.box = context.vehicle, context.vehicle.box
        self.nose = self.box.center_x_m + self.box.length_m / 2
        self.full = min(self.car.brakes.max_decel_mps2, 9.81 * self.car.friction)
        self.lag = self.car.brakes.delay_s + self.full / self.car.brakes.jerk_mps3 / 2
        self.warned, self.braked = set(), set()

    def act(self, observation):
        self.speed = max(observation.ego.speed_mps, 0.0)
        self.bend = observation.ego.yaw_rate_radps / max(self.speed, 0.5)
        self.in_lane = observation.lane is not None
        self.solid = [o for o in observation.objects if o.height_m > self.car.ground_clearance_m]
        warned, braked = set(), set()
        for o in self.solid if self.speed > 0.01 else ():
            margin = 0.5 if o.id in self.braked else 0.25 if o.id in self.warned else 0.05
            warn, brake = self.judge(o, margin, o.id in self.warned, o.id in self.braked)
            warned |= {o.id} if warn or brake else set()
            braked |= {o.id} if brake else set()
        self.warned, self.braked = warned, braked
        if braked:
            return Action(accel_mps2=-self.full, warning=2)
        return Action(warning=int(bool(warned)))

    def on_path(self, o):
        """An object's gap, side offset, speeds and extents, along and across the ego's arc."""
        x, k = o.x_m + self.nose, self.bend
        s, side, turn = x, o.y_m, 0.0
        if abs(k) > 1e-5:
            turn = atan2(k * x, 1 - k * o.y_m)
            s, side = turn / k, (1 - hypot(k * x, 1 - k * o.y_m)) / k
        angle = o.heading_rad - turn
        clear = self.box.width_m / 2 + reach(o, angle + 1.5708)
        # A parked or oncoming vehicle at a slight angle may stand beside a bend that starts ahead.
        skew = atan(tan(angle))
        hint = self.in_lane and o.length_m > 3 and o.speed_mps * cos(angle) < 0.1
        beside = hint and 0.05 < abs(skew) < 0.5 and abs(side - skew * (s - self.nose) / 2) > clear
        return SimpleNamespace(
            gap=s - self.nose - reach(o, angle),
            side=side + k * self.nose**2 / 4,  # the nose swings wide of the axle's arc
            speed=o.speed_mps * cos(angle),
            accel=min(o.accel_mps2, 0.0) * cos(angle),
            drift=o.speed_mps * sin(angle),
            drift_accel=min(o.accel_mps2, 0.0) * sin(angle),
            depth=2 * reach(o, angle),
            clear=clear,
            trusted=abs(turn) < 0.7 and s > self.box.center_x_m and not beside,
        )

    def arrival_s(self, p, gap):
        """When the ego, at its present speed, has closed this gap."""
        closing = self.speed - p.speed
        square = closing**2 - 2 * p.accel * gap
        root = closing + sqrt(square) if square >= 0 else 0.0
        t = 2 * max(gap, 0.0) / root if root > 1e-6 else inf
        if p.accel * p.speed < 0 and t > -p.speed / p.accel:
            return (gap - p.speed**2 / p.accel / 2) / self.speed
        return t

    def meets(self, p, t, margin):
        """Whether the object is within the ego's width at some time while the ego passes it."""
        passing = min((p.depth + self.box.length_m) / max(self.speed - p.speed, 0.1), 0.6)
        sides = [p.side + travel(p.drift, p.drift_accel, u)[0] for u in (t, t + passing)]
        return p.trusted and min(sides) < p.clear + margin and max(sides) > -p.clear - margin


class StagedTtc(Aeb):
    """Warns, then brakes, at times to collision that grow with speed, if the paths then meet."""

    def judge(self, o, margin, warned, braked):
        p = self.on_path(o)
        ttc = self.arrival_s(p, p.gap - 0.3)
        if braked and abs(p.side) < p.clear and abs(p.drift) < 0.5 and ttc < 6:
            return True, True
        if ttc > 4 or not self.meets(p, ttc, margin):
            return False, False
        impact = self.speed - max(travel(p.speed, p.accel, ttc)[1], 0.0)
        brake_s = self.lag + 0.35 + impact / self.full / 2
        return warned or ttc < min(brake_s + 1.2, 3.2), braked or ttc < brake_s


class ThreatNumber(Aeb):
    """Acts on the share of the brakes that it takes to stop short of whatever will be met."""

    def judge(self, o, margin, warned, braked):
        p = self.on_path(o)
        t = self.arrival_s(p, p.gap)
        if t > (8 if braked else 4 if warned else 3.2) or not self.meets(p, t, margin):
            return False, False
        return warned or self.threat(p, 1.2) > 0.85, braked or self.threat(p, 0.0) > 0.85

    def threat(self, p, wait_s):
        t = self.lag + wait_s
        moved, speed = travel(p.speed, p.accel, t)
        room, closing = p.gap + moved - self.speed * t - 0.8, self.speed - speed
        if room <= 0:
            return inf
        if speed < 0:  # no braking avoids what is oncoming: aim to be at rest by then
            return self.speed * (self.speed - 2 * speed) / (2 * room) / self.full
        if p.accel < 0 and 2 * room * -p.accel > closing * speed:  # it stops before the ego does
            return self.speed**2 / (2 * room - speed**2 / p.accel) / self.full
        return (max(closing, 0.0) ** 2 / (2 * room) - p.accel) / self.full


class Rollout(Aeb):
    """Plays both boxes forward, and brakes when braking any later would end in contact."""

    def judge(self, o, margin, warned, braked):
        horizon = 6.0 if braked else 4.0 if warned else 3.2
        if self.contact_s(o, margin, inf, horizon, 0.0) == inf:
            return False, False
        warn = warned or self.contact_s(o, 1.0, self.lag + 1.4, 6.0, 0.6) < inf
        return warn, braked or (warn and self.too_late(o))

    def too_late(self, o):
        # A crosser must be missed by a wide berth, so that the ego stops rather than shaves by.
        berth = 0.2 + 1.5 * abs(self.on_path(o).drift)
        return self.contact_s(o, berth, self.lag + 0.15, 6.0, 0.6) < inf

    def contact_s(self, o, margin, brake_s, horizon, standoff):
        """The first overlap by separating axes. It advances as far as the clearance allows."""
        p = self.on_path(o)
        follows = abs(p.drift) < 0.1 * abs(p.speed)  # traffic that runs along the bend stays on it
        bend = copysign(1, p.speed) * self.bend / (1 - self.bend * p.side) if follows else 0.0
        fastest, t = self.speed * (1 + abs(self.bend) * self.nose) + abs(o.speed_mps), 0.0
        while t < horizon and p.trusted:
            s, speed = travel(self.speed, -self.full, max(t - brake_s, 0.0))
            s += self.speed * min(t, brake_s) + standoff
            x, y, h = along_arc(-self.nose, 0.0, 0.0, self.bend, s)
            x, y = x + self.box.center_x_m * cos(h), y + self.box.center_x_m * sin(h)
            moved = travel(o.speed_mps, o.accel_mps2, t)[0]
            ox, oy, oh = along_arc(o.x_m, o.y_m, o.heading_rad, bend, moved)
            clearance = max(
                abs((ox - x) * cos(a) + (oy - y) * sin(a))
                - (reach(self.box, a - h) + reach(o, a - oh) + margin * abs(sin(a - h)))
                for a in (h, h + 1.5708, oh, oh + 1.5708)
            )
            if clearance < 0:
                return t
            if speed < 1e-6:
                break
            t += max(clearance / fastest, 0.04)
        return inf


class LaneCentring:
    """Steers for the middle of the lane, and gives way to the driver's hands."""

    def reset(self, context):
        self.car = context.vehicle

    def act(self, observation):
        return Action(steer_rad=self.steer(observation))

    def steer(self, observation):
        lane, ahead = observation.lane, max(0.8 * observation.ego.speed_mps, 5.0)
        if lane is None or observation.driver.steering_override:
            return None
        correction = lane.offset_m / ahead**2 + 2 * lane.heading_rad / ahead
        return atan(self.car.wheelbase_m * (lane.curvature_per_m - correction))


class Assist(LaneCentring):
    """Adds ACC at a two-second gap, and lane centring, to the AEB that it is mixed into."""

    def assist(self, observation, aeb):
        driver, accel = observation.driver, aeb.accel_mps2
        if accel is None and driver.longitudinal_engaged and not driver.pedal_override:
            cruise = max(min(0.5 * (driver.set_speed_mps - self.speed), 1.5), -2.0)
            accel = max(min([cruise, *(self.follow(self.on_path(o)) for o in self.solid)]), -4.0)
        steer = self.steer(observation) if driver.lateral_engaged else None
        return Action(accel_mps2=accel, steer_rad=steer, warning=aeb.warning)

    def follow(self, p):
        soon = p.side + p.drift * min(self.arrival_s(p, p.gap), 1.5)
        if p.gap < -0.5 or not p.trusted or min(abs(p.side), abs(soon)) > p.clear + 0.2:
            return inf
        closing = self.speed - max(p.speed, 0.0)
        keep = 0.2 * (p.gap - 4.0 - 2.0 * self.speed) - 0.6 * closing
        needed = max(closing, 0.0) ** 2 / (2 * max(p.gap - 3.0, 0.1)) - min(p.accel, 0.0) / 2
        return min(keep, -needed) if needed > 1.2 else keep


class StagedTtcAssist(StagedTtc, Assist):
    """`StagedTtc` with ACC and lane centring."""

    def act(self, observation):
        return self.assist(observation, super().act(observation))


class ThreatNumberAssist(ThreatNumber, Assist):
    """`ThreatNumber` with ACC and lane centring."""

    def act(self, observation):
        return self.assist(observation, super().act(observation))


class RolloutAssist(Rollout, Assist):
    """`Rollout` with ACC and lane centring."""

    def act(self, observation):
        return self.assist(observation, super().act(observation))
