"""Many cases, run in parallel to one sealed bundle."""

from hermes_sim.suites.evidence.inputs import SuiteInputs
from hermes_sim.suites.evidence.results import SuiteResult, open_suite
from hermes_sim.suites.exam import Exam
from hermes_sim.suites.execute.jobs import DEFAULT_CASE_TIMEOUT_S
from hermes_sim.suites.plan.definition import Entry, Suite
from hermes_sim.suites.plan.planning import count_cases
from hermes_sim.suites.plan.validation import validate
from hermes_sim.suites.rows import SUITE_KIND, CaseRow, CaseRows
from hermes_sim.suites.running import run_suite

__all__ = [
    "DEFAULT_CASE_TIMEOUT_S",
    "SUITE_KIND",
    "CaseRow",
    "CaseRows",
    "Entry",
    "Exam",
    "Suite",
    "SuiteInputs",
    "SuiteResult",
    "count_cases",
    "open_suite",
    "run_suite",
    "validate",
]
