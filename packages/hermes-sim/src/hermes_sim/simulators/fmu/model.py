"""A vehicle FMU in its own process, which takes Hermes's demands and gives its motion."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from hermes_evidence.portable import atan
from hermes_sim.policies.external.controller import ask, failure, start
from hermes_sim.policies.external.fmu_file import host_command
from hermes_sim.policies.external.process import Child, ControllerError
from hermes_sim.simulators.fmu.wiring import VEHICLE, Wiring
from hermes_sim.world.bodies import MAX_CREDIBLE_MPS2
from hermes_sim.world.pedal_tables import MAX_PEDAL_MPS2, interpolate
from hermes_sim.world.readings import Ground

DRY_AND_LEVEL = Ground(1.0, 0.0, 0.0)


@frozen(kw_only=True)
class Trim:
    """What the FMU must be asked for to keep its speed against drag and slopes.

    It is added to every demand, since everywhere in Hermes a demand of 0 keeps the speed.
    `uphill_mps2` and `downhill_mps2` are for each unit of gradient.
    """

    speeds_mps: tuple[float, ...] = (0.0,)
    demands_mps2: tuple[float, ...] = (0.0,)
    uphill_mps2: float = 0.0
    downhill_mps2: float = 0.0

    def at(self, speed_mps: float, gradient: float) -> float:
        level = interpolate(abs(speed_mps), self.speeds_mps, self.demands_mps2)
        return level + gradient * (self.uphill_mps2 if gradient > 0 else self.downhill_mps2)


class Model:
    """`ground` has the road's friction as a share of a dry road's. `doing` names it in errors."""

    def __init__(self, wiring: Wiring, step_s: float, trim: Trim, doing: str = "") -> None:
        self.step_s, self.trim, self.ground, self.speed_mps = step_s, trim, DRY_AND_LEVEL, 0.0
        self._wiring, self._cycles, self._doing = wiring, wiring.cycles_in(step_s), doing
        self._steps, self._is_new = 0, True
        self._child = child = Child(echo=wiring.settings.lifted, option=VEHICLE.option)
        with self._stopping_on_failure():
            start(child, host_command(wiring.file, child.scratch), child.scratch, wiring.settings)

    def restart(self, speed_mps: float) -> None:
        """As a new instance, which goes straight ahead at that speed."""
        setup = self._wiring.signal_map.host_setup(self.step_s / self._cycles)
        setup["parameters"] += [
            (variable.type, variable.reference, factor * speed_mps)
            for variable, factor in self._wiring.start_speed
        ]
        self.speed_mps, self._is_new = speed_mps, True
        with self._stopping_on_failure():
            self._ask(setup, 1)

    def advance(
        self, accel_mps2: float, steer_rad: float = 0.0, *, reverse: bool = False, steps: int = 1
    ) -> dict[str, float]:
        """Hold these demands, and give the mapped outputs at the end."""
        ground, wiring = self.ground, self._wiring.signal_map
        accel = accel_mps2 + self.trim.at(self.speed_mps, ground.gradient)
        accel = min(max(accel, -MAX_PEDAL_MPS2), MAX_PEDAL_MPS2)
        signals = {
            "demand.accel_mps2": accel,
            "demand.throttle_mps2": max(accel, 0.0),
            "demand.brake_mps2": max(0.0, -accel),
            "demand.steer_rad": steer_rad,
            "demand.reverse": reverse,
            "ground.friction": ground.friction,
            "ground.gradient": ground.gradient,
            "ground.slope_rad": atan(ground.gradient),
            "ground.bank": ground.bank,
        }
        values = wiring.input_values(lambda signal: signals[signal.field])
        with self._stopping_on_failure():
            reply = self._ask({"values": values, "cycles": steps * self._cycles}, steps)
            try:
                motion = {name: float(v) for name, v in wiring.parts(reply["values"]).items()}
            except ValueError as error:
                raise ControllerError(str(error), "try a shorter cycle_s") from None
            self._check(motion["speed_mps"], steps * self.step_s)
        self.speed_mps, self._is_new, self._steps = motion["speed_mps"], False, self._steps + steps
        return motion

    def close(self) -> None:
        if not self._child.stopped:
            with contextlib.suppress(ControllerError):  # All of its motion is known by now.
                self._child.finish(self._wiring.settings.deadline_s)
            self._child.stop()

    def _check(self, speed_mps: float, time_s: float) -> None:
        if abs(speed_mps - self.speed_mps) < MAX_CREDIBLE_MPS2 * time_s:
            return
        why = f"its speed went from {self.speed_mps:.4g} to {speed_mps:.4g} m/s in {time_s:g} s"
        fix = "check start_speed, and the scale of speed_mps" if self._is_new else None
        raise ControllerError(why, fix or "check the inputs' scales, or try a shorter cycle_s")

    def _ask(self, message: dict[str, Any], steps: int) -> dict[str, Any]:
        settings = self._wiring.settings
        if settings.lifted or settings.deadline_s is None:
            return ask(self._child, message, None)
        limit_s = settings.start_deadline_s if self._is_new else steps * settings.deadline_s
        return ask(self._child, message, limit_s)

    @contextlib.contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._child.stop()
            if not isinstance(error, ControllerError):
                raise
            when = self._doing or f"at {self._steps * self.step_s:g} s"
            what = f"the simulator {self._wiring.name} failed {when}"
            raise failure(what, error, self._child) from None
