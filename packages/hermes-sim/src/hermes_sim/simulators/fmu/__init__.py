"""The user's own vehicle model, as an FMI 2 or 3 co-simulation unit."""

from hermes_sim.simulators.fmu.adapter import FmuSimulator

__all__ = ["FmuSimulator"]
