"""The `fmu:FILE` simulator."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from hermes_evidence._kit.documents import Document
from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence.portable import atan2, hypot, sincos, wrap_angle
from hermes_sim.evaluation.simulating import SimulatorSpec
from hermes_sim.scenario.stage import Stage
from hermes_sim.simulators.fmu.measuring import AT_REST_MPS, measure
from hermes_sim.simulators.fmu.model import Model, Trim
from hermes_sim.simulators.fmu.wiring import VEHICLE, Wiring, wire
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.trace.setup import SimulatorIdentity
from hermes_sim.world.actuators import Actuators
from hermes_sim.world.bodies import Body, could_follow, make_body
from hermes_sim.world.readings import Ground


class FmuSimulator:
    """The FMU gives speeds, and Hermes adds them up to a place, so it needs no map or origin."""

    name: ClassVar[str] = "fmu"
    version: ClassVar[int] = 1

    @classmethod
    def load_file(cls, path: str, config: Document) -> SimulatorSpec:
        wiring = wire(path, config)
        unit, trim = measure(wiring)
        identity = SimulatorIdentity(name=wiring.name, version=cls.version, unit=unit)
        return SimulatorSpec(identity, functools.partial(cls, wiring=wiring, trim=trim))

    def __init__(
        self, stage: Stage, seed: int, wiring: Wiring | None = None, trim: Trim | None = None
    ) -> None:
        assert wiring is not None
        self._stage, self._wiring, self._step_s = stage, wiring, stage.scenario.step_s
        self._steering = Actuators(stage.vehicle, self._step_s)
        self._bicycle = Kinematic(stage, seed)
        self._ego = make_body(0.0, 0.0, 0.0, 0.0)
        self._is_stale, self._is_reversing = True, False
        self._ground = self._felt(None)
        self._model = Model(wiring, self._step_s, trim or Trim())

    @property
    def settings(self) -> Mapping[str, Any]:
        turning = "fmu" if self._wiring.steers else Kinematic.name
        return {"actors": "scripted_kinematic_replay", "turning": turning}

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        self._bicycle.place(bodies, ego_too=ego_too)
        if ego_too and bodies[0] is not None:
            # Put elsewhere at the same speed, it keeps its state, such as its brakes' pressure.
            self._is_stale = self._is_stale or bodies[0].speed_mps != self._ego.speed_mps
            self._ego = bodies[0]

    def feel(self, ground: Ground | None) -> None:
        self._bicycle.feel(ground)
        self._ground = self._felt(ground)

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        old, steer = self._ego, self._steering.steer(steer_rad)
        reverse = old.speed_mps < 0.0 if old.speed_mps else reverse
        speed, motion = self._advance(accel_mps2, steer, reverse)
        if self._wiring.steers:
            self._ego = self._moved(-speed if reverse else speed, motion, steer)
        else:
            accel = (speed - abs(old.speed_mps)) / self._step_s
            # A little more, lest rounding leave it creeping.
            self._ego = self._bicycle.move(accel if speed else accel * (1 + 1e-9), steer, reverse)
        if not could_follow(old, self._ego, self._step_s):
            why, fix = "its motion jumps", "check the scales of its outputs"
            raise OperationalError(f"the simulator {self._wiring.name} failed", why, fix=fix)
        return self._ego

    def close(self) -> None:
        self._model.close()

    def _advance(
        self, accel_mps2: float, steer_rad: float, reverse: bool
    ) -> tuple[float, dict[str, float]]:
        """The size of the new speed, with all outputs. Brakes never push the ego backwards."""
        model = self._model
        if self._is_stale and not self._ego.speed_mps and accel_mps2 <= 0.0:
            return 0.0, {}
        if reverse and not self._wiring.takes("demand.reverse"):
            if not self._ego.speed_mps and accel_mps2 <= 0.0:
                return 0.0, {}
            raise self._unfelt("the ego reverses", "demand.reverse")
        if self._is_stale:
            model.restart(self._ego.speed_mps)
        model.ground = self._ground
        motion = model.advance(accel_mps2, steer_rad, reverse=reverse)
        speed = -motion["speed_mps"] if reverse else motion["speed_mps"]
        # A model that brakes through zero starts again from rest, when it is asked to drive off.
        self._is_stale = speed < -AT_REST_MPS
        stands = speed <= (AT_REST_MPS if accel_mps2 <= 0.0 else 0.0)
        return (0.0, {}) if stands else (speed, motion)

    def _moved(self, forward_mps: float, motion: dict[str, float], steer_rad: float) -> Body:
        old, step_s = self._ego, self._step_s
        rate, left_mps = motion.get("yaw_rate_radps", 0.0), 0.0
        if "lateral_speed_mps" in motion:
            ahead_m = self._wiring.settings.lateral_speed_at_m or 0.0
            left_mps = motion["lateral_speed_mps"] - rate * ahead_m
        sign = -1.0 if forward_mps < 0.0 else 1.0
        speed = hypot(forward_mps, left_mps)
        slip = atan2(sign * left_mps, abs(forward_mps)) if left_mps else 0.0
        heading = wrap_angle(old.heading_rad + 0.5 * (old.yaw_rate_radps + rate) * step_s)
        sin, cos = sincos(heading + slip)
        return make_body(
            old.x_m + 0.5 * (old.vx_mps + sign * speed * cos) * step_s,
            old.y_m + 0.5 * (old.vy_mps + sign * speed * sin) * step_s,
            heading,
            sign * speed,
            (speed - abs(old.speed_mps)) / step_s,
            rate + 0.0,
            slip,
            motion.get("steer_rad", steer_rad),
        )

    def _felt(self, ground: Ground | None) -> Ground:
        """The oracle counts on the ground, so an FMU that cannot feel it must not drive on it."""
        stage, wiring = self._stage, self._wiring
        ground = ground or Ground(stage.vehicle.friction, 0.0, 0.0)
        share = round(ground.friction / stage.tyre_friction, 9)
        if share != 1.0 and not wiring.takes("ground.friction"):
            raise self._unfelt(f"the road has {share:g} of a dry one's friction", "ground.friction")
        if ground.gradient and not wiring.feels_slopes:
            raise self._unfelt("the road has a slope", "ground.gradient or ground.slope_rad")
        if ground.bank and wiring.steers and not wiring.takes("ground.bank"):
            raise self._unfelt("the road is banked", "ground.bank")
        return Ground(share, ground.gradient, ground.bank)

    def _unfelt(self, fact: str, signal: str) -> ConfigurationError:
        return ConfigurationError(
            f"the simulator {self._wiring.name} cannot represent this run",
            f"{fact}, and no input of the FMU is told",
            fix=f"feed it {signal} in {VEHICLE.option}",
        )
