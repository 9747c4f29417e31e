"""Your own city: import its map and trips, calibrate its travel times, and write a scenario."""

from hermes_fleet.cities.calibrating import calibrate
from hermes_fleet.cities.demand_import import import_demand
from hermes_fleet.cities.network_import import import_network
from hermes_fleet.cities.reports import Report
from hermes_fleet.cities.starting import init_scenario

__all__ = ["Report", "calibrate", "import_demand", "import_network", "init_scenario"]
