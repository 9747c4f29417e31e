"""Simulators move the ego. Register one in the `hermes.simulators` entry-point group."""

from hermes_sim.engine.simulator import Simulator
from hermes_sim.scenario.stage import Stage

__all__ = ["Simulator", "Stage"]
