"""The step loop, which is the engine's one way in."""

from __future__ import annotations

from contextlib import AbstractContextManager

from hermes_evidence._kit.encoding import sha256
from hermes_sim.engine import faults, sensing, shield, storyboard
from hermes_sim.engine.pipeline import Answer, Ending, Pipeline, trace_of
from hermes_sim.engine.simulator import Simulator
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.files import context_file
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import Behaviour, Setup
from hermes_sim.world.bodies import Body


def current_behaviour() -> Behaviour:
    return Behaviour(
        storyboard=storyboard.VERSION,
        sensor=sensing.VERSION,
        shield=shield.VERSION,
        faults=faults.VERSION,
    )


def drive(
    stage: Stage,
    setup: Setup,
    controller: AbstractContextManager[Answer],
    simulator: Simulator,
    genesis: str | None = None,
) -> Trace:
    """Run to the end. It loads no code, opens no file and judges nothing.

    Args:
        stage: The scenario, joined with the car under test.
        setup: The seed, time limit, shield and faults. All of it goes into the trace root.
        controller: Gives what answers each observation. It is entered once the actors are in
            place, since a simulator's own policy reads them as it starts.
        simulator: The one that `setup` names, newly made for `stage`.
        genesis: The digest of the inputs as a bundle stored them, for a run that is derived again.
    """
    board = storyboard.Storyboard(stage.scenario, stage.network, stage.boxes, stage.wheelbase_m)
    pipeline = Pipeline(stage, setup)
    simulator.place(board.bodies, ego_too=True)
    with controller as answer:
        ending = _loop(board, simulator, pipeline, answer, stage.names)
    genesis = genesis or sha256(context_file(setup, sha256(stage.resolved)))
    return trace_of(stage, setup, pipeline.columns, ending, genesis)


def _loop(
    board: storyboard.Storyboard,
    simulator: Simulator,
    pipeline: Pipeline,
    answer: Answer,
    names: tuple[str, ...],
) -> Ending:
    world, driver = board.world, board.driver
    crashed = False
    ego: Body | None = None
    while True:
        # No event runs on the step of a crash, so none can teleport the evidence away.
        if not crashed:
            board.update()
        bodies, placed = board.bodies, tuple(world.placed) if world.placed else ()
        if placed:
            simulator.place(bodies, ego_too=names[0] in placed)
            if ego is not None and names[0] in placed:
                pipeline.columns.moved[len(pipeline.columns)] = ego
        inputs = driver.decide()
        may_stop = board.stop_requested and not board.action_pending
        step, ending = pipeline.step(bodies, inputs, tuple(board.started), placed, may_stop, answer)
        if ending is not None:
            return ending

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
