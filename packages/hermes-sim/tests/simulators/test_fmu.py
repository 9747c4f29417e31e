"""`--simulator fmu:FILE`, on the built-in car written again in C."""

import json
import shutil
import sys

import attrs
import pytest
from built_fmus import CAR_MAP, bicycle
from lab import SAMPLE_POLICY, SHIPPED, policy, reseal, scenario

import hermes_sim
from hermes_evidence import reproduce, verify
from hermes_evidence._kit.errors import (
    ConfigurationError,
    IncompatibleEvidenceError,
    OperationalError,
    UsageError,
)
from hermes_evidence.bundle import BundleWriter, open_bundle
from hermes_evidence.judging import load_gate
from hermes_evidence.kinds import RerunOptions
from hermes_sim import Runner, load_scenario
from hermes_sim.judging import judge
from hermes_sim.suites.sampling import Choice, Population, StoredPopulation

ROAD = "name: road\nactors: {ego: {speed_mps: 20}}\nduration_s: 6\n"
STRAIGHT = {
    "start_speed": {"v0": 1},
    "inputs": {"accel": "demand.accel_mps2"},
    "outputs": {"speed_mps": "speed"},
}
UNFED = {"steer": 0, "mu": 1, "gradient": 0, "reverse": 0}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return bicycle(tmp_path_factory.mktemp("car") / "car.fmu")


@pytest.fixture(scope="module")
def runner(file):
    sideways = {"outputs": CAR_MAP["outputs"] | {"lateral_speed_mps": "sideways"}}
    config = CAR_MAP | sideways | {"lateral_speed_at_m": 1.2}
    return Runner.load(simulator=f"fmu:{file}", simulator_config=config)


@pytest.fixture(scope="module")
def crude(tmp_path_factory):
    """FMI 2 with a fixed step, drag, fading brakes, no steering and no standstill."""
    file = bicycle(tmp_path_factory.mktemp("crude") / "crude.fmu", fmi=2, fixed_step_s=0.01)
    parameters = UNFED | {"drag": 4e-4, "fade": 0.05, "rolls_back": 1, "crash_at": 7}
    config = STRAIGHT | {"parameters": parameters, "measure_up_to_mps": 30}
    return Runner.load(simulator=f"fmu:{file}", simulator_config=config)


def outcome(result):
    return result.verdict, {finding.id: finding.status for finding in result.findings}


def assert_same_run(runner, loaded, within_m):
    ours, theirs = runner.changed(simulator="kinematic").evaluate(loaded), runner.evaluate(loaded)
    assert outcome(theirs) == outcome(ours)
    for one, other in zip(ours.trace.steps, theirs.trace.steps, strict=True):
        place = pytest.approx((one.ego.x_m, one.ego.y_m), abs=within_m)
        assert (other.ego.x_m, other.ego.y_m) == place


def test_test_drives_find_the_figures_that_the_model_was_written_with(runner):
    car = runner.setup.car
    assert (car.brakes.delay_s, car.brakes.jerk_mps3, car.max_decel_mps2) == (0.1, 40, 9)
    assert (car.max_accel_mps2, car.friction, car.full_braking_mps2) == (4, 1, 9)


@pytest.mark.parametrize("name", ["nominal", "hidden_pedestrian"])
def test_it_gives_the_built_in_verdicts(runner, name):
    assert_same_run(runner, load_scenario(SHIPPED / f"{name}.yaml"), 0.05)


def test_it_feels_a_wet_road_and_can_reverse(runner):
    braking = runner.with_policy(policy(lambda seen: {"accel_mps2": -9}))
    assert_same_run(braking, attrs.evolve(scenario(ROAD), friction_scale=0.4), 0.001)
    assert_same_run(runner.with_policy("cruise"), scenario(ROAD.replace("20", "-2")), 0.001)


def test_fading_brakes_and_drag_are_measured(crude):
    for row in crude.setup.car.brakes.table.rows[1:-1]:
        speed = row.speed_mps
        assert row.measured_mps2[-1] == pytest.approx(9 - 0.05 * speed + 4e-4 * speed**2, abs=0.04)


def test_no_demand_keeps_the_speed_against_drag(crude):
    coasting = crude.with_policy(policy(lambda seen: {"accel_mps2": 0}))
    assert coasting.play(scenario(ROAD)).trace.steps[-1].ego.speed_mps == pytest.approx(
        20, abs=0.06
    )


def test_a_model_that_brakes_through_zero_stands_and_drives_off_at_once(crude):
    driver = policy(lambda seen: {"accel_mps2": -9 if seen.time_s < 5 else 2, "steer_rad": 0.001})
    steps = crude.with_policy(driver).play(scenario(ROAD)).trace.steps
    assert {step.ego.speed_mps for step in steps[150:250]} == {0}
    assert steps[-1].ego.speed_mps == pytest.approx(2 * (1 - 0.1 - 0.025), abs=0.01)
    driven_m = steps[-1].ego.x_m - steps[0].ego.x_m
    assert steps[-1].ego.heading_rad == pytest.approx(driven_m * 0.001 / 2.7, rel=0.01)


