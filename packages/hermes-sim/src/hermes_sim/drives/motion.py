"""One actor's states on an even clock, from whichever of its channels the log has."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from attrs import frozen

from hermes_sim.drives import signals
from hermes_sim.drives.geography import Plane
from hermes_sim.drives.plausibility import Plausibility
from hermes_sim.drives.signals import filled, noise_of, on_grid, smoothed
from hermes_sim.formats.logs.samples import Floats, Signal, Track, unreadable

# For each quantity: the noise that smoothing may leave, and the longest window in seconds.
_PLACE = 0.005, 2.0
_SPEED = 0.02, 0.5
_SPEED_FROM_PLACE = 0.05, 1.5
_ACCEL = 0.1, 1.5
_HEADING = math.radians(0.05), 1.0
_YAW_RATE = math.radians(0.1), 2.0
_COURSE_S = 4.0
_STANDING_MPS, _MOVING_MPS, _MOVED_M = 0.1 / 3.6, 0.5, 1.0
_SET_AT_ONCE_MPS2 = 30.0
_NOISY_MPS2 = 0.01
# They last until their next sample, and are not interpolated.
CONTROLS = (
    "warning", "demand", "braking", "driver_demand", "driver_braking", "engaged", "set_speed",
    "contact",
)  # fmt: skip


class States(NamedTuple):
    """The arguments of `make_body`, at each step. `x` is NaN where the actor is not logged."""

    x: Floats
    y: Floats
    heading: Floats
    speed: Floats
    accel: Floats
    yaw_rate: Floats
    slip: Floats


@frozen(kw_only=True)
class Frame:
    """What all actors of a log share. Its `origin` and `zero_s` become zero."""

    file: str
    zero_s: float
    max_gap_s: float
    simulated: bool
    origin: tuple[float, float]
    plane: Plane | None
    checks: Plausibility


def local_signals(track: Track, found: dict[str, Signal], frame: Frame) -> dict[str, Signal]:
    """On the frame's clock and axes, with one name for each quantity."""
    own = {n: Signal(np.round(t - frame.zero_s, 6), values) for n, (t, values) in found.items()}
    if not frame.simulated:
        own = {n: s if n in CONTROLS else signals.without_repeats(s) for n, s in own.items()}
    if bool(track.described.latitude) != bool(frame.plane) and not track.described.gap:
        why = f"only one of the ego and {track.name} has a latitude"
        raise unreadable(frame.file, why, "give all positions in one way")
    if frame.plane and own.keys() >= {"latitude", "longitude"}:
        times = np.union1d(own["latitude"].times, own["longitude"].times)
        angles = (np.interp(times, *_unwrapped(own.pop(n))) for n in ("latitude", "longitude"))
        east, north = frame.plane.local(*angles)
        own |= {"x": Signal(times, east), "y": Signal(times, north)}
    for name, origin in zip("xy", frame.origin, strict=True):
        if name in own:
            own[name] = Signal(own[name].times, own[name].values - origin)
    if compass := own.pop("compass", None):
        own["heading"] = Signal(compass.times, math.pi / 2 - compass.values)
    if "heading" in own:
        times, headings = _unwrapped(own["heading"])
        if frame.plane and "x" in own:
            headings = headings + frame.plane.turn(np.interp(times, *own["x"]))
        own["heading"] = Signal(times, headings)
    if closing := own.pop("closing_speed", None):
        own["relative_speed"] = Signal(closing.times, -closing.values)
    if "x" in own and not any(own[n].values.any() for n in ("vx", "vy") if n in own):
        own = {n: s for n, s in own.items() if n not in ("vx", "vy")}  # OSI's default is zero.
    return own


def _unwrapped(signal: Signal) -> Signal:
    return Signal(signal.times, np.unwrap(signal.values))


