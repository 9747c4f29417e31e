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

MIN_FRICTION, MAX_FRICTION = 0.01, 2.0


@frozen
class Stage:
    """`names`, `kinds` and `boxes` have the ego first. `vehicle` is complete, on this road.

    `tyre_friction` is the car's own, before any road has scaled it.
    """

    scenario: Scenario
    vehicle: Vehicle
    wheelbase_m: float
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    boxes: tuple[Box, ...]
    tyre_friction: float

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
    tyres = vehicle.friction
    friction = min(tyres * scenario.friction_scale * _common_friction(scenario), MAX_FRICTION)
    vehicle = attrs.evolve(vehicle, box=boxes[0], wheelbase_m=wheelbase_m, friction=friction)
    kinds = tuple(actor.kind for actor in actors)
    return Stage(scenario, vehicle, wheelbase_m, names, kinds, tuple(boxes), tyres)


def _common_friction(scenario: Scenario) -> float:
    """The friction that every drivable lane has all along, or else 1."""
    network = network_of(scenario.roads)
    if network.is_even:
        return 1.0
    found = {
        road.friction(lane.id, s)
        for road in network.roads.values()
        for section in road.description.sections
        for lane in section.lanes
        for s in (section.s_m, *(section.s_m + patch.s_m for patch in lane.surface or ()))
        if lane.id in (spans := road.lanes(s)) and spans[lane.id].drivable
    }
    return max(found.pop(), MIN_FRICTION) if len(found) == 1 else 1.0
