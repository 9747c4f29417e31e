"""Derive a run's trace from its bundle's inputs and actions, and hold its event log to that."""

from __future__ import annotations

import attrs
from attrs import frozen

from hermes_evidence._kit.errors import invalid
from hermes_evidence.bundle import Bundle
from hermes_sim.runs.deriving import Underivable, changed_parts, derive, origin_of
from hermes_sim.runs.event_log import EventLog, first_difference
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.references import mistakes
from hermes_sim.scenario.stage import set_stage
from hermes_sim.trace.events import Json, events_of
from hermes_sim.trace.files import (
    CONTEXT_FILE,
    EVENTS_FILE,
    SCENARIO_FILE,
    TRACE_FILE,
    ExecutionContext,
)
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import Setup

_SCRIPTED = ("started", "placed", "end")
_OBSERVATIONS = ("observation", "raw_observation")


@frozen
class Replayed:
    """`exact` if every stored event was derived. With `unproved`, the trace is only as stored."""

    trace: Trace
    exact: bool = False
    unproved: str | None = None


def replay(bundle: Bundle) -> Replayed:
    context = bundle.load(CONTEXT_FILE, ExecutionContext)
    if context.scenario_sha256 != bundle.digest(SCENARIO_FILE):
        raise invalid("it is not the scenario that the trace began with", file=SCENARIO_FILE)
    scenario = bundle.load(SCENARIO_FILE, Scenario)
    for mistake in mistakes(scenario):
        raise invalid(str(mistake), file=SCENARIO_FILE)
    stage, setup, log = set_stage(scenario, context.car), Setup.of(context), EventLog(bundle)
    recording, origin = log.recording(stage, setup), origin_of(setup, log.version)
    try:
        derived = derive(stage, setup, recording, log.genesis)
    except Underivable as error:
        if not origin:
            raise invalid(str(error), file=EVENTS_FILE) from None
        derived = None
    if derived and _is_exact(log, derived, must_be=not origin):
        return _rooted(Replayed(derived, exact=True), log)
    claimed = log.claimed_trace(stage, setup)
    if derived is None or derived.columns.bodies != claimed.columns.bodies:
        why = f"{origin}, and today's engine gives other states for its actions"
        return _rooted(Replayed(claimed, unproved=why), log)
    if changed_parts(setup).keys() <= {"storyboard", "simulator"}:
        fresh = events_of(derived, log.version)
        _refuse(first_difference(map(_unscripted, log), map(_unscripted, fresh)))
    return _rooted(Replayed(attrs.evolve(derived, sha256=claimed.sha256)), log)


def _is_exact(log: EventLog, derived: Trace, *, must_be: bool) -> bool:
    difference = first_difference(log, events_of(derived, log.version))
    if must_be:
        _refuse(difference)
    return difference is None


def _refuse(difference: tuple[int, str] | None) -> None:
    if difference:
        step, where = difference
        raise invalid(
            f"{where} follows from its inputs and actions", file=EVENTS_FILE, line=step + 1
        )


def _unscripted(event: Json) -> Json:
    """What the sensor, shield and faults make of a state, which no storyboard can change."""
    seen = {key: event[key] | {"driver": None} for key in _OBSERVATIONS if key in event}
    return {key: value for key, value in event.items() if key not in _SCRIPTED} | seen


def _rooted(replayed: Replayed, log: EventLog) -> Replayed:
    if log.version > 1 and replayed.trace.sha256 != log.root:
        raise invalid("it is not the root of the stored steps", file=TRACE_FILE)
    return attrs.evolve(replayed, trace=attrs.evolve(replayed.trace, sha256=log.root))