class Kinematics:
    """Attributes:
    cuts: The times at which its position jumps. No speed is taken across one.
    """

    def __init__(self, track: Track, own: dict[str, Signal], frame: Frame, grid: Floats) -> None:
        self._track, self._frame, self._grid = track, frame, grid
        self._step_s = float(grid[1] - grid[0])
        self._who = "the listed actors" if track.listed else track.name
        places = [own[name] for name in ("x", "y", "gap") if name in own]
        jumps = [signals.jumps_of(signal, frame.max_gap_s) for signal in places]
        self.cuts = np.unique(np.concatenate([np.empty(0), *jumps]))
        self._own = {
            name: signals.broken(signal, frame.max_gap_s, self.cuts)
            for name, signal in own.items()
            if name not in CONTROLS
        }

    def _raw(self, name: str) -> Floats:
        return on_grid(self._own[name], self._grid)

    def _smooth(self, name: str, order: int, aim: tuple[float, float]) -> Floats:
        noise = self._place_noise() if name in "xy" else None
        return on_grid(smoothed(self._own[name], order, *aim, noise), self._grid)

    def _place_noise(self) -> float:
        return max(noise_of(self._own["x"]), noise_of(self._own["y"]))

    def _has(self, *names: str) -> bool:
        return self._own.keys() >= set(names)

    def _logged_speed(self) -> Floats | None:
        if self._has("vx", "vy") and not self._has("speed"):
            times, along = self._own["vx"]
            self._own["speed"] = Signal(times, np.hypot(along, on_grid(self._own["vy"], times)))
        if not self._has("speed"):
            return None
        return self._settled(self._smooth("speed", 0, _SPEED), noise_of(self._own["speed"]), _SPEED)

    def _settled(self, speeds: Floats, noise: float, aim: tuple[float, float]) -> Floats:
        """A car that stands has no speed, whatever its sensor's noise says."""
        least = 4 * min(noise, aim[0]) + (1e-6 if self._frame.simulated else _STANDING_MPS)
        return np.where(np.abs(speeds) < least, 0.0, speeds)

    def _accel(self, speeds: Floats, derived: Floats | None) -> Floats:
        if self._has("accel"):
            logged = self._own["accel"]
            exact = self._frame.simulated and noise_of(logged, throughout=True) < _NOISY_MPS2
            accels = on_grid(logged if exact else signals.butterworth(logged), self._grid)
            self._frame.checks.rate(self._who, "acceleration", self._step_s, accels, np.abs(speeds))
            if exact:
                return accels
        elif derived is None:
            accels = np.sign(speeds) * self._smooth("speed", 1, _ACCEL)
        else:
            accels = derived
        set_at_once = self._frame.simulated & (np.abs(accels) > _SET_AT_ONCE_MPS2)
        return np.where((speeds == 0) | set_at_once, 0.0, accels)

    def _steadied(self, name: str, rates: Floats) -> Floats:
        """What its rate adds up to, kept on course by the smoothed difference from the logged."""
        raw, known = self._raw(name), np.nan_to_num(rates)
        if (noise := noise_of(self._own[name])) <= _PLACE[0]:
            return raw
        total = np.append(0.0, np.cumsum(0.5 * (known[1:] + known[:-1]) * self._step_s))
        noise *= math.sqrt(max(signals.period_s(self._own[name]) / self._step_s, 1.0))
        drift = smoothed(Signal(self._grid, raw - total), 0, *_PLACE, noise)
        return total + on_grid(drift, self._grid)

    def _course(self, x: Floats, y: Floats, speeds: Floats) -> Floats | None:
        """The way that it faces, from its path: by distance, so that it holds while it stands."""
        known = ~np.isnan(x + y)
        if known.sum() < 2:
            return None
        x, y, pace = x[known], y[known], np.nan_to_num(speeds)[known]
        strides = 0.5 * np.abs(pace[1:] + pace[:-1]) * self._step_s
        strides = np.where(
            np.diff(np.flatnonzero(known)) > 1, np.hypot(np.diff(x), np.diff(y)), strides
        )
        along = np.append(0.0, np.cumsum(strides))
        if along[-1] < _MOVED_M or math.hypot(np.ptp(x), np.ptp(y)) < _MOVED_M:
            return None
        usual_mps = max(float(np.median(np.abs(pace[pace != 0]))), 0.1) if pace.any() else 1.0
        period_s = max(signals.period_s(self._own["x"]), self._step_s)
        places = np.linspace(0.0, along[-1], max(round(along[-1] / usual_mps / period_s), 2) + 1)
        stride, noise = float(places[1]), self._place_noise()
        window = signals.window_for(
            noise, stride, 2, _YAW_RATE[0] / usual_mps, _COURSE_S * usual_mps
        )
        paths = (np.interp(places, along, values) for values in (x, y))
        dx, dy = (
            signals.fitted(p, stride, window, 1) if window > 3 else np.gradient(p) for p in paths
        )
        course = np.full(len(known), np.nan)
        course[known] = np.interp(along, places, np.unwrap(np.arctan2(dy, dx)))
        return course + math.pi * (speeds < 0)

    def _yaw_rate(self, headings: Floats) -> Floats:
        if self._has("yaw_rate"):
            rates = self._smooth("yaw_rate", 0, _YAW_RATE)
            self._frame.checks.rate(self._who, "yaw rate", self._step_s, rates, headings)
            return rates
        if self._has("heading"):
            return self._smooth("heading", 1, _YAW_RATE)
        turning = Signal(self._grid, np.where(np.isnan(headings), np.nan, _unwound(headings)))
        return on_grid(smoothed(turning, 1, *_YAW_RATE), self._grid)

    def in_plane(self) -> tuple[States, bool]:
        """Its states from its positions, and whether anything tells which way it faces."""
        checks, step_s, zeros = self._frame.checks, self._step_s, np.zeros(len(self._grid))
        x, y, speeds, accels = self._raw("x"), self._raw("y"), self._logged_speed(), None
        vx, vy = (self._smooth(name, 1, _SPEED_FROM_PLACE) for name in "xy")
        if logged := speeds is not None:
            checks.rate(self._who, "speed", step_s, np.abs(speeds), x, y)
        else:
            noise = self._place_noise() / signals.period_s(self._own["x"])
            speeds = self._settled(np.hypot(vx, vy), noise, _SPEED_FROM_PLACE)
            ax, ay = (self._smooth(name, 2, _ACCEL) for name in "xy")
            accels = (vx * ax + vy * ay) / (np.hypot(vx, vy) + 1e-9)
        assert speeds is not None
        headings = self._smooth("heading", 0, _HEADING) if self._has("heading") else None
        if headings is not None and not self._frame.simulated and not self._turns_freely():
            checks.heading(self._who, step_s, headings + math.pi * (speeds < 0), x, y)
        faces = headings if headings is not None else self._course(x, y, speeds)
        slips, signed = zeros, speeds
        if headings is not None and (self._has("vx", "vy") or not logged):
            if logged:
                vx, vy = self._smooth("vx", 0, _SPEED), self._smooth("vy", 0, _SPEED)
            skews = np.arctan2(vy, vx) - headings
            backs = np.cos(skews) < -0.5
            signed = np.where(backs, -speeds, speeds)
            skews = np.arctan2(np.sin(skews + math.pi * backs), np.cos(skews + math.pi * backs))
            slips = np.where(speeds > _MOVING_MPS, skews, 0.0)
        elif headings is not None and not (speeds < 0).any():
            backs = vx * np.cos(headings) + vy * np.sin(headings) < -np.maximum(0.5 * speeds, 0.3)
            signed = np.where(backs, -speeds, speeds)
        headings = zeros if faces is None else faces
        if logged:
            frozen = (np.diff(x, prepend=np.nan) == 0) & (np.diff(y, prepend=np.nan) == 0)
            x = self._steadied("x", signed * np.cos(headings + slips))
            y = self._steadied("y", signed * np.sin(headings + slips))
            for run in signals.stretches(frozen & (np.abs(speeds) > 2 * _MOVING_MPS)):
                if len(run) * step_s > self._frame.max_gap_s:
                    x[run.start : run.stop] = np.nan  # The receiver has lost its fix.
        else:
            x, y = self._placed("x"), self._placed("y")
        accels = self._accel(speeds, accels)
        states = States(x, y, headings, signed, accels, self._yaw_rate(headings), slips)
        return self._finished(states), faces is not None

    def _turns_freely(self) -> bool:
        return (self._track.described.kind or self._track.kind) == "pedestrian"

    def _placed(self, name: str) -> Floats:
        """Over the window of its speed, so that a stop is not rounded off further."""
        signal, noise = self._own[name], self._place_noise()
        step_s = signals.period_s(signal)
        window = signals.window_for(noise, step_s, 1, *_SPEED_FROM_PLACE)
        return on_grid(smoothed(signal, 0, _PLACE[0], window * step_s, noise), self._grid)

    def on_line(self) -> tuple[States, Floats | None]:
        """The ego along x, and its lateral acceleration if the log shows its turning."""
        zeros, turning = np.zeros(len(self._grid)), None
        if self._has("x", "y"):
            planar = self.in_plane()[0]
            turning = np.where(np.isnan(planar.x), np.nan, planar.yaw_rate)
        elif self._has("yaw_rate") or self._has("heading"):
            turning = self._yaw_rate(
                self._raw("heading") if self._has("heading") else zeros * np.nan
            )
        if self._has("speed") or self._has("vx", "vy"):
            # Without the cuts, since a jump of its position is nothing to its speed.
            self._own = {name: self._whole(signal) for name, signal in self._own.items()}
            self.cuts, speeds = np.empty(0), self._logged_speed()
            assert speeds is not None
            accels = self._accel(speeds, None)
        else:
            speeds, accels = np.where(np.isnan(planar.x), np.nan, planar.speed), planar.accel
        pace = filled(speeds)
        x = np.append(0.0, np.cumsum(0.5 * (pace[1:] + pace[:-1]) * self._step_s))
        states = self._finished(States(x, zeros, zeros, speeds, accels, zeros, zeros))
        return states, None if turning is None else speeds * turning

    def _whole(self, signal: Signal) -> Signal:
        known = ~np.isnan(signal.values)
        return signals.broken(
            Signal(signal.times[known], signal.values[known]), self._frame.max_gap_s
        )

    def ahead_of(self, ego: States, ego_speed: Signal, reach_m: float) -> States:
        """From its gap. `reach_m` is from centre to centre when the bumpers touch."""
        zeros, name = np.zeros(len(self._grid)), "relative_speed"
        logged = self._has("speed") or self._has(name)
        if not self._has("speed"):
            rate = self._own[name] if logged else smoothed(self._own["gap"], 1, *_SPEED_FROM_PLACE)
            self._own["speed"] = Signal(rate.times, rate.values + on_grid(ego_speed, rate.times))
        speeds = self._logged_speed()
        assert speeds is not None
        rates = speeds - ego.speed
        if logged:
            self._frame.checks.rate(
                self._who, "relative speed", self._step_s, rates, self._raw("gap")
            )
        x = ego.x + reach_m + self._steadied("gap", rates)
        y, slips = zeros, zeros
        if self._has("offset"):
            y, drifts = (
                self._smooth("offset", 0, (0.05, 1.0)),
                self._smooth("offset", 1, (0.05, 2.0)),
            )
            slips = np.arctan(np.nan_to_num(drifts) / np.where(np.abs(speeds) > 2, speeds, np.inf))
        accels = self._accel(speeds, None)
        return self._finished(States(x, y, zeros, speeds / np.cos(slips), accels, zeros, slips))

    def heights(self) -> Floats | None:
        return self._raw("z") if self._has("z") else None

    def _finished(self, states: States) -> States:
        x = np.where(np.isnan(sum(states[:6], np.zeros(len(self._grid)))), np.nan, states.x)
        jumped = np.searchsorted(self._grid, self.cuts)
        x[jumped[(jumped > 0) & (jumped < len(x))]] = np.nan
        self._frame.checks.speed(self._track.name, states.speed)
        return states._replace(x=x, slip=np.nan_to_num(states.slip))


def _unwound(headings: Floats) -> Floats:
    return np.unwrap(filled(headings))
