"""Scenario files, YAML or OpenSCENARIO, read into the one scenario model."""
