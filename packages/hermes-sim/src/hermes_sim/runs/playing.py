"""The step loop."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document, sha256
from hermes_evidence._kit.errors import ConfigurationError, HermesError, OperationalError, suggest
from hermes_evidence._kit.plugins import user_code_error, user_code_errors
from hermes_evidence._kit.user_code import PinnedCode, Started, apart
from hermes_evidence.chain import ChainWriter
from hermes_sim import storyboard
from hermes_sim.faults.config import combine
from hermes_sim.observation import Action, Observation
from hermes_sim.policies import Policy, PolicyContext
from hermes_sim.policies.external.controller import Controller
from hermes_sim.runs.context import (
    CONTEXT_FILE,
    MAX_STEPS,
    SCENARIO_FILE,
    TRACE_FILE,
    Behaviour,
    ExecutionContext,
    SimulatorIdentity,
)
from hermes_sim.runs.events import end_to_json, to_event
from hermes_sim.runs.options import RunOptions
from hermes_sim.runs.pipeline import REPLAYED_VERSIONS, Pipeline
from hermes_sim.runs.trace import Trace
from hermes_sim.scenario.loading import dump_scenario
from hermes_sim.scenario.model import Scenario
from hermes_sim.simulators import Simulator, simulator_class
from hermes_sim.stage import Stage, set_stage


def current_behaviour() -> Behaviour:
    return Behaviour(storyboard=storyboard.VERSION, **REPLAYED_VERSIONS)


def setup_fields(options: RunOptions, simulator: SimulatorIdentity) -> dict[str, Any]:
    """The fields of the `Setup` that a run or a suite stores."""
    return {
        "seed": options.seed,
        "max_time_s": options.max_time_s,
        "behaviour": options.labelled_as or current_behaviour(),
        "simulator": simulator,
        "policy": options.policy.identity,
        "vehicle": options.vehicle,
        "shield": options.shield,
        "faults": options.faults,
    }


@frozen
class Played:
    """`files` are the inputs and the trace root, as a bundle stores them.

    `log` is the start and end of an external controller's standard error, and `files_read` has the
    digests, by path, of the data files that a Python controller read. Neither is evidence.
    """

    trace: Trace
    files: dict[str, bytes]
    log: bytes = b""
    files_read: dict[str, str] = field(factory=dict)


def play(
    scenario: Scenario, options: RunOptions, write: Callable[[bytes], object] | None = None
) -> Played:
    """Run to the end, passing the event log to `write`. It judges nothing.

    Code that was named by its file or module runs in a worker process.
    """
    if not isinstance(options.policy.code, PinnedCode):
        return _play(scenario, options, write)
    played, events = apart(_play_job, (scenario, options, bool(write)), what="the policy failed")
    if write:
        write(events)
    return played


def _play_job(job: tuple[Scenario, RunOptions, bool]) -> tuple[Played, bytes]:
    scenario, options, wants_events = job
    events = io.BytesIO()
    return _play(scenario, options, events.write if wants_events else None), events.getvalue()


def _play(
    scenario: Scenario, options: RunOptions, write: Callable[[bytes], object] | None
) -> Played:
    stage = set_stage(scenario, options.vehicle)
    _check(stage, options)
    board = storyboard.Storyboard(scenario, stage.network, stage.boxes, stage.wheelbase_m)
    resolved = dump_scenario(scenario)
    with contextlib.closing(simulator_class(options.simulator)(stage, options.seed)) as simulator:
        identity = SimulatorIdentity(
            name=simulator.name, version=simulator.version, settings=dict(simulator.settings)
        )
        context = ExecutionContext(
            scenario_sha256=sha256(resolved), **setup_fields(options, identity)
        )
        stored_context = encode_document(to_plain(context))
        chain = ChainWriter(sha256(stored_context), write)
        simulator.place(board.bodies, ego_too=True)
        with (
            options.policy.started(options.seed) as (factory, start),
            _running_policy(factory, stage, options, simulator) as policy,
        ):
            trace = _loop(stage, board, simulator, policy, start, Pipeline(stage, context), chain)
    root = f"{trace.sha256}\n".encode()
    files = {SCENARIO_FILE: resolved, CONTEXT_FILE: stored_context, TRACE_FILE: root}
    log = policy.log if isinstance(policy, Controller) else b""
    return Played(trace, files, log, start.files_read)


def _check(stage: Stage, options: RunOptions) -> None:
    what, policy = "cannot run", options.policy
    if options.max_time_s / stage.scenario.step_s > MAX_STEPS:
        why = f"{options.max_time_s:g} s is more than {MAX_STEPS:,} steps"
        raise ConfigurationError(what, why, fix="lower --max-time")
    faults = combine(stage.scenario.faults, options.faults)
    for missed in (faults.missed_objects if faults else None) or ():
        if missed.actor is not None and missed.actor not in stage.names[1:]:
            why = f"a fault names {missed.actor}, which is not another actor of this scenario"
            raise ConfigurationError(what, why, fix=suggest(missed.actor, stage.names[1:]))
    if native := policy.native_simulator:
        name = policy.identity.name
        if native != options.simulator:
            raise ConfigurationError(
                what, f"{name} runs only on {native}", fix=f"add --simulator {native}"
            )
        if faults and faults.on_observations:
            unseen = ", ".join(faults.on_observations)
            why = f"{name} reads the simulator, so the observation faults {unseen} would miss it"
            raise ConfigurationError(what, why, fix="use action faults only, or another policy")


@contextlib.contextmanager
def _running_policy(
    factory: Callable[[], Policy], stage: Stage, options: RunOptions, simulator: Simulator
) -> Iterator[Policy]:
    spec = options.policy
    context = PolicyContext(
        step_s=stage.scenario.step_s,
        seed=options.seed,
        vehicle=stage.vehicle,
        config=spec.config(factory),
        simulator=simulator if spec.native_simulator else None,
    )
    with user_code_errors("the policy failed to start"):
        policy = factory()
    close = getattr(policy, "close", lambda: None)
    try:
        with user_code_errors("the policy failed to start"):
            policy.reset(context)
        yield policy
    except BaseException:
        with contextlib.suppress(Exception):  # The first failure is the one to report.
            close()
        raise
    with user_code_errors("the policy failed to close"):
        close()


def _ask(policy: Policy, observation: Observation) -> Action:
    try:
        action = policy.act(observation)
    except HermesError:
        raise
    except (Exception, SystemExit) as error:
        raise user_code_error(f"the policy failed at {observation.time_s:g} s", error) from None
    if not isinstance(action, Action):
        why = f"act() returned {type(action).__name__}"
        fix = "return hermes_sim.Action(...); Action() leaves the driving to the script"
        raise OperationalError(f"the policy failed at {observation.time_s:g} s", why, fix=fix)
    return action


def _loop(
    stage: Stage,
    board: storyboard.Storyboard,
    simulator: Simulator,
    policy: Policy,
    start: Started,
    pipeline: Pipeline,
    chain: ChainWriter,
) -> Trace:
    world, names, driver = board.world, stage.names, board.driver
    crashed = False
    while True:
        # No event runs on the step of a crash, so none can teleport the evidence away.
        if not crashed:
            board.update()
        bodies, placed = board.bodies, tuple(world.placed)
        if placed:
            simulator.place(bodies, ego_too=names[0] in placed)
        inputs = driver.decide()
        observation = pipeline.observe(bodies, inputs, placed)
        end = pipeline.ending(may_stop=board.stop_requested and not board.action_pending)
        if end is not None:
            step = pipeline.complete(None, tuple(board.started))
            chain.append(to_event(step, names, end_to_json(end, pipeline.never_fired())))
            return pipeline.trace(end, chain.root)
        step = pipeline.complete(_ask(policy, observation), tuple(board.started))
        start.answered()
        chain.append(to_event(step, names))

        executed = step.executed
        if executed.accel_mps2 is not None:
            driver.yield_pedals()
        board.move_others()
        ego = simulator.step(
            step.accel_demand_mps2,
            inputs.steer_rad if executed.steer_rad is None else executed.steer_rad,
            inputs.set_speed_mps < 0,
            board.bodies,
        )
        board.finish_step(ego, executed.warning)
        crashed = pipeline.contacts.find(world.step, bodies, board.bodies, ()) is not None
