"""Set a scenario's actors beside the poses that esmini gave for them, each second."""

import math

from hermes_sim.engine.storyboard import Storyboard
from hermes_sim.scenario.stage import set_stage
from hermes_sim.simulators.kinematic import Kinematic

NEAR_M = 0.5


def seconds_of(scenario, count):
    """As `cruise` drives it on level ground, but going on through any contact."""
    stage = set_stage(scenario)
    board, car = Storyboard(stage), Kinematic(stage, 0)
    world, steps = board.world, round(1 / scenario.step_s)
    for step in range(count * steps - steps + 1):
        board.update()
        car.place(board.bodies, ego_too=scenario.ego in world.placed)
        if not step % steps:
            yield dict(zip(stage.names, board.bodies, strict=True))
        driver = board.driver.decide()
        board.move_others()
        reverse = driver.set_speed_mps < 0
        board.finish_step(car.step(driver.accel_mps2, driver.steer_rad, reverse, ()), 0)


def own_name(scenario, name):
    """esmini adds a plus to a vehicle's name for each trailer that is defined inside it."""
    if name in scenario.actors or not name.endswith("+"):
        return name
    tractor = scenario.actors.get(own_name(scenario, name[:-1]))
    return tractor and tractor.trailer


def distances(scenario, poses):
    """(second, actor, metres) for every actor but the ego. One that we lack is infinitely far."""
    for second, bodies in enumerate(seconds_of(scenario, len(poses))):
        for name, (x, y, *_) in poses[str(second)].items():
            if name != scenario.ego:
                body = bodies.get(own_name(scenario, name))
                yield second, name, math.dist(body[:2], (x, y)) if body else math.inf
