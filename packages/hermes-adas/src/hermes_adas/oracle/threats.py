"""Was there a threat, when was the last chance to brake, and was each reaction called for?"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Iterable
from typing import NamedTuple

import attrs
from attrs import frozen

from hermes_adas.oracle.motion import Counterfactuals, Drive, Touch
from hermes_sim import Trace
from hermes_sim.scenario import time_at

# Braking by this much more than the driver asks is an intervention.
INTERVENTION_MPS2 = 1.0
# How soon after a threat arises a reaction can be asked for.
REACTION_S = 0.5
# A contact further off than this, plus the time that a full stop takes, is not yet a threat.
_ANTICIPATION_S = 5.0
_MAX_ANTICIPATION_S = 60.0
# Without a threat, a reaction is fair if an actor was set to come this close...
_NEAR_MISS_M = 0.5
# ...and the last chance to brake for it was at most this far off.
_BRAKING_CAUTION_S = 1.5
_WARNING_CAUTION_S = 3.5
_PAUSE_S = 0.5
_SAME_THREAT_S = 2.0
_WORTHWHILE_MPS = 1.5


class Spell(NamedTuple):
    """The first and last step of a warning or an intervention."""

    first: int
    last: int


@frozen(kw_only=True)
class Threat:
    """An actor that the ego would have hit at `impact_s` with the pedals left to the driver.

    From `arose_s` the true state pointed to that. `last_chance_s` is the latest onset of full
    braking that avoids it, or None if none since `arose_s` does. `brakes_help` says whether
    braking could avoid or soften it, and `contact` whether the run really ended in it.
    """

    actor: str
    arose_s: float
    impact_s: float
    last_chance_s: float | None
    brakes_help: bool
    braked_s: float | None
    contact: bool = False

    @property
    def avoidable(self) -> bool:
        return self.last_chance_s is not None


def spells(active: Iterable[int], pause: int) -> list[Spell]:
    found: list[Spell] = []
    for step in active:
        if found and step - found[-1].last <= pause:
            found[-1] = Spell(found[-1].first, step)
        else:
            found.append(Spell(step, step))
    return found


class Analysis:
    """What the oracle knows of one run. It reads no name or kind, and no observed object."""

    def __init__(self, trace: Trace) -> None:
        stage = trace.stage
        self._stage, self._contact = stage, trace.contact
        self._world = world = Counterfactuals(trace)
        lowest_m = stage.vehicle.ground_clearance_m
        self._solid = [id for id, box in world.outlines.items() if id and box.height_m >= lowest_m]
        self._names = {id: trace.name_of(id) for id in world.outlines}
        pause = world.steps_in(_PAUSE_S)
        self.warnings = spells((s.number for s in trace.steps if s.executed.warning), pause)
        braked = (
            step.number
            for step, demand in zip(trace.steps, world.recorded.demands, strict=True)
            if demand <= min(step.raw.driver.accel_mps2, 0.0) - INTERVENTION_MPS2
        )
        self.interventions = spells(braked, pause)

    def time_s(self, step: int) -> float:
        return time_at(step, self._world.step_s)

    def step_at(self, time_s: float) -> int:
        return min(max(self._world.steps_in(time_s), 0), len(self._world.recorded.states) - 1)

    @functools.cached_property
    def threats(self) -> tuple[Threat, ...]:
        threats, last = [], 0
        for spell in self.interventions:
            drive = self._unassisted(spell.first)
            if found := self._first_impact(drive, spell.first):
                threats.append(self._describe(drive, *found, self.time_s(spell.first)))
                last = spell.last
        if contact := self._contact:
            recent = self.time_s(contact.step - last) <= _SAME_THREAT_S
            if not (threats and recent and threats[-1].actor == contact.actor):
                touch = Touch(contact.step, contact.relative_speed_mps)
                threats.append(
                    self._describe(self._unassisted(contact.step), contact.id, touch, None)
                )
            threats[-1] = attrs.evolve(threats[-1], contact=True)
        return tuple(threats)

    @functools.cached_property
    def false_interventions(self) -> list[Spell]:
        return [s for s in self.interventions if not self._called_for(s, _BRAKING_CAUTION_S)]

    @functools.cached_property
    def false_warnings(self) -> list[Spell]:
        return [s for s in self.warnings if not self._called_for(s, _WARNING_CAUTION_S)]

    def _horizon(self, drive: Drive, step: int) -> int:
        stop_s = drive.states[step].speed_mps / max(self._world.most_decel_mps2(step), 0.01)
        return self._world.steps_in(min(_ANTICIPATION_S + stop_s, _MAX_ANTICIPATION_S))

    def _unassisted(self, start: int) -> Drive:
        return self._world.unassisted(start, self._horizon(self._world.recorded, start))

    def _first_impact(self, drive: Drive, start: int) -> tuple[int, Touch] | None:
        world, states = self._world, drive.states[start:]
        touches = ((a, world.first_touch(states, a, world.hindsight(a))) for a in self._solid)
        found = [(actor, touch) for actor, touch in touches if touch]
        return min(found, key=lambda pair: pair[1].step, default=None)

    def _called_for(self, spell: Spell, caution_s: float) -> bool:
        """In hindsight, or by how things looked: nobody knows that a runner will stop."""
        world, start = self._world, spell.first
        drive = self._unassisted(start)
        if self._first_impact(drive, start):
            return True
        onset = start + world.steps_in(caution_s)
        waiting = world.coarsely(drive, start, onset)
        for actor in self._solid:
            expected = world.foresight(actor, start)
            ahead = world.coarsely(drive, start, len(drive.states) - 1)
            if world.first_touch(ahead, actor, expected, _NEAR_MISS_M) and world.first_touch(
                [*waiting, *world.braking(drive, onset)], actor, expected, _NEAR_MISS_M
            ):
                return True
        return False

    def _arose(self, drive: Drive, actor: int, impact: int) -> int:
        """The first step from which the actor, carrying on as it was, would meet the ego."""
        world, end = self._world, len(drive.states) - 1

        def looms(step: int) -> bool:
            ahead = world.coarsely(drive, step, min(step + self._horizon(drive, step), end))
            return bool(world.first_touch(ahead, actor, world.foresight(actor, step), _NEAR_MISS_M))

        fastest = max(range(impact + 1), key=lambda step: drive.states[step].speed_mps)
        earliest = max(impact - self._horizon(drive, fastest), 0)
        clear = earliest - 1
        for step in (state.step for state in world.coarsely(drive, earliest, impact)):
            if looms(step):
                return next(n for n in range(clear + 1, step + 1) if looms(n))
            clear = step
        return impact

    def _describe(self, drive: Drive, actor: int, touch: Touch, braked_s: float | None) -> Threat:
        world, track = self._world, functools.cache(self._world.hindsight(actor))

        def with_brakes_from(onset: int) -> Touch | None:
            return world.first_touch(world.braking(drive, onset), actor, track)

        arose = self._arose(drive, actor, touch.step)
        # Not by bisection: with a crossing actor, an earlier onset is not always a safer one.
        onsets = range(touch.step - 1, arose - 1, -1)
        last_chance = next((onset for onset in onsets if not with_brakes_from(onset)), None)
        brakes_help = last_chance is not None
        if not brakes_help and (prompt := arose + world.steps_in(REACTION_S)) < touch.step:
            softened = with_brakes_from(prompt) or touch
            brakes_help = softened.relative_speed_mps < touch.relative_speed_mps - _WORTHWHILE_MPS
        return Threat(
            actor=self._names[actor],
            arose_s=self.time_s(arose),
            impact_s=self.time_s(touch.step),
            last_chance_s=None if last_chance is None else self.time_s(last_chance),
            brakes_help=brakes_help,
            braked_s=braked_s,
        )


_analyses: weakref.WeakKeyDictionary[Trace, Analysis] = weakref.WeakKeyDictionary()


def analyse(trace: Trace) -> Analysis:
    """One analysis serves all of a trace's verifiers."""
    if trace not in _analyses:
        _analyses[trace] = Analysis(trace)
    return _analyses[trace]


def find_threats(trace: Trace) -> tuple[Threat, ...]:
    """The threats of a run, in order: one for each intervention that had one, and any contact."""
    return analyse(trace).threats
