"""OpenDRIVE maps."""

from hermes_sim.formats.openscenario.opendrive.maps import MapFile, read_map

__all__ = ["MapFile", "read_map"]
