"""OpenSCENARIO 1.0 to 1.3 and OpenDRIVE, read into the scenario model."""

from hermes_sim.formats.openscenario.source import OpenScenarioSource
from hermes_sim.formats.openscenario.xml import Node, parse_xml

__all__ = ["Node", "OpenScenarioSource", "parse_xml"]
