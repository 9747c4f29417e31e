"""Derive a trace again from a bundle, checking every event on the way. No simulator is imported."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import (
    ConfigurationError,
    IncompatibleEvidenceError,
    InvalidEvidenceError,
    invalid,
)
from hermes_evidence.bundle import Bundle
from hermes_evidence.portable import hypot
from hermes_sim.engine.pipeline import REPLAYED_VERSIONS, Ending, Pipeline
from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.scenario.model import Scenario, all_events
from hermes_sim.scenario.references import mistakes
from hermes_sim.scenario.stage import Stage, set_stage
from hermes_sim.trace.events import Json, to_event
from hermes_sim.trace.files import (
    CONTEXT_FILE,
    EVENTS_FILE,
    SCENARIO_FILE,
    TRACE_FILE,
    ExecutionContext,
)
from hermes_sim.trace.model import Step, Trace
from hermes_sim.trace.setup import MAX_STEPS, Setup
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.observation import NO_ACTION, Action, DriverInputs, Observation

# Loose enough for any simulator's tyres, and far too tight to step round an obstacle.
_MAX_ACCEL_MPS2 = 40.0
_POSITION_SLACK_M = 0.05
_MAX_MAGNITUDE = 1e12


def stored_events(bundle: Bundle) -> Iterator[Any]:
    return bundle.events(EVENTS_FILE, genesis=bundle.digest(CONTEXT_FILE), root=stored_root(bundle))


def stored_root(bundle: Bundle) -> str:
    return bundle.read(TRACE_FILE).decode("ascii", "replace").removesuffix("\n")


def require_replayable(setup: Setup, bundle: Bundle) -> None:
    for part, version in REPLAYED_VERSIONS.items():
        if (stored := getattr(setup.behaviour, part)) != version:
            why = f"this release cannot replay version {stored} of the {part}"
            raise IncompatibleEvidenceError(
                f"cannot verify {bundle.path}", why, fix="upgrade Hermes"
            )


def _stored_scenario(bundle: Bundle, expected: Scenario | None) -> Scenario:
    # Writing YAML is many times faster than reading it.
    if expected and sha256(dump_scenario(expected)) == bundle.digest(SCENARIO_FILE):
        return expected
    return bundle.load(SCENARIO_FILE, Scenario)


def replay(bundle: Bundle, expected: Scenario | None = None) -> Trace:
    """`expected` is used only if the bundle's scenario is, byte for byte, that one."""
    context = bundle.load(CONTEXT_FILE, ExecutionContext)
    require_replayable(context, bundle)
    if context.scenario_sha256 != bundle.digest(SCENARIO_FILE):
        raise invalid("it is not the scenario that the trace began with", file=SCENARIO_FILE)
    scenario = _stored_scenario(bundle, expected)
    for mistake in mistakes(scenario):
        raise invalid(str(mistake), file=SCENARIO_FILE)
    replayer = _Replayer(set_stage(scenario, context.vehicle), Setup.of(context))
    end = None
    for line, event in enumerate(stored_events(bundle), 1):
        try:
            if end is not None or line > MAX_STEPS + 1:
                raise _Contradiction("an event follows the end of the run")
            end = replayer.check(event)
        except _Contradiction as error:
            raise invalid(str(error), file=EVENTS_FILE, line=line) from None
        except ConfigurationError as error:
            raise InvalidEvidenceError("the evidence is not valid", error.problems) from None
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise invalid(
                f"the event is malformed: {error!r}", file=EVENTS_FILE, line=line
            ) from None
    if end is None:
        raise invalid("the episode is incomplete: no event ends it", file=EVENTS_FILE)
    return replayer.pipeline.trace(end, stored_root(bundle))


class _Contradiction(Exception):
    pass


def _number(value: object) -> float:
    if not isinstance(value, float | int) or isinstance(value, bool) or abs(value) > _MAX_MAGNITUDE:
        raise TypeError(f"{value!r} is not a usable number")
    return float(value)


class _Replayer:
    def __init__(self, stage: Stage, setup: Setup) -> None:
        self.pipeline = Pipeline(stage, setup)
        self._stage = stage
        self._events = {path for path, event in all_events(stage.scenario.events)}

    def check(self, event: Json) -> Ending | None:
        pipeline, names = self.pipeline, self._stage.names
        state = event["state"]
        bodies = tuple(self._body(state[name]) if name in state else None for name in names)
        if bodies[0] is None:
            raise _Contradiction("the ego is missing")
        driver = event["raw_observation" if "raw_observation" in event else "observation"]["driver"]
        accel, steer, speed, *flags = DriverInputs(**driver)
        inputs = DriverInputs(_number(accel), _number(steer), _number(speed), *map(bool, flags))
        started, placed = tuple(event.get("started", ())), tuple(event.get("placed", ()))
        if not self._events.issuperset(started) or not set(names).issuperset(placed):
            raise _Contradiction("it names an event or actor that the scenario lacks")

        def answer(_: Observation) -> Action:
            return NO_ACTION if "end" in event else Action(**event["candidate"])

        step, end = pipeline.step(bodies, inputs, started, placed, self._may_stop(event), answer)
        self._check_motion(step)
        rebuilt = to_event(step, names, end.to_json() if end else None)
        if rebuilt != event:
            keys = [key for key in {**rebuilt, **event} if rebuilt.get(key) != event.get(key)]
            raise _Contradiction(f"{', '.join(keys)}: not what the stored state and candidate give")
        return end

    @staticmethod
    def _body(stored: Json) -> Body:
        return make_body(**{name: _number(value) for name, value in stored.items()})

    def _may_stop(self, event: Json) -> bool:
        """A stop trigger is taken on trust, if the scenario has one; a duration is checked."""
        scenario = self._stage.scenario
        claimed = "end" in event and event["end"]["reason"] == "stop_trigger"
        time_s = len(self.pipeline.steps) * scenario.step_s
        return claimed and (
            scenario.stop is not None or time_s >= (scenario.duration_s or math.inf) - 1e-6
        )

    def _check_motion(self, step: Step) -> None:
        stage = self._stage
        if not step.number:
            return
        if step.placed and not stage.scenario.events:
            raise _Contradiction(
                "an actor is placed, but the scenario has no event that could do so"
            )
        before = self.pipeline.steps[-2]
        if stage.names[0] not in step.placed:
            old, new, step_s = before.ego, step.ego, stage.scenario.step_s
            dx = new.x_m - old.x_m - 0.5 * (old.vx_mps + new.vx_mps) * step_s
            dy = new.y_m - old.y_m - 0.5 * (old.vy_mps + new.vy_mps) * step_s
            jolt = abs(new.speed_mps - old.speed_mps) > _MAX_ACCEL_MPS2 * step_s
            if jolt or hypot(dx, dy) > _POSITION_SLACK_M:
                raise _Contradiction("the ego's motion does not follow from its speed")
