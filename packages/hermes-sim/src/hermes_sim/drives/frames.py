"""One clock and one pair of axes for all of a log's actors."""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from hermes_sim.drives import signals
from hermes_sim.drives.geography import Plane
from hermes_sim.drives.plausibility import Plausibility
from hermes_sim.formats.logs.samples import Signal, Track, unreadable

# They last until their next sample, and are not interpolated.
CONTROLS = (
    "warning", "demand", "braking", "driver_demand", "driver_braking", "engaged", "set_speed",
    "contact",
)  # fmt: skip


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
        own = {
            n: s if n in CONTROLS else signals.without_repeats(s, frame.max_gap_s)
            for n, s in own.items()
        }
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
