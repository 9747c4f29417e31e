"""Channels that tell the same story twice must agree. A wrong unit or sign shows that way."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from hermes_sim.drives.sampled import ACCEL, SPEED, Sampled
from hermes_sim.formats.logs.samples import Floats, unreadable

_SPAN_S, _FEWEST_SPANS = 1.0, 2
_ASKEW_RAD = 0.35
_FASTEST_MPS = 130.0
_TELLING_MPS2, _CONTRARY_S, _CONTRARY_RATIO = 1.0, 0.4, 4
# channel: (what it is the rate of, the least change that tells, the ratio that is let pass)
_RATES = {
    "speed": ("position", 1.0, 1.2),
    "relative speed": ("gap", 1.0, 1.5),
    "acceleration": ("speed", 1.0, 1.6),
    "yaw rate": ("heading", 0.1, 1.6),
}


class Plausibility:
    """Gathers the evidence of all actors, since one noisy track proves nothing."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._ratios: dict[tuple[str, str], list[Floats]] = defaultdict(list)
        self._skews: dict[str, list[Floats]] = defaultdict(list)

    def rate(self, who: str, channel: str, step_s: float, rates: Floats, *totals: Floats) -> None:
        """`rates` should be the rate of one total, or the size of that of two."""
        span = max(round(_SPAN_S / step_s), 1)
        if (count := (len(rates) - 1) // span) < 1:
            return
        means = 0.5 * (rates[1:] + rates[:-1])[: count * span]
        expected = means.reshape(count, span).sum(axis=1) * step_s
        changes = [np.diff(total[::span]) for total in totals]
        found = changes[0] if len(changes) == 1 else np.hypot(*changes)
        telling = np.maximum(np.abs(expected), np.abs(found)) > _RATES[channel][1]
        self._ratios[who, channel].append(expected[telling] / (found[telling] + 1e-9))

    def heading(self, who: str, step_s: float, headings: Floats, x: Floats, y: Floats) -> None:
        span = max(round(_SPAN_S / step_s), 2)
        dx, dy = np.diff(x[::span]), np.diff(y[::span])
        skews = np.arctan2(dy, dx) - headings[span // 2 :: span][: len(dx)]
        telling = (np.hypot(dx, dy) > _RATES["speed"][1]) & ~np.isnan(skews)
        self._skews[who].append(np.arccos(np.cos(skews[telling])))

    def speed(self, who: str, speeds: Floats) -> None:
        if (np.abs(speeds) > _FASTEST_MPS).any():
            why = f"{who} moves at {np.nanmax(np.abs(speeds)):.0f} m/s"
            raise unreadable(self._file, why, "check the units of time, position and speed")

    def require(self) -> None:
        for (who, channel), parts in self._ratios.items():
            total, _, most = _RATES[channel]
            ratios = np.concatenate(parts)
            if (
                len(ratios) >= _FEWEST_SPANS
                and not 1 / most <= (ratio := np.median(ratios)) <= most
            ):
                why = f"the {channel} of {who} is {ratio:.3g} times what its {total} shows"
                raise unreadable(self._file, why, "check the columns, their units and their signs")
        for who, parts in self._skews.items():
            skews = np.concatenate(parts)
            if len(skews) >= _FEWEST_SPANS and (skew := np.median(skews)) > _ASKEW_RAD:
                why = (
                    f"the heading of {who} is {np.degrees(skew):.0f} degrees from the way it moves"
                )
                fix = "check its unit; heading is anticlockwise from x, compass clockwise from y"
                raise unreadable(self._file, why, fix)


def require_signed_demands(log: Sampled, file: str) -> None:
    """Many buses give a braking demand as a positive number, which would read as no braking."""
    known = {name: np.nan_to_num(values) for name, values in log.controls.items()}
    accels = np.where(log.ego.states[:, SPEED] > 0, log.ego.states[:, ACCEL], 0.0)
    zeros = np.zeros(len(log))
    for name, other, flag in (
        ("demand", "driver_demand", "driver_braking"),
        ("driver_demand", "demand", "braking"),
    ):
        asks = known.get(name, zeros)
        alone = (known.get(other, zeros) >= 0) & (known.get(flag, zeros) <= 0)
        contrary = np.sum(alone & (asks > _TELLING_MPS2) & (accels < -_TELLING_MPS2))
        agreeing = np.sum((np.abs(asks) > _TELLING_MPS2) & (accels * np.sign(asks) > _TELLING_MPS2))
        if contrary > max(log.steps_in(_CONTRARY_S), _CONTRARY_RATIO * int(agreeing)):
            why = f"the {name} of {log.ego.name} is positive while it brakes"
            raise unreadable(file, why, "a demand is negative to brake, so add scale: -1 to it")
