"""One list from several sensors' tracks. It goes by what they report, never by the true state."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence.portable import hypot, sqrt
from hermes_sim.engine.perception.estimates import Estimate, Ids
from hermes_sim.world.sensors import ObjectSensor

# Tracks are of one object if they differ by less than this many deviations, and a little more.
_DEVIATIONS: Final = 4.0
_SLACK_M: Final = 0.3
_SLACK_MPS: Final = 1.0
_EXACT: Final = 1e-6


@final
class Member:
    """A track with its sensor, which stood at (`x_m`, `y_m`)."""

    def __init__(self, estimate: Estimate, sensor: ObjectSensor, x_m: float, y_m: float) -> None:
        self.estimate, self.sensor = estimate, sensor
        dx, dy = estimate.x_m - x_m, estimate.y_m - y_m
        distance_m = hypot(dx, dy) or 1e-9
        self.cos, self.sin = dx / distance_m, dy / distance_m
        self.variances: list[float] = [d * d for d in sensor.noise.at(distance_m)]

    def offsets(self, other: Estimate) -> list[float]:
        """The other's place and velocity less this one's, along its line of sight and across."""
        own, cos, sin = self.estimate, self.cos, self.sin
        dx, dy = other.x_m - own.x_m, other.y_m - own.y_m
        du, dv = other.vx_mps - own.vx_mps, other.vy_mps - own.vy_mps
        return [dx * cos + dy * sin, dy * cos - dx * sin, du * cos + dv * sin, dv * cos - du * sin]

    def mismatch(self, other: Member) -> float:
        """Below 1 if they may be one object."""
        total = 0.0
        for number, offset in enumerate(self.offsets(other.estimate)):
            spread = sqrt(self.variances[number] + other.variances[number])
            share = offset / (_DEVIATIONS * spread + (_SLACK_M if number < 2 else _SLACK_MPS))
            total += share * share
        return total


@final
class Fusion:
    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._fused_ids: dict[int, int] = {}
        self._last: list[tuple[int, Member]] = []

    def fuse(self, lists: list[list[Member]], passed_s: float) -> list[Estimate]:
        """`passed_s` is the time since the last call's tracks."""
        groups: list[list[Member]] = []
        for members in lists:
            _join(groups, members)
        ids = self._inherited(groups, passed_s)
        fused, self._fused_ids, self._last = [], {}, []
        for group, id in zip(groups, ids, strict=True):
            if id or len(group) > 1 or group[0].estimate.trusted:
                estimate = _merged(group)
                estimate.id = id or self._ids.new()
                fused.append(estimate)
                self._last.append((estimate.id, group[0]))
                for member in group:
                    self._fused_ids[member.estimate.id] = estimate.id
        return fused

    def _inherited(self, groups: list[list[Member]], passed_s: float) -> list[int]:
        """A group keeps the id that one of its tracks had, or that ended where it is. Else 0."""
        ids: list[int] = []
        for group in groups:
            known = [self._fused_ids.get(member.estimate.id, 0) for member in group]
            ids.append(min([id for id in known if id and id not in ids], default=0))
        for id, old in self._last:
            if id not in ids:
                old.estimate = old.estimate.after(passed_s)
                near = [(old.mismatch(g[0]), n) for n, g in enumerate(groups) if not ids[n]]
                if near and min(near)[0] < 1.0:
                    ids[min(near)[1]] = id
        return ids


def _join(groups: list[list[Member]], members: list[Member]) -> None:
    """Best matches first. A group takes at most one track of a sensor."""
    pairs = [
        (mismatch, g, m)
        for g, group in enumerate(groups)
        for m, member in enumerate(members)
        if (mismatch := group[0].mismatch(member)) < 1.0
    ]
    filled: set[int] = set()
    joined: set[int] = set()
    for _, g, m in sorted(pairs):
        if g not in filled and m not in joined:
            filled.add(g)
            joined.add(m)
            groups[g].append(members[m])
    groups += [[member] for m, member in enumerate(members) if m not in joined]


def _merged(group: list[Member]) -> Estimate:
    """Each number is weighted by its precision. The kind is that of the best judge of kinds."""
    best = group[0]
    for member in group:
        if member.sensor.wrong_kind_probability < best.sensor.wrong_kind_probability:
            best = member
    new = best.estimate.after(0.0)
    if len(group) == 1:
        return new
    shifts, weights = [0.0] * 5, [0.0] * 5
    for member in group:
        deviation: float = member.sensor.noise.accel_mps2
        offsets = best.offsets(member.estimate)
        offsets.append(member.estimate.accel_mps2 - new.accel_mps2)
        for number, variance in enumerate([*member.variances, deviation * deviation]):
            weights[number] += (weight := 1.0 / (variance + _EXACT))
            shifts[number] += weight * offsets[number]
    far, aside, rate, drift, accel = [s / w for s, w in zip(shifts, weights, strict=True)]
    cos, sin = best.cos, best.sin
    new.x_m, new.y_m = new.x_m + far * cos - aside * sin, new.y_m + far * sin + aside * cos
    new.vx_mps += rate * cos - drift * sin
    new.vy_mps += rate * sin + drift * cos
    new.accel_mps2 += accel
    return new
