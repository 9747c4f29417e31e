"""Scenario files, YAML or OpenSCENARIO, read into the one scenario model."""

from hermes_sim.formats.files import scenario_files
from hermes_sim.formats.loading import open_scenario, parse_scenario
from hermes_sim.formats.reading import ScenarioSource, Values

__all__ = ["ScenarioSource", "Values", "open_scenario", "parse_scenario", "scenario_files"]
