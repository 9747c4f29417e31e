"""The ego's scripted driver, who has every axis that the controller leaves."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence.portable import atan, wrap_angle
from hermes_sim.engine.storyboard.bends import Bends
from hermes_sim.engine.storyboard.longitudinal import Pedals
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.world import Motion, World
from hermes_sim.world.readings import DriverInputs

_SPEED_GAIN_PER_S: Final = 1.0
_PREVIEW_S: Final = 0.5
_MIN_PREVIEW_M: Final = 3.0
_MAX_APPROACH_RAD: Final = 0.3
_MAX_PEDAL_MPS2: Final = 20.0
_STRAYED_M: Final = 2.0
_REBIND_EVERY_STEPS: Final = 10


@final
class Driver:
    """Keeps the scripted speed and path.

    Once the controller has used the pedals, the driver does not go back to the scripted speed:
    it keeps whatever speed it is handed, until the scenario scripts a new one or an override.

    A scripted slowing that a car can follow is the driver's foot on the brake. It stays there to
    the end of the slowing, or until the car stands if that is where it leads. A more abrupt one
    only lowers the set speed, which is a controller's to follow if it has the pedals.
    """

    def __init__(self, world: World, wheelbase_m: float, grip_mps2: float) -> None:
        self._bends = Bends(world, grip_mps2) if world.scenario.slow_for_bends else None
        self._held_back_from_mps = 0.0
        self._world, self._wheelbase_m = world, wheelbase_m
        self._yielded = self._shared = self._handed_over = False
        self.wheel_was_taken = False
        self._braking_mps2 = 0.0
        self._motion: Motion | None = None
        self._scripted_mps = 0.0
        self._sideways_mps = 0.0

    def yield_pedals(self) -> None:
        self._yielded = self._shared = self._handed_over = True

    def decide(self) -> DriverInputs:
        """Advance the ego's own script by one step, and work out the inputs that follow it."""
        world = self._world
        ego, step_s = world.ego, world.step_s
        body, motion, before = ego.body, ego.longitudinal, ego.speed
        overriding = world.pedals == "override" or isinstance(motion, Pedals)
        new_motion = motion is not None and motion is not self._motion
        if overriding or before != self._scripted_mps or new_motion:
            self._yielded = False
        if self._held_back_from_mps and before == self._scripted_mps and not new_motion:
            ego.speed = self._held_back_from_mps
        distance = before * step_s
        if motion is not None:
            ego.speed, distance = motion.advance(step_s)
        if self._bends is not None:
            scripted, ego.speed = ego.speed, self._bends.capped(ego.speed)
            self._held_back_from_mps = scripted if ego.speed < scripted else 0.0
            if ego.speed < scripted:
                distance = 0.5 * (before + ego.speed) * step_s
        self._motion, self._scripted_mps = motion, ego.speed
        ego.scripted_step = abs(distance)
        accel = (abs(ego.speed) - abs(before)) / step_s
        if -_MAX_PEDAL_MPS2 <= accel < 0:
            # The last step of a ramp may be a part of one.
            self._braking_mps2 = accel if ego.speed else min(accel, self._braking_mps2)
        elif ego.speed or not body.speed_mps:
            self._braking_mps2 = 0.0
        if not self._yielded:
            accel += _SPEED_GAIN_PER_S * (abs(before) - abs(body.speed_mps))
        if not ego.speed and body.speed_mps and not self._yielded:
            accel = min(accel, -1.0)
        if self._braking_mps2 and self._shared:
            accel = min(accel, self._braking_mps2)
        elif self._handed_over and not overriding:
            accel = max(accel, 0.0)
        self._handed_over = False
        steer = self._steer()
        steer = 0.0 if world.steering == "released" else steer
        held = ego.overrides.get("wheel") if ego.overrides else None
        self.wheel_was_taken = self.wheel_was_taken or held is not None
        return DriverInputs(
            accel,
            steer if held is None else held,
            ego.speed,
            world.longitudinal_engaged,
            world.lateral_engaged,
            overriding,
            world.steering == "override" or held is not None,
        )

    def _steer(self) -> float:
        ego, step_s = self._world.ego, self._world.step_s
        body, path = ego.body, ego.path
        error, heading, curvature = path.track(body.x_m, body.y_m)
        strayed = self.wheel_was_taken and abs(error) > _STRAYED_M
        if strayed and not self._world.step % _REBIND_EVERY_STEPS:
            self._world.rebind(ego)
            path = ego.path
            error, heading, curvature = path.track(body.x_m, body.y_m)
        speed, sideways_mps = body.speed_mps, 0.0
        if ego.lateral is not None and isinstance(path, LanePath):
            offset = path.offset
            ego.lateral.shift(step_s, speed * step_s)
            sideways_mps = path.direction * (path.offset - offset) / step_s
        if (sideways_mps or self._sideways_mps) and abs(speed) > 0.5:
            heading += atan(self._sideways_mps / speed)
            curvature += (sideways_mps - self._sideways_mps) / (step_s * speed * speed)
        self._sideways_mps = sideways_mps
        skew = wrap_angle(body.heading_rad - heading)
        if error or skew:
            # Critically damped over the preview distance.
            preview = max(_PREVIEW_S * abs(speed), _MIN_PREVIEW_M)
            approach = min(max(0.5 * error / preview, -_MAX_APPROACH_RAD), _MAX_APPROACH_RAD)
            curvature -= 2.0 * (approach + (skew if speed >= 0 else -skew)) / preview
        return atan(self._wheelbase_m * curvature)
