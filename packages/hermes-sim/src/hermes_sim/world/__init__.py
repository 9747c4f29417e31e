"""The physical world: bodies, the car under test, roads, and what can be observed of them."""

from hermes_sim.world.bodies import (
    Body,
    Box,
    centre,
    clearance,
    half_extent,
    make_body,
    overlap_interval,
    time_to_contact,
)
from hermes_sim.world.observation import LaneState
from hermes_sim.world.roads import Road, SimpleRoad
from hermes_sim.world.vehicle import GRAVITY_MPS2, Actuators

__all__ = [
    "GRAVITY_MPS2",
    "Actuators",
    "Body",
    "Box",
    "LaneState",
    "Road",
    "SimpleRoad",
    "centre",
    "clearance",
    "half_extent",
    "make_body",
    "overlap_interval",
    "time_to_contact",
]
