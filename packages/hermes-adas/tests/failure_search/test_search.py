import json
import math
from pathlib import Path

import pytest

import hermes_evidence
from hermes_adas import search
from hermes_adas.cli import main
from hermes_adas.failure_search.hunting import Hunt
from hermes_adas.failure_search.space import Axis
from hermes_adas.failure_search.trials import Judged
from hermes_adas.shipped import CONFIG, PROTOCOL_SCENARIOS, TWINS
from hermes_evidence import OperationalError, UsageError

FILES = Path(__file__).parents[1] / "files"
TIMED = f"{FILES / 'timed.py'}:Timed"
STANDING = TWINS / "stationary_in_lane.yaml"


@pytest.fixture
def find(tmp_path):
    def find(scenario, vary, **more):
        return search(scenario, vary, artifact_root=tmp_path, **{"jobs": 1, "plot": False} | more)

    return find


def hunt(judge, budget, seed=0, dimensions=3, nominal=0.1, decimals=3, stop_early=True):
    axis = Axis(name="x", low=0.0, high=1.0, nominal=nominal, decimals=decimals)
    state = Hunt([axis] * dimensions, lambda points: list(map(judge, points)), budget, seed)
    state.run(stop_early=stop_early)
    return state


def judged(margin, finding="collision"):
    if margin <= 0:
        return Judged(outcome="fail", finding=finding)
    return Judged(outcome="pass", margins={finding: margin, "a constant": 0.01})


@pytest.mark.parametrize("seed", range(3))
def test_the_optimiser_finds_a_ball_that_fills_a_two_thousandth_of_the_space(seed):
    assert hunt(lambda x: judged(math.dist(x, (0.7, 0.3, 0.6)) - 0.05), 80, seed).found


def test_a_failure_is_shrunk_to_the_nearest_that_still_fails():
    first, shrunk = hunt(lambda x: judged(0.8 - x[1]), 60).found["collision"]
    assert shrunk.values[::2] == (0.1, 0.1) != first.values[::2]
    assert 0.8 <= shrunk.values[1] < 0.83


def test_each_finding_is_kept_and_the_rest_of_the_budget_maps_the_boundary():
    def judge(x):
        return judged(x[0] - 0.2, "low") if x[0] < 0.5 else judged(0.8 - x[0], "high")

    state = hunt(judge, 90, dimensions=2, nominal=0.5, stop_early=False)
    assert (state.found.keys(), len(state.trials)) == ({"low", "high"}, 90)
    offsets = [abs(abs(t.values[0] - 0.5) - 0.3) for t in state.trials if t.phase == "boundary"]
    assert sum(offsets) / len(offsets) < 0.08  # Uniform points would average 0.13.


@pytest.mark.parametrize("budget", [1, 5, 13, 30])
@pytest.mark.parametrize("margin", [lambda x: 1, lambda x: 0.6 - x[0], lambda x: -1])
def test_the_budget_is_spent_exactly(budget, margin):
    assert len(hunt(lambda x: judged(margin(x)), budget, stop_early=False).trials) == budget


def test_a_search_ends_when_whole_numbers_run_out():
    assert len(hunt(lambda x: judged(1), 50, dimensions=2, decimals=0).trials) == 4


def test_the_shrunk_speed_is_where_the_closed_form_says_braking_is_too_late(find):
    # It needs v * lag + v^2 / 18 metres, and has 0.9 v less up to a step.
    low, high = (18 * (0.9 - 0.1 - 9 / 80 - step) * 3.6 for step in (0.02, 0))
    vary, nominal = {"speed": "20..70km/h", "gap": (40, 50)}, {"speed": "30 km/h"}
    result = find(STANDING, vary, parameters=nominal, policy=TIMED, budget=24, plot=True)
    (failure,) = result.failures
    assert (failure.finding, failure.parameters["gap"]) == ("adas.aeb.threat_response", 45)
    assert low <= float(failure.parameters["speed"].removesuffix(" km/h")) <= high + 40 / 32
    kept = hermes_evidence.verify(result.folder / failure.bundle)
    assert (kept.verdict, dict(kept.facts["parameters"])) == ("HOLD", failure.parameters)
    assert "estimated boundary" in result.page.read_text()


