"""For packages that build on the lab, as hermes-adas does: play and judge without storing, write
scenarios in code, and read a bundle's inputs. To run scenarios, `hermes_sim` itself is enough.
"""

from hermes_sim.evaluation.runner import RunChoices
from hermes_sim.formats.checks import check_scenario_files
from hermes_sim.formats.files import DiskFiles, StoredFiles, scenario_files
from hermes_sim.formats.loading import open_source
from hermes_sim.formats.reading import ReadOptions, ScenarioSource, Values
from hermes_sim.judging import judge
from hermes_sim.judging.domain import why_outside
from hermes_sim.policies.loading import ConfigLike, PolicyLike
from hermes_sim.runs.replay import replay
from hermes_sim.runs.verifying import confirmed
from hermes_sim.scenario import actions, positions
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.conditions import TimeIs
from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.scenario.faults import GhostObject, Window, combine
from hermes_sim.scenario.model import MAX_ACTORS, Actor, Event, Needs, OperatingDomain, time_at
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.execute.jobs import DEFAULT_CASE_TIMEOUT_S
from hermes_sim.suites.rows import ROWS_FILE
from hermes_sim.trace.files import EVENTS_FILE, RUN_KIND
from hermes_sim.trace.setup import DEFAULT_MAX_TIME_S, PolicyIdentity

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
    "ReadOptions",
    "RunChoices",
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
    "judge",
    "open_source",
    "positions",
    "replay",
    "scenario_files",
    "time_at",
    "why_outside",
]
