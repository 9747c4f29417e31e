"""The resolved form of a scenario, which a bundle keeps."""

from __future__ import annotations

import functools

import attrs

from hermes_evidence._kit import documents
from hermes_sim.scenario.model import Scenario
from hermes_sim.world.roads import RoadMap


def dump_scenario(scenario: Scenario) -> bytes:
    """Self-contained YAML that `load_scenario` reads back to the same scenario."""
    head = documents.dump_yaml(attrs.evolve(scenario, road_map=None, resolved=True))
    roads = scenario.road_map
    return head + (_dump_roads(id(roads), roads) if roads else b"")


@functools.lru_cache(maxsize=16)
def _dump_roads(identity: int, roads: RoadMap) -> bytes:
    """By identity too, since equal maps may be spelt apart: 0.0 equals -0.0."""
    return documents.dump_yaml({"road_map": roads})
