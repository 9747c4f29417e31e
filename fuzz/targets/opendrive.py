"""A map is refused with a message, or every point of its roads is finite and can be found."""

import math
from pathlib import Path

from mutators import Change, xml

from hermes_evidence import HermesError
from hermes_sim.formats.openscenario import parse_xml
from hermes_sim.formats.openscenario.opendrive import read_map
from hermes_sim.world.roads.fixtures import Fixtures
from hermes_sim.world.roads.network import Leg, Network
from hermes_sim.world.roads.stops import Stops


def seeds() -> list[bytes]:
    return [(Path(__file__).parents[1] / "seeds" / "roads.xodr").read_bytes()]


def changer(seeds: list[bytes]) -> Change:
    return xml(seeds)


def check(data: bytes) -> bool:
    try:
        found = read_map(parse_xml(data, "roads.xodr"))
        if found.refusals:
            return False
        network = Network(found.roads)
        assert all(math.isfinite(each.body.x_m) for each in Fixtures(network).all)
        assert all(math.isfinite(stop.s_m) for stop in Stops(network).all)
        for road in network.roads.values():
            for s in (0.0, road.length / 3, road.length):
                x, y, heading, *_ = road.curve.at(s)
                centres = [road.centre(lane, s) for lane in road.lanes(s)]
                assert all(map(math.isfinite, (x, y, heading, *centres))), road.id
                assert network.locate(x, y, heading), road.id
                road.drivable_edges(s, 0.0)
                road.carry_lane(-1, 0.0, s)
            for direction in (1, -1):
                network.onward(Leg(road, direction), -direction)
    except HermesError:
        return False
    return True
