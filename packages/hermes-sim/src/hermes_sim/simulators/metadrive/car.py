"""The ego as MetaDrive's car, in the scenario's axes. Imports MetaDrive."""

from __future__ import annotations

import math
from typing import Any

from metadrive.component.vehicle.vehicle_type import StaticDefaultVehicle
from panda3d.core import Vec3

from hermes_evidence.portable import atan2, hypot, wrap_angle
from hermes_sim.simulators.metadrive.calibration import COASTING, REAR_AXLE_M, Calibration
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.outlines import Point

_SETTLING_S = 2.0
# Bullet counts in float32, so its origin follows the car.
_MAX_STRAY_M = 128.0


class Car:
    """`body` is its rear axle. `origin` is where MetaDrive's (0, 0) lies in the scenario."""

    def __init__(self, engine: Any, calibration: Calibration, friction: float) -> None:
        self._engine, self._calibration = engine, calibration
        config = {
            "max_engine_force": calibration.engine_force_n,
            "max_speed_km_h": math.inf,
            "wheel_friction": friction,
        }
        self.vehicle = vehicle = engine.spawn_object(
            StaticDefaultVehicle, vehicle_config=config, position=(0, 0), heading=0.0, random_seed=0
        )
        # It is spawned in the air: let it come to rest on its springs, and keep that stance.
        vehicle.before_step((0.0, COASTING))
        for _ in range(round(_SETTLING_S / calibration.physics_step_s)):
            engine.step_physics_world()
        self._chassis = vehicle.body
        self._stance = vehicle.origin.getZ(), vehicle.origin.getP()
        self._lift_mps = self._chassis.getLinearVelocity().z
        self.place(make_body(0.0, 0.0, 0.0, 0.0))

    def place(self, body: Body) -> None:
        self.body = body
        self.origin: Point = body.x_m + REAR_AXLE_M * body.cos, body.y_m + REAR_AXLE_M * body.sin
        vehicle, (height, pitch) = self.vehicle, self._stance
        # Lifted first, since Panda3D ignores a move to where it last reported the car.
        vehicle.set_position((0.0, 0.0), height + 1.0)
        vehicle.set_position((0.0, 0.0), height)
        vehicle.set_heading_theta(body.heading_rad)
        vehicle.set_pitch(pitch)
        vehicle.set_roll(0.0)
        swing = REAR_AXLE_M * body.yaw_rate_radps
        self._chassis.setLinearVelocity(
            Vec3(body.vx_mps - swing * body.sin, body.vy_mps + swing * body.cos, self._lift_mps)
        )
        self._chassis.setAngularVelocity(Vec3(0.0, 0.0, body.yaw_rate_radps))

    def advance(self, accel_mps2: float, steer_rad: float, reverse: bool) -> None:
        """One physics step."""
        body, calibration, vehicle = self.body, self._calibration, self.vehicle
        step_s, speed = calibration.physics_step_s, abs(body.speed_mps)
        if speed + accel_mps2 * step_s <= 0.0:
            # Bullet's brakes shudder and creep backwards, so a car that has stopped is held.
            if speed:
                self.place(make_body(body.x_m, body.y_m, body.heading_rad, 0.0))
            return
        backwards = body.speed_mps < 0.0 if speed else reverse
        pedal = calibration.pedal(accel_mps2)
        # With reverse enabled, a negative pedal drives backwards instead of braking.
        vehicle.enable_reverse = backwards and pedal > 0.0
        vehicle.before_step(
            (calibration.steering(steer_rad), -pedal if vehicle.enable_reverse else pedal)
        )
        moving = self._chassis.getLinearVelocity()
        self._engine.step_physics_world()
        # The position that MetaDrive reports is a step old.
        x, y, _ = vehicle.origin.getPos()
        x, y = x + moving.x * step_s, y + moving.y * step_s
        self.body = self._rear_axle(self.origin[0] + x, self.origin[1] + y, backwards)
        if max(abs(x), abs(y)) > _MAX_STRAY_M:
            self.origin = self.origin[0] + x, self.origin[1] + y
            vehicle.set_position((0.0, 0.0))
            vehicle.set_heading_theta(self.body.heading_rad)

    def _rear_axle(self, x_m: float, y_m: float, backwards: bool) -> Body:
        nose_x, nose_y, _ = self.vehicle.system.getForwardVector()
        length = hypot(nose_x, nose_y)
        cos, sin = nose_x / length, nose_y / length
        vx, vy, _ = self._chassis.getLinearVelocity()
        yaw_rate = self._chassis.getAngularVelocity().z
        sign = -1.0 if backwards else 1.0
        along, across = vx * cos + vy * sin, vy * cos - vx * sin - REAR_AXLE_M * yaw_rate
        return make_body(
            x_m - REAR_AXLE_M * cos,
            y_m - REAR_AXLE_M * sin,
            wrap_angle(atan2(sin, cos)),
            sign * hypot(along, across),
            yaw_rate_radps=yaw_rate,
            slip_rad=atan2(sign * across, sign * along),
        )
