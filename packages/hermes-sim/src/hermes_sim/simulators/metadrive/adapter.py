"""The `metadrive` simulator."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.scenario.stage import Stage
from hermes_sim.simulators.metadrive.calibration import Calibration, refusals
from hermes_sim.simulators.metadrive.installation import RELEASE, require_metadrive
from hermes_sim.world.actuators import Actuators
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.readings import Ground


def _denoised(value: float, decimals: int) -> float:
    """Without the digits that are only float32's rounding, which a comparison would report."""
    return round(value, decimals) + 0.0


class MetaDrive:
    """MetaDrive moves the ego. Roads and contact are judged from the scenario, as everywhere."""

    name: ClassVar[str] = "metadrive"
    version: ClassVar[int] = 1

    def __init__(self, stage: Stage, seed: int) -> None:
        if problems := list(refusals(stage)):
            raise ConfigurationError("MetaDrive cannot represent this run", problems)
        require_metadrive()
        from hermes_sim.simulators.metadrive.actors import Actors
        from hermes_sim.simulators.metadrive.car import Car
        from hermes_sim.simulators.metadrive.engine import running_engine

        self.stage = stage
        self._calibration = calibration = Calibration.of(stage)
        self._actuators = Actuators(stage.vehicle, stage.scenario.step_s)
        with contextlib.ExitStack() as stack:
            engine = stack.enter_context(running_engine(calibration.physics_step_s))
            self.car = Car(engine, calibration, stage.vehicle.friction)
            self.actors = Actors(engine, stage)
            self._open = stack.pop_all()

    @property
    def settings(self) -> Mapping[str, Any]:
        calibration = self._calibration
        return {
            "actors": "scripted_kinematic_replay",
            "metadrive": RELEASE,
            "vehicle_model": "static_default",
            "physics_step_s": calibration.physics_step_s,
            "wheel_friction": self.stage.vehicle.friction,
            "full_throttle_mps2": calibration.full_throttle_mps2,
            "full_brake_mps2": calibration.full_brake_mps2,
        }

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        if ego_too and bodies[0] is not None:
            self.car.place(bodies[0])
        self.actors.move(bodies, self.car.origin)

    def feel(self, ground: Ground | None) -> None:
        """MetaDrive's plane stays flat and even, so the ground only moves the pedals' limits."""
        self._actuators.feel(ground)

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        car, before = self.car, abs(self.car.body.speed_mps)
        accel = self._actuators.accelerate(accel_mps2, before)
        steer = self._actuators.steer(steer_rad)
        for _ in range(self._calibration.substeps):
            car.advance(accel, steer, reverse)
        self.actors.move(bodies, car.origin)
        body = car.body
        return make_body(
            _denoised(body.x_m, 4),
            _denoised(body.y_m, 4),
            _denoised(body.heading_rad, 5),
            _denoised(body.speed_mps, 5),
            _denoised((abs(body.speed_mps) - before) / self.stage.scenario.step_s, 3),
            _denoised(body.yaw_rate_radps, 5),
            _denoised(body.slip_rad, 5),
            steer,
        )

    def close(self) -> None:
        self._open.close()
