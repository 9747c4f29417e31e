"""Play stored actions again with today's engine. No code that a bundle names is loaded."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import attrs

from hermes_evidence._kit.errors import HermesError
from hermes_sim.engine.loop import current_behaviour, drive
from hermes_sim.engine.simulator import Simulator
from hermes_sim.scenario.stage import Stage
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.trace.model import Trace
from hermes_sim.trace.recording import Recording
from hermes_sim.trace.setup import Setup
from hermes_sim.world.action import Action
from hermes_sim.world.bodies import Body, could_follow
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import Ground

SIMULATOR_VERSION = Kinematic.version


class Underivable(Exception):
    """The stored actions give no whole run of these inputs."""


def changed_parts(setup: Setup) -> dict[str, int]:
    """The stored version of each part of the engine that has another version today."""
    stored, today = attrs.asdict(setup.behaviour), attrs.asdict(current_behaviour())
    if setup.simulator.is_built_in:
        stored["simulator"], today["simulator"] = setup.simulator.version, SIMULATOR_VERSION
    return {part: version for part, version in stored.items() if version != today[part]}


def origin_of(setup: Setup, format_version: int) -> str:
    """Why today's engine need not agree with a bundle, or nothing if it must."""
    parts = [f"version {version} of the {part}" for part, version in changed_parts(setup).items()]
    if parts:
        return f"it was run with {' and '.join(parts)}"
    return "it was stored in format 1" if format_version == 1 else ""


def derive(stage: Stage, setup: Setup, recording: Recording, genesis: str) -> Trace:
    """The run that these inputs and actions give. It must use every action, and need no more."""
    simulator: Simulator
    if setup.simulator.is_built_in:
        simulator = Kinematic(stage, setup.seed)
    else:
        simulator = _StoredMotion(stage, setup.seed, recording.motion or ())
    trace = play_actions(stage, setup, recording.actions, simulator, genesis)
    if len(trace.steps) <= len(recording.actions):
        raise Underivable(f"the run ends at step {len(trace.steps) - 1}, but more is stored")
    return trace


def play_actions(
    stage: Stage, setup: Setup, actions: Iterable[Action], simulator: Simulator, genesis: str
) -> Trace:
    remaining = iter(actions)

    def answer(observation: Observation) -> Action:
        if (action := next(remaining, None)) is None:
            why = f"it is incomplete: the run does not end at {observation.time_s:g} s, as stored"
            raise Underivable(why)
        return action

    try:
        return drive(stage, setup, contextlib.nullcontext(answer), simulator, genesis)
    except (HermesError, ArithmeticError, ValueError) as error:
        raise Underivable(f"its inputs cannot be played: {error}") from None


class _StoredMotion:
    """Stands in for a simulator that is not built in, by giving back what that one gave."""

    name: ClassVar[str] = "stored"
    version: ClassVar[int] = 1

    def __init__(self, stage: Stage, seed: int, motion: Iterable[Body] = ()) -> None:
        self._step_s, self._motion = stage.scenario.step_s, iter(motion)
        self._ego: Body | None = None

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        if ego_too:
            self._ego = bodies[0]

    def feel(self, ground: Ground | None) -> None:
        pass

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        old, new = self._ego, next(self._motion, None)
        if old is None or new is None or not could_follow(old, new, self._step_s):
            raise Underivable("the ego's motion does not follow from its speed")
        self._ego = new
        return new

    def close(self) -> None:
        pass
