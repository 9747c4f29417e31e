"""Test-drive a vehicle FMU, to describe it as a vehicle file would. The oracle uses that."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence

import attrs

from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.simulators.fmu.model import DRY_AND_LEVEL, Model, Trim
from hermes_sim.simulators.fmu.wiring import VEHICLE, Wiring
from hermes_sim.trace.setup import MeasuredUnit
from hermes_sim.world.actuators import Actuators
from hermes_sim.world.pedal_tables import MAX_PEDAL_MPS2, PedalTable, TableRow, interpolate
from hermes_sim.world.readings import Ground
from hermes_sim.world.vehicle import GRAVITY_MPS2, Brakes, Throttle, Vehicle

AT_REST_MPS = 0.01

_STEP_S = 0.02
_SPEED_SHARES = (0.08, 0.2, 0.4, 0.6, 0.8, 1.0)
_DEMAND_SHARES = (0.125, 0.25, 0.5, 0.75, 1.0, 1.25, 1.6)
_STOP_SHARES = (0.2, 0.5, 0.8)
# A demand is held for this many readings, of which the last counts.
_READINGS, _READING_S = 10, 0.2
_CRAWL_MPS = 1.0
_LEVEL_MPS2 = 0.002
_TEST_GRADIENT = 0.06
_WEAKEST_MPS2, _STRONGEST_MPS2 = 0.5, 15.0
_LONGEST_STOP_S = 120.0
_ALLOWED_ERROR_M, _ALLOWED_ERROR_SHARE = 0.3, 0.05


def measure(wiring: Wiring) -> tuple[MeasuredUnit, Trim]:
    cycle_s = (wiring.is_fixed and wiring.cycle_s) or _STEP_S
    step_s = cycle_s * math.ceil(round(_STEP_S / cycle_s, 6))
    with contextlib.closing(Model(wiring, step_s, Trim(), "in its test drives")) as model:
        return _Track(wiring, model).measure(), model.trim


class _Track:
    def __init__(self, wiring: Wiring, model: Model) -> None:
        self._wiring, self._model = wiring, model
        self._top_mps = wiring.settings.measure_up_to_mps
        self._speeds = [round(share * self._top_mps, 3) for share in _SPEED_SHARES]

    def measure(self) -> MeasuredUnit:
        model = self._model
        model.restart(self._top_mps)
        model.advance(0.0)  # One short step shows whether it starts at the speed that it is given.
        model.trim = self._trim()
        table, throttle = self._table(-1.0, "brakes"), Throttle(table=self._table(1.0, "speeds up"))
        stops = [self._full_stop(share * self._top_mps) for share in _STOP_SHARES]
        brakes = _timed(table, stops[1], model.step_s)
        car = Vehicle(brakes=brakes, throttle=throttle)
        errors = [self._stop_error_m(car, speeds) for speeds in stops]
        return MeasuredUnit(
            sha256=self._wiring.file.sha256,
            config=self._wiring.settings.stored(),
            brakes=brakes,
            throttle=throttle,
            friction=self._friction(car),
            stop_error_m=math.ceil(round(100 * max(errors), 6)) / 100,
        )

    def _refuse(self, why: str, fix: str) -> ConfigurationError:
        what = f"cannot use the simulator {self._wiring.name}"
        return ConfigurationError(what, f"in its test drives {why}", fix=fix)

    def _held(self, speed_mps: float, demand_mps2: float) -> tuple[float, float, bool]:
        """The last speed and acceleration, and whether it kept moving to the end."""
        model, last = self._model, (speed_mps, 0.0)
        steps = max(round(_READING_S / model.step_s), 1)
        model.restart(speed_mps)
        for _ in range(_READINGS):
            before = model.speed_mps
            after = model.advance(demand_mps2, steps=steps)["speed_mps"]
            if after < min(_CRAWL_MPS, 0.5 * speed_mps):
                return *last, False
            last = 0.5 * (before + after), (after - before) / (steps * model.step_s)
        return *last, True

    def _holding(self, speed_mps: float, ground: Ground = DRY_AND_LEVEL) -> float | None:
        """The demand that keeps a speed, by the secant method. None if the car cannot keep it."""
        self._model.ground, demand, gain = ground, 0.0, 1.0
        accel = self._held(speed_mps, demand)[1]
        for _ in range(8):
            if abs(accel) <= _LEVEL_MPS2:
                break
            change = -accel / gain
            demand, before = demand + change, accel
            accel = self._held(speed_mps, demand)[1]
            gain = max((accel - before) / change, 0.2)
        self._model.ground = DRY_AND_LEVEL
        return round(demand, 4) if abs(accel) <= 10 * _LEVEL_MPS2 else None

    def _trim(self) -> Trim:
        held = {v: demand for v in self._speeds if (demand := self._holding(v)) is not None}
        if not held:
            fix = f"check the signs and scales of its inputs in {VEHICLE.option}"
            raise self._refuse("no demand kept it at a steady speed", fix)
        trim = Trim(speeds_mps=(0.0, *held), demands_mps2=(0.0, *held.values()))
        if not self._wiring.feels_slopes:
            return trim
        speed = list(held)[len(held) // 3]

        def per_gradient(gradient: float) -> float:
            demand = self._holding(speed, Ground(1.0, gradient, 0.0))
            return GRAVITY_MPS2 if demand is None else (demand - held[speed]) / gradient

        up, down = per_gradient(_TEST_GRADIENT), per_gradient(-_TEST_GRADIENT)
        return attrs.evolve(trim, uphill_mps2=up, downhill_mps2=down)

    def _column(self, sign: float, demand: float, expected: float) -> list[float]:
        """What a demand gives at each speed. Braking starts above it, to end near it."""
        ahead = expected * _READINGS * _READING_S if sign < 0 else 0.0
        starts = sorted({min(speed + ahead, self._top_mps) for speed in self._speeds})
        trials = [self._held(start, sign * demand) for start in starts]
        points = sorted(trial for trial in trials if trial[2]) or trials[-1:]
        speeds, sizes = [p[0] for p in points], [max(0.0, sign * p[1]) for p in points]
        return [round(_extended(speed, speeds, sizes), 3) for speed in self._speeds]

    def _table(self, sign: float, does: str) -> PedalTable:
        full = self._column(sign, MAX_PEDAL_MPS2, 0.8 * GRAVITY_MPS2)
        if not _WEAKEST_MPS2 <= (top := max(full)) <= _STRONGEST_MPS2:
            fix = "check its inputs' signs and scales, and give a pedal its min and max"
            raise self._refuse(f"it {does} at {top:g} m/s2 on the greatest demand", fix)
        demands = [d for share in _DEMAND_SHARES if (d := round(share * top, 3)) < MAX_PEDAL_MPS2]
        columns = [*(self._column(sign, demand, min(demand, top)) for demand in demands), full]
        # From the right, so that noise in a lesser demand never adds to the greatest.
        falling = (itertools.accumulate(reversed(row), min) for row in zip(*columns, strict=True))
        rows = (
            TableRow(speed_mps=speed, measured_mps2=tuple(row)[::-1])
            for speed, row in zip(self._speeds, falling, strict=True)
        )
        return PedalTable(demands_mps2=(*demands, MAX_PEDAL_MPS2), rows=tuple(rows))

    def _full_stop(self, speed_mps: float) -> list[float]:
        """The speed at each step, from a steady one to rest."""
        model = self._model
        model.restart(speed_mps)
        speeds = [model.advance(0.0, steps=math.ceil(1.0 / model.step_s))["speed_mps"]]
        while speeds[-1] > AT_REST_MPS:
            if len(speeds) * model.step_s > _LONGEST_STOP_S:
                why = f"full braking left it at {speeds[-1]:.3g} m/s"
                raise self._refuse(why, "export a model that can stop")
            speeds.append(max(model.advance(-MAX_PEDAL_MPS2)["speed_mps"], 0.0))
        return speeds

    def _stop_error_m(self, car: Vehicle, speeds: list[float]) -> float:
        step_s = self._model.step_s
        real, told = (_distance_m(v, step_s) for v in (speeds, [*_stop(car, speeds[0], step_s)]))
        if abs(real - told) > _ALLOWED_ERROR_M + _ALLOWED_ERROR_SHARE * real:
            why = (
                f"it stopped from {speeds[0]:.3g} m/s in {real:.1f} m, but its steady braking and "
                f"its delay give {told:.1f} m, so the oracle would misjudge it"
            )
            fix = "set measure_up_to_mps to a speed that the model is made for"
            raise self._refuse(why, fix)
        return abs(real - told)

    def _friction(self, car: Vehicle) -> float:
        """The tyres' own, from the first road that is slippery enough to limit the brakes."""
        table = car.brakes.table
        assert table is not None
        for share in (0.5, 0.2) if self._wiring.takes("ground.friction") else ():
            self._model.ground = Ground(share, 0.0, 0.0)
            speed, accel, _ = self._held(min(15.0, self._top_mps), -MAX_PEDAL_MPS2)
            if 0 < -accel < 0.95 * table.most_mps2(speed):
                measured = round(-accel / (share * GRAVITY_MPS2), 3)
                return min(max(measured, table.top_mps2 / GRAVITY_MPS2), 2.0)
        return car.friction


