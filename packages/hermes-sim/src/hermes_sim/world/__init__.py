"""The physical world: bodies, the car under test, roads, and what can be observed of them."""

from hermes_sim.world.actuators import Actuators
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.boxes import Box
from hermes_sim.world.outlines import (
    Outline,
    centre,
    clearance,
    half_extent,
    overlap_interval,
    time_to_contact,
)
from hermes_sim.world.readings import Ground, LaneState
from hermes_sim.world.roads import Road, SimpleRoad
from hermes_sim.world.vehicle import GRAVITY_MPS2

__all__ = [
    "GRAVITY_MPS2",
    "Actuators",
    "Body",
    "Box",
    "Ground",
    "LaneState",
    "Outline",
    "Road",
    "SimpleRoad",
    "centre",
    "clearance",
    "half_extent",
    "make_body",
    "overlap_interval",
    "time_to_contact",
]
