"""The true state of an actor."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import mypyc_attr

from hermes_evidence.portable import hypot, sincos
from hermes_sim.world.records import Record, list_fields

# Loose enough for any simulator's tyres, and far too tight to step round an obstacle.
MAX_CREDIBLE_MPS2: Final = 40.0
_POSITION_SLACK_M: Final = 0.05


@final
@mypyc_attr(acyclic=True)
class Body(Record):
    """A reference point in world axes. Build one with `make_body`, which fills the last four.

    `speed_mps` is negative in reverse. `accel_mps2` is the change of its size over the last
    step, so braking is always negative. `slip_rad` is the course less the heading.
    """

    def __init__(
        self,
        x_m: float,
        y_m: float,
        heading_rad: float,
        speed_mps: float,
        accel_mps2: float,
        yaw_rate_radps: float,
        slip_rad: float,
        steer_rad: float,
        cos: float,
        sin: float,
        vx_mps: float,
        vy_mps: float,
    ) -> None:
        self.x_m: Final = x_m
        self.y_m: Final = y_m
        self.heading_rad: Final = heading_rad
        self.speed_mps: Final = speed_mps
        self.accel_mps2: Final = accel_mps2
        self.yaw_rate_radps: Final = yaw_rate_radps
        self.slip_rad: Final = slip_rad
        self.steer_rad: Final = steer_rad
        self.cos: Final = cos
        self.sin: Final = sin
        self.vx_mps: Final = vx_mps
        self.vy_mps: Final = vy_mps

    def moved_to(self, x_m: float, y_m: float) -> Body:
        # fmt: off
        return Body(
            x_m, y_m, self.heading_rad, self.speed_mps, self.accel_mps2, self.yaw_rate_radps,
            self.slip_rad, self.steer_rad, self.cos, self.sin, self.vx_mps, self.vy_mps,
        )
        # fmt: on


def make_body(
    x_m: float,
    y_m: float,
    heading_rad: float,
    speed_mps: float,
    accel_mps2: float = 0.0,
    yaw_rate_radps: float = 0.0,
    slip_rad: float = 0.0,
    steer_rad: float = 0.0,
) -> Body:
    sin, cos = sincos(heading_rad)
    along_y, along_x = sincos(heading_rad + slip_rad) if slip_rad else (sin, cos)
    return Body(
        x_m,
        y_m,
        heading_rad,
        speed_mps,
        accel_mps2,
        yaw_rate_radps,
        slip_rad,
        steer_rad,
        cos,
        sin,
        speed_mps * along_x,
        speed_mps * along_y,
    )


def could_follow(old: Body, new: Body, step_s: float) -> bool:
    dx = new.x_m - old.x_m - 0.5 * (old.vx_mps + new.vx_mps) * step_s
    dy = new.y_m - old.y_m - 0.5 * (old.vy_mps + new.vy_mps) * step_s
    smooth = abs(new.speed_mps - old.speed_mps) <= MAX_CREDIBLE_MPS2 * step_s
    return smooth and hypot(dx, dy) <= _POSITION_SLACK_M


list_fields(Body)
