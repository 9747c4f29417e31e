"""Back into simulation: a scenario from a log, the two compared, and the brakes fitted."""

import numpy as np
import pytest
from made_logs import EGO, approach, by_gap, by_place, column, map_of, placed, write

import hermes_evidence as evidence
import hermes_sim
from hermes_evidence import UsageError
from hermes_evidence._kit import documents
from hermes_sim.drives import fit_brakes, judge_log, make_scenario


def errors(comparison):
    return {each.subject: each.error for each in comparison.errors}


def test_the_twin_of_a_stop_leaves_the_braking_to_the_controller(here):
    log = judge_log(write(here / "a.csv", placed(approach(), heading=2.0)), map=by_place())
    run = hermes_sim.run(make_scenario(log.path).path, policy="cruise")
    assert run.trace.contact.time_s == pytest.approx(3, abs=0.03)
    assert errors(evidence.compare(log.path, run.path))["impact speed"] == pytest.approx(
        20, abs=0.1
    )
    assert errors(evidence.compare(run.path, log.path))["least gap"] == pytest.approx(-5, abs=0.01)


def test_a_window_replayed_with_its_braking_differs_by_the_brakes_lag(here):
    log = judge_log(write(here / "a.csv", approach(70, decel=6, seconds=7)), map=by_gap())
    made = make_scenario(log.path, from_s=0.5, driver="replay")
    assert (
        made.scenario.actors["lead"].position.x_m - made.scenario.actors["ego"].position.x_m == 64.5
    )
    found = errors(evidence.compare(log.path, hermes_sim.run(made.path, policy="cruise").path))
    assert found["braking onset"] == pytest.approx(0.1, abs=0.04)
    assert found["speed, largest"] == pytest.approx(6 * (0.1 + 6 / 40 / 2), abs=0.15)


def test_a_lead_is_replayed_round_a_bend_and_the_ego_follows_a_road_laid_there(here):
    t = np.arange(401) / 20
    turns = {"": 15 * t / 80, "t": (15 * t + 30 + 3 * np.sin(t / 2)) / 80}
    log = {"t": t} | {f"{p}x": 80 * np.sin(a) for p, a in turns.items()}
    log |= {f"{p}y": 80 - 80 * np.cos(a) for p, a in turns.items()}
    made = make_scenario(write(here / "a.csv", log), map=by_place())
    last = hermes_sim.evaluate(made.path, policy="cruise").trace.steps[-1]
    assert (last.ego.x_m, last.ego.y_m) == pytest.approx((log["x"][-1], log["y"][-1]), abs=0.2)
    assert last.bodies[1][:2] == pytest.approx((log["tx"][-1], log["ty"][-1]), abs=0.05)


def test_another_logs_twin_is_refused(here):
    logs = [judge_log(write(here / f"{n}.csv", approach(n)), map=by_gap()) for n in (60, 70)]
    run = hermes_sim.run(make_scenario(logs[0].path).path, policy="cruise")
    assert evidence.compare(logs[1].path, run.path).status == "INCOMPATIBLE_EVIDENCE"
    assert evidence.compare(logs[0].path, logs[1].path).having("improved")


def test_a_long_log_lists_its_moments_worst_first_and_writes_only_a_chosen_one(here):
    t = np.arange(3500) / 5
    dips = {100: 9, 500: 14}
    gap = 20 - sum(depth * np.exp(-(((t - at) / 2) ** 2)) for at, depth in dips.items())
    path = write(here / "a.csv", {"t": t, "v": np.full(len(t), 20.0), "gap": gap})
    listed = make_scenario(path, map=by_gap())
    assert listed.path is None
    assert [m.time_s for m in listed.moments] == pytest.approx([500, 100], abs=3)
    chosen = make_scenario(path, map=by_gap(), moment=1).scenario
    assert chosen.parameters["recorded_from_s"] == listed.moments[0].from_s


def test_a_gap_is_not_bridged_by_a_scenario(here):
    log = approach()
    path = write(here / "a.csv", log, (log["t"] < 2) | (log["t"] > 3))
    with pytest.raises(UsageError, match=r"ego is not logged from 1\.99 s to 3\.01 s"):
        make_scenario(path, map=by_gap())


def logged_stop(path, onset_s, speed, draw, demand=12.0):
    """Delay 0.24 s, jerk 18 m/s3 and at most 7.5 m/s2, logged at 20 Hz with noise."""
    t = np.arange(8000) / 1000
    v = np.maximum(
        speed - np.cumsum(np.clip(18 * (t - onset_s - 0.24), 0, min(demand, 7.5))) / 1000, 0
    )
    log = {"t": t, "v": v + draw.normal(0, 0.02, 8000), "ask": np.where(t >= onset_s, -demand, 0)}
    log |= {"x": np.cumsum(v) / 1000 + draw.normal(0, 0.02, 8000), "y": draw.normal(0, 0.02, 8000)}
    return write(path, log, slice(None, None, 50))


@pytest.mark.parametrize(
    "motion", [{"speed": column("v", "m/s")}, EGO | {"x": column("x", "m"), "y": column("y", "m")}]
)
def test_a_fit_recovers_known_brakes_within_five_percent_and_its_own_errors(here, motion):
    draw = np.random.default_rng(3)
    logs = [logged_stop(here / f"{n}.csv", 3 + n / 199, 12 + n, draw) for n in range(10)]
    found = fit_brakes(logs, "car.yaml", map=map_of(motion | {"demand": column("ask", "m/s2")}))
    for figure, true in zip(found.figures, (0.24, 18, 7.5), strict=True):
        assert abs(figure.value - true) <= min(0.05 * true, 4 * figure.error)
    assert documents.load("car.yaml", hermes_sim.Vehicle).brakes == found.vehicle.brakes


def test_a_fit_claims_nothing_that_the_log_does_not_show(here):
    path, speed = (
        logged_stop(here / "a.csv", 3, 15, np.random.default_rng(1), 4),
        {"speed": column("v", "m/s")},
    )
    delay, jerk, decel = fit_brakes(path, map=map_of(speed)).figures
    assert (delay.error, decel.value) == (None, pytest.approx(4, rel=0.05))
    assert jerk.value == pytest.approx(18, rel=0.3)
    gentle = fit_brakes(path, map=map_of(speed | {"demand": column("ask", "m/s2")})).figures[2]
    assert (gentle.error, "at least" in gentle.note) == (None, True)
    with pytest.raises(UsageError, match="no stop"):
        fit_brakes(path, map=map_of(speed, to_s=2.5))
