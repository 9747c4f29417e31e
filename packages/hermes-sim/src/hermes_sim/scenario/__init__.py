"""The parts of a scenario. Its `actions`, `conditions`, `positions` and `faults` have the rest."""

from hermes_sim.scenario.diversion import Diversion
from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.scenario.model import MAX_ACTORS, Actor, Event, Needs, OperatingDomain, Requirement
from hermes_sim.world.clock import time_at

__all__ = [
    "MAX_ACTORS",
    "Actor",
    "Diversion",
    "Event",
    "Needs",
    "OperatingDomain",
    "Requirement",
    "dump_scenario",
    "time_at",
]