@pytest.mark.parametrize(
    ("loaded", "error", "why"),
    [
        (attrs.evolve(scenario(ROAD), friction_scale=0.4), ConfigurationError, "ground.friction"),
        (scenario(ROAD.replace("20", "-2")), ConfigurationError, "demand.reverse"),
        (scenario(ROAD + "step_s: 0.025"), ConfigurationError, "does not divide"),
        (scenario(ROAD.replace("6", "9")), OperationalError, "(?s)failed at 7 s.*status 9"),
    ],
)
def test_a_run_that_the_model_cannot_drive_gets_no_verdict(crude, loaded, error, why):
    with pytest.raises(error, match=why):
        crude.with_policy("cruise").play(loaded)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"start_speed": {}}, "nothing sets the speed"),
        ({"start_speed": {"vo": 1}}, "(?s)no real parameter vo.*v0"),
        ({"start_speed": {"v0": 3.6}}, "(?s)from 50 to 180 m/s.*check start_speed"),
        ({"outputs": {"speed": "speed"}}, "no output of the FMU gives the speed"),
        ({"inputs": {"accel": "demand.brake_mps2"}}, "not told to speed up and to brake"),
        ({"inputs": {"accel": "ego.speed_mps"}}, "there is no signal ego.speed_mps"),
        ({"outputs": CAR_MAP["outputs"]}, "go together"),
        ({"parameters": UNFED | {"max_decel": 30, "mu": 3}}, "brakes at 20 m/s2"),
        ({"inputs": {"accel": {"signal": "demand.accel_mps2", "min": 0}}}, "brakes at 0 m/s2"),
    ],
)
def test_a_wrong_map_is_refused_with_its_cause(file, change, why):
    with pytest.raises((ConfigurationError, OperationalError), match=why):
        Runner.load(
            simulator=f"fmu:{file}", simulator_config=STRAIGHT | {"parameters": UNFED} | change
        )


@pytest.mark.parametrize(
    ("simulator", "config", "why"),
    [("fmu", None, "needs a file"), ("car.fmu", None, "fmu:car.fmu"), ("kinematic", {}, "no conf")],
)
def test_a_file_and_a_map_go_only_with_fmu(simulator, config, why):
    with pytest.raises(UsageError, match=why):
        Runner.load(simulator=simulator, simulator_config=config)


def test_a_bundle_verifies_without_the_fmu_and_reproduces_only_with_it(
    runner, file, tmp_path, monkeypatch
):
    run = hermes_sim.run(SHIPPED / "braking_lead.yaml", runner=runner, artifact_root=tmp_path)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "fmpy", None)
        review = verify(run.path)
    assert review.verdict == run.verdict == "CONDITIONAL"
    assert review.facts["simulator"]["name"] == "fmu:car.fmu"
    assert "fmu:car.fmu as it was measured: it brakes at up to 9 m/s2" in review.to_text()

    with pytest.raises(UsageError, match="name it with --simulator"):
        reproduce(run.path)
    with pytest.raises(IncompatibleEvidenceError, match="not the same file"):
        reproduce(run.path, simulator=f"fmu:{bicycle(tmp_path / 'car.fmu', fmi=2)}")
    renamed = shutil.copy(file, tmp_path / "renamed.fmu")
    assert reproduce(run.path, simulator=f"fmu:{renamed}").exit_code == 10

    context = json.loads((run.path / "execution-context.json").read_text())
    context["simulator"]["unit"]["brakes"]["max_decel_mps2"] = 2.0
    (run.path / "execution-context.json").write_text(json.dumps(context))
    reseal(run.path)
    assert verify(run.path).verdict == "INVALID_EVIDENCE"


def ego_speed(trace, findings):
    return trace.steps[-1].ego.speed_mps


def test_chosen_cases_run_again_only_with_the_fmu(runner, file, tmp_path):
    (tmp_path / "road.yaml").write_text(ROAD.replace("6", "1"))
    population, choices = (
        Population.load(tmp_path / "road.yaml", runner.setup),
        [Choice(0, 0, {}, 5)],
    )
    played = [case for _, case in population.play(choices, runner, ego_speed)]
    with BundleWriter(tmp_path, "chosen", kind="hermes.driving-suite") as writer:
        population.write(writer, played, [])
        writer.write(judge(runner.play(scenario(ROAD)).trace, load_gate("driving")).files())
        writer.publish()
    stored = StoredPopulation(open_bundle(writer.path), 1, population.run_format, ())
    with pytest.raises(UsageError, match="name it with --simulator"):
        stored.run_again(choices, ego_speed, RerunOptions())
    again = stored.run_again(choices, ego_speed, RerunOptions(simulator=f"fmu:{file}"))
    assert again[0].row == played[0].row


def test_a_stored_name_never_loads_a_file(runner, file):
    named = attrs.evolve(runner.setup.simulator, name=f"fmu:{file}", unit=None)
    with pytest.raises(ConfigurationError, match="no installed package has it"):
        Runner.recall(attrs.evolve(runner.setup, simulator=named))


def test_a_users_own_policy_drives_it_in_another_process(runner):
    loaded = load_scenario(SHIPPED / "braking_lead.yaml")
    assert_same_run(runner.with_policy(SAMPLE_POLICY), loaded, 0.001)
