"""Put all of a log's actors on one clock and in one frame."""

from __future__ import annotations

import math
from collections.abc import Iterator

import attrs
import numpy as np
from numpy.typing import NDArray

from hermes_sim.drives import signals
from hermes_sim.drives.frames import CONTROLS, Frame, local_signals
from hermes_sim.drives.geography import Plane
from hermes_sim.drives.motion import Kinematics, States
from hermes_sim.drives.plausibility import Plausibility, require_signed_demands
from hermes_sim.drives.sampled import ACCEL, HEADING, SLIP, SPEED, Blanks, Mover, Sampled, X, Y
from hermes_sim.drives.shapes import shape_of
from hermes_sim.formats.logs.maps import DEFAULT_MAX_GAP_S
from hermes_sim.formats.logs.samples import Floats, Log, Signal, Track, unreadable
from hermes_sim.scenario.model import MAX_ACTORS

FINEST_S, COARSEST_S = 0.01, 0.1
MAX_DURATION_S = 4 * 3600.0
# Past the first, the step is lengthened. The second is the limit, at the longest step.
_USUAL_STATES, MAX_STATES = 900_000, 2_500_000
# What a step costs in itself, and for each actor that is absent from it, in states.
_STEP_COST, _ABSENCE_COST = 3.0, 1 / 30
_AHEAD_M, _BESIDE_M = 250.0, 8.0
_LEVELS_SLACK_M, _STEEPEST = 0.5, 0.15
_ROUND_M, _APPROACH_M = 1.2, 30.0
_DECIMALS = 6


def sample(log: Log, *, on_road: bool) -> Sampled:
    """With a road, positions stay in its frame. Otherwise none tells where on earth it is."""
    sampler = _Sampler(log, on_road)
    others = sampler.nearest(mover for track in log.others for mover in sampler.movers(track))
    sampler.frame.checks.require()
    sampled = sampler.result(others)
    require_signed_demands(sampled, log.file)
    return sampled


def _fixes(log: Log, track: Track) -> dict[str, Signal]:
    """A receiver with no fix writes zeros."""
    found = track.signals(log.file)
    track.forget()
    if found.keys() >= {"latitude", "longitude"}:
        north, east = found["latitude"], found["longitude"]
        if np.abs(north.values).max() > math.pi / 2:
            why = f"a latitude of {track.name} is beyond the pole"
            raise unreadable(log.file, why, "check its column and unit")
        lost = np.intersect1d(north.times[north.values == 0], east.times[east.values == 0])
        for name in "latitude", "longitude":
            kept = ~np.isin(found[name].times, lost)
            found[name] = Signal(found[name].times[kept], found[name].values[kept])
    return {name: signal for name, signal in found.items() if len(signal.times)}


