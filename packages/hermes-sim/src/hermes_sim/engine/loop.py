"""The step loop, which is the engine's one way in."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager

from hermes_evidence._kit.encoding import sha256
from hermes_evidence.chain import ChainWriter
from hermes_sim.engine import storyboard
from hermes_sim.engine.pipeline import REPLAYED_VERSIONS, Answer, Pipeline
from hermes_sim.engine.simulator import Simulator
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.events import to_event
from hermes_sim.trace.files import context_file
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import Behaviour, Setup


def current_behaviour() -> Behaviour:
    return Behaviour(storyboard=storyboard.VERSION, **REPLAYED_VERSIONS)


def drive(
    stage: Stage,
    setup: Setup,
    controller: AbstractContextManager[Answer],
    simulator: Simulator,
    write: Callable[[bytes], object] | None = None,
) -> Trace:
    """Run to the end. It loads no code, opens no file and judges nothing.

    Args:
        stage: The scenario, joined with the car under test.
        setup: The seed, time limit, shield and faults. All of it goes into the trace root.
        controller: Gives what answers each observation. It is entered once the actors are in
            place, since a simulator's own policy reads them as it starts.
        simulator: The one that `setup` names, newly made for `stage`.
        write: Is given the event log, a line at a time.
    """
    board = storyboard.Storyboard(stage.scenario, stage.network, stage.boxes, stage.wheelbase_m)
    chain = ChainWriter(sha256(context_file(stage, setup)), write)
    simulator.place(board.bodies, ego_too=True)
    with controller as answer:
        return _loop(board, simulator, Pipeline(stage, setup), answer, chain, stage.names)


def _loop(
    board: storyboard.Storyboard,
    simulator: Simulator,
    pipeline: Pipeline,
    answer: Answer,
    chain: ChainWriter,
    names: tuple[str, ...],
) -> Trace:
    world, driver = board.world, board.driver
    crashed = False
    while True:
        # No event runs on the step of a crash, so none can teleport the evidence away.
        if not crashed:
            board.update()
        bodies, placed = board.bodies, tuple(world.placed)
        if placed:
            simulator.place(bodies, ego_too=names[0] in placed)
        inputs = driver.decide()
        may_stop = board.stop_requested and not board.action_pending
        step, ending = pipeline.step(bodies, inputs, tuple(board.started), placed, may_stop, answer)
        chain.append(to_event(step, names, ending.to_json() if ending else None))
        if ending:
            return pipeline.trace(ending, chain.root)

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
