"""For packages that build on the lab, as hermes-adas does: play and judge without storing, write
scenarios in code, and read a bundle's inputs. To run scenarios, `hermes_sim` itself is enough.
"""

from hermes_sim.faults.config import GhostObject, Window, combine
from hermes_sim.judging import judge
from hermes_sim.judging.domain import why_outside
from hermes_sim.policies.loading import ConfigLike, PolicyLike, PolicySpec, load_policy
from hermes_sim.runs.context import DEFAULT_MAX_TIME_S, EVENTS_FILE, RUN_KIND, PolicyIdentity
from hermes_sim.runs.kind import confirmed
from hermes_sim.runs.options import RunChoices, RunOptions, run_options
from hermes_sim.runs.playing import play
from hermes_sim.runs.replay import replay
from hermes_sim.runs.rerunning import options_for
from hermes_sim.runs.results import record
from hermes_sim.scenario import actions, positions
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.checks import check_scenario_files
from hermes_sim.scenario.conditions import TimeIs
from hermes_sim.scenario.files import DiskFiles, StoredFiles, scenario_files
from hermes_sim.scenario.loading import dump_scenario, open_source
from hermes_sim.scenario.model import MAX_ACTORS, Actor, Event, Needs, OperatingDomain, time_at
from hermes_sim.scenario.reading import ReadOptions, ScenarioSource, Values
from hermes_sim.suites.jobs import DEFAULT_CASE_TIMEOUT_S
from hermes_sim.suites.rows import ROWS_FILE
from hermes_sim.suites.running import executor_for
from hermes_sim.suites.stored import StoredSuite

__all__ = [
    "DEFAULT_CASE_TIMEOUT_S",
    "DEFAULT_MAX_TIME_S",
    "EVENTS_FILE",
    "MAX_ACTORS",
    "ROWS_FILE",
    "RUN_KIND",
    "Actor",
    "ConfigLike",
    "DiskFiles",
    "Event",
    "GhostObject",
    "Needs",
    "OperatingDomain",
    "PolicyIdentity",
    "PolicyLike",
    "PolicySpec",
    "ReadOptions",
    "RunChoices",
    "RunOptions",
    "ScenarioAction",
    "ScenarioSource",
    "StoredFiles",
    "StoredSuite",
    "TimeIs",
    "Values",
    "Window",
    "actions",
    "check_scenario_files",
    "combine",
    "confirmed",
    "dump_scenario",
    "executor_for",
    "judge",
    "load_policy",
    "open_source",
    "options_for",
    "play",
    "positions",
    "record",
    "replay",
    "run_options",
    "scenario_files",
    "time_at",
    "why_outside",
]
