import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import CONFIG, SHIPPED, assess, failed, policy, trace

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import load, structure
from hermes_sim import (
    Action,
    DetectedObject,
    Faults,
    Observation,
    ShieldConfig,
    Vehicle,
    load_scenario,
)
from hermes_sim.engine.shield import Shield
from hermes_sim.world.readings import DriverInputs, EgoMotion, LaneState

SHIELD = Shield(ShieldConfig(), Vehicle(wheelbase_m=2.7))
DRIVER = DriverInputs(0, 0, 10, True, True)


def observe(speed=10.0, age=0.0, gap=None, closing=10.0, edge=1.0):
    lane = LaneState(0, 0, 0, 3.5, edge, 1, "solid", "solid")
    ahead = (
        ()
        if gap is None
        else (
            DetectedObject(
                1,
                "car",
                gap + 2,
                0,
                0,
                -closing,
                0,
                speed - closing,
                0,
                4,
                2,
                1.5,
                gap,
                closing,
                True,
            ),
        )
    )
    return Observation(0, age, EgoMotion(speed, 0, 0, 0), DRIVER, lane, ahead)


def test_the_shipped_file_holds_the_defaults():
    assert load(CONFIG / "shield.yaml", ShieldConfig) == ShieldConfig()


@pytest.mark.parametrize(
    ("reason", "inside", "outside"),
    [
        ("TTC_BELOW_THRESHOLD", {"gap": 19.99}, {"gap": 20}),
        ("ACTUATION_DELAY_COMPENSATION", {"gap": 22.49}, {"gap": 22.5}),
        ("EMERGENCY_STOP", {"gap": 2 + 2.5 + 100 / 18 - 0.01}, {"gap": 2 + 2.5 + 100 / 18 + 0.01}),
        ("STALE_OBSERVATION", {"age": 0.21}, {"age": 0.2}),
        ("SPEED_CAP", {"speed": 36.12}, {"speed": 36.11}),
        ("BOUNDARY_RISK", {"edge": 0.29}, {"edge": 0.3}),
    ],
)
def test_each_rule_at_its_boundary(reason, inside, outside):
    assert reason in SHIELD.permit(observe(**inside), Action())[1]
    assert reason not in SHIELD.permit(observe(**outside), Action())[1]


demands = st.none() | st.floats(-12, 5)


@given(st.floats(0, 45), st.floats(0, 0.4), st.floats(0, 60), st.floats(-1, 1), demands, demands)
def test_reasons_appear_exactly_when_the_action_changed(speed, age, gap, edge, accel, steer):
    candidate = Action(accel_mps2=accel, steer_rad=steer, warning=1)
    permitted, reasons = SHIELD.permit(observe(speed, age, gap, speed, edge), candidate)
    assert bool(reasons) == (permitted != candidate)
    assert (permitted.accel_mps2 or 0) <= (accel or 0)
    assert permitted.warning == 1


@pytest.mark.parametrize(
    ("name", "decide", "finding"),
    [
        ("braking_lead", lambda o: {}, "collision"),
        ("nominal", lambda o: {"steer_rad": 0.012}, "boundary.road_edge"),
    ],
)
def test_the_shield_prevents_what_the_policy_would_do(name, decide, finding):
    loaded = load_scenario(SHIPPED / f"{name}.yaml")
    assert finding in failed(trace(loaded, policy(decide)))
    assert finding not in failed(trace(loaded, policy(decide), shield="deterministic"))


APPROACH = """
actors: {ego: {speed_mps: 10}, car: {gap_m: 90, speed_mps: 10}, far: {gap_m: 60, lane: -2}}
duration_s: 3
"""


def faulty(decide=lambda o: {}, seed=0, **faults):
    return trace(APPROACH, policy(decide), faults=structure(faults, Faults), seed=seed).steps


def gap_to_far(observation):
    return next(seen.gap_m for seen in observation.objects if seen.id == 2)


def test_observation_delay():
    step = faulty(observation_delay_s=0.1)[50]
    assert (step.observation.time_s, step.observation.age_s) == (1, 0.1)
    assert (gap_to_far(step.raw), gap_to_far(step.observation)) == pytest.approx((50, 51))


@pytest.mark.parametrize(
    ("fault", "gap", "age"),
    [
        ({"freeze": [{"start_s": 1, "duration_s": 0.5}]}, 50, 0.4),
        ({"freeze": [{"start_s": 1, "duration_s": 0.5, "hide_age": True}]}, 50, 0),
        ({"dropout": [{"start_s": 1, "duration_s": 0.5}]}, 50.2, 0.42),
    ],
)
def test_freeze_and_dropout_hold_an_observation_for_their_window(fault, gap, age):
    steps = faulty(**fault)
    assert (gap_to_far(steps[70].observation), steps[70].observation.age_s) == pytest.approx(
        (gap, age)
    )
    assert [step.number for step in steps if step.faults] == list(range(50, 75))
    assert steps[75].observation == steps[75].raw


def test_noise_is_bounded_seeded_and_stays_with_a_held_observation():
    faults = {"noise": {"speed_mps": 0.5}, "range_noise_m": 2, "dropout": [{"start_s": 2}]}
    steps = faulty(**faults)
    speed_errors = [abs(step.observation.ego.speed_mps - 10) for step in steps[:100]]
    range_errors = [
        abs(gap_to_far(step.observation) - gap_to_far(step.raw)) for step in steps[:100]
    ]
    assert 0.45 < max(speed_errors) <= 0.5
    assert 1.8 < max(range_errors) <= 2
    assert steps[120].observation.objects == steps[99].observation.objects
    assert faulty(**faults)[9] == steps[9] != faulty(seed=1, **faults)[9]


def test_missed_and_ghost_objects_never_touch_the_truth():
    step = faulty(missed_objects=[{"actor": "car"}], ghost_objects=[{"start_s": 1, "gap_m": 25}])[
        100
    ]
    assert [seen.id for seen in step.observation.objects] == [2, 500]
    assert step.observation.lead.gap_m == pytest.approx(15)
    assert step.lead.gap_m == pytest.approx(90)


def test_commands_are_delayed_and_then_saturated():
    def decide(observation):
        return {"accel_mps2": -8, "steer_rad": -0.3} if observation.time_s >= 1 else {}

    steps = faulty(decide, control_delay_s=0.1, max_brake_mps2=3, max_steer_rad=0.001)
    assert steps[54].permitted.accel_mps2 == -8
    assert steps[54].executed == Action()
    assert steps[55].executed == Action(accel_mps2=-3, steer_rad=-0.001)


@pytest.mark.parametrize(
    "fault",
    [
        {"freeze": [{"start_s": 1}, {"start_s": 99}]},
        {"max_brake_mps2": 3},
        {"control_delay_s": 0.1},
    ],
)
def test_a_fault_that_never_fired_forces_hold(fault):
    played = trace(APPROACH, faults=structure(fault, Faults))
    assert "faults.coverage" in failed(played)
    assert assess(played).verdict == "HOLD"


def test_added_faults_join_the_scenarios_own_and_all_fire():
    played = trace(
        load_scenario(SHIPPED / "fault_injection.yaml"), "baseline", faults=CONFIG / "faults.yaml"
    )
    (coverage,) = [
        finding for finding in assess(played).findings if finding.id == "faults.coverage"
    ]
    assert (coverage.status, coverage.value) == ("pass", 11)


def test_a_fault_on_an_unknown_actor_is_refused():
    with pytest.raises(ConfigurationError, match="did you mean 'car'"):
        faulty(missed_objects=[{"actor": "cat"}])
