"""A stretch of a log as a scenario: the others do what they did, and a controller takes the ego."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from hermes_evidence._kit.errors import UsageError
from hermes_evidence.portable import wrap_angle
from hermes_sim.drives import paths
from hermes_sim.drives.sampled import ACCEL, HEADING, SPEED, Mover, X, Y
from hermes_sim.drives.signals import stretches
from hermes_sim.drives.traces import RecordedTrace
from hermes_sim.formats.logs.samples import Floats
from hermes_sim.judging.channels import describe_gap
from hermes_sim.scenario import actions, positions
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.conditions import TimeIs
from hermes_sim.scenario.model import Actor, Event, Scenario
from hermes_sim.world.roads import RoadMap

Driver = Literal["hold", "replay"]
# They tell `hermes compare` which part of which log a run is the twin of.
LOG_PARAMETER, FROM_PARAMETER = "recorded_log", "recorded_from_s"
_STEP_S, _VERTEX_S = 0.02, 0.2
_MAX_VERTICES = 60_000
# After a contact the log is no guide, so the others carry on as they were.
_AFTER_CONTACT_S = 4.0
_STILL_M, _SPEED_TOLERANCE_MPS = 0.05, 0.02
_LOOKAHEAD_S, _LOOKAHEAD_M = 10.0, 300.0


def twin_label(log_sha256: str, trace: RecordedTrace) -> str:
    return f"{trace.names[0]} in {log_sha256[:16]}"


def _position(state: Floats) -> positions.WorldPosition:
    x, y, heading = state[: HEADING + 1].tolist()
    return positions.WorldPosition(
        x_m=round(x, 4), y_m=round(y, 4), heading_rad=round(wrap_angle(heading), 6)
    )


def _knots(values: Floats) -> list[int]:
    """Between these, the values are linear within a tolerance. By Douglas and Peucker's method."""
    kept, spans = {0, len(values) - 1}, [(0, len(values) - 1)]
    while spans:
        a, b = spans.pop()
        errors = np.abs(np.linspace(values[a], values[b], b - a + 1) - values[a : b + 1])
        if errors.max() > _SPEED_TOLERANCE_MPS:
            kept.add(middle := a + int(errors.argmax()))
            spans += [(a, middle), (middle, b)]
    return sorted(kept)


def _profile(actor: str, speeds: Floats, step_s: float) -> Iterator[ScenarioAction]:
    if np.ptp(speeds) > _SPEED_TOLERANCE_MPS:
        entries = (
            actions.SpeedEntry(
                speed_mps=round(float(speeds[b]), 4), after_s=round((b - a) * step_s, 6)
            )
            for a, b in itertools.pairwise(_knots(speeds))
        )
        yield actions.SpeedProfile(actor=actor, entries=tuple(entries))


def _carried_on(states: Floats, steps: int, step_s: float, *, brakes_on: bool) -> Floats:
    """With more rows, in which it keeps its course, and its speed or its braking."""
    last, more = states[-1], np.tile(states[-1], (steps, 1))
    speeds = np.maximum(
        abs(last[SPEED]) + min(last[ACCEL], 0.0) * brakes_on * step_s * np.arange(steps + 1), 0.0
    )
    speeds *= np.sign(last[SPEED])
    way = np.cumsum(0.5 * (speeds[1:] + speeds[:-1]) * step_s)
    more[:, SPEED] = speeds[1:]
    more[:, X] += way * np.cos(last[HEADING])
    more[:, Y] += way * np.sin(last[HEADING])
    return np.concatenate([states, more])


