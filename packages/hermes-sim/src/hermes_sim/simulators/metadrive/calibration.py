"""From an acceleration and a wheel angle to the controls of MetaDrive's `static_default` car."""

from __future__ import annotations

import math
from collections.abc import Iterator

from attrs import frozen

from hermes_evidence._kit.errors import Problem
from hermes_evidence.portable import atan, pi, tan
from hermes_sim.scenario.stage import Stage

MASS_KG = 1100.0
WHEELS = 4
FRONT_AXLE_M = 1.05234  # ahead of the centre of mass
REAR_AXLE_M = 1.4166  # behind it
WHEELBASE_M = FRONT_AXLE_M + REAR_AXLE_M
FULL_LOCK_RAD = 40 * pi / 180
STOCK_STEP_S = 0.02
STOCK_ENGINE_FORCE_N = 800.0
BRAKE_IMPULSE_NS = 150.0  # Bullet takes this from each wheel in each physics step, however long.

MAX_FRICTION = 1.2
# At exactly zero throttle MetaDrive drags the brakes.
COASTING = 1e-9


@frozen
class Calibration:
    """Pedal and steering are in MetaDrive's units, from -1 to 1."""

    wheelbase_m: float
    engine_force_n: float = STOCK_ENGINE_FORCE_N
    physics_step_s: float = STOCK_STEP_S
    substeps: int = 1

    @classmethod
    def of(cls, stage: Stage) -> Calibration:
        substeps = math.ceil(stage.scenario.step_s / STOCK_STEP_S - 1e-9)
        force_n = max(STOCK_ENGINE_FORCE_N, stage.vehicle.max_accel_mps2 * MASS_KG / WHEELS)
        return cls(stage.wheelbase_m, force_n, stage.scenario.step_s / substeps, substeps)

    @property
    def full_throttle_mps2(self) -> float:
        return WHEELS * self.engine_force_n / MASS_KG

    @property
    def full_brake_mps2(self) -> float:
        """If the tyres could take it."""
        return WHEELS * BRAKE_IMPULSE_NS / (MASS_KG * self.physics_step_s)

    def pedal(self, accel_mps2: float) -> float:
        if accel_mps2 < 0.0:
            return accel_mps2 / self.full_brake_mps2
        return max(accel_mps2 / self.full_throttle_mps2, COASTING)

    def accel_mps2(self, pedal: float) -> float:
        return pedal * (self.full_brake_mps2 if pedal < 0.0 else self.full_throttle_mps2)

    def steering(self, steer_rad: float) -> float:
        """What gives MetaDrive's wheelbase the curvature that `steer_rad` gives the ego's."""
        return atan(tan(steer_rad) * WHEELBASE_M / self.wheelbase_m) / FULL_LOCK_RAD

    def steer_rad(self, steering: float) -> float:
        return atan(tan(steering * FULL_LOCK_RAD) * self.wheelbase_m / WHEELBASE_M)


def refusals(stage: Stage) -> Iterator[Problem]:
    """What MetaDrive's one car cannot stand for."""
    vehicle, calibration = stage.vehicle, Calibration.of(stage)
    if stage.kinds[0] != "car":
        yield Problem(
            f"the ego is a {stage.kinds[0]}, and MetaDrive's is a car",
            "use --simulator kinematic",
            field=f"actors.{stage.names[0]}.kind",
        )
    if vehicle.friction > MAX_FRICTION:
        yield Problem(
            f"a friction of {vehicle.friction:g} is beyond the calibration",
            f"keep friction times friction_scale to {MAX_FRICTION:g}",
            field="friction",
        )
    if calibration.steering(vehicle.steering.max_angle_rad) > 1.0:
        yield Problem(
            "the ego turns tighter than MetaDrive's car can",
            f"with this wheelbase, give --vehicle at most {calibration.steer_rad(1.0) - 5e-4:.3f}",
            field="steering.max_angle_rad",
        )
