"""Euro NCAP's calculator is the judge here, used only through its functions."""

import random
import re
import subprocess
import sys

import attrs
import openpyxl
import pandas
import pytest
from euroncap_rating_2026.common import PredictionColor
from euroncap_rating_2026.crash_avoidance import data_model, matrix_processing, robustness_layer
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
    name, _, part = test.id.partition("-")
    if part in ("same", "opposite"):
        return f"{name}f{part[0]} & {name}n{part[0]}"
    return f"{name} {part or 'day'}" if test.title.endswith(("by day", "at night")) else name


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calculator")
    command = [sys.executable, "-m", "euroncap_rating_2026", "crash_avoidance", "generate-template"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "ca_template.xlsx"


@pytest.fixture(scope="module")
def their_grid(template):
    """A test's points in the calculator's own template, by band, row and column."""
    names = ["FC - Car & PTW pred.", "FC - Ped & Cyc pred."]
    sheets = pandas.read_excel(template, sheet_name=names)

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
            turn = {"Farside": (1,), "Nearside": (-1,)}.get(said.get("Turn"), ())
            return "FCW" if said.get("Function") == "FCW" else "", (*turn, speed), (other,)

        return {key(point.attributes): point for point in points}

    return grid


def assert_agrees(result, their_grid):
    points, name = their_grid(result.test), their_name(result.test)
    assert {cell.cell[:3] for cell in result.cells} == points.keys()
    for cell in result.cells:
        point, value = points[cell.cell[:3]], cell.checks[0].value or 0.0
        if result.test.id.startswith("CCFho"):
            value = min(value, TOP_REDUCTION_KPH)
        point.color = matrix_processing.ComputedTestPoint(point, name, value).measured_color
        assert PredictionColor(cell.colour) == point.color, (name, cell)
        assert cell.extended == (point.test_range.value == "Extended"), (name, cell)
    expected = calculator.compute_predicted_score(name, list(points.values()))
    assert (result.standard_points, result.extended_points) == pytest.approx(expected), name


def scored(name, rows):
    return score(Selection(protocol=NCAP, senses_light=True, only=(name,)), rows)


def made_up_rows(test, value_of, **labels):
    for cell in test.cells():
        measure = NCAP.criteria[cell.criteria[0]].measure
        yield CaseRow(
            case="0",
            source="",
            scenario="",
            gate_sha256="",
            parameters=cell.parameters,
            labels={"test": test.id, "band": cell.band, **labels},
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


@pytest.mark.parametrize(("senses_light", "at_least"), [(None, 51), (True, 55)])
def test_what_is_run_and_what_is_not_make_up_the_total(senses_light, at_least):
    card = score(Selection(protocol=NCAP, senses_light=senses_light), [])
    assert card.available_points > at_least
    left = sum(item.points or 0 for item in card.not_run)
    assert card.available_points + left == pytest.approx(60, abs=0.001)


def test_each_tests_layers_and_their_worth_are_the_calculators(template):
    """A layer applies where the template has a shaded cell for the maker to fill in."""
    applicable = {}
    for sheet in openpyxl.load_workbook(template):
        if sheet.title.startswith("FC") and "robust" in sheet.title:
            for head, *cells in list(sheet.columns)[2:]:
                applicable[head.value] = sum(c.fill.fgColor.rgb != "00000000" for c in cells)
    theirs = robustness_layer.RobustnessLayer
    layers = {
        "target speed": theirs.SPEED,
        "target acceleration": theirs.ACCELERATION,
        "initial position": theirs.INITIAL_POSITION_OFFSET,
        "heading": theirs.TRAJECTORY_HEADING,
        "darkness": theirs.ILLUMINATION_NIGHT,
    }

    def figure(text):
        return float(re.search(r"[-+]?[\d.]+", text.replace("+ ", "+"))[0])

    for test in NCAP.tests:
        name, rule = test.id.partition("-")[0], test.robustness
        assert (rule and rule.points) == data_model.TOTAL_SCORES[their_name(test)]["Robustness"]
        if rule is None:
            continue
        assert rule.applicable == applicable[name], name
        expected = set()
        for title, layer in layers.items():
            found = robustness_layer.ROBUSTNESS_LAYER_TO_VERIFICATION_CONDITION[layer].get(name, [])
            for text, criterion in found if isinstance(found, list) else [found]:
                expected.add((title, figure(text), criterion.value == "Not red"))
        if name == "CBLA":  # The template and Appendix A have it; the list of conditions does not.
            expected.add(("darkness", 1, True))
        assert expected == {
            (layer.title, figure(variation.title), variation.keeps == "not red")
            for layer in map(NCAP.layer, rule.layers)
            for variation in layer.variations
        }, name


@pytest.mark.parametrize(
    ("plain_kph", "varied_kph", "layers"),
    [
        (0, 0, 3),
        (0, 5, 1),  # Only the start's layer may lose its colour, as long as it is not red.
        (5, 5, 3),
        (0, 35, 0),
        (35, 35, 3),  # Nothing is asked of a red cell.
    ],
)
def test_a_layer_earns_its_share_if_every_standard_cell_holds(plain_kph, varied_kph, layers):
    def rows(impact_kph, **labels):
        return made_up_rows(TESTS["CPNA"], lambda _, c: impact_kph * (c.row == (60,)), **labels)

    varied = [
        row
        for name in TESTS["CPNA"].layers
        for variation in NCAP.layer(name).variations
        for row in rows(varied_kph, layer=name, variation=variation.title)
    ]
    card = score(Selection(protocol=NCAP, only=("CPNA",)), [*rows(plain_kph), *varied])
    assert card.tests[0].robustness_points == pytest.approx(layers * 0.125 / 10)


@pytest.mark.parametrize(("red_from", "layers"), [(40, 3), (30, 0)])
def test_layers_need_half_of_the_standard_points(red_from, layers):
    def rows(**labels):
        return made_up_rows(TESTS["CPNA"], lambda _, c: 35 * (c.row[0] >= red_from), **labels)

    parts = [(n, v.title) for n in TESTS["CPNA"].layers for v in NCAP.layer(n).variations]
    varied = [row for name, title in parts for row in rows(layer=name, variation=title)]
    card = score(Selection(protocol=NCAP, only=("CPNA",)), [*rows(), *varied])
    assert card.tests[0].robustness_points == pytest.approx(layers * 0.125 / 10)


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


@pytest.mark.parametrize(
    "name", [t.id for t in NCAP.tests if t.scenario.startswith(("rear", "cross")) and not t.dark]
)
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
    plain = attrs.evolve(NCAP, tests=(attrs.evolve(TESTS["CPNCO"], robustness=None),))
    result = assess(plain, policy=MY_AEB, jobs=1, artifact_root=tmp_path)
    assert {"green", "red"} < {cell.colour for cell in result.scorecard.tests[0].cells}
    assert_agrees(result.scorecard.tests[0], their_grid)


def test_public_turning_files_are_scored(their_grid, public_ncap, tmp_path):
    result = assess(NCAP, scenarios=public_ncap, tests=["CCFtap"], jobs=1, artifact_root=tmp_path)
    assert result.suite.metrics["cases.total"] == 16 + 16, "each cell has its twin"
    assert result.suite.gate.shipped
    assert result.points == 4.5
    assert_agrees(result.scorecard.tests[0], their_grid)


@pytest.mark.full
@pytest.mark.parametrize(("public", "worth"), [(False, 51.683), (True, 43.875)])
def test_whole_assessments_agree_with_the_calculator(their_grid, request, tmp_path, public, worth):
    scenarios = request.getfixturevalue("public_ncap") if public else None
    result = assess(NCAP, scenarios=scenarios, policy=MY_AEB, keep="none", artifact_root=tmp_path)
    assert result.scorecard.available_points == pytest.approx(worth, abs=0.001)
    for test in result.scorecard.tests:
        assert_agrees(test, their_grid)
