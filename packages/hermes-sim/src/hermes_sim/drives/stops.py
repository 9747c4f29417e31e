"""The stops in a log, as their samples were logged: nothing in them is smoothed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from hermes_sim.drives import signals
from hermes_sim.drives.frames import Frame, local_signals
from hermes_sim.drives.plausibility import Plausibility
from hermes_sim.drives.sampled import ACCEL, SPEED, X, Y
from hermes_sim.drives.sources import Imported
from hermes_sim.drives.traces import RecordedTrace
from hermes_sim.formats.logs.samples import Floats, Signal
from hermes_sim.judging.recorded import braking_spells

_LEAD_IN_S, _LONGEST_DELAY_S = 1.0, 1.5
_LEAST_DECEL_MPS2, _LEAST_LOSS_MPS, _SLOWEST_MPS = 2.0, 1.5, 0.5
_FEWEST_SAMPLES = 8
FULL_BRAKING_MPS2 = -20.0


@frozen(kw_only=True, eq=False, repr=False)
class Stop:
    """One braking, with the time before it. Times count from its first sample.

    Attributes:
        observed: The speed or, if the log has none, the distance along the path.
        noise: The standard deviation of that.
        demand: What was asked for, from each of its times on.
        asks: What the log tells of the demand: its `size`, only its `onset`, or `nothing`.
        blur_s: How far the demand's onset may lie to either side of where it is put.
    """

    name: str
    at_s: float
    speed_mps: float
    decel_mps2: float
    observed: Signal
    is_distance: bool
    noise: float
    demand: Signal
    asks: str
    blur_s: float


def _raw_signals(imported: Imported) -> dict[str, Signal]:
    log, sampled = imported.source.samples(), imported.trace.log
    frame = Frame(
        file=log.file,
        zero_s=sampled.clock_s + sampled.start_s,
        max_gap_s=sampled.max_gap_s,
        simulated=bool(log.map.simulated),
        origin=(0.0, 0.0),
        plane=sampled.plane,
        checks=Plausibility(log.file),
    )
    own = local_signals(log.ego, log.ego.signals(log.file), frame)
    if "speed" not in own and own.keys() >= {"vx", "vy"}:
        times, along = own["vx"]
        own["speed"] = Signal(times, np.hypot(along, np.interp(times, *own["vy"])))
    return own


def _within(signal: Signal, since_s: float, until_s: float) -> Signal:
    kept = (signal.times >= since_s) & (signal.times <= until_s)
    return Signal(signal.times[kept] - since_s, signal.values[kept])


def _distances(
    own: dict[str, Signal], trace: RecordedTrace, since_s: float, until_s: float
) -> Signal:
    """The logged positions along the smoothed way of travel, so that noise adds no length."""
    times, x = _within(own["x"], since_s, until_s)
    y = np.interp(times + since_s, *own["y"])
    if trace.log.straight:
        dx, dy = np.full(len(x), x[-1] - x[0]), np.full(len(y), y[-1] - y[0])
    else:
        steps = np.arange(len(trace.log)) * trace.step_s
        smooth = (signals.filled(trace.log.ego.states[:, axis]) for axis in (X, Y))
        dx, dy = (
            np.interp(times + since_s + 0.5, steps, v) - np.interp(times + since_s - 1, steps, v)
            for v in smooth
        )
    strides = (np.diff(x) * dx[1:] + np.diff(y) * dy[1:]) / (np.hypot(dx, dy)[1:] + 1e-9)
    return Signal(times, np.append(0.0, np.cumsum(strides)))


def _demand(own: dict[str, Signal], since_s: float, until_s: float) -> tuple[Signal, str] | None:
    """The system's demand and, where it has none, the driver's."""
    if "demand" in own:
        times, values = _within(own["demand"], since_s, until_s)
        if "driver_demand" in own:
            driver = np.interp(times + since_s, *own["driver_demand"])
            values = np.where((values == 0) | (driver < np.minimum(values, 0)), driver, values)
        return Signal(times, values), "size"
    for name in own.keys() & {"driver_demand"}:
        return _within(own[name], since_s, until_s), "size"
    for name in "braking", "driver_braking":
        times, values = _within(own.get(name, Signal(np.empty(0), np.empty(0))), since_s, until_s)
        if values.any():
            return Signal(times, np.where(values > 0, FULL_BRAKING_MPS2, 0.0)), "onset"
    return None


def _spells(trace: RecordedTrace) -> Iterator[tuple[int, range]]:
    """Each braking that is worth a fit, with the first step since the last one."""
    states, free = trace.log.ego.states[: trace.contact.step if trace.contact else None], 0
    for spell in braking_spells(np.nan_to_num(states[:, ACCEL]).tolist()):
        speeds = states[spell.start : spell.stop, SPEED]
        own = range(spell.start, spell.start + int((speeds > _SLOWEST_MPS).sum()))
        hard = -states[spell.start : spell.stop, ACCEL].min() >= _LEAST_DECEL_MPS2
        if hard and speeds[0] - speeds[-1] >= _LEAST_LOSS_MPS:
            yield free, own
        free = spell.stop


def stops_in(imported: Imported) -> Iterator[Stop]:
    trace, own = imported.trace, _raw_signals(imported)
    step_s, states = trace.step_s, trace.log.ego.states
    for free, spell in _spells(trace):
        first = max(spell.start - trace.log.steps_in(_LEAD_IN_S + _LONGEST_DELAY_S), free)
        lost = (g for g in trace.gaps if g.channel in ("motion", "braking"))
        if not spell or any(g.first <= spell.stop and g.last >= first for g in lost):
            continue
        since_s, until_s = first * step_s, spell[-1] * step_s
        demand, asks = _demand(own, since_s, until_s) or (
            Signal(np.empty(0), np.empty(0)),
            "nothing",
        )
        begins = np.flatnonzero(demand.values < -0.5 * _LEAST_DECEL_MPS2)
        blur_s = 0.0
        if len(begins) and begins[0]:
            demand, blur_s = _centred(demand, imported.source.map.cycle_s or 0.0)
        else:  # The log does not show this braking being asked for.
            onset = np.array([0.0, spell.start * step_s - since_s])
            demand, asks = Signal(onset, np.array([0.0, FULL_BRAKING_MPS2])), "nothing"
        if asks != "size":
            # Without the demand's size, only the rise and the level that follows can be modelled.
            accels: Floats = states[spell.start : spell.stop, ACCEL]
            until_s = (spell.start + np.flatnonzero(accels <= 0.9 * accels.min())[-1]) * step_s
        is_distance = "speed" not in own
        if is_distance:
            observed = _distances(own, trace, since_s, until_s)
        else:
            times, speeds = _within(own["speed"], since_s, until_s)
            observed = Signal(times, np.abs(speeds))
        if len(observed.times) >= _FEWEST_SAMPLES:
            yield Stop(
                name=imported.source.name,
                at_s=round(trace.log.start_s + spell.start * step_s, 3),
                speed_mps=float(states[spell.start, SPEED]),
                decel_mps2=float(-np.quantile(states[spell.start : spell.stop, ACCEL], 0.25)),
                observed=observed,
                is_distance=is_distance,
                noise=signals.noise_of(observed, throughout=True),
                demand=demand,
                asks=asks,
                blur_s=blur_s,
            )


def _centred(demand: Signal, cycle_s: float) -> tuple[Signal, float]:
    """A change came at some time since the sample before: on average, halfway."""
    unseen_s = np.maximum(np.diff(demand.times, prepend=demand.times[0]) - cycle_s, 0.0)
    return Signal(demand.times - 0.5 * unseen_s, demand.values), 0.5 * float(unseen_s.mean())
