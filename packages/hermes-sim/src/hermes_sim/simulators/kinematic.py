"""The built-in simulator: a bicycle model about the rear axle, limited by grip."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from mypy_extensions import mypyc_attr

from hermes_evidence.portable import sincos, sqrt, tan, wrap_angle
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.setup import BUILT_IN_SIMULATOR
from hermes_sim.world.actuators import Actuators
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.readings import Ground
from hermes_sim.world.vehicle import GRAVITY_MPS2


@mypyc_attr(allow_interpreted_subclasses=True)
class Kinematic:
    name: ClassVar[str] = BUILT_IN_SIMULATOR
    version: ClassVar[int] = 1

    def __init__(self, stage: Stage, seed: int) -> None:
        self._step_s = stage.scenario.step_s
        self._wheelbase_m = stage.wheelbase_m
        self._bank_mps2 = 0.0
        self._actuators = Actuators(stage.vehicle, self._step_s)
        self._ego = make_body(0.0, 0.0, 0.0, 0.0)

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"actors": "scripted_kinematic_replay"}

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        if ego_too and bodies[0] is not None:
            self._ego = bodies[0]

    def feel(self, ground: Ground | None) -> None:
        self._actuators.feel(ground)
        bank = 0.0 if ground is None else ground.bank
        self._bank_mps2 = GRAVITY_MPS2 * bank / sqrt(1.0 + bank * bank)

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        accel = self._actuators.accelerate(accel_mps2, self._ego.speed_mps)
        return self.move(accel, self._actuators.steer(steer_rad), reverse)

    def move(self, accel: float, steer: float, reverse: bool) -> Body:
        """One step at the acceleration and wheel angle that the car really has."""
        ego, step_s = self._ego, self._step_s
        before = abs(ego.speed_mps)
        after = before + accel * step_s
        if after > 0.0:
            distance = 0.5 * (before + after) * step_s
        else:  # It stops inside the step, and brakes never push it backwards.
            after, distance = 0.0, before * before / (-2.0 * accel) if before else 0.0
        sign = -1.0 if (ego.speed_mps < 0.0 if before else reverse) else 1.0
        curvature = tan(steer) / self._wheelbase_m if steer else 0.0
        if curvature and before:
            # Braking has first call on the tyres, short of the last tenth; the rest can turn.
            grip, used = self._actuators.grip_mps2, accel - self._actuators.downhill_mps2
            spare = sqrt(max(grip * grip - used * used, 0.01 * grip * grip)) / (before * before)
            # A bank helps the turn towards its low side, and hinders the other.
            pull = self._bank_mps2 / (before * before)
            curvature = min(max(curvature, min(-spare - pull, 0.0)), max(spare - pull, 0.0))
        turn = sign * distance * curvature
        sin, cos = sincos(ego.heading_rad + 0.5 * turn) if turn else (ego.sin, ego.cos)
        chord = sign * distance * (1.0 - turn * turn / 24.0)
        self._ego = make_body(
            ego.x_m + chord * cos,
            ego.y_m + chord * sin,
            wrap_angle(ego.heading_rad + turn),
            sign * after + 0.0,
            accel if after else 0.0 - before / step_s,
            sign * after * curvature + 0.0,
            0.0,
            steer,
        )
        return self._ego

    def close(self) -> None:
        pass
