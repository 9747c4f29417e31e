"""The engine against queueing theory. Tolerances are 3.5 standard errors of the replications."""

import math
import statistics

import numpy as np
import pytest

import hermes_fleet as fleet
from hermes_fleet.engine.simulation import Simulation
from hermes_fleet.events import Event, State
from hermes_fleet.loading.policies import fresh_policies
from hermes_fleet.world.tape import draw_tape

SIZES = [(10, 12), pytest.param(60, 24, marks=pytest.mark.full)]


def erlang_b(servers, load):
    blocked = 1.0
    for k in range(1, servers + 1):
        blocked = load * blocked / (k + load * blocked)
    return blocked


def queue(servers, per_hour, days, *, sigma=0.0, patience_s="7 d", **more):
    """Vehicles are the servers. Pickup and trip together take 1,800 s on average."""
    leg_s = round(900 / math.exp(sigma * sigma / 2))
    return fleet.load_scenario(
        {
            "name": "queue",
            "clock": {"warmup_s": "2 d", "end_s": f"{days + 2} d"},
            "network": {"type": "zones", "zones": {"here": {"inside_s": leg_s}}},
            "travel": {"sigma": sigma},
            "demand": {"type": "rates", "per_hour": {"here": per_hour}},
            "riders": {"patience_s": patience_s},
            "vehicles": {"cars": {"count": servers}},
            **more,
        }
    )


def assert_matches(label, values, expected):
    mean, error = statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values))
    print(f"{label}: theory {expected:.6g}, simulated {mean:.6g}, standard error {error:.2g}")
    assert abs(mean - expected) < 3.5 * error
    assert error < 0.1 * expected, "the sample is too small to show anything"


def test_the_formula_gives_the_published_value():
    assert erlang_b(6, 5) == pytest.approx(0.191847, abs=1e-6)


@pytest.mark.parametrize(("days", "seeds"), SIZES)
def test_riders_with_no_patience_are_lost_as_erlang_b_says(days, seeds):
    scenario = queue(6, 10, days, sigma=0.5, patience_s=0)
    lost = [fleet.simulate(scenario, seed).metric("unserved.fraction") for seed in range(seeds)]
    assert_matches("Erlang B, share lost", lost, erlang_b(6, 5))


@pytest.mark.parametrize(("days", "seeds"), SIZES)
def test_patient_riders_wait_as_erlang_c_says(days, seeds):
    scenario, waits = queue(6, 10, days), []
    for seed in range(seeds):
        requests = draw_tape([scenario.world], seed).requests(scenario.world)
        pace = np.random.default_rng(seed).exponential(size=len(requests.pace))
        with fresh_policies(scenario.settings, scenario.sources, seed) as policies:
            log = Simulation(scenario.world, requests._replace(pace=pace), policies, seed).run()
        rows = log.rows(State.TO_PICKUP)
        made_s = requests.time_s[log.request[rows]]
        waits.append((log.time_s[rows] - made_s)[made_s >= 2 * 86400])
    blocked = erlang_b(6, 5)
    delayed = blocked / (1 - 5 / 6 * (1 - blocked))
    assert_matches("Erlang C, share delayed", [np.mean(w > 0) for w in waits], delayed)
    assert_matches("Erlang C, mean wait", [w.mean() for w in waits], delayed * 1800 / (6 - 5))


@pytest.mark.parametrize(("days", "seeds"), [(45, 16), SIZES[1]])
@pytest.mark.parametrize("sigma", [0, 0.5])
def test_one_vehicle_keeps_riders_waiting_as_pollaczek_khinchine_says(days, seeds, sigma):
    scenario = queue(1, 1.6, days, sigma=sigma)
    lengths = [fleet.simulate(scenario, s).metric("requests.queue_length") for s in range(seeds)]
    rate = 1.6 / 3600
    wait_s = rate * 1800**2 * math.exp(sigma * sigma) / (2 * (1 - 0.8))
    assert_matches(f"P-K, sigma {sigma}, mean wait", [n / rate for n in lengths], wait_s)


@pytest.mark.parametrize(("days", "seeds"), [(45, 16), SIZES[1]])
def test_one_service_bay_with_poisson_arrivals_follows_pollaczek_khinchine(days, seeds):
    depot = {
        "depots": {"crew": {"service_bays": 1}},
        "service": {"every_trips": 1, "duration_s": 1800},
    }
    scenario = queue(200, 1.6, days, **depot)
    waits = [fleet.simulate(scenario, seed).metric("depot.queue_mean_s") for seed in range(seeds)]
    assert_matches("P-K, service bay, mean wait", waits, 3600)


@pytest.mark.parametrize("seed", range(5))
def test_littles_law_holds_exactly(seed):
    scenario = fleet.load_scenario("three-zones").with_values({"vehicles.cars.count": 30})
    day, (start_s, end_s) = fleet.simulate(scenario, seed), (5000, 20000)
    change = {Event.REQUESTED: 1, State.TO_PICKUP: -1, Event.GAVE_UP: -1}
    per_second = np.zeros(day.log.time_s[-1] + 1, int)
    np.add.at(per_second, day.log.time_s, [change.get(code, 0) for code in day.log.code.tolist()])
    area = int(np.cumsum(per_second)[start_s:end_s].sum())
    spans = [(r["time_s"], r["gave_up_s"] or r["assigned_s"]) for r in day.request_rows()]
    assert area == sum(max(min(b, end_s) - max(a, start_s), 0) for a, b in spans) > 0
    length = day.metric(f"requests.queue_length[start_s={start_s},end_s={end_s}]")
    assert length == area / (end_s - start_s)
