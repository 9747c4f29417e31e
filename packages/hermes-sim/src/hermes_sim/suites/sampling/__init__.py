"""A suite as a distribution, for a caller that chooses each case and its seed itself."""

from hermes_sim.formats.spaces import Law
from hermes_sim.suites.sampling.population import Choice, Measured, Part, Population
from hermes_sim.suites.sampling.stored import StoredPopulation

__all__ = ["Choice", "Law", "Measured", "Part", "Population", "StoredPopulation"]
