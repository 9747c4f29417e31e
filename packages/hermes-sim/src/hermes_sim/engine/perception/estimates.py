"""Where a sensor believes an object to be, in the world's axes."""

from __future__ import annotations

from typing import final

from hermes_evidence.portable import atan2, hypot, pi, sincos, wrap_angle
from hermes_sim.engine.sensing import relative_object
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.outlines import Outline
from hermes_sim.world.readings import DetectedObject


@final
class Estimate:
    """(`x_m`, `y_m`) is the centre of `box`. `origin` is the true object's id, or -1."""

    def __init__(self, id: int, origin: int, kind: str, box: Outline) -> None:
        self.id, self.origin, self.kind, self.box = id, origin, kind, box
        self.x_m = self.y_m = self.vx_mps = self.vy_mps = 0.0
        self.heading_rad = self.accel_mps2 = 0.0
        self.may_be_in_path = self.trusted = True

    def after(self, time_s: float) -> Estimate:
        """A copy, moved on at its velocity."""
        new = Estimate(self.id, self.origin, self.kind, self.box)
        new.x_m, new.y_m = self.x_m + self.vx_mps * time_s, self.y_m + self.vy_mps * time_s
        new.vx_mps, new.vy_mps = self.vx_mps, self.vy_mps
        new.heading_rad, new.accel_mps2 = self.heading_rad, self.accel_mps2
        new.may_be_in_path, new.trusted = self.may_be_in_path, self.trusted
        return new

    def seen_from(self, ego: Body, ego_box: Outline) -> DetectedObject:
        speed = hypot(self.vx_mps, self.vy_mps)
        slip = wrap_angle(atan2(self.vy_mps, self.vx_mps) - self.heading_rad) if speed else 0.0
        if sincos(slip)[1] < 0.0:
            speed, slip = -speed, wrap_angle(slip + pi)
        body = make_body(self.x_m, self.y_m, self.heading_rad, speed, self.accel_mps2, 0.0, slip)
        return relative_object(
            ego, ego_box, self.id, self.kind, body, self.box, may_be_in_path=self.may_be_in_path
        )


@final
class Ids:
    """One count for all tracks, above the ids of actors and of ghosts that faults add."""

    def __init__(self) -> None:
        self._last = 1000

    def new(self) -> int:
        self._last += 1
        return self._last
