"""Drives that Hermes did not run: judge a log, replay it, and fit a car to it."""

from hermes_sim.drives.fitting import BrakeFit, fit_brakes
from hermes_sim.drives.folders import log_files
from hermes_sim.drives.kind import RecordedDriveKind
from hermes_sim.drives.outputs import draft_map
from hermes_sim.drives.replaying import LoggedScenario, make_scenario
from hermes_sim.drives.results import RecordedDrive, judge_log, open_drive
from hermes_sim.drives.sources import LogSource
from hermes_sim.drives.traces import RecordedTrace
from hermes_sim.formats.logs.maps import LogMap

__all__ = [
    "BrakeFit",
    "LogMap",
    "LogSource",
    "LoggedScenario",
    "RecordedDrive",
    "RecordedDriveKind",
    "RecordedTrace",
    "draft_map",
    "fit_brakes",
    "judge_log",
    "log_files",
    "make_scenario",
    "open_drive",
]