class _Sampler:
    def __init__(self, log: Log, on_road: bool) -> None:
        self._log, self._notes = log, list[str]()
        found = _fixes(log, log.ego)
        placed = found.keys() >= {"x", "y"} or found.keys() >= {"latitude", "longitude"}
        self._straight = not placed or any(track.described.gap for track in log.others)
        self._require_fit(found, on_road)
        self.frame = frame = self._frame(found, on_road)
        self._own = own = local_signals(log.ego, found, frame)
        self._choose_clock(own)
        alone = not (log.others or on_road)
        self._kind, self._box = shape_of(log.ego, log.file, by_gap=self._straight, alone=alone)
        motion, self._sideways = Kinematics(log.ego, own, frame, self._fine), None
        if self._straight:
            states, self._sideways = motion.on_line()
        else:
            states, faces = motion.in_plane()
            if not faces:
                why = f"{log.ego.name} never moves, so nothing tells which way it faces"
                raise unreadable(log.file, why, "map its heading, or check its position's unit")
        self._ego_speed = Signal(self._fine, states.speed)
        table = np.column_stack(states)
        self._ego = table[:: self._thinning].copy()
        self._ego[:, ACCEL] = self._peaks(states.accel)
        self._ego[:, SLIP] = 0.0
        self._ego[np.isnan(self._peaks(states.x))] = np.nan
        heights = motion.heights()
        self._heights = None if heights is None else heights[:: self._thinning]

    def _require_fit(self, found: dict[str, Signal], on_road: bool) -> None:
        log, name = self._log, self._log.ego.name
        if log.ego.described.gap:
            raise unreadable(log.file, f"{name} has a gap, so it is not the ego", "choose another")
        if self._straight and not found.keys() & {"speed", "vx", "x", "latitude"}:
            raise unreadable(log.file, f"it has no speed or position of {name}", "map one")
        if self._straight and (placed := [t.name for t in log.others if not t.described.gap]):
            why = f"{placed[0]} has no gap, and positions cannot be mixed with gaps"
            raise unreadable(log.file, why, "give each actor a position, or each but the ego a gap")
        if on_road and (self._straight or log.ego.described.latitude):
            raise unreadable(log.file, "a road needs x and y in the road's own axes", "drop --road")

    def _frame(self, found: dict[str, Signal], on_road: bool) -> Frame:
        log_map, plane, origin = self._log.map, None, (0.0, 0.0)
        first = {name: float(signal.values[0]) for name, signal in found.items()}
        if "latitude" in first and "longitude" in first:
            plane = Plane(first["latitude"], first["longitude"])
        elif not on_road:
            origin = first.get("x", 0.0), first.get("y", 0.0)
        return Frame(
            file=self._log.file,
            zero_s=min(float(s.times[0]) for name, s in found.items() if name not in CONTROLS),
            max_gap_s=log_map.max_gap_s or DEFAULT_MAX_GAP_S,
            simulated=bool(log_map.simulated),
            origin=origin,
            plane=plane,
            checks=Plausibility(self._log.file),
        )

    def _choose_clock(self, own: dict[str, Signal]) -> None:
        log, file = self._log, self._log.file
        moving = [own[name] for name in ("x", "speed", "vx", "accel") if name in own]
        states = [own[name] for name in ("warning", "demand", "braking") if name in own]
        period_s = min(map(signals.period_s, moving))
        if period_s > self.frame.max_gap_s + signals.TICK_S:
            why = f"{log.ego.name} is logged every {period_s:.3g} s, too seldom to join the samples"
            why = why if period_s < math.inf else f"it has only one sample of {log.ego.name}"
            raise unreadable(file, why, "check the unit of time, or set max_gap_s in the map")
        period_s = min([period_s, *map(signals.period_s, states)])
        fine_s = min(max(round(period_s, 3), FINEST_S), COARSEST_S)
        whole_s = max(float(signal.times[-1]) for signal in moving)
        start_s, end_s = log.map.from_s or 0.0, min(log.map.to_s or math.inf, whole_s)
        if end_s - start_s < 2 * fine_s:
            why = f"it lasts {whole_s:g} s, and nothing of it is left to judge"
            raise unreadable(file, why, "check the unit of time; --from counts from its start")
        spans_s = sum(
            end_s - start_s if t.fixed else min(t.span_s, end_s - start_s) for t in log.others
        )
        absences = _ABSENCE_COST * min(len(log.others), MAX_ACTORS)
        load_s = spans_s + (end_s - start_s) * (_STEP_COST + absences)
        self._thinning = min(
            math.ceil(load_s / fine_s / _USUAL_STATES), int(COARSEST_S / fine_s + 1e-6)
        )
        self._step_s = round(self._thinning * fine_s, 3)
        if end_s - start_s > MAX_DURATION_S or load_s / self._step_s > MAX_STATES:
            why = f"{end_s - start_s:,.0f} s with {len(log.others):,} others is too much"
            raise unreadable(
                file, why, "check the unit of time, or take a part with --from and --to"
            )
        if self._thinning > 1:
            self._notes.append(
                f"The log is long, so it is judged in steps of {self._step_s:g} s, each with the "
                "peak of the ego's acceleration. A part, by --from and --to, gets finer steps."
            )
        first, last = math.ceil(start_s / fine_s - 1e-6), math.floor(end_s / fine_s + 1e-6)
        self._fine = np.round(np.arange(first, last + 1) * fine_s, 6)
        self._grid = self._fine[:: self._thinning]

    def _peaks(self, values: Floats) -> Floats:
        """For each step, the value furthest from zero since the step before; NaN if any is."""
        size = self._thinning
        blocks = np.append(np.full(size - 1, values[0]), values)[: len(self._grid) * size]
        blocks = blocks.reshape(-1, size)
        peaks: Floats = blocks[np.arange(len(blocks)), np.abs(blocks).argmax(axis=1)]
        return peaks

    def movers(self, track: Track) -> Iterator[Mover]:
        log, described = self._log, track.described
        own = local_signals(track, _fixes(log, track), self.frame)
        blanks: Blanks = "lost between" if track.listed or log.map.simulated else "lost"
        blanks = "absent" if described.absent_when_blank else blanks
        if not (described.gap or described.x or described.latitude or own.keys() >= {"x", "y"}):
            raise unreadable(log.file, f"{track.name} has no position or gap", "map one")
        kind, box = shape_of(track, log.file, by_gap=self._straight)
        mover = Mover(
            name=track.name, kind=kind, box=box, first=0, states=np.empty((0, 7)), blanks=blanks
        )
        place = own.get("gap") or (own.get("y") and own.get("x"))
        first, stop = np.searchsorted(self._grid, place.times[[0, -1]]) if place else (0, 0)
        if track.fixed:
            yield self._standing(mover, own)
        elif len(grid := self._grid[first : stop + 1]) < 2:
            yield from [mover] * (blanks == "lost")
        elif self._straight:
            motion, ego = Kinematics(track, own, self.frame, grid), self._ego[first : stop + 1]
            reach_m = 0.5 * (self._box.length_m + box.length_m)
            states = np.column_stack(motion.ahead_of(States(*ego.T), self._ego_speed, reach_m))
            mover = attrs.evolve(mover, first=int(first), states=states)
            yield from _by_target(mover, np.searchsorted(motion.cuts, grid))
        else:
            motion = Kinematics(track, own, self.frame, grid)
            planar, faces = motion.in_plane()
            mover = attrs.evolve(mover, first=int(first), states=np.column_stack(planar))
            yield self._on_level(mover if faces else self._parallel(mover, track), motion.heights())

    def _standing(self, mover: Mover, own: dict[str, Signal]) -> Mover:
        states = np.zeros((len(self._grid), 7))
        states[:, : HEADING + 1] = [own[name].values[0] for name in ("x", "y", "heading")]
        mover = attrs.evolve(mover, states=states, blanks="absent")
        return self._on_level(mover, np.full(len(states), own["z"].values[0]), slack_m=0.0)

    def _beside(self, mover: Mover) -> tuple[Floats, Floats]:
        """How far it is ahead of the ego and to its left, at each of its own steps."""
        ego = self._ego[mover.first : mover.first + len(mover.states)]
        dx, dy = (mover.states[:, axis] - ego[:, axis] for axis in (X, Y))
        cos, sin = np.cos(ego[:, HEADING]), np.sin(ego[:, HEADING])
        return dx * cos + dy * sin, dy * cos - dx * sin

    def _parallel(self, mover: Mover, track: Track) -> Mover:
        distances = np.hypot(*self._beside(mover))
        if np.isnan(distances).all():
            return mover
        if not track.described.parallel and max(mover.box.length_m, mover.box.width_m) > _ROUND_M:
            why = f"{mover.name} never moves, so nothing tells which way it faces"
            fix = "map its heading, or write parallel: true if it faces the way of the ego"
            raise unreadable(self._log.file, why, fix)
        # Over the approach, since the ego may swerve at its end.
        nearest = int(np.nanargmin(distances))
        far = np.flatnonzero(distances[:nearest] > distances[nearest] + _APPROACH_M)
        approach = self._ego[mover.first + (far[-1] if len(far) else 0) : mover.first + nearest + 1]
        approach = approach[~np.isnan(approach[:, X])]
        dx, dy = approach[-1, : Y + 1] - approach[0, : Y + 1]
        backwards = np.nanmean(approach[:, SPEED]) < 0
        way = math.atan2(dy, dx) + math.pi * backwards
        mover.states[:, HEADING] = way if math.hypot(dx, dy) > _ROUND_M else approach[-1, HEADING]
        return mover

    def _on_level(
        self, mover: Mover, heights: Floats | None, slack_m: float = _LEVELS_SLACK_M
    ) -> Mover:
        """What passes over or under the ego is left out."""
        distances = np.hypot(*self._beside(mover))
        if heights is None or self._heights is None or np.isnan(distances).all():
            return mover
        nearest = int(np.nanargmin(distances))
        apart_m = abs(heights[nearest] - self._heights[mover.first + nearest])
        room_m = 0.5 * (mover.box.height_m + self._box.height_m) + slack_m
        if apart_m > room_m + _STEEPEST * max(
            distances[nearest] - mover.box.reach_m * (not slack_m), 0
        ):
            return attrs.evolve(mover, states=mover.states[:0], blanks="absent")
        return mover

    def nearest(self, movers: Iterator[Mover]) -> list[Mover]:
        """Of too many actors, those that never came near the ego's way are left out."""
        kept = []
        crowded, left_out = len(self._log.others) >= MAX_ACTORS, 0
        for mover in movers:
            ahead, left = self._beside(mover)
            reach_m = mover.box.reach_m
            near = (np.abs(ahead) < _AHEAD_M + reach_m) & (np.abs(left) < _BESIDE_M + reach_m)
            if mover.blanks == "lost" or (near.any() if crowded else mover.present.any()):
                kept.append(attrs.evolve(mover, states=_stored(mover.states)))
            elif mover.present.any():
                left_out += 1
            if len(kept) >= MAX_ACTORS:
                why = f"more than {MAX_ACTORS - 1} actors come near the ego"
                raise unreadable(self._log.file, why, "take a part of it with --from and --to")
        if left_out:
            self._notes.append(f"{left_out:,} actors that never came near the ego are left out.")
        return kept

    def _control(self, name: str) -> Floats:
        channel, own = self._log.ego.described.channels[name], self._own[name]
        lasts_s = math.inf if channel.hold else self.frame.max_gap_s
        return np.round(self._peaks(signals.held(own, self._fine, lasts_s)), _DECIMALS)

    def result(self, others: list[Mover]) -> Sampled:
        log, states = self._log, _stored(self._ego)
        ego = Mover(
            name=log.ego.name, kind=self._kind, box=self._box, first=0, states=states, blanks="lost"
        )
        if ego.present.sum() < 2:
            why = f"the channels of {ego.name} are never logged together"
            raise unreadable(log.file, why, "check the map, or set max_gap_s in it")
        whole = Sampled(
            step_s=self._step_s,
            start_s=float(self._grid[0]),
            clock_s=self.frame.zero_s,
            max_gap_s=self.frame.max_gap_s,
            ego=ego,
            others=tuple(others),
            controls={name: self._control(name) for name in CONTROLS if name in self._own},
            sideways_mps2=None if self._sideways is None else _stored(self._peaks(self._sideways)),
            straight=self._straight,
            others_known=bool(log.others or log.ego.listed or log.map.simulated),
            plane=self.frame.plane,
            notes=tuple(self._notes),
        )
        return whole.cut(0, len(whole))


def _stored(values: Floats) -> Floats:
    """Rounded, since the last bits of NumPy's and SciPy's results differ between processors."""
    return np.round(values, _DECIMALS) + 0.0


def _by_target(mover: Mover, jumps_before: NDArray[np.intp]) -> Iterator[Mover]:
    """A gap that jumps is another vehicle. Two actors take turns, so that each change shows."""
    targets = np.cumsum(np.diff(jumps_before[mover.present], prepend=0) != 0)
    if not targets.any():
        yield mover
        return
    turns = np.full(len(mover.states), -1)
    turns[mover.present] = targets % 2
    for turn, name in enumerate((mover.name, f"{mover.name} (another)")):
        states = np.where((turns == turn)[:, None], mover.states, np.nan)
        yield attrs.evolve(mover, name=name, states=states, shares=mover.name)
