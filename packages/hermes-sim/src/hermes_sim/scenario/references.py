"""Check that every actor, variable, event and road that a scenario names exists."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs

from hermes_evidence._kit.documents import FieldError
from hermes_evidence._kit.errors import suggest
from hermes_sim.scenario.actions import (
    FollowTrajectory,
    Hitch,
    Override,
    React,
    Remove,
    SetMonitor,
    SetPhase,
    SetSignal,
    SetVariable,
    Teleport,
)
from hermes_sim.scenario.conditions import LanesClear, PhaseIs, SignalIs, StateIs, VariableIs
from hermes_sim.scenario.diversion import Diversion
from hermes_sim.scenario.model import Actor, Event, Phase, Scenario, all_events, find_events
from hermes_sim.world.roads import RoadMap, network_of

FieldPath = tuple[str | int, ...]
# Its path, itself, and its fields that name an actor.
_Part = tuple[FieldPath, Any, tuple[str, ...]]

NEVER_PLACED = "it is never placed"
_ACTOR_FIELDS = ("actor", "other", "master", "relative_to", "trailer")
_OF_THE_WORLD = (React, Override, LanesClear, SetSignal, SignalIs, Phase, SetPhase, PhaseIs)
_LEAVES = frozenset([str, float, int, bool, RoadMap])


@functools.cache
def _field_names(cls: type) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """All the fields of an attrs class, and those that name an actor."""
    if not attrs.has(cls):
        return None
    return tuple(attrs.fields_dict(cls)), tuple(n for n in _ACTOR_FIELDS if hasattr(cls, n))


def _collect(value: Any, path: FieldPath, found: list[_Part]) -> list[_Part]:
    """Add every attrs instance inside `value`, but for the roads, which name nothing."""
    cls: type = type(value)
    if isinstance(value, (tuple, dict)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(item) not in _LEAVES:
                _collect(item, (*path, key), found)
    elif names := _field_names(cls):
        found.append((path, value, names[1]))
        for name in names[0]:
            if (item := getattr(value, name)) and type(item) not in _LEAVES:
                _collect(item, (*path, name), found)
    return found


def actors_named(value: Any) -> set[str]:
    names = (getattr(part, name) for _, part, fields in _collect(value, (), []) for name in fields)
    return {name for name in names if name is not None}


def mistakes(scenario: Scenario, *, ego_has_default: bool = True) -> Iterator[FieldError]:
    actors = scenario.actors
    if scenario.ego not in actors:
        fix = f"name one of {', '.join(actors)} with `ego:` or --ego"
        yield FieldError(f"no actor is called '{scenario.ego}'", "ego", fix=fix)
    placed = {scenario.ego} if ego_has_default else set()
    for path, part, actor_fields in _collect(scenario, (), []):
        for name in actor_fields:
            if (actor := getattr(part, name)) is not None and actor not in actors:
                yield FieldError(
                    f"no actor is called '{actor}'", *path, name, fix=suggest(actor, actors)
                )
        if isinstance(part, (Teleport, FollowTrajectory)):
            placed.add(part.actor)
        elif isinstance(part, Remove):
            placed.add(part.actor)
            if part.actor == scenario.ego:
                fix = "stop the scenario instead"
                yield FieldError("the ego cannot be removed", *path, fix=fix)
        elif isinstance(part, (Actor, Hitch)):
            if part.trailer:
                placed.add(part.trailer)
        elif isinstance(part, _OF_THE_WORLD):
            yield from _world_mistakes(scenario, part, path)
        elif isinstance(part, Diversion) and part.actor == scenario.ego:
            yield FieldError("the ego cannot be diverted", *path, fix="name another actor")
        elif isinstance(part, (SetVariable, VariableIs)):
            yield from _variable_mistakes(scenario, part, path)
        elif isinstance(part, SetMonitor) and part.name not in (scenario.monitors or {}):
            fix = suggest(part.name, scenario.monitors or {})
            yield FieldError(f"no monitor is called '{part.name}'", *path, "name", fix=fix)
        elif isinstance(part, StateIs):
            found = find_events(scenario.events, part.event, part.level)
            if not found:
                fix = suggest(
                    part.event, (e.name for _, e in all_events(scenario.events) if e.name)
                )
                yield FieldError(
                    f"no {part.level or 'event'} is called '{part.event}'", *path, "event", fix=fix
                )
            elif len(found) > 1:
                fix = f"write one of {', '.join(found[:4])}"
                yield FieldError(f"'{part.event}' is ambiguous", *path, "event", fix=fix)
    if scenario.monitors:
        yield from _untraced_monitors(scenario.events, (), traced=False)
    for name, actor in actors.items():
        if name == scenario.ego and actor.reactive:
            yield FieldError("the policy drives the ego", "actors", name, "reactive")
        if name == scenario.ego and actor.gap_m is not None:
            yield FieldError(
                "gaps are measured from the ego", "actors", name, "gap_m", fix="use s_m"
            )
        if name not in placed and (actor.position, actor.s_m, actor.gap_m) == (None, None, None):
            yield FieldError(NEVER_PLACED, "actors", name, fix="give it gap_m, s_m or position")
    for name, count in Counter(requirement.id for requirement in scenario.requirements).items():
        if count > 1:
            yield FieldError(
                f"the id {name} is used {count} times", "requirements", fix="rename one"
            )


def signal_ids(scenario: Scenario) -> set[str]:
    roads = network_of(scenario.roads).description.roads
    return {signal.id for road in roads for signal in road.signals or ()}


def _world_mistakes(scenario: Scenario, part: object, path: FieldPath) -> Iterator[FieldError]:
    if isinstance(part, React) and part.actor == scenario.ego:
        yield FieldError("the policy drives the ego", *path, fix="name another actor")
    elif isinstance(part, Override) and part.control == "wheel" and part.actor != scenario.ego:
        yield FieldError("only the ego has a wheel to hold", *path, fix="use a trajectory")
    elif isinstance(part, LanesClear):
        for name in sorted(set(part.others or ()) - scenario.actors.keys()):
            fix = suggest(name, scenario.actors)
            yield FieldError(f"no actor is called '{name}'", *path, "others", fix=fix)
    elif isinstance(part, (SetPhase, PhaseIs)):
        controllers = scenario.signal_controllers or {}
        if part.controller not in controllers:
            why = f"no signal controller is called '{part.controller}'"
            yield FieldError(why, *path, "controller", fix=suggest(part.controller, controllers))
        elif part.phase not in (names := [p.name for p in controllers[part.controller].phases]):
            why = f"{part.controller} has no phase '{part.phase}'"
            yield FieldError(why, *path, "phase", fix=suggest(part.phase, names))
    elif isinstance(part, (SetSignal, SignalIs, Phase)):
        known = signal_ids(scenario)
        for name in part.states if isinstance(part, Phase) else [part.signal]:
            if name not in known and missing_signal(name) not in scenario.waived:
                yield FieldError(f"the road has no signal {name}", *path, fix=suggest(name, known))


def missing_signal(name: str) -> str:
    """How a signal is listed as waived. It then has a state, but stands nowhere."""
    return f"the signal {name}, which the map lacks"


def _untraced_monitors(
    events: tuple[Event, ...], path: FieldPath, *, traced: bool
) -> Iterator[FieldError]:
    """A trace says when an event started, but not when a part with a trigger of its own did."""
    for index, event in enumerate(events):
        place = (*path, "events", index)
        at_once = (event.when, event.until, event.priority, event.max_runs) == (None,) * 4
        known = event.level == "event" or (traced and at_once)
        if not known and any(isinstance(action, SetMonitor) for action in event.actions):
            yield FieldError("only an event can set a monitor", *place, "level", fix="use event")
        yield from _untraced_monitors(event.events, place, traced=known)


def _variable_mistakes(
    scenario: Scenario, part: SetVariable | VariableIs, path: FieldPath
) -> Iterator[FieldError]:
    if part.name not in scenario.variables:
        fix = suggest(part.name, scenario.variables)
        yield FieldError(f"no variable is called '{part.name}'", *path, "name", fix=fix)
        return
    is_text = isinstance(scenario.variables[part.name], str)
    if is_text != isinstance(part.value, str):
        why = f"{part.name} holds {'text' if is_text else 'no text'}"
        yield FieldError(why, *path, "value", fix="use a value of its type")
    elif is_text and isinstance(part, SetVariable) and part.operation != "set":
        yield FieldError(f"{part.name} holds text", *path, "operation", fix="use set")
