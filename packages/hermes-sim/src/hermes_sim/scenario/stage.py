"""A scenario joined with the car under test."""

from __future__ import annotations

import functools

import attrs
from attrs import frozen

from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.scenario.model import DEFAULT_BOXES, Scenario
from hermes_sim.world.boxes import Box
from hermes_sim.world.roads import Network, network_of
from hermes_sim.world.vehicle import Vehicle


@frozen
class Stage:
    """`names`, `kinds` and `boxes` have the ego first. `vehicle` is complete, on this road."""

    scenario: Scenario
    vehicle: Vehicle
    wheelbase_m: float
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    boxes: tuple[Box, ...]

    @property
    def network(self) -> Network:
        return network_of(self.scenario.roads)

    @functools.cached_property
    def resolved(self) -> bytes:
        """The scenario as a bundle stores it."""
        return dump_scenario(self.scenario)


def set_stage(scenario: Scenario, vehicle: Vehicle | None = None) -> Stage:
    """The user's vehicle wins. Without one, the scenario's ego may lower the default limits."""
    names = scenario.actor_names
    actors = [scenario.actors[name] for name in names]
    boxes = [actor.box or DEFAULT_BOXES[actor.kind] for actor in actors]
    ego = actors[0]
    if vehicle is None:
        default = Vehicle()
        decel = min(default.brakes.max_decel_mps2, ego.max_decel_mps2 or float("inf"))
        vehicle = Vehicle(
            max_accel_mps2=min(default.max_accel_mps2, ego.max_accel_mps2 or float("inf")),
            brakes=attrs.evolve(default.brakes, max_decel_mps2=decel),
        )
    boxes[0] = vehicle.box or boxes[0]
    wheelbase_m = (
        vehicle.wheelbase_m or ego.wheelbase_m or min(max(0.6 * boxes[0].length_m, 0.1), 30.0)
    )
    friction = min(vehicle.friction * scenario.friction_scale, 2.0)
    vehicle = attrs.evolve(vehicle, box=boxes[0], wheelbase_m=wheelbase_m, friction=friction)
    return Stage(scenario, vehicle, wheelbase_m, names, tuple(a.kind for a in actors), tuple(boxes))
