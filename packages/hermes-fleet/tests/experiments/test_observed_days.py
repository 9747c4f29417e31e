"""What a few observed days can say about others, and the share of days that meet a target."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from city_cases import import_rows
from fleet_cases import axis, line, spec
from scipy import stats

import hermes_evidence as evidence
import hermes_fleet as fleet

CARS = "vehicles.cars.count"


def town(days, end="24 h"):
    """Each day is a list of times. A job takes 480 s, and the pickup half of it."""
    rows = [
        {"time": datetime(2025, 3, 3) + timedelta(day, int(time_s)), "origin": "a"}
        | {"destination": "a", "duration_s": 240}
        for day, times_s in enumerate(days)
        for time_s in times_s
    ]
    import_rows(rows, spread_s=0)
    return fleet.load_scenario(
        {
            "name": "town",
            "clock": {"end_s": end},
            "network": {"type": "trips", "file": "trips.json"},
            "demand": {"type": "trips", "file": "trips.json"},
            "vehicles": {"cars": {"count": 1}},
        }
    )


def trains(riders):
    """No car can take two riders of one train within 480 s."""
    return [hour * 3600 + rider for hour in range(6, 12) for rider in range(riders)]


def test_a_sweep_sizes_for_the_bursts_and_says_that_one_day_is_one_day():
    found = fleet.sweep(town([trains(10)]), {CARS: [4, 8, 10]}, targets="wait.p90_s<=480", seeds=3)
    assert found.answer.endswith(f"{CARS}=10, on the one day that was observed.")
    assert "2025-03-03, so the result is about that day alone" in found.notes[-1]
    record = fleet.run_experiment(found.draft())
    assert (record.decision.demand, record.exit_code) == ("FIXED_TRACE", 0)
    assert "about that day alone" in record.to_text()


# With 20 cars, the weekend's last two riders of a train wait 11 minutes, and the rest 4.
WEEK, MEAN_WAIT = [trains(20)] * 5 + [trains(22)] * 2, "wait.mean_s<=270"


@pytest.mark.parametrize(("end", "seeds"), [("24 h", 21), ("7 d", 3)])
def test_a_target_that_every_weekend_misses_is_not_met(end, seeds):
    found = fleet.sweep(town(WEEK, end), {CARS: [20, 22]}, targets=MEAN_WAIT, seeds=seeds)
    assert found.cells[0].estimates["wait.mean_s"].mean < 270
    rows = found.to_rows()
    assert [row[f"{MEAN_WAIT} days_met"] for row in rows] == pytest.approx([5 / 7, 1])
    assert [row[MEAN_WAIT] for row in rows] == ["MISSED", "MET"]
    assert "holds on 71.4% of days" in found.to_text()


@pytest.mark.parametrize(("share", "status"), [(70, "MET"), (75, "UNCERTAIN"), (95, "MISSED")])
def test_a_target_may_ask_for_a_share_of_days(share, status):
    design = spec(scenario=town(WEEK), axis=axis(CARS, 19, 20), seeds={"count": 14})
    record = fleet.run_experiment(design | {"targets": [f"{MEAN_WAIT} on {share}% of days"]})
    assert (record.decision.targets[0].status, evidence.verify(record.path).valid) == (status, True)


def test_a_setting_that_only_just_passes_is_not_chosen_but_can_be_tried_again():
    scenario = town([trains(20)] * 19 + [trains(22)])
    found = fleet.sweep(scenario, {CARS: [10, 20]}, targets=MEAN_WAIT)
    assert (found.cells[1].days_met[MEAN_WAIT], found.choice) == (0.95, None)
    assert found.draft()["axis"]["candidate"] == 20


def test_a_share_is_not_shown_by_too_few_days():
    target, scenario = "wait.mean_s<=390 on 96% of days", town([trains(1)])
    found = fleet.sweep(scenario, {CARS: [1, 2]}, targets=target, seeds=24)
    assert (found.choice, "It takes 25 days" in found.to_text()) == (None, True)
    assert len(fleet.sweep(scenario, {CARS: [1, 2]}, targets=target).seeds) == 25


def test_more_seeds_do_not_narrow_what_three_days_leave_open():
    scenario, counts = town([trains(n) for n in (2, 3, 5)]), [12, 18, 30]
    plain = stats.ttest_1samp(counts, 0).confidence_interval()
    for seeds in (3, 10, 30):
        found = fleet.sweep(scenario, {CARS: [1, 2]}, metrics=["requests.total"], seeds=seeds)
        mean, low, high = found.cells[0].estimates["requests.total"]
        assert (mean, low, plain.low < 0) == (20, 0, True)
        assert high - 20 == pytest.approx((plain.high - 20) * (1 + 4 / 3**0.5), rel=1e-4)
    power = fleet.estimate_power(spec(scenario=scenario, axis=axis(CARS, 2, 3)))
    assert "on 3 observed days" in power.to_text()


def test_days_that_lost_no_one_but_kept_riders_waiting_do_not_rule_out_a_loss():
    found = fleet.sweep(town([trains(2)] * 4), {CARS: [1, 2]}, targets="served.fraction>=0.99")
    assert [cell.estimates["served.fraction"].mean for cell in found.cells] == [1, 1]
    assert found.choice.values == {CARS: 2}


def test_no_interval_leaves_the_range_of_its_quantity():
    metrics = ["unserved.fraction", "served.fraction", "requests.unserved"]
    found = fleet.sweep(line(), {CARS: [4, 5]}, metrics=metrics, seeds=3)
    ends = [end for cell in found.cells for key in metrics[:2] for end in cell.estimates[key]]
    assert (min(ends), max(ends)) == (0, 1)
    assert min(cell.estimates["requests.unserved"].low for cell in found.cells) == 0


def test_the_first_setting_of_a_sweep_is_confirmed_by_its_targets():
    found = fleet.sweep(line(), {CARS: [12, 30]}, targets="wait.p90_s<=400", seeds=3)
    record = fleet.run_experiment(draft := found.draft() | {"seeds": {"count": 5}})
    assert (record.recommendation, record.exit_code) == ("ADVANCE_TO_NEXT_TEST", 0)
    assert fleet.run_experiment(draft | {"targets": ["wait.mean_s<=1"]}).exit_code == 20


def random_day(draw):
    """Four hours, whose rate differs by 20% from day to day."""
    count = draw.poisson(160 * draw.lognormal(-0.02, 0.2))
    return np.sort(draw.integers(0, 4 * 3600, count))


def by_a_plain_queue(times_s, cars):
    """The mean wait, its 90th percentile and the share lost, by a model apart from the engine."""
    free_s, waits_s = [0] * cars, []
    for time_s in times_s.tolist():
        if (start_s := max(min(free_s), time_s)) - time_s < 600:
            free_s[free_s.index(min(free_s))] = start_s + 480
            waits_s.append(start_s - time_s + 240)
    return np.mean(waits_s), np.percentile(waits_s, 90), 1 - len(waits_s) / len(times_s)


@pytest.mark.full
@pytest.mark.parametrize("days", [3, 5, 20])
def test_coverage_from_a_few_observed_days(days):
    draw, held = np.random.default_rng(days), []
    world = [random_day(draw) for _ in range(8000)]
    eight, seven = (np.mean([by_a_plain_queue(day, n) for day in world], axis=0) for n in (8, 7))
    names = "wait.mean_s", "wait.p90_s", "unserved.fraction"
    design = spec(
        axis=axis(CARS, 8, 7),
        guardrails=[{"name": name, "max_harm": 1} for name in names],
        targets=[f"{name}<=1" for name in names],
        seeds={"count": days if days >= 20 else 2 * days},
    )
    for trial in range(200):
        scenario = town([random_day(draw) for _ in range(days)], "4 h")
        found = fleet.run_experiment(design | {"scenario": scenario}, f"{trial}").decision
        truths = zip((*found.targets, *found.guardrails), (*seven, *(seven - eight)), strict=True)
        held.append([each.ci_low <= truth <= each.ci_high for each, truth in truths])
    print(days, "days:", *names, "and the change in each", shares := np.mean(held, axis=0))
    assert shares.min() >= 0.9


def test_a_few_seeds_that_pass_over_the_busy_day_confirm_nothing():
    scenario, target = town([trains(1)] * 6 + [trains(5)]), "wait.mean_s<=480"
    found = fleet.sweep(scenario, {CARS: [1, 5]}, targets=target, seeds=2)
    assert (found.cells[0].days_met[target], found.choice) == (1, None)
    assert "only 2 of the 7 observed days. It takes 7" in found.notes[-1]
    design = spec(scenario=scenario, axis=axis(CARS, 2, 1), seeds=list(found.seeds))
    record = fleet.run_experiment(design | {"targets": [target], "decided_by": "targets"})
    assert (record.decision.recommendation, record.exit_code) == ("RUN_MORE_EXPERIMENTS", 10)
    assert fleet.sweep(scenario, {CARS: [1, 5]}, targets=target).choice.values == {CARS: 5}


def test_the_unserved_share_is_of_all_requests_and_not_a_mean_of_days():
    # One car takes two riders of a train within their patience: 36 of 54 requests are lost.
    found = fleet.sweep(town([trains(1), trains(8)]), {CARS: [1, 8]}, seeds=2)
    assert found.cells[0].unserved == "66.7% of requests (no car 18)"


def test_a_choice_that_came_first_says_that_less_was_not_tried():
    scenario = town([trains(2)] * 2)
    for counts, said in (([2, 3], True), ([1, 2], False)):
        found = fleet.sweep(scenario, {CARS: counts}, targets="wait.mean_s<=270", seeds=2)
        assert (found.choice.values, "a cheaper setting" in found.to_text()) == ({CARS: 2}, said)


def test_the_page_shows_a_miss_whose_mean_keeps_the_limit(tmp_path):
    found = fleet.sweep(town(WEEK), {CARS: [20, 22]}, targets=MEAN_WAIT)
    assert found.plot().data[0].marker.symbol == ("x", "circle")
    found.export(tmp_path)
    assert "MISSED (holds on 71.4% of days)" in (tmp_path / "sweep.html").read_text("utf-8")


def test_a_sweep_says_when_no_number_of_cars_can_seat_the_parties():
    scenario = fleet.load_scenario("three-zones").with_values({"demand.party_weights": [1, 1]})
    for seats, said in ((1, True), (2, False)):
        cars = scenario.with_values({"vehicles.cars.seats": seats, "clock.opening": "as_written"})
        found = fleet.sweep(cars, {CARS: [1, 2]}, targets="wait.p90_s<=1", seeds=2)
        assert ("for lack of seats" in found.to_text()) == said