def test_the_seed_decides_the_search_and_the_workers_do_not(find):
    def trials(**more):
        vary = {"speed": "20..40 km/h", "gap": "20..30"}
        return find(STANDING, vary, policy=TIMED, budget=12, **more).record.trials

    first = trials(seed=1)
    assert first == trials(seed=1, jobs=2) != trials(seed=2)
    assert first[-1].phase == "optimiser"


def test_unavoidable_contacts_are_left_out_and_nothing_found_is_not_called_safe(tmp_path, capsys):
    words = ["search", "--scenario", str(STANDING), "--vary", "gap=2..8", "--budget", "6", "-j1"]
    assert main([*words, "--policy", "cruise", "--artifact-root", str(tmp_path)]) == 10
    text = capsys.readouterr().out
    assert text.startswith("NOTHING_FOUND in 6 points of a budget of 6, seed 0. This does not show")
    assert "6 left out as unavoidable contacts" in text


def test_an_openscenario_file_is_searched_with_whole_numbers_where_it_declares_them(
    tmp_path, capsys
):
    words = ["search", "--scenario", str(FILES / "braking_lead.xosc"), "--policy", TIMED, "-j1"]
    words += ["--vary", "Speed=8..22", "--vary", "Ahead=30..50", "--budget", "12", "--format=json"]
    assert main([*words, "--artifact-root", str(tmp_path)]) == 20
    shown = json.loads(capsys.readouterr().out)
    assert shown["counts"].keys() == {"pass", "fail"}
    assert all(trial["values"][1].is_integer() for trial in shown["trials"])


def test_needless_braking_is_a_failure_too(find):
    config = CONFIG / "defect_over_braking.yaml"
    result = find(
        TWINS / "stationary_adjacent.yaml", {"gap": "30..60"}, policy_config=config, budget=2
    )
    assert [failure.finding for failure in result.failures] == ["adas.aeb.no_false_intervention"]


def test_points_that_break_a_constraint_or_the_controller_are_counted_apart(find, tmp_path):
    (file := tmp_path / "brittle.py").write_text(
        (FILES / "timed.py")
        .read_text()
        .replace("ttc = ", "assert observation.ego.speed_mps < 10\n        ttc = ")
    )
    options = {"policy": f"{file}:Timed", "parameters": {"target_kph": 20, "ttc_s": 2}, "budget": 8}
    result = find(PROTOCOL_SCENARIOS / "rear.yaml", {"speed_kph": "5..45"}, **options)
    assert (result.counts.keys(), result.exit_code) == ({"pass", "rejected", "not judged"}, 10)
    assert "AssertionError" in result.to_text()
    with pytest.raises(OperationalError, match="AssertionError"):
        find(PROTOCOL_SCENARIOS / "rear.yaml", {"speed_kph": "40..45"}, **options)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "takes 1 to 16 parameters"),
        ({"sped": "1..2"}, "did you mean 'speed'"),
        ({"speed": "30..80"}, "it needs a unit"),
        ({"speed": "30..80 m"}, "it needs a unit"),
        ({"speed": "30 km/h..80 mph"}, "different units"),
        ({"gap": "10..20 ft"}, "has no unit"),
        ({"gap": "20..10"}, "from low to high"),
        ({"gap": "1..1e999"}, "from low to high"),
        ({"gap": "10-20"}, "not a range"),
        ({"gap": "1...5"}, "not a range"),
        ({"gap": "1,5..2,5"}, "not a range"),
    ],
)
def test_a_wrong_range_is_named(find, vary, message):
    with pytest.raises(UsageError, match=message):
        find(STANDING, vary)
