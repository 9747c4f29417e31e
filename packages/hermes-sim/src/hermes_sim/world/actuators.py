"""How the car's brakes and steering answer a demand."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence.portable import sqrt
from hermes_sim.world.readings import Ground
from hermes_sim.world.vehicle import GRAVITY_MPS2, Vehicle

_NO_SPEED: Final = 1e9


@final
class Actuators:
    """Turns demands into acceleration and wheel angle. Every simulator uses it."""

    def __init__(self, vehicle: Vehicle, step_s: float) -> None:
        self.accel_mps2 = 0.0
        self.steer_rad = 0.0
        whole, self._fraction = divmod(round(vehicle.brakes.delay_s / step_s, 9), 1.0)
        # The demands on their way, as a ring in which `_oldest` is overwritten next.
        self._waiting, self._oldest = [0.0] * (int(whole) + 1), 0
        self._least = -vehicle.max_decel_mps2
        self._most = min(vehicle.max_accel_mps2, vehicle.grip_mps2)
        self._brakes_mps2, self._engine_mps2 = vehicle.brakes.max_decel_mps2, vehicle.max_accel_mps2
        self._brake_table = vehicle.brakes.table
        self._throttle_table = None if vehicle.throttle is None else vehicle.throttle.table
        self._has_tables = self._brake_table is not None or self._throttle_table is not None
        if self._brake_table is not None:
            self._brakes_mps2 = min(self._brakes_mps2, self._brake_table.top_mps2)
        self._usual = self._ground = Ground(vehicle.friction, 0.0, 0.0)
        # What the tyres can give in all, and how much of the acceleration is gravity's.
        self.grip_mps2, self.downhill_mps2 = vehicle.grip_mps2, 0.0
        self._max_change = vehicle.brakes.jerk_mps3 * step_s
        self._max_angle = vehicle.steering.max_angle_rad
        self._max_turn = vehicle.steering.max_rate_radps * step_s

    @property
    def most_decel_mps2(self) -> float:
        """On the present ground. It is negative on a slope that the car cannot stop on."""
        return -self._least

    def feel(self, ground: Ground | None) -> None:
        """A demand stays the acceleration over the ground. The ground moves its limits."""
        ground = self._usual if ground is None else ground
        if ground is self._ground:
            return
        self._ground = ground
        pressing = GRAVITY_MPS2 / sqrt(1.0 + ground.gradient * ground.gradient)
        self.grip_mps2, self.downhill_mps2 = ground.friction * pressing, -ground.gradient * pressing
        self._least = least = self.downhill_mps2 - min(self._brakes_mps2, self.grip_mps2)
        self._most = most = self.downhill_mps2 + min(self._engine_mps2, self.grip_mps2)
        if not self._has_tables:
            self._waiting = [min(max(demand, least), most) for demand in self._waiting]
        self.accel_mps2 = min(max(self.accel_mps2, least), most)

    def accelerate(self, demand_mps2: float, speed_mps: float = _NO_SPEED) -> float:
        """The mean acceleration over the next step. A car with tables needs its present speed."""
        waiting, slot = self._waiting, self._oldest
        leaving = waiting[slot]
        within = self._least <= demand_mps2 <= self._most or self._has_tables
        waiting[slot] = demand_mps2 if within else min(max(demand_mps2, self._least), self._most)
        self._oldest = slot = slot + 1 if slot + 1 < len(waiting) else 0
        share, arriving = self._fraction, waiting[slot]
        if self._has_tables:
            arriving = self._looked_up(arriving, abs(speed_mps))
            leaving = self._looked_up(leaving, abs(speed_mps)) if share else 0.0
        if not share:
            return self._ramp(arriving, self._max_change)
        # A delay that is no whole number of steps switches demands inside the step.
        early = share * self._ramp(leaving, share * self._max_change)
        return early + (1.0 - share) * self._ramp(arriving, (1.0 - share) * self._max_change)

    def _looked_up(self, demand_mps2: float, speed_mps: float) -> float:
        if speed_mps == _NO_SPEED:
            raise ValueError("the vehicle has tables, so Actuators.accelerate needs its speed")
        least, most = self._least, self._most
        if (brakes := self._brake_table) is not None:
            least = max(least, self.downhill_mps2 - brakes.most_mps2(speed_mps))
        if (throttle := self._throttle_table) is not None:
            most = min(most, self.downhill_mps2 + throttle.most_mps2(speed_mps))
        if brakes is not None and demand_mps2 < 0.0:
            demand_mps2 = 0.0 - brakes.gives_mps2(-demand_mps2, speed_mps)
        elif throttle is not None and demand_mps2 > 0.0:
            demand_mps2 = throttle.gives_mps2(demand_mps2, speed_mps)
        return min(max(demand_mps2, least), most)

    def _ramp(self, target: float, max_change: float) -> float:
        start, change = self.accel_mps2, target - self.accel_mps2
        if abs(change) <= max_change:
            self.accel_mps2 = target
            return target - 0.5 * change * abs(change) / max_change
        self.accel_mps2 += max_change if change > 0 else -max_change
        return 0.5 * (start + self.accel_mps2)

    def steer(self, demand_rad: float) -> float:
        """The wheel angle for the next step."""
        if demand_rad == self.steer_rad:
            return self.steer_rad
        target = min(max(demand_rad, -self._max_angle), self._max_angle)
        self.steer_rad = min(
            max(target, self.steer_rad - self._max_turn), self.steer_rad + self._max_turn
        )
        return self.steer_rad
