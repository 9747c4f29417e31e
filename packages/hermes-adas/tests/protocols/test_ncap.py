"""Euro NCAP's calculator is the judge here, used only through its functions."""

import random
import subprocess
import sys

import pandas
import pytest
from euroncap_rating_2026.common import PredictionColor
from euroncap_rating_2026.crash_avoidance import data_model, matrix_processing
from euroncap_rating_2026.crash_avoidance import test_info as calculator

from hermes_adas import assess, load_protocol
from hermes_adas.protocols.planning import Selection
from hermes_adas.protocols.scoring import score
from hermes_adas.shipped import PROTOCOL_SCENARIOS, STARTER_FILES
from hermes_sim import load_scenario
from hermes_sim.suites import CaseRow

NCAP = load_protocol("euro-ncap-2026")
TESTS = {test.id: test for test in NCAP.tests}
MY_AEB = f"{STARTER_FILES / 'policies' / 'my_aeb.py'}:MyAeb"
# The calculator's head-on scale ends here: it calls a larger speed reduction red. We do not.
TOP_REDUCTION_KPH = 30


def their_name(test):
    return f"{test.id} day" if test.title.endswith("by day") else test.id


@pytest.fixture(scope="module")
def their_grid(tmp_path_factory):
    """A test's points in the calculator's own template, by band, row and column."""
    folder = tmp_path_factory.mktemp("calculator")
    command = [sys.executable, "-m", "euroncap_rating_2026", "crash_avoidance", "generate-template"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    names = ["FC - Car & PTW pred.", "FC - Ped & Cyc pred."]
    sheets = pandas.read_excel(folder / "ca_template.xlsx", sheet_name=names)

    def grid(test):
        name, sheet = their_name(test), sheets[names[test.id[1] in "PB"]].astype(object)
        at = matrix_processing.get_matrix_indices(sheet, name)
        rows = slice(at["start_row"], at["start_row"] + at["n_rows"])
        sheet.iloc[rows, at["start_col"] : at["start_col"] + at["n_cols"]] = "Green"
        if "FCW" in test.bands:  # The maker fills in the function of the last four rows.
            sheet.iloc[rows.stop - 4 : rows.stop, 2] = "FCW"
        points = matrix_processing.get_test_matrix(sheet, name, data_model.StageSubelementKey.FC)
        column = {"impact_percent": "Impact location", "target_kph": "Target speed"}[
            test.columns[0]
        ]

        def key(said):
            speed, other = (int(said[n].strip("% km/h")) for n in ("VUT speed", column))
            return "FCW" if said.get("Function") == "FCW" else "", (speed,), (other,)

        return {key(point.attributes): point for point in points}

    return grid


def assert_agrees(result, their_grid):
    points, name = their_grid(result.test), their_name(result.test)
    assert {cell.cell[:3] for cell in result.cells} == points.keys()
    for cell in result.cells:
        point, value = points[cell.cell[:3]], cell.checks[0].value or 0.0
        if result.test.id == "CCFhos":
            value = min(value, TOP_REDUCTION_KPH)
        point.color = matrix_processing.ComputedTestPoint(point, name, value).measured_color
        assert PredictionColor(cell.colour) == point.color, (name, cell)
        assert cell.extended == (point.test_range.value == "Extended"), (name, cell)
    expected = calculator.compute_predicted_score(name, list(points.values()))
    assert (result.standard_points, result.extended_points) == pytest.approx(expected), name


def scored(name, rows):
    return score(Selection(protocol=NCAP, external=True, only=(name,)), rows)


def made_up_rows(test, value_of):
    for cell in test.cells():
        measure = NCAP.criteria[cell.criteria[0]].measure
        names = NCAP.external.parameters
        yield CaseRow(
            case="0",
            source="",
            scenario="",
            gate_sha256="",
            parameters={names[name]: value for name, value in cell.parameters.items()},
            labels={"test": test.id, "band": cell.band},
            metrics={f"protocol.{measure}": value_of(measure, cell)},
        )


@pytest.mark.parametrize("name", TESTS)
def test_colours_and_points_equal_the_calculators(their_grid, name):
    draw = random.Random(name)
    edges = [0.01, 1.69, 1.7, 9.99, 10, 10.01, 19.99, 20, 20.01, 29.99, 30, 30.01, 55]
    for clean in (0, 0.2, 0.4, 0.6, 0.8, 0.95, 1):

        def value_of(measure, cell, clean=clean):
            best = {"warning_ttc_s": 2, "speed_reduction_kph": 25}.get(measure, 0)
            return best if draw.random() < clean else draw.choice([0, *edges])

        card = scored(name, made_up_rows(TESTS[name], value_of))
        assert_agrees(card.tests[0], their_grid)


def test_what_is_run_and_what_is_not_make_up_the_calculators_total():
    not_run = {item.what.split()[0]: item.points for item in NCAP.not_run}
    frontal = {
        name: points
        for name, points in data_model.TOTAL_SCORES.items()
        if "Extended" in points and "ELK" not in name
    }
    night = sum(p["Standard"] + p["Extended"] for n, p in frontal.items() if "night" in n)
    assert not_run["Night:"] == night
    assert not_run["Robustness"] == pytest.approx(
        sum(p["Robustness"] or 0 for p in frontal.values())
    )
    run = sum(test.points.standard + test.points.extended for test in NCAP.tests)
    assert run + sum(not_run.values()) == pytest.approx(60)


@pytest.mark.parametrize(("speed", "points"), [(20, 0), (30, 1.2 * 39.25 / 40 + 0.15)])
def test_a_low_speed_rear_contact_cancels_all_points(speed, points):
    def value_of(measure, cell):
        return 5 if (cell.row, cell.column) == ((speed,), (50,)) else 0

    card = scored("CCRs", made_up_rows(TESTS["CCRs"], value_of))
    assert card.points == pytest.approx(points)


def test_a_cell_without_a_case_earns_nothing():
    rows = list(made_up_rows(TESTS["CPNCO"], lambda measure, cell: 0))
    result = scored("CPNCO", rows[3:]).tests[0]
    assert (result.standard_points, result.extended_points) == pytest.approx((5 / 6, 0.125 * 0.75))


@pytest.mark.parametrize("name", [test.id for test in NCAP.tests if test.scenario])
def test_our_scenarios_meet_an_unbraked_ego_where_the_grid_says(drive, name):
    test = TESTS[name]
    for cell in list(test.cells())[::11]:
        path, parameters = PROTOCOL_SCENARIOS / test.scenario, test.set | cell.parameters
        trace = drive(path, parameters, policy="cruise")
        target = trace.steps[-1].objects[0]
        assert trace.contact.actor == "target"
        across = (parameters["impact_percent"] / 100 - 0.5) * 1.8
        assert target.y_m == pytest.approx(across, abs=0.04 * abs(target.vy_mps) + 1e-6)


@pytest.mark.parametrize("name", ["CBNA", "CBNAO", "CBFA", "CPNCO"])
def test_our_obstructed_crossings_have_the_public_files_layout(drive, public_ncap, name):
    file = public_ncap / "OpenSCENARIO" / "NCAP" / "CA-FC_2026" / f"{name}.xosc"
    theirs = load_scenario(file, {"Ego_speed_kph": 40, "ImpactLocation": 25})
    parameters = TESTS[name].set | {"speed_kph": 40, "impact_percent": 25}
    ours = load_scenario(PROTOCOL_SCENARIOS / TESTS[name].scenario, parameters)

    def layout(scenario):
        objects = drive(scenario, policy="cruise").steps[-1].objects
        return [
            n for place in sorted((round(o.y_m), o.x_m, o.y_m) for o in objects) for n in place[1:]
        ]

    assert layout(ours) == pytest.approx(layout(theirs), abs=0.3)


def test_a_real_assessment_agrees_with_the_calculator(their_grid, tmp_path):
    result = assess(NCAP, policy=MY_AEB, tests=["CPNCO"], jobs=1, artifact_root=tmp_path)
    assert {"green", "red"} < {cell.colour for cell in result.scorecard.tests[0].cells}
    assert_agrees(result.scorecard.tests[0], their_grid)


def test_public_turning_files_are_scored(their_grid, public_ncap, tmp_path):
    result = assess(NCAP, scenarios=public_ncap, tests=["CCFtap"], jobs=1, artifact_root=tmp_path)
    assert result.suite.metrics["cases.total"] == 16 + 16, "each cell has its twin"
    assert result.suite.gate.shipped
    assert result.points == 4.5
    assert_agrees(result.scorecard.tests[0], their_grid)


@pytest.mark.full
@pytest.mark.parametrize(("public", "worth"), [(False, 19.125), (True, 43.875)])
def test_whole_assessments_agree_with_the_calculator(their_grid, request, tmp_path, public, worth):
    scenarios = request.getfixturevalue("public_ncap") if public else None
    result = assess(NCAP, scenarios=scenarios, policy=MY_AEB, keep="none", artifact_root=tmp_path)
    assert result.scorecard.available_points == worth
    for test in result.scorecard.tests:
        assert_agrees(test, their_grid)