class _Script:
    def __init__(self, trace: RecordedTrace) -> None:
        self._trace, self._log = trace, trace.log.cut(0, len(trace.steps))
        self._vertices = 0
        self.timeline: dict[int, list[ScenarioAction]] = {0: []}

    def _at(self, step: int, *more: ScenarioAction) -> None:
        self.timeline.setdefault(step, []).extend(more)

    def actors(self) -> dict[str, Actor]:
        movers = (mover for mover in self._log.others if mover.present.any())
        others = {mover.name: self._other(mover) for mover in movers}
        return {self._log.ego.name: _actor(self._log.ego, self._log.ego.states[0]), **others}

    def _other(self, mover: Mover) -> Actor:
        log, name, starts = self._log, mover.name, None
        for run in stretches(mover.present):
            first, stop = mover.first + run.start, mover.first + run.stop
            states = mover.states[run.start : run.stop]
            # Channels begin and end a moment apart. That is no arrival and no departure.
            if first * log.step_s <= log.max_gap_s and starts is None and len(states) > 1:
                earlier = np.tile(states[0], (first, 1))
                earlier[:, :2] -= np.outer(np.arange(first, 0, -1), (states[1] - states[0])[:2])
                first, states = 0, np.concatenate([earlier, states])
            if first:
                speed = actions.SetSpeed(actor=name, to_mps=round(float(states[0, SPEED]), 4))
                self._at(first, actions.Teleport(actor=name, position=_position(states[0])), speed)
            else:
                starts = states[0]
            if (len(log) - stop) * log.step_s > log.max_gap_s:
                self._at(stop, actions.Remove(actor=name))
            elif run.stop > np.flatnonzero(mover.present)[-1]:
                more, crashed = log.steps_in(_AFTER_CONTACT_S + _LOOKAHEAD_S), self._trace.contact
                states = _carried_on(states, more, log.step_s, brakes_on=crashed is not None)
            self._at(first, *self._replay(name, states))
        return _actor(mover, starts)

    def _replay(self, name: str, states: Floats) -> Iterator[ScenarioAction]:
        step_s = self._log.step_s
        spans = np.ptp(states[:, : Y + 1], axis=0)
        if self._log.straight and spans[Y] < _STILL_M:
            # Its own speed is surer than the ego's speed and the gap together.
            yield from _profile(name, states[:, SPEED], step_s)
        elif spans.max() > _STILL_M and states[:, SPEED].any():
            kept = [*range(0, len(states) - 1, max(round(_VERTEX_S / step_s), 1)), len(states) - 1]
            if (count := self._vertices + len(kept)) > _MAX_VERTICES:
                why = f"its actors need more than {_MAX_VERTICES:,} points"
                raise UsageError("cannot make a scenario", why, fix="choose a shorter part")
            self._vertices = count
            vertices = (
                positions.Vertex(position=_position(states[n]), time_s=round(n * step_s, 6))
                for n in kept
            )
            line = positions.Polyline(vertices=tuple(vertices))
            yield actions.FollowTrajectory(actor=name, trajectory=line, timing="relative")

    def drive(self, driver: Driver) -> str:
        """Script the ego's speed, and say how."""
        log, steps = self._log, self._trace.steps
        speeds = log.ego.states[:, SPEED].copy()
        cruising = "engaged" in log.controls and (log.controls["engaged"] > 0).any()
        if driver == "replay":
            says = "keeps to the logged speed throughout"
        elif cruising:
            speeds[1:] = [step.raw.driver.set_speed_mps for step in steps[1 : len(log)]]
            which = "logged set speed" if "set_speed" in log.controls else "highest logged speed"
            says = f"sets the cruise control to the {which}"
        else:
            reacts = (s.number for s in steps if s.warning or min(s.accel_demand_mps2, 0) <= -1.0)
            held = min(next(reacts, len(log)), len(log) - 1)
            while held and speeds[held - 1] > speeds[held] + 0.3 * log.step_s:
                held -= 1
            speeds[held:] = speeds[held]
            says = f"keeps to the logged speed until {held * log.step_s:g} s, and then holds it"
        self._at(0, *_profile(log.ego.name, speeds, log.step_s))
        return f"The ego's driver follows the logged path, and {says}."


def _actor(mover: Mover, state: Floats | None) -> Actor:
    kind: Any = mover.kind
    if state is None:
        return Actor(kind=kind, box=mover.box)
    speed_mps = round(float(state[SPEED]), 4)
    return Actor(kind=kind, box=mover.box, position=_position(state), speed_mps=speed_mps)


def _require_replayable(trace: RecordedTrace) -> None:
    what, fix = "cannot make a scenario", "choose another part with --from and --to"
    for gap in trace.gaps:
        if gap.channel in ("motion", "objects") and not gap.harmless:
            why = (
                f"{describe_gap(trace, gap)} of this part, which begins at {trace.log.start_s:g} s"
            )
            raise UsageError(what, why, fix=fix)
    if len(trace.steps) < 3:
        raise UsageError(what, "this part of the log is over at once", fix=fix)
    if min(step.ego.speed_mps for step in trace.steps) < -0.5:
        raise UsageError(what, "the ego reverses in this part of the log", fix=fix)


def scenario_of(
    whole: RecordedTrace, first: int, stop: int, *, name: str, log_sha256: str, driver: Driver
) -> Scenario:
    trace = whole.excerpt(first, stop)
    _require_replayable(trace)
    log, script = trace.log, _Script(trace)
    logged_s = min(len(trace.steps) - 1, len(log) - 1) * log.step_s
    duration_s = round(logged_s + _AFTER_CONTACT_S * bool(trace.contact or trace.unresolved), 6)
    # The ego's later path too, since a controller that does not slow down gets further.
    top_mps = float(np.nanmax(log.ego.states[:, SPEED]))
    onward = whole.log.cut(first, min(first + 2 * len(log), len(whole.steps))).ego
    unbroken = onward.states[: stretches(onward.present)[0].stop]
    path = unbroken[:, X], unbroken[:, Y], float(unbroken[0, HEADING])
    assumed = [script.drive(driver)]
    if isinstance(roads := whole.roads, RoadMap):
        follow = actions.FollowTrajectory(actor=log.ego.name, trajectory=paths.path_along(*path))
        script.timeline[0].insert(0, follow)
    else:
        roads = paths.road_along(*path, (duration_s + _LOOKAHEAD_S) * top_mps + _LOOKAHEAD_M)
        assumed.append("The log has no road, so one was laid along the ego's path.")
    actors = script.actors()
    if missing := [describe_gap(trace, gap) for gap in trace.gaps if gap.channel == "objects"]:
        assumed.append(f"An actor is absent where it is not logged: {'; '.join(missing[:5])}.")
    return Scenario(
        name=name,
        description=f"From {log.start_s:g} s of {whole.stage.scenario.name}.",
        parameters={LOG_PARAMETER: twin_label(log_sha256, whole), FROM_PARAMETER: log.start_s},
        step_s=_STEP_S,
        duration_s=duration_s,
        ego=log.ego.name,
        actors=actors,
        init=tuple(script.timeline.pop(0)),
        events=tuple(
            Event(
                when=TimeIs(value_s=round(step * log.step_s, 6)), optional=True, actions=tuple(due)
            )
            for step, due in sorted(script.timeline.items())
        ),
        assumed=tuple(assumed),
        road_map=roads,
    )