def _extended(speed: float, speeds: Sequence[float], sizes: Sequence[float]) -> float:
    """Braking cannot settle at the top speed, so the last two points are carried on to it."""
    if len(speeds) < 2 or speed <= speeds[-1] or speeds[-1] - speeds[-2] < _CRAWL_MPS:
        return interpolate(speed, speeds, sizes)
    slope = (sizes[-1] - sizes[-2]) / (speeds[-1] - speeds[-2])
    return max(sizes[-1] + slope * (speed - speeds[-1]), 0.0)


def _timed(table: PedalTable, speeds: list[float], step_s: float) -> Brakes:
    """The delay and ramp that lose as much time as the real brakes, and meet them at a quarter."""
    lost_s, quarter_s, last = 0.0, None, (0.0, 0.0)
    for n, (before, after) in enumerate(itertools.pairwise(speeds[:-1])):
        full = max(table.most_mps2(0.5 * (before + after)), _LEVEL_MPS2)
        share, time_s = (before - after) / step_s / full, (n + 0.5) * step_s
        lost_s += (1.0 - share) * step_s
        if quarter_s is None and share >= 0.25:
            quarter_s = interpolate(0.25, (last[0], share), (last[1], time_s))
        if share >= 0.99:
            break
        last = share, time_s
    ramp_s = max(min(4 * (lost_s - (quarter_s or 0.0)), 2 * lost_s), 1e-4)
    delay_s = min(max(round(lost_s - 0.5 * ramp_s, 3), 0.0), 5.0)
    jerk = max(round(table.most_mps2(speeds[0]) / ramp_s, 1), 0.1)
    return Brakes(table=table, delay_s=delay_s + 0.0, jerk_mps3=jerk)


def _stop(car: Vehicle, speed_mps: float, step_s: float) -> Iterator[float]:
    actuators = Actuators(car, step_s)
    for _ in range(round(_LONGEST_STOP_S / step_s)):
        yield speed_mps
        if not speed_mps:
            return
        speed_mps = max(speed_mps + step_s * actuators.accelerate(-math.inf, speed_mps), 0.0)


def _distance_m(speeds: list[float], step_s: float) -> float:
    return math.fsum(0.5 * (a + b) * step_s for a, b in itertools.pairwise(speeds))
