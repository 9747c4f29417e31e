"""The names that the manual and starter files of 0.1.0 show for the driving lab still import.

Unlike public-api.txt, no tool writes this list, so a move cannot update it by accident.
"""

import pkgutil

import pytest

SHOWN = {
    "hermes_sim": "Action Observation PolicyContext open_run run run_suite",
    "hermes_sim.figures": "timeline",
    "hermes_sim.simulators.smoke": "smoke_test",
    "hermes_adas": "assess check_citations find_threats search triage RefusedError",
    "hermes_adas.agent": "Settings Settings.load Toolbox Toolbox.call",
    "hermes_adas.regression": "approve draft promote validate",
    "hermes_workbench": "write_report write_site",
}


@pytest.mark.parametrize(
    "name", [f"{module}:{name}" for module, names in SHOWN.items() for name in names.split()]
)
def test_a_name_of_the_first_release_can_be_called(name):
    # A folder named as a function would hide it, and a module cannot be called.
    assert callable(pkgutil.resolve_name(name))
