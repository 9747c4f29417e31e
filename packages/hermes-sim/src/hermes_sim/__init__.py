"""Scenario in, driving evidence out. Simulation only: nothing here connects to a vehicle.

Authors of policies, verifiers, simulators and pages also use the submodules `bodies`, `figures`,
`observation`, `review`, `simulators`, `suites`, `toolkit`, `vehicle` and `cli.options`.
"""

from hermes_sim.evaluation.results import Evaluation
from hermes_sim.evaluation.runner import Runner, evaluate
from hermes_sim.formats.loading import load_scenario
from hermes_sim.policies import Policy, PolicyContext
from hermes_sim.runs.results import Run, open_run, run
from hermes_sim.scenario.faults import Faults
from hermes_sim.scenario.model import Scenario
from hermes_sim.shield import ShieldConfig
from hermes_sim.suites import Suite, SuiteResult, open_suite, run_suite
from hermes_sim.trace.drive import Drive
from hermes_sim.trace.model import Step, Trace
from hermes_sim.world.observation import Action, DetectedObject, Observation
from hermes_sim.world.vehicle import Vehicle

__version__ = "0.1.0+hermes"

__all__ = [
    "Action",
    "DetectedObject",
    "Drive",
    "Evaluation",
    "Faults",
    "Observation",
    "Policy",
    "PolicyContext",
    "Run",
    "Runner",
    "Scenario",
    "ShieldConfig",
    "Step",
    "Suite",
    "SuiteResult",
    "Trace",
    "Vehicle",
    "evaluate",
    "load_scenario",
    "open_run",
    "open_suite",
    "run",
    "run_suite",
]
