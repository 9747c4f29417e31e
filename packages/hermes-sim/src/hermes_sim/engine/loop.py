"""The step loop, which is the engine's one way in."""

from __future__ import annotations

from contextlib import AbstractContextManager

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.engine import faults, sensing, shield, storyboard
from hermes_sim.engine.contacts import without
from hermes_sim.engine.pipeline import Answer, Ending, Pipeline, trace_of
from hermes_sim.engine.simulator import Simulator
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.files import context_file
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import Behaviour, Setup
from hermes_sim.world.bodies import Body
from hermes_sim.world.readings import Ground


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
    board = storyboard.Storyboard(stage, setup.seed)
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
    world, driver, truth = board.world, board.driver, pipeline.truth
    crashed = False
    ground: Ground | None = None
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
        scene, path = world.scene(), world.ego.path
        route = path.route if isinstance(path, LanePath) else ()
        step, ending = pipeline.step(
            bodies, scene, route, inputs, tuple(board.started), placed, may_stop, answer
        )
        if ending is not None:
            return ending

        executed = step.executed
        if executed.accel_mps2 is not None:
            driver.yield_pedals()
        if executed.steer_rad is not None:
            driver.wheel_was_taken = True
        if step.ground is not ground:
            ground = step.ground
            _feel(simulator, ground)
        board.move_others()
        ego = simulator.step(
            step.accel_demand_mps2,
            inputs.steer_rad if executed.steer_rad is None else executed.steer_rad,
            inputs.set_speed_mps < 0,
            board.bodies,
        )
        board.finish_step(ego, executed.warning)
        after, apart = board.bodies, world.scene().apart
        contact = truth.contacts.find(
            world.step, bodies, without(after, apart) if apart else after, ()
        )
        crashed = (contact or truth.hits_scenery(world.step, bodies[0], ego)) is not None


def _feel(simulator: Simulator, ground: Ground | None) -> None:
    if (feel := getattr(simulator, "feel", None)) is None:
        why = "the road has a slope, or friction that changes, and the simulator has no `feel`"
        what = f"the simulator {simulator.name} cannot represent this run"
        raise ConfigurationError(what, why, fix="use --simulator kinematic")
    feel(ground)
