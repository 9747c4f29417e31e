"""Roads: their stored description, their geometry, and where on them a vehicle is."""

from hermes_sim.world.roads.curves import Curve
from hermes_sim.world.roads.description import RoadMap, SimpleRoad
from hermes_sim.world.roads.network import LaneSpan, Network, Road, network_of

__all__ = ["Curve", "LaneSpan", "Network", "Road", "RoadMap", "SimpleRoad", "network_of"]
